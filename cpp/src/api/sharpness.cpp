#include "measure/sharpness.hpp"

#include "api/checks.hpp"
#include "api/manifolds.hpp"

namespace ef {

Sharpness sharpness(const ImageView& image, const SharpnessOptions& options) {
  return edgefold::measure::sharpness(edgefold::api::checked_tile(image, options),
                                      edgefold::api::step_manifold(), options.transfer,
                                      options.threads);
}

}  // namespace ef
