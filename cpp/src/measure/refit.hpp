// Two things read too sharp as a step: an edge whose one side is clipped, and a point source.
#pragma once

#include "edgefold/edges.hpp"
#include "image/transfer.hpp"
#include "measure/luma.hpp"

namespace edgefold::measure {

// A picture of codes under `transfer`, to fit points again in.
class Refitter {
 public:
  Refitter(const Luma& codes, const Transfer& transfer, bool reduced);

  // The blur in px of the clipped step or the Gaussian spot that `point` lies on, or its own if
  // neither explains the pixels better.
  double blur_at(const ef::EdgePoint& point) const;

  // In light. Pixels at or beyond these may have been clipped.
  struct Limits {
    double low, high;
  };

 private:
  const Luma& codes_;
  Transfer transfer_;
  double knee_;
  Limits limits_;
};

}  // namespace edgefold::measure
