#include "edgefold/corners.hpp"

#include "api/checks.hpp"
#include "corners/corners.hpp"

namespace ef {

std::vector<Corner> corners(const ImageView& image, const ImageOptions& options) {
  const edgefold::Tile tile = edgefold::api::checked_tile(image, options);
  return edgefold::corners::find_corners(tile, edgefold::measure_statistics(tile), options.threads);
}

std::vector<Corner> corners_near(const ImageView& image,
                                 const std::vector<std::array<double, 2>>& points,
                                 const ImageOptions& options) {
  const edgefold::Tile tile = edgefold::api::checked_tile(image, options);
  return edgefold::corners::refine_corners(tile, edgefold::measure_statistics(tile), points,
                                           options.threads);
}

}  // namespace ef
