#include "edgefold/corners.hpp"

#include "api/checks.hpp"
#include "corners/corners.hpp"

namespace ef {

std::vector<Corner> corners(const ImageView& image, const ImageOptions& options) {
  const edgefold::Tile tile = edgefold::api::checked_tile(image, options);
  const edgefold::Statistics statistics = edgefold::measure_statistics(tile);
  std::vector<Corner> result;
  for (const auto& c : edgefold::corners::find_corners(tile, statistics, options.threads))
    result.push_back({c.x, c.y, c.scale, c.strength});
  return result;
}

}  // namespace ef
