// An octave's crests, block by block, as the linker takes them.
#pragma once

#include "edges/chains/linker.hpp"
#include "ridges/levels.hpp"
#include "ridges/options.hpp"

namespace edgefold::ridges {

class Crests {
 public:
  Crests(const Level& level, const Statistics& statistics, const Options& options,
         Buffer<std::int32_t>& keys);

  // The grid starts at the level's first pixel. Indices depend on the threads, so no result may.
  KeyedPoints keyed() const { return {grid_, spans_.data(), keys_.data(), nullptr, size_}; }

 private:
  BlockGrid grid_;
  std::vector<PointStore::Span> spans_;
  Buffer<std::int32_t>& keys_;
  int size_ = 0;
};

}  // namespace edgefold::ridges
