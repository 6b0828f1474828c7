// For each coarse pixel, the nearest coarse point across the edge.
#pragma once

#include "edges/octaves/fill_in.hpp"
#include "image/row_reader.hpp"

namespace edgefold {

// The order of the points differs from tile to tile, so it decides no claim.
class OwnerMap {
 public:
  void build(const Trace& coarse, const Octave& octave);

  // At pixel (0, 0). A pixel without an owner has -1.
  std::int32_t* owners() const { return map_.data() + kMargin * stride_ + kMargin; }
  int stride() const { return stride_; }
  std::size_t bytes() const { return map_.bytes() + claims_.bytes(); }

 private:
  static constexpr int kReach = 2, kMargin = kReach + 1;

  struct Claim {
    std::int32_t x, y, pixel;
    bool steep;
  };

  void claim_own_pixels(const Edges& points, const Octave& octave);
  void claim_along_scan_lines();
  void claim_corners(const std::vector<std::int32_t>& next);
  void extend_to_border(int width, int height);

  int stride_ = 0, count_ = 0;
  Buffer<std::int32_t> map_;
  Buffer<Claim> claims_;  // one for each point
};

}  // namespace edgefold
