#include "filtering/denoise.hpp"

#include "base/threads.hpp"
#include "filtering/colour_planes.hpp"
#include "filtering/flats.hpp"
#include "manifold/window.hpp"

namespace edgefold {
namespace {

constexpr Index kBandRows = 64;  // even, so that every band has the same grid of windows

// Windows this wide overlap enough at every second pixel, for a quarter of the work.
constexpr Index kSparseSide = 7;

float variance_of(const ColourPlanes& planes, int plane, const std::optional<double>& dictated) {
  const double sigma =
      dictated ? std::min(*dictated * planes.statistics().gain, 1e12) : planes.measure_noise(plane);
  return static_cast<float>(sigma * sigma);
}

}  // namespace

double denoise(const Tile& image, const LocalPca& pca, const Rows<bool>& window, bool normalised,
               const DenoiseOptions& options, std::byte* result) {
  // A manifold that is not normalised knows the levels of channels, and not of their differences.
  const ColourPlanes planes(image, normalised);
  const FlatTable table(pca, normalised, planes.statistics());
  const Flats& flats = table.flats();
  std::vector<float> variances;
  double variance = 0;
  for (int plane = 0; plane < planes.count(); ++plane) {
    variances.push_back(variance_of(planes, plane, options.noise));
    variance += variances.back() / planes.count();
  }

  const Index height = image.pixels.height, width = image.pixels.width;
  const Index above = window.rows() - 1, margin = window.cols() - 1;
  const Index stride = width + 2 * margin + kMaxLanes, size = (kBandRows + 2 * above) * stride;
  const int step = std::min(window.rows(), window.cols()) >= kSparseSide ? 2 : 1;
  const WindowRuns runs(window, stride);
  const Footprint footprint = runs.footprint();
  const Index scratch_size =
      2 * footprint.padded + flats.padded_cells + flats.padded_directions + kMaxLanes;

  const int threads = thread_count(options.threads);
  std::vector<Buffer<float>> buffers(threads);
  parallel_for(divide_up(height, kBandRows), threads, [&](Index band, int thread) {
    const Index top = band * kBandRows, rows = std::min(kBandRows, height - top);
    float* scratch = buffers[thread].zeroed(scratch_size + (2 * planes.count() + 1) * size);
    float* weights = scratch + scratch_size;
    float *values[3] = {}, *changes[3] = {};
    for (int plane = 0; plane < planes.count(); ++plane) {
      values[plane] = weights + (2 * plane + 1) * size;
      changes[plane] = values[plane] + size;
    }
    planes.read(top - above, rows + 2 * above, margin, stride, values);

    for (int plane = 0; plane < planes.count(); ++plane) {
      if (variances[plane] == 0) continue;
      std::fill_n(weights, size, 0.0f);
      for (Index y = 0; y < rows + above; y += step) {
        stop_if_interrupted();
        const Index shift = y / step % step,
                    at = y * stride + shift;  // staggered rows cover more evenly
        kernels<ShrinkKernels>().shrink(values[plane] + at, divide_up(width + margin - shift, step),
                                        step, footprint, flats, variances[plane], scratch,
                                        changes[plane] + at, weights + at);
      }
      for (Index i = 0; i < size; ++i) changes[plane][i] /= std::max(weights[i], 1e-20f);
    }

    for (Index y = 0; y < rows; ++y) {
      float* row[3] = {};
      for (int k = 0; k < planes.count(); ++k) row[k] = changes[k] + (y + above) * stride + margin;
      planes.add_changes(top + y, row, result);
    }
  });
  return options.noise.value_or(std::sqrt(variance) / planes.statistics().gain);
}

}  // namespace edgefold
