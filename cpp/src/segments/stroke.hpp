// A straight stretch of an edge, while it is being put together.
#pragma once

#include <algorithm>
#include <cmath>

#include "base/vec2.hpp"
#include "edges/chains/chain_kernels.hpp"
#include "segments/tuning.hpp"

namespace edgefold::segments {

struct Points : OrientedPoints {
  const float *contrast, *position_std;
};

// Of weighted points. The second moments are sums about the mean.
struct Moments {
  double weight;
  Vec2 mean;
  double xx, xy, yy;
};

inline Moments operator+(const Moments& a, const Moments& b) {
  const double weight = a.weight + b.weight, share = b.weight / weight, both = a.weight * share;
  const Vec2 d = b.mean - a.mean;
  return {weight, a.mean + share * d, a.xx + b.xx + both * d.x * d.x,
          a.xy + b.xy + both * d.x * d.y, a.yy + b.yy + both * d.y * d.y};
}

// The line of total least squares, between the places on it that are nearest two points.
struct Stroke {
  Moments moments;
  Vec2 ahead;  // the unit tangent
  Vec2 start, end;
  double blur;
  double rms;  // of the weighted points from the line

  Stroke(const Moments& of, Vec2 first, Vec2 last, double mean_blur)
      : moments(of), blur(mean_blur) {
    // The scatter matrix, less its smaller eigenvalue, maps any vector on to the line.
    const double half = (of.xx - of.yy) / 2, root = std::sqrt(half * half + of.xy * of.xy);
    const Vec2 chord = last - first, along{(root + half) * chord.x + of.xy * chord.y,
                                           of.xy * chord.x + (root - half) * chord.y};
    ahead = 1 / norm(along) * along;
    rms = std::sqrt(std::max((of.xx + of.yy) / 2 - root, 0.0) / of.weight);
    start = nearest(first), end = nearest(last);
  }

  double length() const { return dot(end - start, ahead); }
  double softness() const { return std::max(1.0, blur / kSharpBlur); }
  // Of its corners.
  double rounding() const { return kRounding * softness() + kRoundingPerBlur * blur; }
  double offset(Vec2 point) const { return cross(ahead, point - moments.mean); }
  Vec2 nearest(Vec2 point) const { return moments.mean + dot(point - moments.mean, ahead) * ahead; }
};

}  // namespace edgefold::segments
