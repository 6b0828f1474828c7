#include "filtering/noise_profile.hpp"

#include <array>
#include <map>

#include "filtering/blocks.hpp"
#include "image/noise/removable.hpp"

namespace edgefold::filtering {
namespace {

constexpr double kBroadBand = 0.09, kGradientBand = 0.17;  // cycles/px
constexpr double kLargestSigma = 1e12;                     // in working units

// Opponent planes gather the scene in the first, but mix the channels' noise. That loses once the
// noisiest channel of a typical cell has this many times the sigma of the quietest.
constexpr double kUnlikeChannels = 3;

bool are_unlike(const NoiseSample& sample, double step) {
  std::map<std::pair<Index, Index>, std::array<double, 3>> sigmas;  // 0 where a channel is flat
  for (int k = 0; k < 3; ++k) {
    for (const SampledCell& cell : sample.channels[k].cells) {
      const CellMeasures& own = cell.planes[0];
      sigmas[{cell.top, cell.left}][k] = cell.unit * own.span * std::sqrt(own.roughness);
    }
  }
  std::size_t unlike = 0;
  for (const auto& [place, own] : sigmas) {
    const auto [least, most] = std::minmax({own[0], own[1], own[2]});
    unlike += most > kUnlikeChannels * std::max(least, step / 2);
  }
  return 2 * unlike > sigmas.size();
}

}  // namespace

void NoiseSample::add(const Tile& tile, const std::vector<Index>& tops,
                      const std::vector<Index>& lefts, bool opponents) {
  colours = tile.pixels.colours(), may_turn = opponents;
  planes.add(tile, tops, lefts, true);
  for (int k = 0; k < 3 && colours > 1; ++k)
    channels[k].add(channel_of(tile, k), tops, lefts, false);
}

void NoiseSample::merge(const NoiseSample& other) {
  colours = other.colours, may_turn = other.may_turn;
  planes.merge(other.planes);
  for (int k = 0; k < 3; ++k) channels[k].merge(other.channels[k]);
}

Spectrum::Spectrum(const NoiseBands& bands, double gain) : NoiseBands(bands) {
  for (double* band : {&finest, &pixel, &gradient, &broad})
    *band = std::min(*band * gain, kLargestSigma);
  // By bisection, on the frequencies of a patch. The steepest is that of enlarging by three.
  for (double change = 50; change > 0.05 && gradient > finest; change /= 2) {
    fall += change;
    double variance = 0;
    for (int u = 0; u < 8; ++u) {
      for (int v = 0; v < 8; ++v)
        variance += std::pow(at(std::hypot(u + 0.5, v + 0.5) / 16), 2) / 64;
    }
    if (variance < pixel * pixel) fall -= change;
  }
}

double Spectrum::at(double frequency) const {
  if (frequency < kGradientBand && gradient > 0) {
    const double share = (kGradientBand - frequency) / (kGradientBand - kBroadBand);
    return gradient * std::pow(broad / gradient, share);
  }
  const double left = std::exp(-fall * (frequency * frequency - kGradientBand * kGradientBand));
  return std::sqrt(finest * finest + left * std::max(gradient * gradient - finest * finest, 0.0));
}

NoiseProfile profile_of(const NoiseSample& sample, const Lattice& lattice) {
  const Statistics whole = statistics_of(sample.planes, lattice);
  NoiseProfile profile;
  profile.colours = sample.colours;
  profile.turned = sample.colours == 1 || (sample.may_turn && !are_unlike(sample, whole.step));
  for (int k = 0; k < (profile.turned ? 1 : 3); ++k) {
    const Sample& own = profile.turned ? sample.planes : sample.channels[k];
    Statistics& statistics = profile.statistics.emplace_back(whole);
    statistics.noise_model =
        noise::removable(own, lattice, profile.turned ? whole : statistics_of(own, lattice));
  }
  for (int k = 0; k < sample.colours; ++k) {
    const NoiseModel& model = profile.statistics[profile.turned ? 0 : k].noise_model;
    const NoiseBands& bands = model.planes[profile.turned ? k : 0];
    profile.spectra[k] = {bands, whole.gain};
    const double share = profile.turned ? 1 : std::sqrt(1.0 / 3);
    profile.sigma = std::hypot(profile.sigma, share * model.typical * bands.pixel);
  }
  return profile;
}

NoiseProfile measure_profile(const Tile& image, bool may_turn) {
  NoiseSample sample;
  Lattice lattice;
  for (int round = 0; !sample.is_enough(); ++round) {
    auto denser = sample_lattice(image.pixels.height, image.pixels.width, round);
    if (!denser) break;
    lattice = std::move(*denser), sample = {};
    sample.add({image.pixels, image.mask}, lattice.tops, lattice.lefts, may_turn);
  }
  return profile_of(sample, lattice);
}

NoiseProfile with_white_noise(NoiseProfile profile, double sigma) {
  const Spectrum* const measured = profile.spectra;
  const double total = std::hypot(measured[0].pixel, measured[1].pixel, measured[2].pixel);
  for (int k = 0; k < profile.colours; ++k) {
    const double share = total > 0 ? measured[k].pixel / total : 1 / std::sqrt(profile.colours);
    const double own = profile.turned ? share * sigma : sigma;
    profile.spectra[k] = {{own, own, own, own}, profile.statistics[0].gain};
  }
  for (Statistics& statistics : profile.statistics) statistics.noise_model = {};
  profile.sigma = sigma;
  return profile;
}

}  // namespace edgefold::filtering
