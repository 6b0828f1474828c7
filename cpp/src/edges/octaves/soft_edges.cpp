#include "edges/octaves/soft_edges.hpp"

#include "edges/tuning.hpp"
#include "simd/dispatch.hpp"

namespace edgefold {
namespace {

using namespace tuning;

SoftPoint in_fine_units(const EdgeColumns& c, Index i, const Units& fine) {
  const float reduction = 1 / fine.scale, blur = c.blur[i] * reduction;
  const auto place = [&](double at, double origin) {
    return static_cast<std::int32_t>((at - origin) * reduction * (1 << Point::kFractionBits));
  };
  const bool tight = std::abs(c.curvature[i]) * fine.scale * kSoftReduction > kTightestSoftCurve;
  return {place(c.x[i], fine.left),
          place(c.y[i], fine.top),
          c.direction[i],
          blur,
          c.contrast[i] / fine.value,
          c.position_std[i] * reduction,
          static_cast<float>(c.residual[i] > kSureSoftResidual * c.contrast[i]),
          static_cast<float>((blur < kSoftBlur) | (tight & (blur < kWidestWidth)))};
}

// Beside the border a point can be so unsure that it may not be soft at all.
bool is_doubtful(const SoftPoint& point) {
  return (point.blur - point.position_std < kSoftBlur) &
         (point.position_std > 0.25f * kSoftReduction);
}

}  // namespace

void SoftEdges::prepare(Trace& coarse, const Octave& octave, const Units& units) {
  const Index count = coarse.points.size();
  SoftPoint* const soft = points_.grow(count, 0);
  std::uint8_t* const silent = coarse.silent.data();
  const EdgeColumns columns = coarse.points.columns();
  for (Index i = 0; i < count; ++i)
    silent[i] = is_doubtful(soft[i] = in_fine_units(columns, i, units));
  owners_ = {};
  if (count == 0) return;
  map_.build(coarse, octave);
  const auto in_fine_pixels = [&](Index first, double origin) {
    return static_cast<int>(kSoftReduction * first - static_cast<Index>(origin / units.scale));
  };
  owners_ = {map_.owners(),
             map_.stride(),
             static_cast<int>(octave.height),
             static_cast<int>(octave.width),
             in_fine_pixels(octave.top, units.top),
             in_fine_pixels(octave.left, units.left),
             soft};
}

void SoftEdges::meet(const PointStore& fine, Path& path) const {
  if (!owners_.map) return;
  kernels<ChainKernels>().meet(fine.rows().points, path.entries(), path.size(), owners_,
                               path.room_for_meetings());
}

void SoftEdges::report_each_once(Trace& coarse, Chains& fine) {
  std::uint8_t* const silent = coarse.silent.data();
  for (int k = 0; k < fine.path_count(); ++k) {
    const Meetings met = fine.path(k).meetings();
    for (int i = 0; i < met.overruled_count; ++i) silent[met.overruled[i]] = 1;
  }
  for (int k = 0; k < fine.path_count(); ++k) fine.path(k).yield_to_soft(silent);
}

}  // namespace edgefold
