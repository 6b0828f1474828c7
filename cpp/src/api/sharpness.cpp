#include "measure/sharpness.hpp"

#include "api/checks.hpp"
#include "api/manifolds.hpp"
#include "edges/whole_image.hpp"

namespace ef {

Sharpness sharpness(const ImageView& image, const SharpnessOptions& options) {
  const edgefold::Tile tile = edgefold::api::checked_tile(image, options);
  return edgefold::measure::sharpness(tile, edgefold::api::edge_manifold(),
                                      edgefold::transfer_for(tile, options.transfer),
                                      options.threads);
}

}  // namespace ef
