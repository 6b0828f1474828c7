#include "base/threads.hpp"

#include <algorithm>
#include <atomic>
#include <chrono>
#include <ctime>
#include <exception>

#include "base/cores.hpp"
#include "base/helpers.hpp"

namespace edgefold {
namespace {

// Prompt to a person, and rare enough that waiting for the host's lock costs little.
constexpr std::chrono::milliseconds kCheckPeriod{100};

void (*interrupt_check)() = nullptr;
thread_local std::chrono::nanoseconds last_check{};
thread_local const std::atomic<bool>* team_has_failed = nullptr;  // null outside a team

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

// The tasks of one parallel_for, which threads claim one at a time.
class Tasks final : public SharedWork {
 public:
  Tasks(std::ptrdiff_t count, const std::function<void(std::ptrdiff_t, int)>& task)
      : count_(count), task_(task) {}

  void take_part(int thread) noexcept override {
    as_member([&] {
      for (std::ptrdiff_t index; (index = next_++) < count_;) {
        stop_if_interrupted();
        task_(index, thread);
      }
    });
  }

  // The host may tell only the calling thread of an interrupt.
  void while_waiting() noexcept override { as_member(stop_if_interrupted); }

  void rethrow_failure() const {
    if (failure_) std::rethrow_exception(failure_);
  }

 private:
  template <class Work>
  void as_member(Work work) {
    team_has_failed = &failed_;
    try {
      work();
    } catch (const Abandoned&) {
      // Another thread holds the cause.
    } catch (...) {
      if (!failed_.exchange(true)) failure_ = std::current_exception();
    }
    team_has_failed = nullptr;
  }

  const std::ptrdiff_t count_;
  const std::function<void(std::ptrdiff_t, int)>& task_;
  std::atomic<std::ptrdiff_t> next_{0};
  std::atomic<bool> failed_{false};
  std::exception_ptr failure_;
};

}  // namespace

int thread_count(int requested) { return requested > 0 ? requested : default_thread_count(); }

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
  if (threads <= 1 || count <= 1 || team_has_failed) {
    for (std::ptrdiff_t index = 0; index < count; ++index) {
      stop_if_interrupted();
      task(index, 0);
    }
    return;
  }
  Tasks tasks(count, task);
  share(tasks, static_cast<int>(std::min<std::ptrdiff_t>(threads, count)));
  tasks.rethrow_failure();
}

void parallel_for_beside(const std::function<void()>& side_task, std::ptrdiff_t count, int threads,
                         const std::function<void(std::ptrdiff_t, int)>& task) {
  parallel_for(count + 1, threads, [&](std::ptrdiff_t index, int thread) {
    index == 0 ? side_task() : task(index - 1, thread);
  });
}

}  // namespace edgefold
