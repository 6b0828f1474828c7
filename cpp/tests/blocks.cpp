#include "tests/blocks.hpp"

#include <memory>

#include "edges/candidates/block_planes.hpp"
#include "simd/dispatch.hpp"
#include "tests/check.hpp"

namespace edgefold::tests {
namespace {

constexpr double kOffset = 100, kGain = 1.0 / 128, kNoise = 1, kFloor = 6;

Planes paint(const Picture& picture) {
  std::mt19937 random(static_cast<unsigned>(picture.width));
  const auto between = [&](double low, double high) {
    return low + (high - low) * (draw(random) + 1) / 2;
  };
  Planes planes(picture.height, picture.width, picture.channels, kMissing);
  std::fill(planes.values.begin(), planes.values.end(), kOffset);
  for (Index shape = 0; shape < 2 + picture.height * picture.width / 900; ++shape) {
    const double cy = between(0, picture.height), cx = between(0, picture.width),
                 radius = between(3, 24), blur = between(0.35, 1.6) * (shape % 5 == 4 ? 2 : 1),
                 turn = between(0, 3.14), half_width = shape % 3 == 2 ? between(1, 6) : radius;
    const double colour[] = {between(10, 245), between(10, 245), between(10, 245)};
    planes.each_pixel([&](Index y, Index x) {
      if (std::abs(y - cy) > radius + 4 * blur || std::abs(x - cx) > radius + 4 * blur) return;
      const double across = std::abs((x - cx) * std::cos(turn) + (y - cy) * std::sin(turn)),
                   outside = std::max(std::hypot(x - cx, y - cy) - radius, across - half_width);
      for (int k = 0; k < picture.channels; ++k)
        planes.at(y, x, k) += std::erfc(outside / blur / 1.414) / 2 * (colour[k] - planes(y, x, k));
    });
  }
  planes.each_pixel([&](Index y, Index x) {
    const bool is_hole = random() % 60 == 0 || (y / 8 == 1 && x / 8 == 3),
               is_wild = random() % 700 == 0 && picture.transfer.is_linear();
    for (int k = 0; k < picture.channels; ++k) {
      double& value = planes.at(y, x, k);
      value = std::round(value + draw(random) * (3 * x < 2 * picture.width ? 1.5 : 9));
      if (picture.chequered) value = (y / 9 + x / 11) % 2 ? 40 : 200;
      if (picture.flawed) value = is_hole ? kMissing : is_wild ? 4000 : value;
    }
  });
  return planes;
}

Thresholds thresholds_of(const Picture& picture) {
  Thresholds thresholds;
  Surroundings& surroundings = thresholds.surroundings;
  surroundings.least_noise = kNoise * kGain;
  for (int k = 0; k < 3; ++k)
    surroundings.variances[k] = static_cast<float>(std::pow(kNoise * kGain, 2) / (1 + k));
  surroundings.pixel_over_noise = 0.9f;
  surroundings.least_floor = kFloor * kGain, surroundings.strong_over_floor = 2;
  thresholds.least_width = picture.least_width;
  if (!picture.transfer.is_linear()) {
    thresholds.curve = picture.transfer.curve();
    thresholds.codes = 255 * kGain, thresholds.black = -kOffset * kGain;
  }
  return thresholds;
}

}  // namespace

void each_block(const Picture& picture, const std::function<void(BlockCase&)>& visit) {
  const Note note(picture.height, " x ", picture.width, " x ", picture.channels,
                  picture.bytes ? ", bytes" : "", picture.flawed ? ", flawed" : "",
                  picture.transfer.is_linear() ? "" : ", curved");
  const Planes stored = paint(picture);
  Tile tile = stored.tile();
  std::vector<std::uint8_t> bytes;
  if (picture.bytes) {
    for (const double value : stored.values) bytes.push_back(static_cast<std::uint8_t>(value));
    ImageView& view = tile.pixels;
    view.data = reinterpret_cast<const std::byte*>(bytes.data()), view.type = PixelType::u8;
    view.row_stride /= 8, view.column_stride /= 8, view.channel_stride /= 8;
  }
  Statistics statistics;
  statistics.offset = kOffset, statistics.gain = kGain;
  const Rendering rendering{true, picture.transfer};

  Planes image(picture.height, picture.width, picture.channels, kMissing);
  RowReader reader(tile, statistics, 1, rendering);
  const Index plane = picture.width + kMaxLanes;
  std::vector<float> row(3 * plane);
  image.each_pixel([&](Index y, Index x) {
    if (x == 0) reader.read(y, row.data(), plane);
    for (int k = 0; k < picture.channels; ++k) image.at(y, x, k) = row[k * plane + x];
  });

  BlockPlanes planes;
  const BlockGrid grid(area_of(reader.octave()));
  for (int number = 0; number < grid.size(); ++number) {
    const Note which("block ", number);
    BlockCase scene{planes.for_area(grid[number], reader.octave(), picture.channels),
                    thresholds_of(picture), picture.transfer, image};
    planes.read(tile, statistics, 1, rendering, scene.block);
    visit(scene);
  }
}

void each_block(const std::function<void(BlockCase&)>& visit) {
  const Transfer srgb = Transfer::srgb(255), power = Transfer::power(2.2, 255);
  std::vector<Picture> kinds = {{0, 0, 1},
                                {0, 0, 1, true},
                                {0, 0, 1, false, true},
                                {0, 0, 3, true},
                                {0, 0, 3, false, true},
                                {0, 0, 1, false, true, srgb},
                                {0, 0, 3, true, false, power},
                                {0, 0, 1, false, false, {}, 1.5f}};
  for (Picture& picture : kinds) {
    for (picture.width = 3; picture.width <= kSmallWidths; ++picture.width) {
      picture.height = 3 + picture.width * 7 % 20;
      each_block(picture, visit);
    }
    picture.height = Block::kRows + 9;
    picture.width = Block::kColumns + 21;
    each_block(picture, visit);
  }
}

void each_batch(BlockCase& scene, const std::function<void(const Peaks&, int count)>& visit) {
  const auto& kernel = kernels<PeakKernels>();
  const auto maxima = std::make_unique<Maxima>();
  const auto peaks = std::make_unique<Peaks>();
  kernel.smooth(scene.block);
  for (int row = 0; row < scene.block.rows;) {
    const int count = kernel.find(scene.block, row, kBatch, scene.thresholds, *maxima);
    visit(*peaks, kernel.describe(scene.block, scene.thresholds, *maxima, count, *peaks));
  }
}

}  // namespace edgefold::tests
