// The steps are those of adaptive.cpp. Level k has a sample every 2^(k + 1) voxels and holds the
// tensors of the gradient octaves up to k; each level corrects its parent's estimate.
#include "orientation/volume/volume.hpp"

#include "base/threads.hpp"
#include "orientation/kalman.hpp"
#include "orientation/resampling.hpp"
#include "orientation/samples.hpp"
#include "orientation/square_pixels.hpp"
#include "orientation/volume/tensors.hpp"

namespace edgefold::orientation::volume {
namespace {

using image::binomial_window, image::computed, image::Window;
using Innovation = InnovationRow<kDyadComponents>;

// A level's innovations end in the line-likeness, which follows the parent's variance as it does in
// an estimate.
constexpr int kCoherence = Innovation::prior + EstimateRow3::coherence;

Window neighbourhood() { return image::gaussian_window(tuning::kVolumeExcessWindowVariance); }

// Filter and window are separable, so their samples multiply from axis to axis.
double finest_samples(const Options& options) {
  const auto weights =
      compose(binomial_window(tuning::kTensorHalvingTaps), level_window(options.window).weights);
  return std::pow(independent_samples(weights, GradientFilter::scharr), 1.5);
}

// The variance of each part of the finest gradient. It is never 0, which would stand for unknown.
float gradient_noise(const Statistics& statistics, const Options& options) {
  constexpr double kSide = kFineFilter.smooth[1],
                   kSmoothing = 2 * kSide * kSide + (1 - 2 * kSide) * (1 - 2 * kSide);
  const double noise =
      statistics.gain * std::hypot(statistics.noise, tuning::kStaircaseNoise * statistics.stair);
  const auto [through, down, along] = options.reductions;
  const double variance = std::clamp(noise * noise, 1e-30, 1e30) / (through * down * along);
  return static_cast<float>(0.5 * kSmoothing * kSmoothing * variance);
}

Slices cubic_voxels(const Volume& volume, const Statistics& statistics, const Options& options,
                    int threads) {
  const auto [through, down, along] = options.reductions;
  const auto square = std::make_shared<SquarePixels>(volume.grid, std::array{down, along});
  const Layout layout{square->grid(), 1, kMissing};
  const Slices flat = sliced(layout, volume.extent, threads, [&, square](Index z) {
    return [&, tile = volume.slice(z)] { return square->rows(tile, statistics, 0); };
  });
  if (through == 1) return flat;

  const auto reduction =
      std::make_shared<Reduction>(through, volume.extent.front, volume.extent.depth);
  const SliceReader reader(flat);
  return sliced(layout, {reduction->first, reduction->count}, threads, [=](Index z) {
    return [=, slices = reader.hold(reduction->first_tap(z), reduction->taps())] {
      std::vector<const float*> rows(slices.size());
      return computed(layout, 0, [=](Index y, float* to) mutable {
        for (std::size_t k = 0; k < rows.size(); ++k) rows[k] = slices[k].row(y);
        reduction->down(z, rows.data(), layout.grid.width, to);
      });
    };
  });
}

// For each level, the tensors of each of its octaves.
std::vector<std::vector<Slices>> pyramid(Slices voxels, int levels) {
  const Window halving = binomial_window(tuning::kTensorHalvingTaps);
  std::vector<std::vector<Slices>> octaves(levels);
  for (int k = 0; k < levels; ++k) {
    if (k > 0) {
      for (const Slices& finer : octaves[k - 1]) octaves[k].push_back(smoothed(finer, halving));
    }
    if (k >= tuning::kGradientOctaves) continue;
    if (k > 0) voxels = smoothed(voxels, binomial_window(tuning::kImageHalvingTaps));
    octaves[k].push_back(halved_tensors(voxels, (k ? kCoarseFilter : kFineFilter).radius, halving));
  }
  return octaves;
}

// The octaves of a level, one after another in a row.
Rows side_by_side(const std::vector<Plane>& octaves) {
  if (octaves.size() == 1) return octaves[0].rows();
  const Layout one = octaves[0].layout;
  const Layout all{one.grid, static_cast<int>(octaves.size()) * one.channels};
  return computed(all, 1, [=](Index y, float* to) {
    for (std::size_t k = 0; k < octaves.size(); ++k)
      std::copy_n(octaves[k].row(y), one.row_size() - kMaxLanes, to + k * one.row_size());
  });
}

// A level's measurements beside its parent's estimates, which the top level lacks.
Slices innovations(const std::vector<Slices>& windows, const Slices& parent,
                   const Octaves& octaves) {
  const Grid grid = windows[0]->layout.grid;
  const Layout layout{grid, kCoherence + 1};
  const std::vector<SliceReader> readers(windows.begin(), windows.end());
  const auto above = parent ? std::make_shared<SliceReader>(parent) : nullptr;
  return sliced(layout, windows[0]->extent, windows[0]->threads, [=](Index z) {
    std::vector<Plane> own;
    for (const SliceReader& reader : readers) own.push_back(reader.hold(z, 1)[0]);
    const auto parents = above ? above->hold((z + 1) / 2 - 1, 2) : std::vector<Plane>();
    const float onward = z % 2 ? 0.25f : 0.75f;
    return [=] {
      const Rows tensors = side_by_side(own);
      const Rows prior = parents.empty() ? nullptr : blended(parents, {1 - onward, onward}, 2);
      return computed(layout, 0, [=, &table = kernels<VolumeKernels>()](Index y, float* to) {
        float* const coherence = to + kCoherence * grid.stride();
        if (!prior) std::fill_n(coherence - kMaxLanes, grid.stride(), 0.0f);
        write_prior<kDyadComponents>(prior, grid, y, to);
        table.innovate(tensors->row(y), octaves, grid.width, grid.stride(), to);
        table.line_likeness(tensors->row(y), octaves, grid.width, grid.stride(), coherence);
      });
    };
  });
}

// EstimateRow3s, from the slices of innovations under a neighbourhood.
Rows updated(const std::vector<Plane>& slices, const Window& around, int depth) {
  const Plane own = slices[slices.size() / 2];
  const Grid grid = own.layout.grid;
  const Rows local_means = pooled(slices, around, Innovation::excess + 1);
  return computed({grid, EstimateRow3::channels}, depth,
                  [=, &table = kernels<VolumeKernels>()](Index y, float* to) {
                    table.update(own.row(y), local_means->row(y), grid.width, grid.stride(), to);
                    std::copy_n(own.row(y) + kCoherence * grid.stride(),
                                round_up(grid.width, kMaxLanes),
                                to + EstimateRow3::coherence * grid.stride());
                  });
}

Slices estimates(const Slices& innovations, const Window& around) {
  const SliceReader reader(innovations);
  const Layout layout{innovations->layout.grid, EstimateRow3::channels};
  return sliced(layout, innovations->extent, innovations->threads, [=](Index z) {
    return [=, slices = reader.under(around, z)] { return updated(slices, around, 0); };
  });
}

// The finest level's estimates, as FibreRows.
Slices fibres(const Slices& innovations, const Window& around, const Slices& tensors) {
  const SliceReader reader(innovations), finest(tensors);
  const Grid grid = innovations->layout.grid;
  const Layout layout{grid, FibreRow::channels};
  return sliced(layout, innovations->extent, innovations->threads, [=](Index z) {
    return [=, slices = reader.under(around, z), own = finest.hold(z, 1)[0]] {
      const Rows rows = updated(slices, around, 1);
      return computed(layout, 0, [=, &table = kernels<VolumeKernels>()](Index y, float* to) {
        table.fibres(rows->row(y), own.row(y), grid.width, grid.stride(), to);
      });
    };
  });
}

// Interpolates FibreRows to the centres of the field's blocks.
void write_field(const Volume& volume, const Statistics& statistics, const Options& options,
                 const Slices& finest, const Field& field) {
  const auto& table = kernels<VolumeKernels>();
  const auto unit = static_cast<float>(std::min(1 / statistics.gain, 1e38));
  const auto pitch = [&](int axis) { return options.step / (2 * options.reductions[axis]); };
  const Grid grid = finest->layout.grid;
  const ColumnPlaces columns(field.grid, pitch(2), grid);
  const bool shows_holes = options.step == 1 && volume.may_miss;
  const SliceReader reader(finest);
  for (Index z = field.extent.front; z < field.extent.front + field.extent.depth; ++z) {
    const Between depth(z, pitch(0), finest->extent.front, finest->extent.depth);
    const std::vector<Plane> slices = reader.hold(depth.sample, 2);
    const Tile tile = shows_holes ? volume.slice(z) : Tile{};
    image::for_bands(field.grid, finest->threads, [&](Index first, Index end) {
      const Rows slice = computed(finest->layout, 2, [&](Index y, float* to) {
        table.mix(slices[0].row(y), slices[1].row(y), depth.onward, grid.width, grid.stride(), to);
      });
      const Rows voxels = shows_holes ? image::pixels(tile, statistics, 1) : nullptr;
      std::vector<float> row(finest->layout.row_size());
      const auto [vector, coherence, energy] = field.first;
      for (Index y = first; y < end; ++y) {
        const Between down(y, pitch(1), grid.top, grid.height);
        const float* upper = slice->row(down.sample);
        table.mix(upper, slice->row(down.sample + 1), down.onward, grid.width, grid.stride(),
                  row.data());
        const Index at =
            (z - field.extent.front) * field.slice_stride + (y - field.grid.top) * field.row_stride;
        table.describe(row.data(), grid.stride(), columns,
                       voxels ? voxels->row(y) + field.grid.left - volume.grid.left : nullptr, unit,
                       field.grid.width, {vector + 3 * at, coherence + at, energy + at});
      }
    });
  }
}

}  // namespace

Statistics measure_statistics(const Volume& volume) {
  constexpr int kSlices = 5;
  // The slices may show only the far tails of a drawn fibre, whose core must stay within range.
  constexpr double kMostGain = 0x1p24;
  Statistics widest;
  std::vector<double> noises;
  for (int k = 0; k < kSlices; ++k) {
    const Index z = volume.extent.front + (2 * k + 1) * volume.extent.depth / (2 * kSlices);
    Statistics own = edgefold::measure_statistics(volume.slice(z));
    if (own.noise > 0) noises.push_back(own.noise);
    if (k == 0 || own.range > widest.range) widest = std::move(own);
  }
  std::sort(noises.begin(), noises.end());
  if (!noises.empty()) widest.noise = noises[noises.size() / 2];
  widest.gain = std::min(widest.gain, kMostGain);
  return widest;
}

void measure(const Volume& volume, const Statistics& statistics, const Options& options,
             int threads, const Field& field) {
  const auto levels =
      pyramid(cubic_voxels(volume, statistics, options, thread_count(threads)), options.levels);
  Slices parent;
  for (int k = options.levels - 1; k >= 0; --k) {
    std::vector<Slices> windows;
    for (const Slices& octave : levels[k])
      windows.push_back(smoothed(octave, level_window(options.window)));
    const Octaves octaves{static_cast<int>(windows.size()),
                          static_cast<float>(std::ldexp(finest_samples(options), 3 * k)),
                          most_precision(statistics), gradient_noise(statistics, options)};
    // The top level has nothing to disagree with.
    const Window around = parent ? neighbourhood() : image::gaussian_window(0);
    const Slices measured = innovations(windows, parent, octaves);
    parent = k > 0 ? estimates(measured, around) : fibres(measured, around, windows[0]);
  }
  write_field(volume, statistics, options, parent, field);
}

// In samples of the top level: its window; the neighbourhoods of the levels below, which halve in
// size; and the gradient, halving and interpolating filters.
std::array<Index, 3> halo(const Options& options) {
  const Index reach = level_window(options.window).taps() / 2 + neighbourhood().taps() / 2 + 4;
  std::array<Index, 3> voxels;
  for (int axis = 0; axis < 3; ++axis)
    voxels[axis] = Reduction::halo(options.reductions[axis], reach << options.levels);
  return voxels;
}

}  // namespace edgefold::orientation::volume
