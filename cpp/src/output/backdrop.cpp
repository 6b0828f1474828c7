#include "output/backdrop.hpp"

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
  const Index width = image.pixels.width, run = 3 * zoom;
  std::vector<float> luma(width);
  for (Index y = 0; y < image.pixels.height; ++y) {
    if (y % 64 == 0) stop_if_interrupted();
    reader.read(y, luma.data());
    const std::uint8_t* const row = rgb;
    for (const float value : luma) {
      const float level = std::min(std::max(0.0f, (value - black) * gain), kWhite);
      const auto grey = static_cast<std::uint8_t>(level + 0.5f);
      for (int copy = 0; copy < zoom; ++copy, rgb += 3) rgb[0] = rgb[1] = rgb[2] = grey;
    }
    for (int copy = 1; copy < zoom; ++copy) rgb = std::copy_n(row, run * width, rgb);
  }
}

}  // namespace edgefold::output
