#include "measure/steepness.hpp"

#include <numeric>
#include <vector>

#include "base/buffer.hpp"
#include "base/threads.hpp"
#include "image/row_reader.hpp"

namespace edgefold {
namespace {

constexpr Index kRowStep = 8, kSpan = 2;

void add_row(const float* upper, const float* lower, Index width, float* columns) {
  for (Index x = 0; x + kSpan < width; ++x) {
    const float across = upper[x + kSpan] - upper[x], down = lower[x] - upper[x];
    const float square = across * across + down * down, fourth = square * square;
    columns[x] += fourth == fourth ? fourth : 0;
  }
}

}  // namespace

void measure_steepness(const Tile& image, const Statistics& statistics, Index side, float* cells) {
  const Index height = image.pixels.height, width = image.pixels.width;
  RowReader reader(image, statistics);
  std::vector<float> upper(width), lower(width), columns;
  for (Index top = 0; top < height; top += side) {
    stop_if_interrupted();
    columns.assign(round_up(width, side), 0);
    for (Index y = top; y < std::min(top + side, height - kSpan); y += kRowStep) {
      reader.read(y, upper.data());
      reader.read(y + kSpan, lower.data());
      add_row(upper.data(), lower.data(), width, columns.data());
    }
    for (auto cell = columns.begin(); cell != columns.end(); cell += side) {
      *cells++ = std::accumulate(cell, cell + side, 0.0f);
    }
  }
}

}  // namespace edgefold
