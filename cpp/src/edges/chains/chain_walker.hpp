// Walks chains, and keeps their runs of strong points and whatever bridges two such runs.
#pragma once

#include "edges/chains/linker.hpp"
#include "edges/chains/path.hpp"

namespace edgefold {

// One for each thread. It marks the points that it passes as seen.
class ChainWalker {
 public:
  // It fetches the `points` into the cache as it goes.
  void add_open_chains(const Linker& linker, const Point* points, const std::int32_t* heads,
                       int count, Path& to);
  void add_loop(const Linker& linker, int first, Path& to);

  std::size_t bytes() const;

 private:
  static constexpr int kStrands = 4;

  int walk(const Linker& linker, const Point* points, const std::int32_t* head,
           const std::int32_t* end);
  // Room for `count` walked points, of which the first `kept` survive.
  std::int32_t* room(int count, int kept) {
    return walked_.grow(count + 2 * path::kPadding, kept ? kept + path::kPadding : 0) +
           path::kPadding;
  }
  // Returns 1 for each of the walked points that is kept, and 0 for the rest.
  std::int32_t* select(std::int32_t* chains, int count);

  Buffer<std::int32_t> walked_, strands_[kStrands];  // each point's index, with its node's flags
  Buffer<std::int32_t> selection_;
};

}  // namespace edgefold
