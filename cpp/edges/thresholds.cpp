#include "edges/thresholds.hpp"

#include "kernels/edge_tuning.hpp"

namespace edgefold {

float whole_step(const Statistics& statistics) {
  const bool whole = statistics.step >= 1 && statistics.step == std::floor(statistics.step);
  return whole && statistics.range <= 255 ? static_cast<float>(statistics.gain) : 0;
}

Thresholds choose_thresholds(const Statistics& statistics, const DetectOptions& options, int scale,
                             bool colour) {
  constexpr float kLeastFloor = 1e-5f;  // below it, rounding to float begins to look like structure
  const auto normalised = [&](double value) {
    return static_cast<float>(std::clamp(value * statistics.gain, -1e15, 1e15));
  };
  const auto automatic = [&](float share, float steps) {
    return std::max(share * statistics.range, steps * statistics.step);
  };
  const double weak =
      options.min_contrast.value_or(automatic(tuning::kWeakShare, tuning::kWeakSteps));
  const double strong =
      options.min_contrast ? 0 : automatic(tuning::kStrongShare, tuning::kStrongSteps);

  Thresholds thresholds{normalised(statistics.noise / scale),
                        normalised(statistics.chroma_noise / scale),
                        static_cast<float>(statistics.variance_intercept / (scale * scale)),
                        static_cast<float>(statistics.variance_slope / (scale * scale)),
                        std::max(normalised(weak), kLeastFloor),
                        std::max(normalised(strong), kLeastFloor)};
  thresholds.whiteness =
      std::max(static_cast<float>(statistics.whiteness), tuning::kLeastWhiteness);
  thresholds.whole_step =
      scale == 1 && !colour && options.srgb_white == 0 ? whole_step(statistics) : 0;
  if (scale > options.scale) thresholds.least_width = tuning::kLeastSoftWidth;
  if (options.srgb_white > 0) {
    thresholds.codes = normalised(options.srgb_white);
    thresholds.black = normalised(-statistics.offset);
  }
  return thresholds;
}

}  // namespace edgefold
