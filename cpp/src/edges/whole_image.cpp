#include "edges/whole_image.hpp"

namespace edgefold {
namespace {

// A tile's working memory is about 10 bytes a pixel, and its halo is work done twice.
constexpr Index kTileSide = 8192;

void append(const Edges& found, std::vector<ef::EdgePoint>& points) {
  const EdgeColumns& c = found.columns();
  if (points.empty()) points.reserve(found.size());
  for (Index i = 0; i < found.size(); ++i) {
    points.push_back({c.x[i], c.y[i], c.direction[i], c.blur[i], c.contrast[i], c.curvature[i],
                      c.residual[i], c.position_std[i]});
  }
}

// Where the places end whose nearest pixel lies before `pixel`.
double cut_before(Index pixel, Index size) {
  return pixel <= 0 ? -HUGE_VAL : pixel >= size ? HUGE_VAL : pixel - 0.5;
}

double usual_white(const Tile& image) {
  if (image.pixels.type == PixelType::u8) return 255;
  if (image.pixels.type == PixelType::u16) return 65535;
  const Statistics statistics = measure_statistics(image, true);
  const double typical = std::max(std::abs(statistics.offset), statistics.range);
  return typical <= 2 ? 1 : typical <= 512 ? 255 : std::max(65535.0, typical / 2);
}

}  // namespace

void for_tiles(const Tile& image, Index halo,
               const std::function<void(const Tile&, const Bounds&)>& visit) {
  const Index height = image.pixels.height, width = image.pixels.width;
  for (Index top = 0; top < height; top += kTileSide) {
    for (Index left = 0; left < width; left += kTileSide) {
      const Index bottom = top + kTileSide, right = left + kTileSide;
      visit(image.rows(top - halo, bottom + halo).columns(left - halo, right + halo),
            {cut_before(top, height), cut_before(bottom, height), cut_before(left, width),
             cut_before(right, width)});
    }
  }
}

Transfer transfer_for(const Tile& image, ef::Transfer named) {
  return named == ef::Transfer::srgb ? Transfer::srgb(usual_white(image)) : Transfer();
}

ef::Edges detect_whole(const Tile& image, const EdgeManifold& manifold,
                       const ef::DetectOptions& options, const Transfer& transfer,
                       Detector& detector) {
  return detect_whole(image, measure_statistics(image, true), manifold, options, transfer,
                      detector);
}

ef::Edges detect_whole(const Tile& image, Statistics statistics, const EdgeManifold& manifold,
                       const ef::DetectOptions& options, const Transfer& transfer,
                       Detector& detector) {
  if (options.noise) statistics.dictate_noise(*options.noise);
  const DetectOptions settings{options.min_contrast, options.scale, transfer, options.threads};

  ef::Edges edges{{}, statistics.channel_noise(), options.scale};
  for_tiles(image, Detector::kHalo * options.scale, [&](const Tile& tile, const Bounds& own) {
    append(detector.detect(tile, statistics, manifold, settings, own), edges.points);
  });
  return edges;
}

}  // namespace edgefold
