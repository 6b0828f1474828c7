// The orientation methods against twins on whole planes. A doubled angle is a complex number.
#include <complex>

#include "orientation/kalman.hpp"
#include "orientation/methods.hpp"
#include "orientation/tuning.hpp"
#include "tests/check.hpp"
#include "tests/planes.hpp"

namespace edgefold::tests {
namespace {

using namespace tuning;
using Doubled = std::complex<double>;
using image::binomial_window;
using orientation::Method;
using orientation::Options;

double ratio(double above, double below) { return below > 0 ? above / below : 0; }
Doubled unit(Doubled vector) { return vector * ratio(1, std::abs(vector)); }
Doubled doubled_at(const Planes& planes, Index y, Index x) {
  return {planes(y, x, 0), planes(y, x, 1)};
}

double coherence_at(const Planes& tensors, Index y, Index x) {
  return std::min(ratio(std::abs(doubled_at(tensors, y, x)), tensors(y, x, TensorRow::energy)),
                  1.0);
}
double energy_at(const Planes& tensors, Index y, Index x) {
  return ratio(tensors(y, x, TensorRow::energy), tensors(y, x, TensorRow::support));
}
double dominance_of(double coherence) {
  const double s1 = std::sqrt(1 + coherence), s2 = std::sqrt(1 - coherence);
  return (s1 - s2) / (s1 + s2);
}

void set_estimate(Planes& estimates, Index y, Index x, Doubled doubled, double quality) {
  estimates.at(y, x, EstimateRow::cosine) = doubled.real();
  estimates.at(y, x, EstimateRow::sine) = doubled.imag();
  estimates.at(y, x, EstimateRow::quality) = quality;
}

struct Twin {
  Planes tensors, estimates;
};

Twin multiscale(const Planes& pixels, const Options& options) {
  std::vector<Planes> pyramid{twin::gradients(pixels, kPaperFilter)};
  while (static_cast<int>(pyramid.size()) < options.levels)
    pyramid.push_back(twin::pooled(pyramid.back(), binomial_window(kGradientHalvingTaps)));

  Planes tensors(0, 0, TensorRow::channels), estimates(0, 0, EstimateRow::channels);
  for (; !pyramid.empty(); pyramid.pop_back()) {
    tensors = twin::tensors(pyramid.back(), image::block_window(options.window, options.step));
    estimates = twin::enlarged(estimates, tensors.height, tensors.width);
    tensors.each_pixel([&](Index y, Index x) {
      const double weight = options.method == Method::wilson
                                ? energy_at(tensors, y, x)
                                : dominance_of(coherence_at(tensors, y, x));
      const double gain = ratio(weight, weight + estimates(y, x, EstimateRow::quality));
      const Doubled own = unit(doubled_at(tensors, y, x)), parent = doubled_at(estimates, y, x);
      set_estimate(estimates, y, x, parent + gain * (own - parent), weight);
    });
  }
  return {tensors, estimates};
}

// One level's direction and precision, from its octaves' windows.
Planes measurements(const std::vector<Planes>& octaves, double samples) {
  Planes result(octaves[0].height, octaves[0].width, EstimateRow::channels);
  result.each_pixel([&](Index y, Index x) {
    Doubled votes, leader;
    double best = kLeastPrecision, finer_energy = 0, whole_window = samples;
    for (const Planes& octave : octaves) {
      const double energy = octave(y, x, TensorRow::energy);
      const Doubled measured =
          doubled_at(octave, y, x) * ratio(1, energy + kAliasedShare * finer_energy);
      const double evidence = whole_window * octave(y, x, TensorRow::support) * std::norm(measured);
      double precision = std::max(evidence - kChanceCoherence, kDoubtfulShare * evidence) /
                         std::max<double>(1 - std::norm(measured), kLeastIncoherence);
      const double conflict = std::norm(unit(measured) - leader) - kExpectedConflict / best;
      precision /= 1 + precision * std::max(conflict, 0.0);
      if (precision > best) leader = unit(measured), best = precision;
      votes += unit(measured) * precision * precision;
      finer_energy += energy, whole_window /= 4;
    }
    set_estimate(result, y, x, unit(votes), best);
  });
  return result;
}

// One step of the Kalman filter.
Planes corrected(const Planes& priors, const Planes& measured) {
  enum { precision, excess };
  Planes innovations(priors.height, priors.width, 2), posteriors = priors;
  priors.each_pixel([&](Index y, Index x) {
    const double own = innovations.at(y, x, precision) = measured(y, x, EstimateRow::quality);
    innovations.at(y, x, excess) =
        own * std::norm(doubled_at(measured, y, x) - unit(doubled_at(priors, y, x))) -
        kExpectedInnovation;
  });
  const Planes means = twin::pooled(innovations, image::gaussian_window(kExcessWindowVariance));
  priors.each_pixel([&](Index y, Index x) {
    const double variance =
        priors(y, x, EstimateRow::quality) + kLeastProcessNoise +
        kExcessGain * std::max(means(y, x, excess), 0.0) / means(y, x, precision);
    const double own_variance = 1 / innovations(y, x, precision);
    const double gain = variance / (variance + own_variance);
    const Doubled prior = unit(doubled_at(priors, y, x));
    set_estimate(posteriors, y, x, prior + gain * (doubled_at(measured, y, x) - prior),
                 gain * own_variance);
  });
  return posteriors;
}

Twin adaptive(const Planes& pixels, const Options& options) {
  const image::Window halving = binomial_window(kTensorHalvingTaps);
  const image::Window window = orientation::level_window(options.window);
  std::vector<std::vector<Planes>> windows(options.levels);
  std::vector<Planes> octaves;
  Planes reduced = pixels;
  for (int level = 0; level < options.levels; ++level) {
    for (Planes& octave : octaves) octave = twin::pooled(octave, halving);
    if (level < kGradientOctaves)
      octaves.push_back(twin::tensors(twin::gradients(reduced, kAdaptiveFilter), halving));
    reduced = twin::pooled(reduced, binomial_window(kImageHalvingTaps));
    for (const Planes& octave : octaves) windows[level].push_back(twin::pooled(octave, window));
  }

  const double samples =
      orientation::independent_samples(compose(halving, window.weights), kAdaptiveFilter);
  Planes estimates(octaves[0].height, octaves[0].width, EstimateRow::channels);
  estimates.each_pixel(
      [&](Index y, Index x) { set_estimate(estimates, y, x, 0, 1 / kLeastPrecision); });
  for (int level = options.levels - 1; level >= 0; --level) {
    const Planes& finer = level > 0 ? windows[level - 1][0] : pixels;
    estimates = corrected(estimates, measurements(windows[level], samples * std::pow(4, level)));
    estimates = twin::enlarged(estimates, finer.height, finer.width);
  }
  return {twin::enlarged(windows[0][0], pixels.height, pixels.width), estimates};
}

void check_field(const Options& options, Index height, Index width) {
  const Note note("window ", options.window, ", step ", options.step, ", ", height, " x ", width);
  const Planes pixels = stripes(height, width);
  const Tile tile = pixels.tile();
  const image::Grid grid = image::grid_of(tile).coarser(options.step);
  std::vector<float> angle(grid.height * grid.width), coherence = angle, energy = angle;
  std::vector<std::uint8_t> support(angle.size());
  orientation::measure(tile, Statistics{}, options, 1 + width % 3,
                       {grid, {angle.data(), coherence.data(), energy.data(), support.data()}});

  const Twin plain = (options.method == Method::adaptive ? adaptive : multiscale)(pixels, options);
  plain.tensors.each_pixel([&](Index y, Index x) {
    const Index i = y * grid.width + x;
    const bool missing = options.step == 1 && std::isnan(pixels(y, x));
    const double expected_energy = missing ? 0 : energy_at(plain.tensors, y, x);
    CHECK_NEAR(energy[i], expected_energy, 1e-4 * expected_energy);
    CHECK_NEAR(coherence[i], missing ? 0 : coherence_at(plain.tensors, y, x), 1e-4);
    CHECK_NEAR(support[i], 255 * plain.tensors(y, x, TensorRow::support), 0.501);
    CHECK(std::isnan(angle[i]) == (expected_energy == 0));
    if (expected_energy == 0) return;
    // The shorter the estimate, the more rounding turns it.
    const Doubled expected = doubled_at(plain.estimates, y, x);
    const double turn = std::remainder(angle[i] - std::arg(expected) / 2, kHalfTurn);
    CHECK_NEAR(turn * std::abs(expected), 0, 1e-4);
  });
}

void check_fields(const Options& options) {
  for (Index width = 1; width <= kSmallWidths; ++width) check_field(options, 9 + width % 7, width);
  check_field(options, 3, 3);
  check_field(options, 130, 131);  // has every octave, and more than one band
}

}  // namespace

TEST_ON_EACH_ISA(single_scale_orientation_matches_its_twin) {
  check_fields({Method::multiscale, kUsualBlock, 1, 1});
  check_fields({Method::multiscale, 4, 1, 1});
  check_fields({Method::multiscale, 21, 1, 2});
  check_fields({Method::multiscale, 3, 1, 7});
}

TEST_ON_EACH_ISA(multiscale_orientation_matches_its_twin) {
  check_fields({Method::multiscale, 9, 4, 1});
  check_fields({Method::multiscale, 8, 3, 8});
  check_fields({Method::wilson, 7, 3, 1});
}

TEST_ON_EACH_ISA(adaptive_orientation_matches_its_twin) {
  check_fields({Method::adaptive, 9, 5, 1});
  check_fields({Method::adaptive, 15, 2, 1});
}

TEST_ON_EACH_ISA(dominance_and_p_value_are_the_papers) {
  constexpr float kSamples = 20, kPower = 0.55f;
  std::mt19937 random;
  for (Index count = 1; count <= kSmallWidths; ++count) {
    std::vector<float> coherence(count), dominance(count + 1, 7), p_value = dominance;
    std::vector<std::uint8_t> support(count, 255);
    for (float& value : coherence) value = 0.99f * std::abs(draw(random));
    support[random() % count] = static_cast<std::uint8_t>(random());
    const auto& table = kernels<OrientationKernels>();
    table.dominance(coherence.data(), count, dominance.data());
    table.p_value(coherence.data(), support.data(), kSamples, kPower, count, p_value.data());
    for (Index i = 0; i < count; ++i) {
      const double r = dominance_of(coherence[i]),
                   n = kSamples * std::pow(support[i] / 255.0, kPower);
      const double tail = std::pow((1 - r * r) / (1 + r * r), std::max(n - 1, 0.0));
      CHECK_NEAR(dominance[i], r, 1e-6);
      CHECK_NEAR(p_value[i], tail, 1e-4 * tail);
    }
    CHECK(dominance[count] == 7 && p_value[count] == 7);
  }
}

}  // namespace edgefold::tests
