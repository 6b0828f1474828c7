#include "base/helpers.hpp"

#include <atomic>
#include <condition_variable>
#include <exception>
#include <memory>
#include <mutex>
#include <thread>

#include "base/cores.hpp"

#ifndef _WIN32
#include <pthread.h>
#endif

namespace edgefold {
namespace {

using Clock = std::chrono::steady_clock;

// Waking a thread takes tens of microseconds, so each side stays awake for a while: a helper across
// the gap between two stages of a call, and the caller for about the length of a short task.
constexpr std::chrono::microseconds kHelperPatience{200}, kCallerPatience{200};

// Where one thread sleeps until another has changed an atomic. It costs nothing while none does.
class Bed {
 public:
  template <class Ready>
  bool sleep_until(Ready ready, Clock::duration longest) {
    std::unique_lock lock(mutex_);
    taken_ = true;
    const bool is_ready = changed_.wait_for(lock, longest, ready);
    taken_ = false;
    return is_ready;
  }

  void wake() {
    if (!taken_) return;
    mutex_.lock(), mutex_.unlock();  // the sleeper is now either waiting or yet to look
    changed_.notify_one();
  }

 private:
  std::mutex mutex_;
  std::condition_variable changed_;
  std::atomic<bool> taken_{false};
};

// A thread that works for one caller at a time. It lasts as long as the process.
class alignas(64) Helper {
 public:
  std::atomic<Helper*> next{nullptr};  // among all helpers
  Helper* teammate = nullptr;          // among those of its present caller

  // Returns a helper that is already hired, or null if the system has no room for one.
  static Helper* start() noexcept try {
    auto helper = std::make_unique<Helper>();
    std::thread(&Helper::serve, helper.get()).detach();
    return helper.release();
  } catch (const std::exception&) {
    return nullptr;
  }

  bool hire() { return !hired_ && !hired_.exchange(true); }

  void offer(SharedWork& work, int thread) {
    work_ = &work, thread_ = thread;
    state_ = State::offered;
    own_bed_.wake();
  }

  void withdraw_offer() { change(State::offered, State::idle); }

  void dismiss_when_done() {
    const auto done = [this] { return state_ == State::idle; };
    // To yield here would give the core to a rival for a whole time slice.
    for (const auto end = Clock::now() + kCallerPatience; !done() && Clock::now() < end;) continue;
    while (!done() && !callers_bed_.sleep_until(done, kWaitPeriod)) work_->while_waiting();
    hired_ = false;
  }

 private:
  enum class State { idle, offered, working };

  bool change(State from, State to) { return state_.compare_exchange_strong(from, to); }

  void serve() {
    unpin_this_thread();
    // glibc allocates a thread's record of exceptions on first use, and aborts if it cannot. That
    // must not be left until a task runs out of memory.
    [[maybe_unused]] const volatile int in_flight = std::uncaught_exceptions();
    const auto offered = [this] { return state_ == State::offered; };
    for (;;) {
      // On a busy machine this gives way now, while no work would be held up.
      for (const auto end = Clock::now() + kHelperPatience; !offered() && Clock::now() < end;) {
        std::this_thread::yield();
      }
      if (!offered()) own_bed_.sleep_until(offered, std::chrono::hours(24));
      if (!change(State::offered, State::working)) continue;
      work_->take_part(thread_);
      state_ = State::idle;
      callers_bed_.wake();
    }
  }

  std::atomic<bool> hired_{true};
  std::atomic<State> state_{State::idle};
  SharedWork* work_ = nullptr;
  int thread_ = 0;
  Bed own_bed_, callers_bed_;
};

// The list only grows, and has no lock that a fork could strand. A child has none of the threads,
// so it starts a list of its own.
std::atomic<Helper*> first_helper{nullptr};
#ifndef _WIN32
[[maybe_unused]] const int fork_watch =
    pthread_atfork(nullptr, nullptr, [] { first_helper = nullptr; });
#endif

// The first free helper from `link` on, or else a new one. A lone caller so gets the same helpers
// in the same order each time, with their caches warm.
Helper* hire_from(std::atomic<Helper*>* link) {
  for (Helper* helper; (helper = *link); link = &helper->next) {
    if (helper->hire()) return helper;
  }
  Helper* const added = Helper::start();
  for (Helper* other = nullptr; added && !link->compare_exchange_strong(other, added);) {
    link = &other->next, other = nullptr;
  }
  return added;
}

}  // namespace

void share(SharedWork& work, int threads) {
  Helper* team = nullptr;
  for (int thread = 1; thread < threads; ++thread) {
    Helper* const helper = hire_from(team ? &team->next : &first_helper);
    if (!helper) break;
    helper->teammate = team, team = helper;
    helper->offer(work, thread);
  }
  work.take_part(0);
  for (Helper* helper = team; helper; helper = helper->teammate) helper->withdraw_offer();
  while (Helper* const helper = team) {
    team = helper->teammate;  // first, since another caller may hire it at once
    helper->dismiss_when_done();
  }
}

}  // namespace edgefold
