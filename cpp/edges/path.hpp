// One task's chains, cut down to runs of strong points and whatever bridges two such runs.
#pragma once

#include "image/buffer.hpp"
#include "kernels/chain_kernels.hpp"
#include "kernels/edge_tuning.hpp"

namespace edgefold {

// Chains as they are walked: each point's index with its node's flags. One for each thread.
class Walked {
 public:
  // Room for `count`, of which the first `kept` survive.
  std::int32_t* grow(int count, int kept) {
    return entries_.grow(count + 2 * path::kPadding, kept ? kept + path::kPadding : 0) +
           path::kPadding;
  }
  std::int32_t* entries() const { return entries_.data() + path::kPadding; }

  // Returns 1 for each of the first `count` that is kept, and 0 for the rest.
  std::int32_t* select(int count);

  // A point's fate depends on this many points either way along its chain.
  static constexpr int kReach = tuning::kLongestBridge + tuning::kRunStrength;

 private:
  Buffer<std::int32_t> entries_, scratch_;
};

// See the namespace `path`.
class Path {
 public:
  std::int32_t* entries() const { return memory_.data() + path::kPadding; }
  int size() const { return size_; }
  int spoken() const { return spoken_; }  // the entries that are not silent

  void clear() { size_ = spoken_ = 0, meetings_ = {}; }
  void append(const std::int32_t* chains, const std::int32_t* kept, int count);
  void silence(int place) { --spoken_, entries()[place] |= path::kSilent; }
  // Silences the points that repeat a soft one, unless that is silent itself.
  void yield_to_soft(const std::uint8_t* silent);
  std::size_t bytes() const { return memory_.bytes() + meeting_memory_.bytes(); }

  // With soft points. They are empty until made room for.
  const Meetings& meetings() const { return meetings_; }
  Meetings& room_for_meetings();

 private:
  Buffer<std::int32_t> memory_, meeting_memory_;
  Meetings meetings_{};
  int size_ = 0, spoken_ = 0;
};

}  // namespace edgefold
