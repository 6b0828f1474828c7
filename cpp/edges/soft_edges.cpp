#include "edges/soft_edges.hpp"

#include <tuple>

#include "kernels/isa.hpp"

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

Meetings meetings_of(const Path& path) {
  return {path.meetings.data(), path.meetings.data() + path.size() + kMaxLanes};
}

}  // namespace

// For each coarse pixel, the nearest point across the edge.
Owners SoftEdges::claim_pixels(const Edges& points, const Octave& octave, const Units& fine) {
  constexpr int kReach = 2, kMargin = kReach + 1;
  const auto width = static_cast<int>(octave.width), height = static_cast<int>(octave.height);
  const int stride = width + 2 * kMargin, size = stride * (height + 2 * kMargin);
  const auto count = static_cast<int>(points.size());
  std::int32_t* const owners = map_.grow(size, 0) + kMargin * stride + kMargin;
  std::fill_n(map_.data(), size, -1);

  // The order of the points differs from tile to tile, so it decides no claim.
  const EdgeColumns c = points.columns();
  const auto nearest = [inverse = 1.0 / octave.scale](double at, Index first, int extent) {
    return std::clamp(static_cast<int>((at + 0.5) * inverse) - static_cast<int>(first), -1, extent);
  };
  std::int32_t* const pixel = claims_.grow(3 * count, 0);
  for (int i = 0; i < count; ++i) {
    pixel[i] = nearest(c.y[i], octave.top, height) * stride + nearest(c.x[i], octave.left, width);
    std::int32_t& owner = owners[pixel[i]];
    if (owner < 0 || std::tie(c.x[i], c.y[i]) < std::tie(c.x[owner], c.y[owner])) owner = i;
  }
  std::int32_t* const claimants[] = {pixel + count, pixel + 2 * count};  // along rows, and columns
  int sizes[] = {0, 0};
  for (int i = 0; i < count; ++i) {
    const bool steep = std::abs(std::abs(c.direction[i]) - float{M_PI / 2}) < float{M_PI / 4},
               owns = owners[pixel[i]] == i;
    claimants[0][sizes[0]] = claimants[1][sizes[1]] = i;
    sizes[0] += owns & !steep, sizes[1] += owns & steep;
  }
  for (const int away : {1, -1, kReach, -kReach}) {
    for (const int steep : {0, 1}) {
      std::int32_t* const beside = owners + away * (steep ? stride : 1);
      for (int k = 0, end = sizes[steep]; k < end; ++k) {
        const std::int32_t i = claimants[steep][k], owner = beside[pixel[i]];
        beside[pixel[i]] = owner + ((i + 1) & owner >> 31);  // i, if the pixel is free
      }
    }
  }

  // The outermost pixels are missing, and chains are extended over them.
  const auto extend = [&](int outer, int inward) {
    if (owners[outer] < 0) owners[outer] = owners[outer + inward];
  };
  const int last_row = (height - 1) * stride;
  for (int x = 0; x < width; ++x) extend(x, stride), extend(last_row + x, -stride);
  for (int row = 0; row <= last_row; row += stride) extend(row, 1), extend(row + width - 1, -1);
  const auto in_fine_pixels = [&](Index first, double origin) {
    return static_cast<int>(kSoftReduction * first - static_cast<Index>(origin / fine.scale));
  };
  return {owners,
          stride,
          height,
          width,
          in_fine_pixels(octave.top, fine.top),
          in_fine_pixels(octave.left, fine.left),
          points_.data()};
}

void SoftEdges::prepare(Trace& coarse, const Octave& octave, const Units& units) {
  const Index count = coarse.points.size();
  SoftPoint* const soft = points_.grow(count, 0);
  std::uint8_t* const silent = coarse.silent.data();
  const EdgeColumns columns = coarse.points.columns();
  for (Index i = 0; i < count; ++i)
    silent[i] = is_doubtful(soft[i] = in_fine_units(columns, i, units));
  owners_ = count > 0 ? claim_pixels(coarse.points, octave, units) : Owners{};
}

void SoftEdges::meet(const PointStore& fine, Path& path) const {
  if (!owners_.map) return;
  path.meetings.grow(2 * (path.size() + kMaxLanes), 0);
  path.met = kernels<ChainKernels>().meet(fine.rows().points, path.entries(), path.size(), owners_,
                                          meetings_of(path));
}

void SoftEdges::report_each_once(Trace& coarse, Chains& fine) {
  std::uint8_t* const silent = coarse.silent.data();
  const auto for_each_meeting = [&](auto visit) {
    for (int k = 0; k < fine.path_count(); ++k) {
      Path& path = fine.path(k);
      if (path.met == 0) continue;
      const auto [place, verdict] = meetings_of(path);
      for (int i = 0, end = path.met; i < end; ++i)
        visit(path, place[i], silent[verdict[i] >> 1], verdict[i] & 1);
    }
  };
  for_each_meeting([](Path&, int, std::uint8_t& owner_is_silent, int overrules) {
    owner_is_silent |= overrules;
  });
  for_each_meeting([](Path& path, int place, std::uint8_t owner_is_silent, int) {
    path.silence(place, !owner_is_silent);
  });
}

}  // namespace edgefold
