#include "edges/thresholds.hpp"

#include "edges/tuning.hpp"

namespace edgefold {

float exact_unit(const Statistics& statistics) {
  // With fewer levels the step may be an accident, and the unit too coarse. With more it overflows.
  const bool like_bytes =
      statistics.range > 8.5 * statistics.step && statistics.range < 255.5 * statistics.step;
  // A noise below that of rounding was dictated, and says that values may lie between the levels.
  const bool rounded = statistics.noise > 0.25 * statistics.step;
  return like_bytes && rounded
             ? static_cast<float>(statistics.step * statistics.gain / (1 << tuning::kExactUnitBits))
             : 0;
}

Thresholds choose_thresholds(const Statistics& statistics, const DetectOptions& options,
                             int scale) {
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
  if (scale == 1 && options.transfer.is_linear()) thresholds.exact_unit = exact_unit(statistics);
  if (scale > options.scale) thresholds.least_width = tuning::kLeastSoftWidth;
  if (!options.transfer.is_linear()) {
    thresholds.curve = options.transfer.curve();
    thresholds.codes = normalised(options.transfer.white());
    thresholds.black = normalised(-statistics.offset);
  }
  return thresholds;
}

}  // namespace edgefold
