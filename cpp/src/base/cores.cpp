#include "base/cores.hpp"

#include <algorithm>
#include <cstdlib>
#include <thread>

#ifdef _OPENMP
#include <omp.h>
#endif
#ifdef __linux__
#include <sched.h>
#endif

namespace edgefold {

#ifdef _OPENMP

int default_thread_count() {
  if (omp_in_parallel()) return 1;
#if _OPENMP >= 200805
  return std::min(omp_get_max_threads(), omp_get_thread_limit());
#else
  return omp_get_max_threads();
#endif
}

#else

int default_thread_count() {
  constexpr long kMostThreads = 1024;
  // Of a list such as "4,2", the first number is for the outermost level.
  const char* const setting = std::getenv("OMP_NUM_THREADS");
  if (const long count = setting ? std::strtol(setting, nullptr, 10) : 0; count > 0) {
    return static_cast<int>(std::min(count, kMostThreads));
  }
#ifdef __linux__
  if (cpu_set_t cores; sched_getaffinity(0, sizeof(cores), &cores) == 0) return CPU_COUNT(&cores);
#endif
  return static_cast<int>(std::max(std::thread::hardware_concurrency(), 1u));
}

#endif

void unpin_this_thread() {
#if defined(__linux__) && defined(_OPENMP) && _OPENMP >= 201511
  if (omp_get_proc_bind() == omp_proc_bind_false) return;
  cpu_set_t cores;
  CPU_ZERO(&cores);
  for (int place = 0; place < omp_get_num_places(); ++place) {
    int numbers[CPU_SETSIZE];
    const int count = omp_get_place_num_procs(place);
    if (count > CPU_SETSIZE) return;
    omp_get_place_proc_ids(place, numbers);
    for (int i = 0; i < count; ++i) CPU_SET(numbers[i], &cores);
  }
  sched_setaffinity(0, sizeof(cores), &cores);  // if it is refused, the thread stays where it is
#endif
}

}  // namespace edgefold
