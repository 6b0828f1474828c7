// The working memory of a search. Fresh pages are slow, so a thread keeps it for its next.
#pragma once

#include "edges/chains/linker.hpp"
#include "ridges/tuning.hpp"

namespace edgefold::ridges {

struct SiteMemory {
  Buffer<std::int32_t> words;
  Buffer<float> figures;
};

struct Buffers {
  Buffer<float> stored, light;  // the levels
  Buffer<std::int32_t> keys;
  Linker linker;
  Buffer<std::int32_t> nodes, ends, turns, chains;
  SiteMemory sites[tuning::kOctaves];
  Buffer<std::int32_t> cover, pairs;

  std::size_t bytes() const {
    std::size_t total = stored.bytes() + light.bytes() + linker.bytes();
    for (const auto* buffer : {&keys, &nodes, &ends, &turns, &chains, &cover, &pairs})
      total += buffer->bytes();
    for (const SiteMemory& octave : sites) total += octave.words.bytes() + octave.figures.bytes();
    return total;
  }
};

}  // namespace edgefold::ridges
