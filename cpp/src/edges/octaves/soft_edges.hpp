// Edges too soft for the fine octave's window, and which octave reports each edge that both see.
#pragma once

#include "edges/chains/chains.hpp"
#include "edges/octaves/owner_map.hpp"

namespace edgefold {

// Keeps its buffers from image to image.
class SoftEdges {
 public:
  // The three steps, in order. The second is for each fine path, from any thread.
  void prepare(const Trace& coarse, const Octave& coarse_octave, const Units& fine_units);
  void meet(const PointStore& fine, Path& path) const;
  // Silences the coarse points of each stretch that the fine octave's mostly overrule, and the fine
  // points that the rest repeat.
  static void report_each_once(Trace& coarse, Chains& fine);

  std::size_t bytes() const { return points_.bytes() + map_.bytes(); }

 private:
  Owners owners_{};  // without a map if there are no soft points
  Buffer<SoftPoint> points_;
  OwnerMap map_;
};

}  // namespace edgefold
