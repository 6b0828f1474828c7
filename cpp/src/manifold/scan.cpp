#include "manifold/scan.hpp"

#include "base/threads.hpp"
#include "image/row_reader.hpp"
#include "manifold/scan_kernels.hpp"
#include "manifold/window.hpp"

namespace edgefold {
namespace {

constexpr Index kBandRows = 16;
constexpr float kNan = std::numeric_limits<float>::quiet_NaN();

// A manifold laid out for the kernel, in the working units of `statistics`.
class BankTable {
 public:
  BankTable(const Manifold& manifold, const Statistics& statistics) {
    const LocalPca& pca = manifold.pca;
    const int cells = pca.cells(), components = pca.components();
    const int per_cell = manifold.lookup == Lookup::least_error ? 1 + components : 1;
    const Index pixels = pca.centres.cols(), padded = WindowRuns::padded(pixels);
    float* filters = filters_.zeroed(round_up(Index{cells} * per_cell, kFilterGroup) * pixels);
    float* planes = planes_.zeroed(padded * cells * (1 + components));
    for (Index cell = 0; cell < cells; ++cell) {
      Eigen::Map<Rows<float>> plane(planes + cell * (1 + components) * padded, 1 + components,
                                    padded);
      plane.row(0).head(pixels) = pca.centres.row(cell);
      plane.bottomLeftCorner(components, pixels) = pca.axes_of(cell);
      for (Index i = 0; i < pixels && !manifold.normalize; ++i) {
        plane(0, i) = (plane(0, i) - statistics.offset) * statistics.gain;
      }
      for (Index k = 0; k < per_cell; ++k) {
        const Index filter = cell * per_cell + k, place = filter % kFilterGroup;
        for (Index i = 0; i < pixels; ++i) {
          filters[(filter - place) * pixels + i * kFilterGroup + place] = plane(k, i);
        }
        at_centres_.push_back(plane.row(k).dot(plane.row(0)));
      }
    }
    bank_ = {cells, components, per_cell, manifold.normalize, filters, at_centres_.data(), planes};
  }

  const Bank& bank() const { return bank_; }

 private:
  Buffer<float> filters_, planes_;
  std::vector<float> at_centres_;
  Bank bank_;
};

}  // namespace

void scan(const Tile& image, const Manifold& manifold, const Rows<bool>& window, int threads,
          const ScanPlanes& planes) {
  const Statistics statistics = measure_statistics(image);
  const BankTable table(manifold, statistics);
  const Bank& bank = table.bank();
  const Index height = image.pixels.height, width = image.pixels.width;
  const Index stride = width + window.cols() + kScanPixels;
  const WindowRuns runs(window, stride);
  const Footprint footprint = runs.footprint();
  const Index scratch_size = kScanPixels * (footprint.padded + kMaxLanes + kFilterGroup +
                                            Index{bank.cells} * bank.filters_per_cell);
  const auto unit = static_cast<float>(std::min(1 / statistics.gain, 1e38));

  std::vector<Buffer<float>> buffers(thread_count(threads));
  parallel_for(divide_up(height, kBandRows), buffers.size(), [&](Index band, int thread) {
    const Index top = band * kBandRows, rows = std::min(kBandRows, height - top);
    const Index read_rows = rows + window.rows() - 1;
    float* scratch = buffers[thread].reserve(scratch_size + read_rows * stride);
    float* values = scratch + scratch_size;
    std::fill_n(values, read_rows * stride, kNan);
    RowReader reader(image, statistics);
    for (Index y = 0; y < read_rows; ++y) {
      reader.read(top + y - window.rows() / 2, values + y * stride + window.cols() / 2);
    }

    std::vector<double> parameters(manifold.charts.parameters());
    const auto label = [&](Index at, float norm) {
      float* coordinates = planes.coordinates + at * bank.components;
      planes.distance[at] *= unit;
      for (int k = 0; k < bank.components && !bank.normalised; ++k) coordinates[k] *= unit;
      const bool known = planes.cell[at] >= 0 && norm > 0 && !parameters.empty();
      if (known) manifold.charts.evaluate(planes.cell[at], coordinates, parameters.data());
      for (std::size_t p = 0; p < parameters.size(); ++p) {
        planes.parameters[p * height * width + at] =
            known ? static_cast<float>(parameters[p]) : kNan;
      }
    };
    float norms[kScanPixels];
    for (Index y = 0; y < rows; ++y) {
      for (Index x = 0; x < width; x += kScanPixels) {
        stop_if_interrupted();
        const int count = std::min<Index>(kScanPixels, width - x);
        const Index at = (top + y) * width + x;
        kernels<ScanKernels>().scan(values + y * stride + x, count, footprint, bank, scratch,
                                    {planes.cell + at, planes.coordinates + at * bank.components,
                                     planes.distance + at, norms});
        for (int i = 0; i < count; ++i) label(at + i, norms[i]);
      }
    }
  });
}

}  // namespace edgefold
