// What a point learns from its neighbours along the edge.
#pragma once

#include "kernels/edge_tuning.hpp"
#include "kernels/vector/point_format.hpp"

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

// Goes along the chains both ways from a vector of entries, and stops at their ends.
class Walk {
 public:
  EDGEFOLD_INLINE explicit Walk(const std::int32_t* entries)
      : behind(load(entries)), ahead(behind), entries_(entries) {}

  // Only for `lanes`, and never again for the rest.
  EDGEFOLD_INLINE void step(Mask lanes) {
    ++steps_;
    const Ints before = load(entries_ - steps_);
    backward_ &= lanes & to_mask(before >= 0);
    behind = select(backward_, before, behind);
    ahead = select(lanes & to_mask(ahead >= 0), load(entries_ + steps_), ahead);
  }

  Ints behind, ahead;

 private:
  const std::int32_t* entries_;
  int steps_ = 0;
  Mask backward_{true};
};

// The chain sees farther than the patch, round a corner for instance, so it counts only where the
// patch could agree.
EDGEFOLD_INLINE Floats allowed_change(const Points& own) {
  return 5.0f * own.curvature_std + 0.002f;
}
EDGEFOLD_INLINE Mask is_gentle(const Points& own) {
  return abs(own.curvature) + 0.2f * allowed_change(own) < tuning::kGentleCurvature;
}

// The two points of the chain between which its turn is measured.
EDGEFOLD_INLINE void choose_baseline(const std::int32_t* entries, Mask gentle, Indices* ends) {
  Walk walk(entries);
#pragma GCC unroll 8
  for (int k = 0; k < tuning::kGentleTurningLinks; ++k)
    walk.step(k < tuning::kTurningLinks ? Mask(true) : gentle);
  ends[0] = offsets_of(walk.behind), ends[1] = offsets_of(walk.ahead);
}

// Curvature from that turn: exact on a circle. NaN if the two coincide.
EDGEFOLD_INLINE Floats turning(const Point* points, const Indices* ends) {
  const Change change(Places::read(points, ends[0]), Places::read(points, ends[1]));
  return 2.0f * small_sin(0.5f * change.direction) / change.length();
}

// Returns the shift along the scan axis, which is not yet added.
EDGEFOLD_INLINE Floats follow_curvature(Floats curvature, Points& own) {
  const Floats difference = curvature - own.curvature;
  const Floats change = select(abs(difference) < allowed_change(own), difference, Floats(0));
  own.curvature += change;
  own.places.direction += change * own.direction_slope;
  return clamp(change * own.shift_slope, -0.75f, 0.75f);
}

// Adjacent windows share most of their pixels, but not the errors of their cells. Going half way to
// what the two neighbours imply takes a tenth off the scatter. Returns the shift, likewise.
EDGEFOLD_INLINE Floats average(const Point* points, const std::int32_t* entries,
                               const Places& fitted, Mask gentle, Points& own) {
  Walk walk(entries);
  walk.step(Mask(true));
  const Places before = Places::read(points, offsets_of(walk.behind));
  const Change part(before, fitted), whole(before, Places::read(points, offsets_of(walk.ahead)));
  const Mask steep = to_mask(own.steep > 0);
  const Floats inverse = 1.0f / select(steep, whole.x, whole.y),
               share = select(steep, part.x, part.y) * inverse, length = whole.length();
  const Floats bulge =
      0.5f * own.curvature * share * (1.0f - share) * length * length * length * inverse;
  const Floats gap =
      select(steep, share * whole.y - part.y + bulge, share * whole.x - part.x - bulge);
  const Mask agree = gentle & (abs(share - 0.5f) < 0.4f) & (abs(gap) < 3.0f * own.position_std);
  const auto halfway = [&](Floats change) { return select(agree, 0.5f * change, Floats(0)); };
  own.places.direction += halfway(share * whole.direction - part.direction);
  own.places.width += halfway(share * whole.width - part.width);
  return halfway(gap);
}

EDGEFOLD_INLINE void refine(const Point* points, const std::int32_t* entries, Floats curvature,
                            Points& own) {
  const Mask gentle = is_gentle(own);
  const Places fitted = own.places;
  Floats shift = follow_curvature(curvature, own);
  if (any(gentle)) shift += average(points, entries, fitted, gentle, own);
  const Ints fixed = xsimd::nearbyint_as_int(shift * kPerPixel), down = fixed & -own.steep;
  own.places.x += fixed - down, own.places.y += down;
}

// Writes a whole vector from row `first` on, with the chosen lanes first.
EDGEFOLD_INLINE void write(const Points& own, const Packer& pack, const Units& units,
                           const EdgeColumns& to, std::ptrdiff_t first) {
  const auto place = [&](double* __restrict column, Ints fixed, double origin) EDGEFOLD_IN_PLACE {
    std::int32_t lanes[kLanes];
    pack(lanes, fixed);
    const double scale = units.scale * (1 / kPerPixel);
#pragma GCC unroll 1
    for (int lane = 0; lane < kLanes; ++lane) column[lane] = origin + scale * lanes[lane];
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
    __builtin_prefetch(to.x + first + half, 1), __builtin_prefetch(to.y + first + half, 1);
  for (float* column :
       {to.direction, to.blur, to.contrast, to.curvature, to.residual, to.position_std})
    __builtin_prefetch(column + first, 1);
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
  constexpr int kVectors = 8, kStretch = kVectors * kLanes;
  const Units units = shared;
  const EdgeColumns edges = shared_edges;
  for (std::ptrdiff_t written = 0; count > 0; count -= kStretch, path += kStretch) {
    const int vectors = count < kStretch ? (count + kLanes - 1) / kLanes : kVectors;
    Points own[kVectors];
    Indices at[kVectors], ends[kVectors][2];
    Floats curvature[kVectors];
    for (int k = 0; k < vectors; ++k) at[k] = offsets_of(load(path + k * kLanes));
    for (int k = 0; k < vectors; ++k) own[k] = Points::read(points, at[k]);
    for (int k = 0; k < vectors; ++k) {
      if (kStretch + k * kLanes < count) prefetch_points(points, path + kStretch + k * kLanes);
      choose_baseline(path + k * kLanes, is_gentle(own[k]), ends[k]);
    }
    for (int k = 0; k < vectors; ++k) {
      prefetch_rows(edges, written + kStretch + k * kLanes);
      curvature[k] = turning(points, ends[k]);
    }
    for (int k = 0; k < vectors; ++k) refine(points, path + k * kLanes, curvature[k], own[k]);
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
