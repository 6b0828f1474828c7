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
          static_cast<float>((blur < kSoftBlur) | tight)};
}

// Whether most of the points near each, along its chain, have their flag set.
std::vector<std::uint8_t> majority(const std::vector<std::uint8_t>& flags,
                                   const std::vector<std::int32_t>& next) {
  const auto vote = [&](std::size_t i) { return 2 * flags[i] - 1; };
  std::vector<std::int8_t> balance(flags.size());
  for (std::size_t i = 0; i < flags.size(); ++i) {
    balance[i] += vote(i);
    std::size_t ahead = i;
    for (int k = 0; k < kHandOverLinks && next[ahead] != static_cast<std::int32_t>(ahead); ++k) {
      ahead = next[ahead];
      balance[i] += vote(ahead), balance[ahead] += vote(i);
    }
  }
  std::vector<std::uint8_t> most(flags.size());
  for (std::size_t i = 0; i < flags.size(); ++i) most[i] = balance[i] >= 0;
  return most;
}

}  // namespace

void SoftEdges::prepare(const Trace& coarse, const Octave& octave, const Units& units) {
  const Index count = coarse.points.size();
  SoftPoint* const soft = points_.grow(count, 0);
  const EdgeColumns columns = coarse.points.columns();
  for (Index i = 0; i < count; ++i) soft[i] = in_fine_units(columns, i, units);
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
  std::vector<std::uint8_t> overruled(coarse.silent.size()), seen(overruled.size());
  for (int k = 0; k < fine.path_count(); ++k) {
    const Meetings met = fine.path(k).meetings();
    for (int i = 0; i < met.overruled_count; ++i) overruled[met.overruled[i]] = 1;
    for (int i = 0; i < met.count; ++i) seen[met.owner[i]] = 1;
  }
  const std::vector<std::uint8_t> yields = majority(overruled, coarse.next);
  // A soft point with no fine one to take its place would leave a gap. That is better than one
  // that hardly knows its place, as in a corner of the frame.
  const EdgeColumns soft = coarse.points.columns();
  for (std::size_t i = 0; i < yields.size(); ++i) {
    const bool is_lost = 2 * soft.position_std[i] > soft.blur[i];
    coarse.silent[i] = yields[i] & (overruled[i] | seen[i] | is_lost);
  }
  for (int k = 0; k < fine.path_count(); ++k) fine.path(k).yield_to_soft(coarse.silent.data());
}

}  // namespace edgefold
