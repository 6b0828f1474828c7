// One task's chains, as the kernels read them.
#pragma once

#include "base/buffer.hpp"
#include "edges/chains/chain_kernels.hpp"

namespace edgefold {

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
