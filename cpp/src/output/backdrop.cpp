#include "output/backdrop.hpp"

#include <cstring>
#include <type_traits>

#include "base/threads.hpp"

namespace edgefold::output {

std::pair<float, float> display_range(RowReader& reader) {
  constexpr Index kSamples = 200, kClippedOneIn = 200;  // samples along a side
  const Index height = reader.octave().height, width = reader.octave().width;
  std::vector<float> row(width), sample;
  for (Index y = 0; y < height; y += 1 + height / kSamples) {
    reader.read(y, row.data());
    for (Index x = 0; x < width; x += 1 + width / kSamples) {
      if (!std::isnan(row[x])) sample.push_back(row[x]);
    }
  }
  if (sample.empty()) return {0, 1};
  const auto ranked = [&](std::size_t rank) {
    std::nth_element(sample.begin(), sample.begin() + rank, sample.end());
    return sample[rank];
  };
  for (const std::size_t clipped : {sample.size() / kClippedOneIn, std::size_t{0}}) {
    const float low = ranked(clipped), high = ranked(sample.size() - 1 - clipped);
    if (low < high) return {low, high};
  }
  return {sample[0] - 1, sample[0]};  // a flat image is white
}

void paint_backdrop(const Tile& image, int zoom, std::uint8_t* rgb) {
  constexpr float kWhite = 110;  // leaves strokes brighter than anything under them
  const Statistics statistics = measure_statistics(image);
  RowReader reader(image, statistics);
  const auto [black, white] = display_range(reader);
  const float gain = kWhite / (white - black);
  const Index width = image.pixels.width, row_bytes = 3 * zoom * width;
  std::vector<float> luma(width);
  std::vector<std::uint32_t> greys(width);
  std::vector<std::uint8_t> row(row_bytes + 1);  // a pixel is written as four bytes
  for (Index y = 0; y < image.pixels.height; ++y) {
    if (y % 64 == 0) stop_if_interrupted();
    reader.read(y, luma.data());
    for (Index x = 0; x < width; ++x) {
      const float level = (luma[x] - black) * gain, lit = level > 0 ? level : 0;
      greys[x] = static_cast<int>((lit < kWhite ? lit : kWhite) + 0.5f) * 0x01010101;
    }
    auto repeat = [&, to = row.data()](auto copies) mutable {
      EDGEFOLD_UNROLL(4)
      for (const std::uint32_t grey : greys) {
        for (int copy = 0; copy < copies; ++copy, to += 3) std::memcpy(to, &grey, 4);
      }
    };
    zoom == 1 ? repeat(std::integral_constant<int, 1>()) : repeat(zoom);
    for (int copy = 0; copy < zoom; ++copy) rgb = std::copy_n(row.data(), row_bytes, rgb);
  }
}

}  // namespace edgefold::output
