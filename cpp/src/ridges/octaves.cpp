#include "ridges/octaves.hpp"

#include "base/threads.hpp"
#include "ridges/octave_kernels.hpp"
#include "ridges/settle_kernels.hpp"
#include "simd/dispatch.hpp"

namespace edgefold::ridges {
namespace {

OctaveSites view_of(const Sites& octave) {
  const image::Grid& grid = octave.level().grid;
  return {octave.columns(), octave.size(), static_cast<int>(grid.top), static_cast<int>(grid.left)};
}

// Each site covers the squares on its scan line, from one side of its bar to the other.
// `middles` gets the place of the entry at each kept one's centre.
Cover cover_of(const Sites& octave, Buffer<std::int32_t>& memory,
               std::vector<const std::int32_t*>& middles) {
  constexpr int kMostSquares = 6;
  const image::Grid grid = octave.level().grid.coarser(2);
  std::int32_t* const entries = memory.zeroed(2 * grid.height * grid.width);
  const Cover cover{entries, static_cast<int>(grid.top), static_cast<int>(grid.left),
                    static_cast<int>(grid.height), static_cast<int>(grid.width)};
  const auto [sites, count, top, left] = view_of(octave);
  middles.assign(count, nullptr);
  const int firsts[] = {cover.top, cover.left}, sizes[] = {cover.rows, cover.columns},
            steps[] = {2 * cover.columns, 2};
  for (int i = 0; i < count; ++i) {
    const std::int32_t flags = sites.flags[i];
    if (!(flags & site::kKept)) continue;
    const int pixel[] = {top + (sites.pixel[i] >> site::kRow),
                         left + (sites.pixel[i] & site::kColumnMask)};
    const auto square = [&](int axis, int offset) {
      return std::clamp(((pixel[axis] + offset) >> 1) - firsts[axis], 0, sizes[axis] - 1);
    };
    const int axis = flags & site::kSteep ? 1 : 0;
    const float centre = (axis ? sites.x : sites.y)[i],
                reach = 0.5f * std::sqrt(std::clamp(sites.square_extent[i], 4.0f, 100.0f));
    const auto nearest = [](float offset) { return static_cast<int>(offset + 32.5f) - 32; };
    const int from = square(axis, nearest(centre - reach)),
              to = square(axis, nearest(centre + reach));
    std::int32_t* const line =
        entries + square(1 - axis, 0) * steps[1 - axis] + (flags & site::kDark ? 1 : 0);
    middles[i] = line + square(axis, nearest(centre)) * steps[axis];
    // Where bars overlap, their places decide, so that all tiles agree.
    const std::int32_t entry = (pixel[0] % 8 * 8 + pixel[1] % 8) << key::kStrength | (i + 1);
    for (int k = 0; k < kMostSquares; ++k) {
      std::int32_t& owner = line[std::min(from + k, to) * steps[axis]];
      owner = std::max(owner, entry);
    }
  }
  return cover;
}

// A site whose squares another has taken meets no finer ones, so it shares that one's verdict.
void share_verdicts(const std::vector<const std::int32_t*>& middles, float* explained) {
  const std::vector<float> own(explained, explained + middles.size());
  for (std::size_t i = 0; i < middles.size(); ++i) {
    if (middles[i]) explained[i] = std::max(own[i], own[(*middles[i] & node::kIndex) - 1]);
  }
}

}  // namespace

void report_each_once(const std::vector<Sites>& octaves, Buffers& buffers) {
  const auto& table = kernels<OctaveKernels>();
  const auto drop_short_pieces = kernels<SettleKernels>().drop_short_pieces;
  Buffer<float> marks;
  std::vector<const std::int32_t*> middles;
  // From the coarsest on, so that a finer site has its say before it can be dropped.
  for (int k = static_cast<int>(octaves.size()) - 1; k > 0; --k) {
    const OctaveSites coarse = view_of(octaves[k]);
    if (coarse.count == 0) continue;
    const Cover cover = cover_of(octaves[k], buffers.cover, middles);
    float* const explained = marks.zeroed(coarse.count + 2 * kMaxLanes) + kMaxLanes;
    int room = kMaxLanes;
    for (int finer = 0; finer < k; ++finer) room += octaves[finer].size();
    Alongside alongside{buffers.pairs.reserve(2 * room), buffers.pairs.data() + room};
    std::vector<int> ends;
    for (int finer = 0; finer < k; ++finer) {
      stop_if_interrupted();
      table.meet(view_of(octaves[finer]), coarse, k - finer, cover, explained, alongside);
      ends.push_back(alongside.count);
    }
    share_verdicts(middles, explained);
    table.drop_explained(explained, coarse.count, coarse.sites.flags);
    drop_short_pieces(coarse.sites.flags, coarse.count);
    for (int finer = 0, i = 0; finer < k; ++finer) {
      std::int32_t* const flags = octaves[finer].columns().flags;
      for (; i < ends[finer]; ++i)
        flags[alongside.fine[i]] &= ~(coarse.sites.flags[alongside.coarse[i]] & site::kKept);
    }
  }
  drop_short_pieces(octaves[0].columns().flags, octaves[0].size());
}

}  // namespace edgefold::ridges
