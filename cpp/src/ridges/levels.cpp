#include "ridges/levels.hpp"

#include <atomic>

#include "base/threads.hpp"
#include "filtering/holes.hpp"
#include "filtering/plane_kernels.hpp"

namespace edgefold::ridges {
namespace {

constexpr int kMargin = Level::kMargin;

// A crest is told from the pixels within 5 px, but this many are enough for it to have a side.
constexpr int kFilledDepth = 5;

void fill_holes(const Level& level) {
  const Index height = level.grid.height, width = level.grid.width;
  for (const Index y : {Index{-1}, height}) std::fill_n(level.row(y) - 1, width + 2, kMissing);
  for (Index y = 0; y < height; ++y) level.row(y)[-1] = level.row(y)[width] = kMissing;
  filtering::fill_holes(level.pixels, level.stride, height, width, kFilledDepth);
}

void fill_margins(const Level& level) {
  const Index height = level.grid.height, width = level.grid.width;
  for (Index y = 0; y < height; ++y) {
    float* const row = level.row(y);
    std::fill(row - kMaxLanes, row, +row[0]);
    std::fill(row + width, row + level.stride - kMaxLanes, +row[width - 1]);
  }
  for (int k = 1; k <= kMargin; ++k) {
    std::copy_n(level.row(0) - kMaxLanes, level.stride, level.row(-k) - kMaxLanes);
    std::copy_n(level.row(height - 1) - kMaxLanes, level.stride,
                level.row(height - 1 + k) - kMaxLanes);
  }
}

void read(const Tile& tile, const Statistics& statistics, const Transfer& transfer, int threads,
          Level& level) {
  const PixelType type = tile.pixels.type;
  const bool can_miss = tile.mask.data || type == PixelType::f32 || type == PixelType::f64;
  std::atomic<bool> has_holes = false;
  image::for_bands(level.grid, threads, [&](Index first, Index end) {
    RowReader reader(tile, statistics, 1, {false, transfer});
    for (Index y = first - tile.top; y < end - tile.top; ++y) {
      if (y % 64 == 0) stop_if_interrupted();
      reader.read(y, level.row(y));
      if (can_miss && kernels<PlaneKernels>().has_holes(level.row(y), level.grid.width))
        has_holes = true;
    }
  });
  level.has_holes = has_holes;
}

void reduce(const Level& fine, int threads, Level& coarse) {
  const image::Window tent = image::tent_window(2);
  const auto& table = kernels<PoolingKernels>();
  image::for_bands(coarse.grid, threads, [&](Index first, Index end) {
    Buffer<float> memory;
    float* const sums = memory.zeroed(fine.stride + 4 * kMaxLanes);
    for (Index y = first; y < end; ++y) {
      if (y % 64 == 0) stop_if_interrupted();
      const float* rows[4];
      for (int k = 0; k < 4; ++k) rows[k] = fine.row(2 * y + tent.first + k - fine.grid.top);
      table.sum_down(rows, -kMaxLanes, tent.weights.data(), 4, fine.stride, sums);
      table.sum_along(sums + kMaxLanes + 2 * coarse.grid.left + tent.first - fine.grid.left,
                      tent.weights.data(), 4, 2, coarse.grid.width,
                      coarse.row(y - coarse.grid.top));
    }
  });
  coarse.has_holes = fine.has_holes;
}

}  // namespace

Levels::Levels(const Tile& tile, const Statistics& statistics, const Transfer& transfer, int count,
               int threads, Buffer<float>& memory) {
  const auto size_of = [](const Level& level) {
    return (level.grid.height + 2 * kMargin) * level.stride;
  };
  Index total = 4 * kMaxLanes;  // vectors may pass the ends of the first and last rows
  for (int octave = 0; octave < count; ++octave) {
    const image::Grid grid = image::grid_of(tile).coarser(1 << octave);
    levels_.push_back({1 << octave, grid, nullptr, grid.stride(), false});
    total += size_of(levels_.back());
  }
  float* next = memory.reserve(total) + 2 * kMaxLanes;
  for (int octave = 0; octave < count; ++octave) {
    Level& level = levels_[octave];
    level.pixels = next + kMargin * level.stride + kMaxLanes, next += size_of(level);
    octave == 0 ? read(tile, statistics, transfer, threads, level)
                : reduce(levels_[octave - 1], threads, level);
    if (level.has_holes) fill_holes(level);
    fill_margins(level);
  }
}

}  // namespace edgefold::ridges
