// Sharing work between threads, and stopping it.
#pragma once

#include <cstddef>
#include <functional>

namespace edgefold {

// Threads that a call will use. `requested` = 0 follows OpenMP's current setting, so that
// OMP_NUM_THREADS and threadpoolctl work.
int thread_count(int requested);

// Runs task(index, thread) for every index below `count`, in no fixed order, with
// thread < threads. The first exception stops the remaining tasks and is rethrown here.
//
// The caller is thread 0, and may do all the work: no task may wait for a later one. A parallel_for
// within a shared task stays on that task's thread.
void parallel_for(std::ptrdiff_t count, int threads,
                  const std::function<void(std::ptrdiff_t, int)>& task);

// The same, and one thread first runs `side_task`, which the others then need not wait for.
void parallel_for_beside(const std::function<void()>& side_task, std::ptrdiff_t count, int threads,
                         const std::function<void(std::ptrdiff_t, int)>& task);

// Lets the host stop a long call: `check` throws if the user has asked for that. Any thread may
// call it. Set it once, before any work.
void set_interrupt_check(void (*check)());

// Throws if the work is to stop, because that check did or another task has failed. parallel_for
// calls it between tasks, and a long task should call it as it goes. It costs a look at the clock.
void stop_if_interrupted();

// The same for a loop whose steps are too short to look at the clock in each.
class InterruptPoll {
 public:
  void operator()() {
    if (++steps_ % 4096 == 0) stop_if_interrupted();
  }

 private:
  unsigned steps_ = 0;
};

}  // namespace edgefold
