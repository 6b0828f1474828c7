// What a point learns from its neighbours along the edge.
#pragma once

#include "edges/chains/point_format.simd.hpp"
#include "edges/tuning.hpp"
#include "simd/gathers.hpp"

namespace edgefold {
namespace {

// From one vector of points to another.
struct Change {
  Floats x, y, direction, width;

  EDGEFOLD_INLINE Change(const Places& from, const Places& to)
      : x(to_floats(to.x - from.x) * (1 / kPerPixel)),
        y(to_floats(to.y - from.y) * (1 / kPerPixel)),
        direction(least_turn(to.direction - from.direction)),
        width(to.width - from.width) {}
  EDGEFOLD_INLINE Floats length() const { return sqrt(x * x + y * y); }
};

// The places of a stretch of a path, and of a vector more either side, where each finds its
// neighbours beside it.
class Stretch {
 public:
  static constexpr int kVectors = 8, kSize = kVectors * kLanes, kRim = kLanes < 8 ? 8 : kLanes;

  EDGEFOLD_INLINE void put(int i, const Places& places) {
    store(x_ + kRim + i, as_floats(places.x)), store(y_ + kRim + i, as_floats(places.y));
    store(direction_ + kRim + i, places.direction), store(width_ + kRim + i, places.width);
  }
  // `read` takes a vector from a column, given where its place i is.
  template <class Read>
  EDGEFOLD_INLINE Places get(int i, Read read) const {
    i += kRim;
    return {as_ints(read(x_ + i)), as_ints(read(y_ + i)), read(direction_ + i), read(width_ + i)};
  }

 private:
  using Column = float[kSize + 2 * kRim];
  alignas(64) Column x_, y_, direction_, width_;
};

// The chain sees farther than the patch, round a corner for instance, so it counts only where the
// patch could agree.
EDGEFOLD_INLINE Floats allowed_change(const Points& own) {
  return 5.0f * own.curvature_std + 0.002f;
}
EDGEFOLD_INLINE Mask is_gentle(const Points& own) {
  return abs(own.curvature) + 0.2f * allowed_change(own) < tuning::kGentleCurvature;
}

// Curvature from the chain's turn between a point behind and one ahead: exact on a circle. NaN if
// the two coincide.
EDGEFOLD_INLINE Floats turning(const Stretch& stretch, const std::int32_t* path, int i,
                               Floats direction, Mask gentle) {
  static_assert(tuning::kGentleTurningLinks <= Stretch::kRim);
  // A chain's last entry is negative. Each link beyond one, or beyond the baseline, is taken off.
  Ints behind = -tuning::kGentleTurningLinks, ahead = tuning::kGentleTurningLinks, before = 0,
       after = 0;
  EDGEFOLD_UNROLL(8)
  for (int k = 0; k < tuning::kGentleTurningLinks; ++k) {
    if (k == tuning::kTurningLinks)
      before = select(gentle, before, Ints(-1)), after = select(gentle, after, Ints(-1));
    before |= load(path + i - 1 - k), after |= load(path + i + k);
    behind -= before >> 31, ahead += after >> 31;
  }
  const Places first = stretch.get(i, [&](const float* at) EDGEFOLD_IN_PLACE {
    return gather_near(at - Stretch::kRim, behind + Stretch::kRim);
  });
  const Places last =
      stretch.get(i, [&](const float* at) EDGEFOLD_IN_PLACE { return gather_near(at, ahead); });
  // In two parts, because round a small spot it is more than half a turn.
  const Floats half =
      0.5f * (least_turn(direction - first.direction) + least_turn(last.direction - direction));
  return copysign(2.0f * small_sin(min(abs(half), kPi - abs(half))), half) /
         Change(first, last).length();
}

// Returns the shift along the scan axis, which is not yet added.
EDGEFOLD_INLINE Floats follow_curvature(Floats curvature, Points& own) {
  const Floats difference = curvature - own.curvature;
  const Floats change = select(abs(difference) < allowed_change(own), difference, Floats(0));
  own.curvature += change;
  own.places.direction += change * own.direction_slope;
  return clamp(change * own.shift_slope, -0.75f, 0.75f);
}

// Adjacent windows share most of their pixels, but not the errors of their cells, nor those of the
// pixel grid. So a point goes toward what its two neighbours imply, unless that is too far to be
// chance. Returns the shift, likewise.
EDGEFOLD_INLINE Floats average(const Stretch& stretch, const std::int32_t* path, int i,
                               const Places& fitted, Points& own) {
  const auto beside = [&](int way) EDGEFOLD_IN_PLACE {
    return stretch.get(i, [&](const float* at) EDGEFOLD_IN_PLACE { return load(at + way); });
  };
  const Ints ends = load(path + i - 1) | load(path + i);  // negative if either is missing
  const Places before = beside(-1);
  const Change part(before, fitted), whole(before, beside(1));
  const Mask steep = to_mask(own.steep > 0);
  const Floats inverse = 1.0f / select(steep, whole.x, whole.y),
               share = select(steep, part.x, part.y) * inverse;
  // Of the arc from one to the other, which turns as they do.
  const Floats bulge = small_sin(0.5f * whole.direction) * share * (1.0f - share) *
                       (whole.x * whole.x + whole.y * whole.y) * inverse;
  const Floats gap =
      select(steep, share * whole.y - part.y + bulge, share * whole.x - part.x - bulge);
  const Floats surprise = gap / (tuning::kNeighbourReach * own.position_std),
               weight = tuning::kNeighbourShare * (1.0f - surprise * surprise);
  const Mask agree = to_mask(ends >= 0) & (abs(share - 0.5f) < 0.4f) & (weight > 0.0f);
  const auto toward = [&](Floats change) { return select(agree, weight * change, Floats(0)); };
  own.places.direction += toward(share * whole.direction - part.direction);
  own.places.width += toward(share * whole.width - part.width);
  return toward(gap);
}

EDGEFOLD_INLINE void refine(const Stretch& stretch, const std::int32_t* path, int i,
                            Floats curvature, Points& own) {
  const Places fitted = own.places;
  Floats shift = follow_curvature(curvature, own);
  shift += average(stretch, path, i, fitted, own);
  const Ints fixed = xsimd::nearbyint_as_int(shift * kPerPixel), down = fixed & -own.steep;
  own.places.x += fixed - down, own.places.y += down;
}

// Writes a whole vector from row `first` on, with the chosen lanes first.
EDGEFOLD_INLINE void write(const Points& own, const Packer& pack, const Units& units,
                           const EdgeColumns& to, std::ptrdiff_t first) {
  const auto place = [&](double* EDGEFOLD_RESTRICT column, Ints fixed, double origin)
                         EDGEFOLD_IN_PLACE {
                           std::int32_t lanes[kLanes];
                           pack(lanes, fixed);
                           const double scale = units.scale * (1 / kPerPixel);
                           EDGEFOLD_UNROLL(1)
                           for (int lane = 0; lane < kLanes; ++lane)
                             column[lane] = origin + scale * lanes[lane];
                         };
  place(to.x + first, own.places.x, units.left);
  place(to.y + first, own.places.y, units.top);
  const Floats width = own.places.width, contrast = units.value * own.contrast;
  pack(to.direction + first, wrap_angle(own.places.direction));
  pack(to.blur + first, units.scale * sqrt(at_least(width * width - units.sharp_variance, 0)));
  pack(to.contrast + first, contrast);
  pack(to.curvature + first, own.curvature * (1 / units.scale));
  pack(to.residual + first, own.misfit * contrast);
  pack(to.position_std + first, units.scale * own.position_std);
}

// The result is in no cache, and has more columns than the processor has prefetchers.
EDGEFOLD_INLINE void prefetch_rows(const EdgeColumns& to, std::ptrdiff_t first) {
  for (int half = 0; half < kLanes; half += 8)
    prefetch(to.x + first + half), prefetch(to.y + first + half);
  for (float* column :
       {to.direction, to.blur, to.contrast, to.curvature, to.residual, to.position_std})
    prefetch(column + first);
}

// The rows that follow a path's are another thread's.
EDGEFOLD_APART void write_exactly(const Points& own, Mask wanted, const Units& units,
                                  const EdgeColumns& to, std::ptrdiff_t first) {
  double wide[2][kLanes];
  float narrow[6][kLanes];
  const Packer pack(wanted);
  write(own, pack, units,
        {wide[0], wide[1], narrow[0], narrow[1], narrow[2], narrow[3], narrow[4], narrow[5]}, 0);
  float* const columns[] = {to.direction, to.blur,     to.contrast,
                            to.curvature, to.residual, to.position_std};
  for (int i = 0; i < pack.count(); ++i) {
    to.x[first + i] = wide[0][i], to.y[first + i] = wide[1][i];
    for (int k = 0; k < 6; ++k) columns[k][first + i] = narrow[k][i];
  }
}

void finish(const Point* points, const std::int32_t* path, int count, int spoken,
            const Units& shared, EdgeColumns shared_edges) {
  constexpr int kVectors = Stretch::kVectors, kStretch = Stretch::kSize;
  const Units units = shared;
  const EdgeColumns edges = shared_edges;
  for (std::ptrdiff_t written = 0; count > 0; count -= kStretch, path += kStretch) {
    const int vectors = count < kStretch ? (count + kLanes - 1) / kLanes : kVectors;
    Points own[kVectors];
    Indices at[kVectors];
    Floats curvature[kVectors];
    Stretch stretch;
    for (int k = 0; k < vectors; ++k) at[k] = offsets_of(load(path + k * kLanes));
    for (int rim = 0; rim < Stretch::kRim; rim += kLanes) {
      for (const int i : {-kLanes - rim, vectors * kLanes + rim})
        stretch.put(i, Places::read(points, offsets_of(load(path + i))));
    }
    for (int k = 0; k < vectors; ++k)
      own[k].read(points, at[k]), stretch.put(k * kLanes, own[k].places);
    for (int k = 0; k < vectors; ++k) {
      if (kStretch + k * kLanes < count) prefetch_points(points, path + kStretch + k * kLanes);
      curvature[k] = turning(stretch, path, k * kLanes, own[k].places.direction, is_gentle(own[k]));
    }
    for (int k = 0; k < vectors; ++k) {
      prefetch_rows(edges, written + kStretch + k * kLanes);
      refine(stretch, path, k * kLanes, curvature[k], own[k]);
    }
    for (int k = 0; k < vectors; ++k) {
      const Mask wanted = to_mask((load(path + k * kLanes) & path::kSilent) == 0);
      const Packer pack(wanted);
      written + kLanes <= spoken ? write(own[k], pack, units, edges, written)
                                 : write_exactly(own[k], wanted, units, edges, written);
      written += pack.count();
    }
  }
}

}  // namespace
}  // namespace edgefold
