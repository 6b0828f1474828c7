// The kernels that prepare the walk along chains of crests, and choose sites from what it finds.
#pragma once

#include "ridges/records.hpp"

namespace edgefold::ridges {

// A line has no way forward. So a crest's node is its strength, in the key's place, above the
// exclusive-or of its neighbours' indices: the way in gives the way out. A crest stands in for a
// neighbour that it lacks.

inline constexpr int kFewestCrests = 5;  // of a line

// Where walks may start. Each list needs a vector more than the crests.
struct Starts {
  std::int32_t *crest, *from;  // the second is a neighbour, to be left behind
  int count = 0;
};

struct FollowKernels {
  // Keeps the choices that are mutual, on either side, for the crests from `first`. Adds the ends
  // of chains to one list. The other gets at least one crest of each loop, among others.
  void (*make_nodes)(Links choices, const std::int32_t* keys, int first, int count,
                     std::int32_t* nodes, Starts& ends, Starts& turns);
  // Drops the starts from which a walk would find fewer than kFewestCrests.
  void (*drop_short)(const std::int32_t* nodes, Starts& starts);
  // `chains` are crests' indices, with path::kLast. Those of a crest's vector of kMaxLanes lie in
  // one block, whose first pixel is in `origins`. `parity` is the level's first in the whole
  // octave, modulo 2. Writes the sites' pixels and flags, and returns how many.
  int (*choose_sites)(const std::int32_t* chains, int count, const std::int32_t* keys,
                      const std::int32_t* origins, std::int32_t parity, const SiteColumns& sites);
};

}  // namespace edgefold::ridges
