// Which cores the host lets us use. OpenMP's settings say so, where the compiler has OpenMP.
#pragma once

namespace edgefold {

// The calling thread's OpenMP setting, or 1 inside an OpenMP team. Without OpenMP,
// OMP_NUM_THREADS or else the count of usable cores.
int default_thread_count();

// OMP_PROC_BIND pins the main thread to one core, and new threads inherit that. This lets the
// calling thread run on all of OpenMP's places. It does nothing unless OpenMP binds threads.
void unpin_this_thread();

}  // namespace edgefold
