#include "orientation/field.hpp"

#include "base/threads.hpp"
#include "orientation/methods.hpp"

namespace edgefold::orientation {

void write_rows(const Tile& tile, const Statistics& statistics, int step, const Describer& describe,
                const Field& field, Index first, Index end) {
  const auto unit = static_cast<float>(std::min(1 / statistics.gain, 1e38));
  const PixelType type = tile.pixels.type;
  const bool may_miss = tile.mask.data || type == PixelType::f32 || type == PixelType::f64;
  const Rows image = step == 1 && may_miss ? pixels(tile, statistics, 1) : nullptr;
  const auto& [grid, planes] = field;
  for (Index y = first; y < end; ++y) {
    const Index at = (y - grid.top) * grid.width;
    describe(y, image ? image->row(y) : nullptr, unit,
             {planes.angle + at, planes.coherence + at, planes.energy + at, planes.support + at});
  }
}

void measure(const Tile& tile, const Statistics& statistics, const Options& options, int threads,
             const Field& field) {
  const auto method = options.method == Method::adaptive ? adaptive::measure : multiscale::measure;
  method(tile, statistics, options, thread_count(threads), field);
}

Index halo(const Options& options) {
  const auto method = options.method == Method::adaptive ? adaptive::halo : multiscale::halo;
  return Reduction::halo(std::max(options.reductions[0], options.reductions[1]), method(options));
}

// The adaptive method's filter smooths the noise itself, so it loses less when that is correlated:
// about the square root, on demosaiced, enlarged and compressed noise.
Samples independent_samples(const Options& options, double independence) {
  const bool is_adaptive = options.method == Method::adaptive;
  const Samples white = is_adaptive ? adaptive::samples(options) : multiscale::samples(options);
  return {1 + (white.whole - 1) * (is_adaptive ? std::sqrt(independence) : independence),
          white.power};
}

// OrientationKernels::p_value, solved for the coherence.
std::array<float, 256> least_coherence(const Options& options, double independence, double alpha) {
  const auto [whole, power] = independent_samples(options, independence);
  std::array<float, 256> least;
  for (int support = 0; support < 256; ++support) {
    const double freedom = whole * std::pow(support / 255.0, power) - 1;
    const double incoherence = freedom > 0 ? std::pow(alpha, 2 / freedom) : 0;
    least[support] = incoherence < kFinestIncoherence ? INFINITY : std::sqrt(1 - incoherence);
  }
  return least;
}

}  // namespace edgefold::orientation
