#include "manifold/find/sieve_kernels.hpp"
#include "simd/lanes.hpp"

namespace edgefold {
namespace {

constexpr int kVectors = 2;  // abreast, which hides the latency of the sums

// Calls add(v, value) for each vector of each pixel, and then next(). Values are less the window's
// first, so that a bright background costs no digits.
template <class Add, class Next>
EDGEFOLD_INLINE void each_pixel(const float* corner, const Footprint& window, Add add, Next next) {
  Floats first[kVectors];
  for (int v = 0; v < kVectors; ++v) first[v] = load(corner + window.runs[0].offset + v * kLanes);
  for (int r = 0; r < window.run_count; ++r) {
    const float* at = corner + window.runs[r].offset;
    for (const float* const end = at + window.runs[r].length; at < end; ++at, next()) {
      EDGEFOLD_UNROLL(2)
      for (int v = 0; v < kVectors; ++v) add(v, load(at + v * kLanes) - first[v]);
    }
  }
}

void sum_windows(const float* image, std::ptrdiff_t count, const Footprint& window,
                 const float* filters, int groups, WindowSums to) {
  for (std::ptrdiff_t x = 0; x < count; x += kVectors * kLanes) {
    Floats sum[kVectors] = {0.0f, 0.0f}, squares[kVectors] = {0.0f, 0.0f},
           seen[kVectors] = {0.0f, 0.0f};
    const auto add = [&](int v, Floats value) EDGEFOLD_IN_PLACE {
      sum[v] += value, squares[v] = fma(value, value, squares[v]);
    };
    each_pixel(image + x, window, add, [] {});

    const float* weights = filters;
    for (int group = 0; group < groups; ++group) {
      Floats responses[kVectors][kSieveGroup] = {{0.0f, 0.0f, 0.0f, 0.0f},
                                                 {0.0f, 0.0f, 0.0f, 0.0f}};
      const auto respond = [&](int v, Floats value) EDGEFOLD_IN_PLACE {
        EDGEFOLD_UNROLL(4)
        for (int k = 0; k < kSieveGroup; ++k)
          responses[v][k] = fma(Floats(weights[k]), value, responses[v][k]);
      };
      each_pixel(image + x, window, respond, [&]() EDGEFOLD_IN_PLACE { weights += kSieveGroup; });
      for (int v = 0; v < kVectors; ++v)
        for (const Floats& response : responses[v]) seen[v] = fma(response, response, seen[v]);
    }

    for (int v = 0; v < kVectors; ++v) {
      const std::ptrdiff_t at = x + v * kLanes;
      const Floats rise = sum[v] / static_cast<float>(window.pixels);
      store(to.mean + at, load(image + at + window.runs[0].offset) + rise);
      store(to.energy + at, squares[v] - rise * sum[v]);
      store(to.seen + at, seen[v]);
    }
  }
}

}  // namespace

template <>
const SieveKernels& kernel_table<SieveKernels, kIsa>() {
  static constexpr SieveKernels table{sum_windows};
  return table;
}

}  // namespace edgefold
