// The one place where threads start: helpers, which sleep until a caller offers them work.
//
// An OpenMP team ends in a barrier, which waits for threads that a busy machine has not even
// started, and GNU's hangs after a fork. Here a caller takes back the offers that nobody took up.
#pragma once

#include <chrono>

namespace edgefold {

class SharedWork {
 public:
  // Returns when nothing is left to take. Each thread has its own number, and the caller's is 0.
  virtual void take_part(int thread) noexcept = 0;
  // The caller calls it every kWaitPeriod while helpers finish what they took.
  virtual void while_waiting() noexcept = 0;

 protected:
  ~SharedWork() = default;
};

inline constexpr std::chrono::milliseconds kWaitPeriod{20};

// Takes part in `work`, with as many of `threads` - 1 helpers as the system starts in time.
void share(SharedWork& work, int threads);

}  // namespace edgefold
