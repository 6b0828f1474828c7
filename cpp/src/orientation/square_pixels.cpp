#include "orientation/square_pixels.hpp"

namespace edgefold::orientation {
namespace {

// With three, white noise would have a coherence of 0.012 under Scharr's filter; with four, 0.003.
constexpr int kLobes = 4;
constexpr int kChains = 4;  // sums that go side by side

double lanczos(double at) {
  const auto sinc = [](double x) { return x ? std::sin(kHalfTurn * x) / (kHalfTurn * x) : 1; };
  return std::abs(at) < kLobes ? sinc(at) * sinc(at / kLobes) : 0;
}

Index floored(double value) { return static_cast<Index>(std::floor(value)); }

}  // namespace

Reduction::Reduction(double ratio, Index first_pixel, Index pixels)
    : first(floored(first_pixel / ratio)),
      count(-floored(-(first_pixel + pixels) / ratio) - first),
      first_pixel_(first_pixel),
      pixels_(pixels) {
  if (ratio == 1) return;
  const auto tabulate = [&](Filter& filter, int taps, auto weight_at) {
    filter.taps = taps;
    for (Index sample = first; sample < first + count; ++sample) {
      const double centre = (sample + 0.5) * ratio - 0.5;
      const Index start = floored(centre - 0.5 * taps + 1);
      std::vector<double> weights(taps);
      double sum = 0;
      for (int k = 0; k < taps; ++k) sum += weights[k] = weight_at(start + k - centre);
      filter.firsts.push_back(start);
      for (const double weight : weights) filter.weights.push_back(weight / sum);
    }
  };
  tabulate(wide_, round_up(-floored(-2 * kLobes * ratio), kChains),
           [=](double at) { return lanczos(at / ratio); });
  // A box of a whole number of pixels has its centroid at its centre, wherever that lies.
  const int side = static_cast<int>(ratio);
  tabulate(box_, side + 1,
           [=](double at) { return std::clamp(0.5 * (side + 1) - std::abs(at), 0.0, 1.0); });
}

Index Reduction::halo(double ratio, Index samples) {
  return ratio == 1 ? samples : floored((samples + kLobes + 2) * ratio) + kChains;
}

// Every sum is of differences from one of its pixels, so that a flat image stays exactly flat.
template <class At>
float Reduction::boxed(Index slot, At pixel_at) const {
  const float* weights = &box_.weights[slot * box_.taps];
  const float base = pixel_at(box_.firsts[slot]);
  float sum = 0;
  for (int k = 1; k < box_.taps && weights[k] > 0; ++k)
    sum += weights[k] * (pixel_at(box_.firsts[slot] + k) - base);
  return base + sum;
}

void Reduction::along(const float* row, float* to) const {
  const auto pixel_at = [&](Index x) {
    return x >= first_pixel_ && x < first_pixel_ + pixels_ ? row[x - first_pixel_] : kMissing;
  };
  for (Index slot = 0; slot < count; ++slot) {
    float value = kMissing;
    if (const Index start = wide_.firsts[slot] - first_pixel_;
        start >= 0 && start + taps() <= pixels_) {
      const float *from = row + start, *weights = &wide_.weights[slot * taps()];
      const float base = from[taps() / 2];
      float sums[kChains] = {};
      for (const float* end = from + taps(); from < end; from += kChains, weights += kChains) {
        for (int k = 0; k < kChains; ++k) sums[k] += weights[k] * (from[k] - base);
      }
      value = base + ((sums[0] + sums[2]) + (sums[1] + sums[3]));
    }
    to[slot] = std::isnan(value) ? boxed(slot, pixel_at) : value;
  }
}

void Reduction::down(Index sample, const float* const* rows, Index width,
                     float* EDGEFOLD_RESTRICT to) const {
  const Index slot = sample - first;
  const float *base = rows[taps() / 2], *weights = &wide_.weights[slot * taps()];
  std::copy_n(base, width, to);
  for (int k = 0; k < taps(); k += kChains) {
    for (Index x = 0; x < width; ++x) {
      float sum = 0;
      for (int i = k; i < k + kChains; ++i) sum += weights[i] * (rows[i][x] - base[x]);
      to[x] += sum;
    }
  }
  for (Index x = 0; x < width; ++x) {
    if (!std::isnan(to[x])) continue;
    to[x] = boxed(slot, [&](Index y) { return rows[y - wide_.firsts[slot]][x]; });
  }
}

SquarePixels::SquarePixels(const Grid& stored, std::array<double, 2> reductions)
    : down_(reductions[0], stored.top, stored.height),
      along_(reductions[1], stored.left, stored.width) {}

Rows SquarePixels::rows(const Tile& tile, const Statistics& statistics, int depth) const {
  const int held = along_.is_needed() ? 1 : depth;
  Rows source = image::pixels(tile, statistics, down_.is_needed() ? down_.taps() : held);
  if (down_.is_needed()) {
    const Grid shorter{down_.first, tile.left, down_.count, tile.pixels.width};
    std::vector<const float*> under(down_.taps());
    source = image::computed({shorter, 1, kMissing}, held, [=](Index y, float* to) mutable {
      for (int k = 0; k < down_.taps(); ++k) under[k] = source->row(down_.first_tap(y) + k);
      down_.down(y, under.data(), shorter.width, to);
    });
  }
  if (!along_.is_needed()) return source;
  return image::computed({grid(), 1, kMissing}, depth,
                         [=](Index y, float* to) { along_.along(source->row(y), to); });
}

}  // namespace edgefold::orientation
