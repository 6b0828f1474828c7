#include "edges/fit/own_steps.hpp"

#include <array>
#include <numeric>

#include "base/compiler.hpp"
#include "edges/candidates/blocks.hpp"
#include "edges/tuning.hpp"
#include "manifold/step_model.hpp"
#include "manifold/window.hpp"

namespace edgefold {
namespace {

// A parameter in one cell, to first order.
struct Tangent {
  double value = 0;
  double reach = 0;        // its change half-way to the rim, beyond which lie few training patches
  double sensitivity = 0;  // its change for a unit of the coordinates

  Tangent(const Charts& charts, Index cell, int parameter) {
    if (parameter < 0) return;
    const auto chart =
        charts.coefficients.col(parameter).segment(cell * charts.terms(), charts.terms());
    value = chart[0];
    for (Index k = 0; k < std::min(charts.scales.cols(), charts.terms() - 1); ++k) {
      reach = std::hypot(reach, chart[1 + k] / 2);
      sensitivity = std::hypot(sensitivity, chart[1 + k] * charts.scales(cell, k));
    }
  }
};

// Those that reach into the sector, or else come nearest to it.
std::vector<int> cells_of_sector(const Manifold& manifold, int label, int sector) {
  constexpr double kSector = 2 * kHalfTurn / kSectors;
  std::vector<double> gaps;
  for (Index cell = 0; cell < manifold.pca.cells(); ++cell) {
    const Tangent direction(manifold.charts, cell, label);
    const double turn = std::remainder(direction.value - sector * kSector, 2 * kHalfTurn);
    gaps.push_back(std::max(std::abs(turn) - direction.reach, 0.0));
  }
  const double widest = *std::min_element(gaps.begin(), gaps.end()) + kSector / 2;
  std::vector<int> cells;
  for (std::size_t cell = 0; cell < gaps.size(); ++cell)
    if (gaps[cell] <= widest) cells.push_back(static_cast<int>(cell));
  return cells;
}

double width_of(double blur) {
  return std::hypot(std::max(blur, 0.0), double{tuning::kSharpestWidth});
}

// The width of the Gaussian step that is most like a cell's centre. Its label of blur may be in any
// measure, and its label of position may mark any part of the profile.
double gaussian_width(const Manifold& manifold, StepLabels labels, Index cell,
                      const Rows<double>& pixels) {
  const auto label = [&](int which) { return Tangent(manifold.charts, cell, which).value; };
  double best = -HUGE_VAL, width = 0;
  for (double blur = 0.1; blur < 16; blur *= 1.06) {
    Rows<double> steps(17, 4);
    for (Index i = 0; i < steps.rows(); ++i) {
      const double offset = (i - 8) * width_of(blur) / 8;
      steps.row(i) << label(labels.direction), label(labels.position) + offset, blur,
          label(labels.curvature);
    }
    Rows<float> patches = render_steps(steps, pixels, 1).cast<float>();
    normalize_patches(patches);
    for (Index i = 0; i < patches.rows(); ++i) {
      const double likeness = patches.row(i).dot(manifold.pca.centres.row(cell));
      if (likeness > best) best = likeness, width = width_of(blur);
    }
  }
  return width;
}

// Of the softest step that the cells cover if `way` is 1, and of the sharpest if it is -1.
double extreme_width(const Manifold& manifold, StepLabels labels, const Rows<double>& pixels,
                     int way) {
  const auto blur_of = [&](Index cell) { return Tangent(manifold.charts, cell, labels.blur); };
  const auto at_rim = [&](Index cell) { return blur_of(cell).value + way * blur_of(cell).reach; };
  Index extreme = 0;
  for (Index cell = 1; cell < manifold.pca.cells(); ++cell)
    if (way * at_rim(cell) > way * at_rim(extreme)) extreme = cell;
  return gaussian_width(manifold, labels, extreme, pixels) * width_of(at_rim(extreme)) /
         width_of(blur_of(extreme).value);
}

// Reads the pixels within `margin` of the block's rows from `first` to `last`.
OwnPixels read_around(const OwnSteps::Source& source, const Block& block, int first, int last,
                      int margin, Buffer<float>& memory) {
  const int scale = source.octave.scale;
  const Area all{scale * (block.top + first) - margin, scale * block.left - margin,
                 scale * (last + 1 - first) + 2 * margin, scale * block.columns + 2 * margin};
  const int stride = static_cast<int>(round_up(all.columns, kMaxLanes) + kMaxLanes),
            plane = all.rows * stride;
  float* const values = memory.reserve(block.channels * plane);

  const Tile strip = source.tile.columns(all.left, all.left + all.columns);
  RowReader reader(strip, source.statistics, 1, {true, source.transfer});
  const Area present = common_part(all, area_of(reader.octave()));
  if (present.rows < all.rows || present.columns < all.columns)
    std::fill_n(values, block.channels * plane, std::numeric_limits<float>::quiet_NaN());
  reader.read_rows(present.top - reader.octave().top, present.rows,
                   values + (present.top - all.top) * stride + present.left - all.left, stride,
                   plane);
  return {values + margin * stride + margin,
          scale * first * stride,
          stride,
          plane,
          block.channels,
          {},
          static_cast<float>(scale),
          static_cast<float>(1.0 / 12 + source.octave.added_variance())};
}

// Lists of peaks. Kernels read and write up to a vector beyond what they count.
struct Work {
  OwnWindows windows;
  Column<std::int32_t> by_sector, off_centre;
};

// Returns where each sector's peaks begin, and where the last one's end.
std::array<int, kSectors + 2> sort_by_sector(Work& work, int count) {
  std::array<int, kSectors + 2> starts{};
  const auto sector_of = [&](int k) { return work.windows.sector[k]; };
  for (int k = 0; k < count; ++k) ++starts[sector_of(k) + 1];
  std::partial_sum(starts.begin(), starts.end(), starts.begin());
  auto next = starts;
  for (int k = 0; k < count; ++k) work.by_sector[next[sector_of(k)]++] = k;
  std::fill_n(work.by_sector + count, kMaxLanes, 0);
  return starts;
}

int keep_unmeasured(const OwnWindows& windows, Hopefuls& hopefuls, int count) {
  int kept = 0;
  for (int k = 0; k < count; ++k) {
    if (windows.measured[hopefuls.peak[k]] > 0) continue;
    for (float* column : {hopefuls.shift, hopefuls.angle, hopefuls.width, hopefuls.curvature})
      column[kept] = column[k];
    hopefuls.peak[kept++] = hopefuls.peak[k];
  }
  return kept;
}

}  // namespace

OwnSteps::OwnSteps(const Manifold& manifold, const Rows<bool>& window, StepLabels labels)
    : manifold_(manifold), window_(window) {
  const float middle_x = (window.cols() - 1) / 2.0f, middle_y = (window.rows() - 1) / 2.0f;
  for (Index i = 0; i < window.size(); ++i) {
    if (!window.data()[i]) continue;
    x_.push_back(i % window.cols() - middle_x), y_.push_back(i / window.cols() - middle_y);
  }
  Rows<double> places(x_.size(), 2);
  for (Index i = 0; i < places.rows(); ++i) places.row(i) << x_[i], y_[i];
  for (Index cell = 0; cell < manifold.pca.cells(); ++cell) {
    position_noise_.push_back(Tangent(manifold.charts, cell, labels.position).sensitivity);
    curvature_noise_.push_back(Tangent(manifold.charts, cell, labels.curvature).sensitivity);
  }
  for (int sector = 0; sector < kSectors; ++sector) {
    sectors_.emplace_back(manifold.pca, manifold.lookup,
                          cells_of_sector(manifold, labels.direction, sector));
  }
  // The mean and the norm are fitted too.
  const int pixels = x_.size(), freedom = pixels - 2 - manifold.pca.components();
  table_ = {labels,
            manifold.tables.charts().width,
            pixels,
            std::max(freedom, 1),
            middle_x,
            middle_y,
            x_.data(),
            y_.data(),
            static_cast<float>(tuning::kOwnNarrowest * extreme_width(manifold, labels, places, -1)),
            static_cast<float>(tuning::kOwnWidest * extreme_width(manifold, labels, places, 1)),
            position_noise_.data(),
            curvature_noise_.data()};
}

int OwnSteps::measure(const Source& source, const Block& block, const Peaks& peaks, int count,
                      Fits& fits, Hopefuls& hopefuls, int hopeful) const {
  if (count == 0) return 0;
  const int margin = static_cast<int>(std::max(window_.rows(), window_.cols()) / 2 + 1 +
                                      tuning::kLargestShift * source.octave.scale);
  const auto [first, last] = std::minmax_element(peaks.pixel, peaks.pixel + count);
  Buffer<float> memory;
  OwnPixels pixels =
      read_around(source, block, *first / Block::kStride, *last / Block::kStride, margin, memory);
  const WindowRuns runs(window_, pixels.stride);
  pixels.window = runs.footprint();

  const auto& steps = kernels<OwnKernels>();
  Projector batch(manifold_.tables);
  Buffer<Work> lists;
  Work& work = *lists.reserve(1);
  // Returns how many it has listed in `again`.
  const auto project = [&](const std::int32_t* listed, int total, const SearchTable& cells,
                           std::int32_t* again) {
    int moved = 0;
    for (int k = 0; k < total; k += kBatchPatches) {
      const int some = std::min(kBatchPatches, total - k);
      steps.gather(pixels, peaks, work.windows, listed + k, some, batch);
      batch.project(some, cells);
      batch.read_charts(some);
      moved += steps.adopt(table_, pixels, peaks, work.windows, listed + k, some, batch, fits,
                           again + moved);
    }
    return moved;
  };

  std::fill_n(work.windows.measured, count, 0.0f);
  steps.place(table_, pixels, peaks, fits, count, work.windows);
  const auto starts = sort_by_sector(work, count);
  int moved = 0;
  for (int sector = 0; sector < kSectors; ++sector) {
    moved += project(work.by_sector + starts[sector], starts[sector + 1] - starts[sector],
                     sectors_[sector], work.off_centre + moved);
  }
  // Those that get a second window are too few to fill a batch in each sector.
  if (moved > 0) {
    steps.place(table_, pixels, peaks, fits, count, work.windows);
    std::fill_n(work.off_centre + moved, kMaxLanes, 0);
    project(work.off_centre, moved, manifold_.tables.all_cells(), work.by_sector);
  }
  return keep_unmeasured(work.windows, hopefuls, hopeful);
}

}  // namespace edgefold
