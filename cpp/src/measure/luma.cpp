#include "measure/luma.hpp"

#include <numeric>

#include "base/buffer.hpp"
#include "base/threads.hpp"
#include "image/row_reader.hpp"
#include "measure/steepness.hpp"

namespace edgefold::measure {
namespace {

constexpr Index kCells = 24;
constexpr Index kCellSide = 48, kGap = 8, kPitch = kCellSide + kGap;  // px

void read_into(RowReader& reader, float* to, Index stride) {
  for (Index y = 0; y < reader.octave().height; ++y) {
    stop_if_interrupted();
    reader.read(y, to + y * stride);
  }
}

}  // namespace

Tile Luma::tile() const {
  constexpr Index kSize = sizeof(float);
  const auto* const data = reinterpret_cast<const std::byte*>(values.data());
  return {{data, PixelType::f32, false, height, width, 1, width * kSize, kSize, 0}, {}};
}

Luma reduced_luma(const Tile& image, const Statistics& statistics, int reduction) {
  RowReader reader(image, statistics, reduction);
  const Index height = reader.octave().height, width = reader.octave().width;
  Luma luma{height, width, std::vector<float>(height * width)};
  read_into(reader, luma.values.data(), width);
  return luma;
}

Luma steepest_cells(const Tile& image, const Statistics& statistics) {
  const Index height = image.pixels.height, width = image.pixels.width;
  if (height * width <= kCells * kCellSide * kPitch) return reduced_luma(image, statistics, 1);

  const Index across = divide_up(width, kCellSide);
  std::vector<float> steepness(divide_up(height, kCellSide) * across);
  measure_steepness(image, statistics, kCellSide, steepness.data());
  std::vector<Index> cells(steepness.size());
  std::iota(cells.begin(), cells.end(), 0);
  std::partial_sort(cells.begin(), cells.begin() + kCells, cells.end(), [&](Index a, Index b) {
    return steepness[a] != steepness[b] ? steepness[a] > steepness[b] : a < b;
  });

  Luma luma{kCellSide, kCells * kPitch, std::vector(kCellSide * kCells * kPitch, kMissing)};
  for (Index place = 0; place < kCells; ++place) {
    const Index top = cells[place] / across * kCellSide, left = cells[place] % across * kCellSide;
    const Tile cell = image.rows(top, top + kCellSide).columns(left, left + kCellSide);
    RowReader reader(cell, statistics);
    read_into(reader, luma.values.data() + place * kPitch, luma.width);
  }
  return luma;
}

}  // namespace edgefold::measure
