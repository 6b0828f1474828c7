// The memory of an octave's sites, and of their fits.
#pragma once

#include <vector>

#include "ridges/buffers.hpp"
#include "ridges/levels.hpp"
#include "ridges/records.hpp"

namespace edgefold::ridges {

// Whole lines that are measured together, and stay in the cache meanwhile.
struct Group {
  int first, count;
};

// Between the groups is padding, so that no two threads share a vector.
class Sites {
 public:
  // With room for `crests` in so many groups.
  Sites(const Level& level, int crests, int groups, SiteMemory& memory);

  const Level& level() const { return level_; }
  const std::vector<Group>& groups() const { return groups_; }
  int size() const { return size_; }  // with the padding
  SiteColumns columns(int first = 0) const;

  // Takes the sites that were written to columns(size()).
  void add_group(int count);

 private:
  const Level& level_;
  Index pitch_;
  std::int32_t* words_;
  float* figures_;
  std::vector<Group> groups_;
  int size_ = 0;
};

Fits fits_in(Buffer<float>& memory, int count);

}  // namespace edgefold::ridges
