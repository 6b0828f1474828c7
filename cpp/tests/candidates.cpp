// From a block's pixels to the peaks of their gradient.
#include <memory>
#include <set>

#include "edges/tuning.hpp"
#include "image/pixel_kernels.hpp"
#include "simd/dispatch.hpp"
#include "tests/blocks.hpp"
#include "tests/check.hpp"

namespace edgefold::tests {
namespace {

using namespace tuning;

constexpr double kRootTwoPi = 2.5066282746;

// The binomial mean of the pixels that are present.
double smoothed(const BlockCase& scene, int y, int x, int channel) {
  constexpr double kWeights[] = {1, 4, 6, 4, 1};
  double sum = 0, weight = 0;
  for (int i = 0; i < 5; ++i) {
    for (int j = 0; j < 5; ++j) {
      const double value = scene.pixel(y + i - 2, x + j - 2, channel);
      if (std::isnan(value)) continue;
      sum += kWeights[i] * kWeights[j] * value, weight += kWeights[i] * kWeights[j];
    }
  }
  return weight > 0 ? sum / weight : kMissing;
}

double smooth_at(const Block& block, Place at, int channel) {
  return block.smooth[channel * Block::kPlane + at.index()];
}

// Central differences along a place's axes, and their structure tensor.
struct Differences {
  double u[3], v[3], uu = 0, uv = 0, vv = 0;

  Differences(const Block& block, Place at) {
    for (int k = 0; k < block.channels; ++k) {
      u[k] = smooth_at(block, at.moved(1), k) - smooth_at(block, at.moved(-1), k);
      v[k] = smooth_at(block, at.moved(0, 1), k) - smooth_at(block, at.moved(0, -1), k);
      uu += u[k] * u[k], uv += u[k] * v[k], vv += v[k] * v[k];
    }
  }
  double energy() const { return (uu + vv + std::hypot(uu - vv, 2 * uv)) / 2; }
};

bool is_steep(float energy) {
  std::uint32_t bits;
  std::memcpy(&bits, &energy, sizeof(bits));
  return bits & 1;
}

// Energies are compared as the floats that they are, so that ties are put to the test.
bool is_maximum(const Block& block, int y, int x) {
  const auto rival = [&](bool steep) {
    const Place at{y, x, steep};
    const float before = block.energy[at.moved(-1).index()];
    // The first of two equals wins. The last bit is no part of the value.
    return std::max(std::nextafter(std::nextafter(before, INFINITY), INFINITY),
                    block.energy[at.moved(1).index()]);
  };
  const float own = block.energy[Place{y, x}.index()];
  if (is_steep(own)) return own >= rival(true);
  return own >= rival(false) ||
         (is_steep(rival(false)) && own >= 0.8f * rival(false) && own >= rival(true));
}

double light_at(const Block& block, Place at, int colour) {
  double light = 0;
  for (int k = 0; k < block.channels; ++k)
    light += kOpponentColours[k][colour] * smooth_at(block, at, k);
  return light;
}

// The light in a code at the least, to the power of 2 or, with a `sign` of -1, of -2. Logarithms
// are taken as straight within each octave.
double squared_light_in_code(const Curve& curve, double light, int sign = 1) {
  int octave;
  const double part = 2 * std::frexp(std::clamp<double>(light, curve.darkest, 1), &octave) - 1,
               power = sign * Curve::kSpreadPower * (octave - 1 + part);
  return std::pow(curve.spread, sign) * (1 + power - std::floor(power)) *
         std::exp2(std::floor(power));
}

// Below this, no edge could stand out from the noise, or reach the floor however soft it were.
double least_energy(const BlockCase& scene, Place at) {
  const Thresholds& asked = scene.thresholds;
  const double softest = kRootTwoPi * std::sqrt(kWidestWidth * kWidestWidth + kGradientVariance),
               gradient = std::max<double>(
                   kWeakSignificance * kGradientNoise * asked.surroundings.least_noise,
                   asked.surroundings.least_floor / softest);
  if (scene.transfer.is_linear()) return 4 * gradient * gradient;
  double darkest = 1;
  for (int colour = 0; colour < scene.block.channels; ++colour)
    darkest = std::min(darkest, light_at(scene.block, at, colour));
  return std::pow(2 * gradient / asked.codes, 2) * squared_light_in_code(asked.curve, darkest);
}

// The chord of the curve, between the extremes of each colour on the two sides of an edge. `change`
// is the planes' gradient, and the outer flanks lie `z` deviations out.
double codes_per_light(const BlockCase& scene, Place at, const double* change, int aside,
                       double z) {
  double codes = 0, light = 0;
  for (int colour = 0; colour < scene.block.channels; ++colour) {
    double step = 0;
    for (int k = 0; k < scene.block.channels; ++k) step += kOpponentColours[k][colour] * change[k];
    const double middle = light_at(scene.block, at, colour);
    double low = middle - std::abs(step), high = middle + std::abs(step);
    for (const int u : {-5, -3, 3, 5}) {
      const double value = light_at(scene.block, at.moved(u, u < 0 ? -aside : aside), colour);
      low = std::fmin(low, value), high = std::fmax(high, value);
    }
    const double tails = std::exp(-0.717 * z - 0.416 * z * z),
                 more = (high - low) * tails / (2 - 2 * tails);
    low = std::max(low - more, std::min(low, 0.0)), high += more;
    codes += std::pow(scene.transfer.to_stored(high) - scene.transfer.to_stored(low), 2);
    light += std::pow(high - low, 2);
  }
  const Curve& curve = scene.thresholds.curve;
  return std::fmin(std::fmax(std::sqrt(codes / light) / scene.transfer.white(), curve.least_slope),
                   curve.most_slope);
}

// The lone Gaussian step that would give the gradient at a maximum.
struct Peak : Decisions {
  double mix[3] = {1, 0, 0}, shift, tangent, width, contrast, slope = 0, noise = 0;
  double flanks[Peaks::kFlanks], significance;
  bool stays;

  Peak(const BlockCase& scene, Place at) {
    const Block& block = scene.block;
    const Thresholds& asked = scene.thresholds;

    // The colour in which the image changes most, and the gradient in that colour.
    const Differences d(block, at);
    double norm = 0, luma = 0, sideways = 0;
    for (int k = 0; k < block.channels; ++k) {
      mix[k] = d.u[k] + d.uv / d.uu * d.v[k];
      norm += mix[k] * mix[k], luma += mix[k] * kOpponentLuma[k];
    }
    for (int k = 0; k < block.channels; ++k) {
      mix[k] /= std::copysign(std::sqrt(norm), luma);
      slope += mix[k] * d.u[k] / 2, sideways += mix[k] * d.v[k] / 2;
      noise = std::hypot(noise, mix[k] * std::sqrt(asked.surroundings.variances[k]));
    }
    tangent = std::clamp(sideways / slope, -1.0, 1.0);
    const double secant = std::hypot(1, tangent);

    // The logarithm of a step's gradient is a parabola.
    const double height = block.energy[at.index()];
    const auto drop = [&](int u) {
      return -std::log(std::max(block.energy[at.moved(u).index()] / height, 0.1)) / 2;
    };
    const double bend = std::max(drop(-1) + drop(1), 1e-6);
    shift = std::clamp((drop(-1) - drop(1)) / (2 * bend), -0.75, 0.75);
    width =
        std::sqrt(std::clamp<double>(1 / (secant * secant * bend) - kGradientVariance,
                                     kSharpestWidth * kSharpestWidth, kWidestWidth * kWidestWidth));
    contrast = kRootTwoPi * std::sqrt(height) / 2 * (1 + bend * shift * shift / 2) *
               std::sqrt(width * width + kGradientVariance);
    const int aside = bin((3 * tangent + 3.5) / 7, 7) - 3;
    const double floor = kPeakContrastMargin * asked.surroundings.least_floor;
    double units = 1, steepest = 1;  // the second is at the dark side of the lone step
    if (!scene.transfer.is_linear()) {
      const double change[] = {mix[0] * slope, mix[1] * slope, mix[2] * slope};
      units = asked.codes * codes_per_light(scene, at, change, aside,
                                            (5 + 0.6 * tangent * tangent) / std::hypot(width, 1));
      double squared = 0;
      for (int colour = 0; colour < block.channels; ++colour) {
        double share = 0;
        for (int k = 0; k < block.channels; ++k) share += kOpponentColours[k][colour] * mix[k];
        const double dark = light_at(block, at, colour) - std::abs(share) * contrast / 2;
        squared += share * share * squared_light_in_code(asked.curve, dark, -1);
      }
      steepest = asked.codes * std::sqrt(squared / block.channels);
    }
    const bool is_clear =
        above(std::min(units, steepest) * contrast, floor) &&
        above(steepest * std::abs(slope) * secant, kWeakSignificance * kGradientNoise * noise);
    contrast *= units;
    slope *= units;
    for (double& weight : mix) weight *= units;

    // A flank that is missing is taken to be a lone step's.
    for (const int side : {-1, 1}) {
      double* const pair = flanks + side + 1;
      for (const int j : {0, 1}) {
        pair[j] = 0;
        const Place flank = at.moved(4 * side + 2 * j - 1, side * aside);
        for (int k = 0; k < block.channels; ++k)
          pair[j] += mix[k] * (smooth_at(block, flank, k) - smooth_at(block, at, k));
      }
      if (std::isnan(pair[0] + pair[1]))
        pair[0] = pair[1] = std::copysign(contrast / 2, side * slope);
    }

    // Shading has gradient too, but neither a narrow peak nor one that stands above its flanks.
    const double narrowness = bend * (0.5 - bend * (0.125 - bend / 56)),
                 prominence = 1 - std::max({(flanks[1] - flanks[0]) / (2 * slope),
                                            (flanks[3] - flanks[2]) / (2 * slope), 0.0});
    significance = std::max(0.8 * narrowness / kBendNoise, prominence / kGradientNoise) *
                   std::abs(slope) * secant / noise;
    stays = is_clear && above(width, kPeakWidthMargin * asked.least_width) &&
            above(significance, kWeakSignificance) &&
            (above(prominence, kLeastProminence) || above(narrowness, kLeastNarrowness));
  }
};

void check_peak(const Peaks& peaks, int i, int channels, const Peak& expected) {
  const double small = 2e-3 * expected.contrast;
  for (int k = 0; k < channels; ++k)
    CHECK_NEAR(peaks.mix[k][i], expected.mix[k], 2e-3 * (1 + std::abs(expected.mix[k])));
  CHECK_NEAR(peaks.shift[i], expected.shift, 1e-3);
  CHECK_NEAR(peaks.tangent[i], expected.tangent, 1e-4);
  CHECK_NEAR(peaks.width[i], expected.width, 2e-3);
  CHECK_NEAR(peaks.contrast[i], expected.contrast, small);
  CHECK_NEAR(peaks.slope[i], expected.slope, small);
  CHECK_NEAR(peaks.noise[i], expected.noise, 1e-3 * expected.noise);
  for (int k = 0; k < Peaks::kFlanks; ++k)
    CHECK_NEAR(peaks.flanks[k][i], expected.flanks[k], small + 2e-3 * std::abs(expected.flanks[k]));
  CHECK_NEAR(peaks.significance[i], expected.significance, 3e-3 * expected.significance);
}

}  // namespace

TEST_ON_EACH_ISA(smoothing_a_block_matches_its_twin) {
  each_block([](BlockCase& scene) {
    Block& block = scene.block;
    kernels<PeakKernels>().smooth(block);
    for (int y = -Block::kSmoothHalo; y < block.rows + Block::kSmoothHalo; ++y) {
      for (int x = -Block::kSmoothHalo; x < block.columns + Block::kSmoothHalo; ++x) {
        for (int k = 0; k < block.channels; ++k)
          CHECK_NEAR(smooth_at(block, {y, x}, k), smoothed(scene, y, x, k), 1e-5);
        if (block.is_complete && !block.integers.values) CHECK(!std::isnan(scene.pixel(y, x)));
      }
    }
  });
}

TEST_ON_EACH_ISA(finding_maxima_matches_its_twin) {
  const auto maxima = std::make_unique<Maxima>();
  int total = 0;
  const auto check = [&](BlockCase& scene) {
    Block& block = scene.block;
    kernels<PeakKernels>().smooth(block);
    std::set<int> found;
    for (int row = 0; row < block.rows;) {
      const int count = kernels<PeakKernels>().find(block, row, kBatch, scene.thresholds, *maxima);
      for (int i = 0; i < count; ++i) {
        CHECK(found.empty() || maxima->pixel[i] > *found.rbegin());
        found.insert(maxima->pixel[i]), ++total;
      }
    }
    for (int y = 0; y < block.rows; ++y) {
      for (int x = 0; x < block.columns; ++x) {
        const Place at{y, x};
        const bool is_found = found.erase(at.index());
        if (std::isnan(scene.pixel(y, x))) continue;  // `describe` drops those
        const Differences d(block, at);
        const float energy = block.energy[at.index()];
        CHECK_NEAR(energy, d.energy(), 1e-5 * d.energy() + 1e-20);
        CHECK(is_steep(energy) == (d.vv > d.uu) || std::abs(d.vv - d.uu) < 1e-5 * energy);
        Decisions decisions;
        const bool enough = decisions.above(energy, least_energy(scene, at), 1e-5);
        CHECK(is_found == (enough && is_maximum(block, y, x)) || decisions.close);
      }
    }
    CHECK(found.empty());
  };
  each_block(check);
  Picture board{40, 50};
  board.chequered = true;
  each_block(board, check);
  CHECK(total > 10000);
}

// The twin has no test of three energies for faint peaks, so this also shows that none is lost to
// it.
TEST_ON_EACH_ISA(describing_peaks_matches_its_twin) {
  const auto maxima = std::make_unique<Maxima>();
  const auto peaks = std::make_unique<Peaks>();
  int kept = 0, dropped = 0;
  each_block([&](BlockCase& scene) {
    const auto& kernel = kernels<PeakKernels>();
    Block& block = scene.block;
    kernel.smooth(block);
    for (int row = 0; row < block.rows;) {
      int count = kernel.find(block, row, kBatch, scene.thresholds, *maxima), i = 0;
      const std::vector<int> pixels(maxima->pixel, maxima->pixel + count);
      count = kernel.describe(block, scene.thresholds, *maxima, count, *peaks);
      for (const int pixel : pixels) {
        const Place at = Place::of(pixel, is_steep(block.energy[pixel]));
        const bool stays = i < count && peaks->pixel[i] == pixel;
        i += stays;
        if (std::isnan(scene.pixel(at.y, at.x))) {
          CHECK(!stays);
          continue;
        }
        const Peak expected(scene, at);
        if (expected.close) continue;
        const Note note("the peak at ", at.y, ", ", at.x, " of contrast ", expected.contrast);
        CHECK(stays == expected.stays);
        ++(stays ? kept : dropped);
        if (!stays) continue;
        CHECK(peaks->steep[i - 1] == at.steep);
        check_peak(*peaks, i - 1, block.channels, expected);
      }
      CHECK(i == count);
    }
  });
  CHECK(kept > 10000 && dropped > 1000);
}

}  // namespace edgefold::tests
