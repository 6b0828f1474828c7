#include "edges/thresholds.hpp"

#include "edges/tuning.hpp"

namespace edgefold {
namespace {

// The automatic floor on contrast is a share of the range nearby, against ripples, and some steps
// of quantisation, against banding. A strong point has twice that.
constexpr float kShareOfRange = 0.025f, kFloorSteps = 1.25f, kStrongOverFloor = 2;
constexpr float kLeastFloor = 1e-5f;  // below it, rounding to float begins to look like structure

// Reducing with a tent leaves neighbouring pixels correlated, each with this share of the noise.
constexpr float kReducedPixelNoise = 0.65f;

// Compression quantises more coarsely than the stored values show, and leaves rare blotches well
// above its noise. Its sign is a gradient band more than 1.5 to 2.5 times the finest one. The floor
// is then this many times the noise, within these many steps: JPEG from quality 50 stays under it.
constexpr double kBlotchOverNoise = 1.6, kFewestBlotchSteps = 2.5, kMostBlotchSteps = 5;

float bounded(double value) { return static_cast<float>(std::clamp(value, -1e15, 1e15)); }

// The floor that quantisation needs, in the image's units.
double quantisation_floor(const Statistics& statistics) {
  const NoiseBands& bands = statistics.noise_model.planes[0];
  const double step = statistics.step, plain = kFloorSteps * step;
  if (bands.finest == 0) return plain;
  const double compressed = std::clamp(bands.gradient / bands.finest - 1.5, 0.0, 1.0),
               blotches = std::clamp(kBlotchOverNoise * bands.gradient, kFewestBlotchSteps * step,
                                     kMostBlotchSteps * step);
  return plain + compressed * (blotches - plain);
}

}  // namespace

Surroundings surroundings_of(const Statistics& statistics, const DetectOptions& options,
                             int scale) {
  const auto normalised = [&](double value) { return bounded(value * statistics.gain); };
  const NoiseModel& model = statistics.noise_model;
  const auto noise_of = [&](const NoiseBands& bands) { return normalised(bands.on_octave(scale)); };

  Surroundings surroundings;
  surroundings.least_noise = noise_of(model.planes[0]);
  for (int k = 0; k < 3; ++k)
    surroundings.variances[k] = noise_of(model.planes[k]) * noise_of(model.planes[k]);
  surroundings.growth[0] = bounded(1 + model.growth * (statistics.offset - model.quiet_level));
  surroundings.growth[1] = bounded(model.growth / statistics.gain);
  if (scale > 1) {
    surroundings.pixel_over_noise = kReducedPixelNoise;
  } else if (model.planes[0].gradient > 0) {
    // Correlated noise is like texture, and would hide a bad fit. The margin is the estimate's.
    const NoiseBands& bands = model.planes[0];
    surroundings.pixel_over_noise =
        bounded(std::min(bands.pixel, 1.2 * bands.finest) / bands.gradient);
  }

  surroundings.least_floor = std::max(
      normalised(options.min_contrast.value_or(quantisation_floor(statistics))), kLeastFloor);
  if (!options.min_contrast)
    surroundings.share_of_range = kShareOfRange, surroundings.strong_over_floor = kStrongOverFloor;
  return surroundings;
}

Thresholds choose_thresholds(const Statistics& statistics, const DetectOptions& options,
                             int scale) {
  Thresholds thresholds{surroundings_of(statistics, options, scale)};
  thresholds.reduction = static_cast<float>(scale / options.scale);
  if (scale > options.scale)
    thresholds.least_width = tuning::kLeastSoftWidth, thresholds.most_width = tuning::kWidestWidth;
  if (!options.transfer.is_linear()) {
    thresholds.curve = options.transfer.curve();
    thresholds.codes = bounded(options.transfer.white() * statistics.gain);
    thresholds.black = bounded(-statistics.offset * statistics.gain);
  }
  return thresholds;
}

}  // namespace edgefold
