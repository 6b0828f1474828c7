#include "base/threads.hpp"

#include <atomic>
#include <chrono>
#include <stdexcept>
#include <thread>
#include <vector>

#include "tests/check.hpp"

namespace edgefold {
namespace {

// False if it has not come true after so long that it never will.
template <class Ready>
bool comes_true(Ready ready) {
  const auto end = std::chrono::steady_clock::now() + std::chrono::seconds(30);
  while (!ready() && std::chrono::steady_clock::now() < end) {
    std::this_thread::sleep_for(std::chrono::milliseconds(1));
  }
  return ready();
}

// Each task runs once, and no two at once have the same thread number.
bool covers_once(int count, int threads) {
  std::vector<std::atomic<int>> runs(count), inside(threads);
  std::atomic<bool> sound{true};
  parallel_for(count, threads, [&](std::ptrdiff_t index, int thread) {
    if (inside.at(thread)++ != 0) sound = false;
    ++runs.at(index);
    if (index % 5 == 0) std::this_thread::yield();
    --inside[thread];
  });
  for (const auto& times : runs) sound = sound && times == 1;
  return sound;
}

// Runs task(thread) on that many threads at once.
template <class Task>
void on_each_thread(int threads, Task task) {
  std::atomic<int> arrived{0};
  parallel_for(threads, threads, [&](std::ptrdiff_t, int thread) {
    ++arrived;
    CHECK(comes_true([&] { return arrived == threads; }));
    task(thread);
  });
}

void work_until_stopped() {
  CHECK(comes_true([] { return stop_if_interrupted(), false; }));
}

}  // namespace

TEST(threads_run_each_task_once) {
  for (const int threads : {1, 2, 3, 8}) {
    for (int count = 0; count < 20; ++count) CHECK(covers_once(count, threads));
  }
}

TEST(threads_all_take_part_even_after_sleeping) {
  for (int round = 0; round < 3; ++round) {
    std::atomic<int> numbers{0};
    on_each_thread(5, [&](int thread) { numbers |= 1 << thread; });
    CHECK(numbers == 0b11111);
    std::this_thread::sleep_for(std::chrono::milliseconds(5));
  }
}

TEST(threads_serve_several_callers_at_once) {
  std::atomic<int> sound{0};
  std::vector<std::thread> callers;
  for (int caller = 0; caller < 4; ++caller) {
    callers.emplace_back([&, caller] {
      for (int round = 0; round < 100; ++round) sound += covers_once(round % 9, 2 + caller);
    });
  }
  for (std::thread& caller : callers) caller.join();
  CHECK(sound == 400);
}

TEST(threads_keep_a_nested_loop_to_themselves) {
  std::atomic<int> at_home{0};
  on_each_thread(3, [&](int) {
    const auto home = std::this_thread::get_id();
    parallel_for(10, 4, [&](std::ptrdiff_t, int thread) {
      at_home += thread == 0 && std::this_thread::get_id() == home;
    });
  });
  CHECK(at_home == 30);
}

TEST(threads_run_a_side_task_beside_the_others) {
  std::atomic<int> done{0};
  parallel_for_beside([&] { CHECK(comes_true([&] { return done == 0b111; })); }, 3, 2,
                      [&](std::ptrdiff_t index, int) { done |= 1 << index; });
  CHECK(done == 0b111);
}

TEST(threads_stop_at_the_first_error_and_rethrow_it) {
  for (const int culprit : {0, 2}) {
    std::atomic<int> left{0};
    CHECK_THROWS(std::runtime_error, "broken", on_each_thread(3, [&](int thread) {
                   if (thread == culprit) throw std::runtime_error("broken");
                   CHECK(comes_true([&] {
                     try {
                       return stop_if_interrupted(), false;
                     } catch (...) {
                       return true;
                     }
                   }));
                   ++left;
                 }));
    CHECK(left == 2);
    CHECK(covers_once(20, 3));
  }
}

TEST(threads_are_interrupted_through_a_caller_that_only_waits) {
  static const auto caller = std::this_thread::get_id();
  static std::atomic<bool> pressed{false};
  set_interrupt_check([] {
    if (std::this_thread::get_id() == caller && pressed.exchange(false)) {
      throw std::runtime_error("interrupted");
    }
  });
  CHECK_THROWS(std::runtime_error, "interrupted", on_each_thread(2, [](int thread) {
                 if (thread == 0) pressed = true;
                 if (thread != 0) work_until_stopped();
               }));
  set_interrupt_check(nullptr);
}

}  // namespace edgefold
