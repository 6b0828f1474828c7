#include "base/threads.hpp"

#include <algorithm>
#include <atomic>
#include <chrono>
#include <ctime>
#include <exception>
#include <utility>

#ifdef _OPENMP
#include <omp.h>
#include <pthread.h>
#endif

namespace edgefold {

#ifdef _OPENMP
namespace {

// libgomp hangs in a child forked after a parallel region, ours or another library's.
bool forked = false;
[[maybe_unused]] const int fork_watch = pthread_atfork(nullptr, nullptr, [] { forked = true; });

}  // namespace

int thread_count(int requested) {
  return forked ? 1 : requested > 0 ? requested : omp_get_max_threads();
}
#else
int thread_count(int) { return 1; }
#endif

namespace {

// Prompt to a person, and rare enough that waiting for the host's lock costs little.
constexpr std::chrono::milliseconds kCheckPeriod{100};

void (*interrupt_check)() = nullptr;
thread_local std::chrono::nanoseconds last_check{};
thread_local const std::atomic<bool>* team_has_failed = nullptr;

// The precise clock drains the processor's pipeline, which short tasks would notice.
std::chrono::nanoseconds rough_time() {
#ifdef CLOCK_MONOTONIC_COARSE
  timespec now;
  clock_gettime(CLOCK_MONOTONIC_COARSE, &now);
  return std::chrono::seconds(now.tv_sec) + std::chrono::nanoseconds(now.tv_nsec);
#else
  return std::chrono::steady_clock::now().time_since_epoch();
#endif
}

struct Abandoned {};  // never leaves parallel_for, which rethrows the failure behind it

}  // namespace

void set_interrupt_check(void (*check)()) { interrupt_check = check; }

void stop_if_interrupted() {
  if (team_has_failed && *team_has_failed) throw Abandoned{};
  const auto now = rough_time();
  if (!interrupt_check || now - last_check < kCheckPeriod) return;
  last_check = now;
  interrupt_check();
}

void parallel_for(std::ptrdiff_t count, int threads,
                  const std::function<void(std::ptrdiff_t, int)>& task) {
  std::atomic<std::ptrdiff_t> next_index{0};
  const auto take_tasks = [&](int thread) {
    for (std::ptrdiff_t index; (index = next_index++) < count;) {
      stop_if_interrupted();
      task(index, thread);
    }
  };
  if (threads <= 1 || count <= 1) return take_tasks(0);

  std::atomic<int> next_thread{0};
  std::atomic<bool> failed{false};
  std::exception_ptr failure;
#pragma omp parallel num_threads(static_cast<int>(std::min<std::ptrdiff_t>(threads, count)))
  {
    const auto* const outer_team = std::exchange(team_has_failed, &failed);
    try {
      take_tasks(next_thread++);
    } catch (const Abandoned&) {
      // Another thread holds the cause.
    } catch (...) {
      if (!failed.exchange(true)) failure = std::current_exception();
    }
    team_has_failed = outer_team;
  }
  if (failure) std::rethrow_exception(failure);
}

void parallel_for_beside(const std::function<void()>& side_task, std::ptrdiff_t count, int threads,
                         const std::function<void(std::ptrdiff_t, int)>& task) {
  parallel_for(count + 1, threads, [&](std::ptrdiff_t index, int thread) {
    index == 0 ? side_task() : task(index - 1, thread);
  });
}

}  // namespace edgefold
