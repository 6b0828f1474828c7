// The search has a patch in each lane, so that all meet the same filters. After it each has its own
// cell, and so lies along the lanes.
#include "manifold/footprint.simd.hpp"
#include "manifold/projection_kernels.hpp"
#include "simd/sideways.hpp"

namespace edgefold {
namespace {

using Doubles = xsimd::batch<double>;

constexpr int kAbreast = 2 * kLanes;  // patches that are searched for together

void gather_windows(const float* image, int count, const Footprint& window,
                    const PatchBatch& batch) {
  for (int x = 0; x < count; ++x) gather_patch(image + x, window, batch.patches + x * batch.pitch);
}

// For each of a vector of patches, runs sum = term(lane, i, sum) along its pixels. Four patches at
// once hide each other's latency.
template <class Term>
EDGEFOLD_INLINE Floats sum_along(std::ptrdiff_t padded, Term term) {
  Floats quads[kQuads];
  for (std::ptrdiff_t quad = 0; quad < kQuads; ++quad) {
    Floats sums[4] = {0.0f, 0.0f, 0.0f, 0.0f};
    for (std::ptrdiff_t i = 0; i < padded; i += kLanes) {
      EDGEFOLD_UNROLL(4)
      for (int k = 0; k < 4; ++k) sums[k] = term(4 * quad + k, i, sums[k]);
    }
    quads[quad] = sums_within_quads(sums[0], sums[1], sums[2], sums[3]);
  }
  return sums_of_quads(quads);
}

// Copies a vector of patches to their residuals, less their means if the manifold normalises, and
// padded with zeros. Writes their norms, and returns the factors that would normalise the copies.
EDGEFOLD_INLINE Floats level(const CellPlanes& planes, int x, const PatchBatch& batch) {
  const std::ptrdiff_t pitch = batch.pitch;
  const float* const patches = batch.patches + x * pitch;
  float* const residuals = batch.residuals + x * pitch;
  float firsts[kLanes], rises[kLanes], scales[kLanes];
  // Taking out the first pixel on its own leaves a flat patch exactly zero.
  for (int lane = 0; lane < kLanes; ++lane)
    firsts[lane] = planes.normalised ? patches[lane * pitch] : 0;
  const Floats sum =
      sum_along(planes.padded, [&](auto lane, auto i, Floats so_far) EDGEFOLD_IN_PLACE {
        const Floats value = select(load(planes.is_pixel + i) > 0.0f,
                                    load(patches + lane * pitch + i) - firsts[lane], Floats(0));
        store(residuals + lane * pitch + i, value);
        return so_far + value;
      });
  store(batch.norm + x, Floats(1));
  if (!planes.normalised) return 1;

  store(rises, sum / static_cast<float>(planes.pixels));
  const auto energy_after = [&](auto change) EDGEFOLD_IN_PLACE {
    return sum_along(planes.padded, [&](auto lane, auto i, Floats so_far) EDGEFOLD_IN_PLACE {
      const Floats value = change(lane, i, load(residuals + lane * pitch + i));
      store(residuals + lane * pitch + i, value);
      return fma(value, value, so_far);
    });
  };
  Floats energy = energy_after([&](auto lane, auto i, Floats value) EDGEFOLD_IN_PLACE {
    return fnma(Floats(rises[lane]), load(planes.is_pixel + i), value);
  });
  // Where the squares overflow or vanish, they are taken again in another unit.
  const Floats scale =
      select(energy < 0x1p-80f, Floats(0x1p90f), choose(energy > 0x1p100f, 0x1p-90f, 1));
  if (any(scale != 1.0f)) {
    store(scales, scale);
    energy = energy_after([&](auto lane, auto, Floats value)
                              EDGEFOLD_IN_PLACE { return value * scales[lane]; });
  }
  const Floats norm = sqrt(energy);
  store(batch.norm + x, norm / scale);
  return select(norm > 0.0f, 1.0f / norm, Floats(0));
}

EDGEFOLD_INLINE void to_columns(const float* rows, std::ptrdiff_t pitch, int pixels, Floats gain,
                                const float* origin, float* columns) {
  for (std::ptrdiff_t i = 0; i < pixels; i += kLanes) {
    Floats square[kLanes];
    EDGEFOLD_UNROLL(16)
    for (int k = 0; k < kLanes; ++k) square[k] = load(rows + k * pitch + i);
    transpose(square);
    EDGEFOLD_UNROLL(16)
    for (int k = 0; k < kLanes; ++k) {
      if (i + k >= pixels) break;
      store(columns + (i + k) * kAbreast, fms(square[k], gain, Floats(origin[i + k])));
    }
  }
}

// A cell's score is the patch's energy, less its squared distance from the centre or the plane.
template <int kVectors>
EDGEFOLD_APART void find_cells(const float* columns, int pixels, const CellSearch& search,
                               std::int32_t* cells) {
  Floats score[kVectors], best[kVectors];
  Ints winner[kVectors];
  for (int v = 0; v < kVectors; ++v) score[v] = 0, best[v] = -INFINITY, winner[v] = search.cells[0];
  const float* weights = search.filters;
  for (int first = 0, place = 0; first < search.count; first += kFilterGroup) {
    Floats sums[kFilterGroup][kVectors];
    EDGEFOLD_UNROLL(6)
    for (int k = 0; k < kFilterGroup; ++k)
      for (int v = 0; v < kVectors; ++v) sums[k][v] = 0;
    for (std::ptrdiff_t i = 0; i < pixels; ++i, weights += kFilterGroup) {
      EDGEFOLD_UNROLL(6)
      for (int k = 0; k < kFilterGroup; ++k) {
        for (int v = 0; v < kVectors; ++v)
          sums[k][v] =
              fma(Floats(weights[k]), load(columns + i * kAbreast + v * kLanes), sums[k][v]);
      }
    }
    EDGEFOLD_UNROLL(6)
    for (int k = 0; k < kFilterGroup; ++k) {
      if (first + k >= search.count) break;
      const bool is_centre = place == 0, is_last = ++place == search.filters_per_cell;
      if (is_last) place = 0;
      EDGEFOLD_UNROLL(2)
      for (int v = 0; v < kVectors; ++v) {
        const Floats along = sums[k][v] - search.at_centres[first + k];
        score[v] = is_centre ? along + sums[k][v] : fma(along, along, score[v]);
        if (!is_last) continue;
        winner[v] = select(score[v] > best[v], Ints(search.cells[first + k]), winner[v]);
        best[v] = at_least(score[v], best[v]);
      }
    }
  }
  for (int v = 0; v < kVectors; ++v) store(cells + v * kLanes, winner[v]);
}

// Takes their cells' centres and axes out of a vector of patches. From the filters' responses
// alone, a small distance would be lost to rounding.
EDGEFOLD_INLINE void take_apart(const CellPlanes& planes, Floats gain, int x,
                                const PatchBatch& batch) {
  const std::ptrdiff_t padded = planes.padded, pitch = batch.pitch;
  float* const residuals = batch.residuals + x * pitch;
  float* const coordinates = batch.coordinates + x;
  const float* rows[kLanes];
  for (int lane = 0; lane < kLanes; ++lane)
    rows[lane] = planes.rows + batch.cell[x + lane] * padded * (1 + planes.components);

  // Pass k takes out row k of each cell. It gives the next coordinate, or at last the energy.
  Floats energy = 0;
  const auto pass = [&](int k, auto take_out) EDGEFOLD_IN_PLACE {
    const auto dot_with = [&](auto other) EDGEFOLD_IN_PLACE {
      return sum_along(padded, [&](auto lane, auto i, Floats so_far) EDGEFOLD_IN_PLACE {
        const float* const row = rows[lane] + k * padded + i;
        const Floats left = take_out(lane, load(residuals + lane * pitch + i), load(row));
        store(residuals + lane * pitch + i, left);
        return fma(left, other(left, row), so_far);
      });
    };
    if (k == planes.components) {
      energy = dot_with([](Floats left, const float*) EDGEFOLD_IN_PLACE { return left; });
    } else {
      store(
          coordinates + k * kBatchPatches,
          dot_with([&](Floats, const float* row) EDGEFOLD_IN_PLACE { return load(row + padded); }));
    }
  };
  float factors[kLanes];
  store(factors, gain);
  pass(0, [&](auto lane, Floats left, Floats centre)
              EDGEFOLD_IN_PLACE { return fms(left, Floats(factors[lane]), centre); });
  for (int k = 1; k <= planes.components; ++k) {
    store(factors, load(coordinates + (k - 1) * kBatchPatches));
    pass(k, [&](auto lane, Floats left, Floats axis)
                EDGEFOLD_IN_PLACE { return fnma(Floats(factors[lane]), axis, left); });
  }

  const Floats distance = sqrt(energy) * load(batch.norm + x);
  const Mask finite = distance < INFINITY;
  const auto keep_finite = [&](float* to, Floats value) {
    store(to, select(finite, value, Floats(NAN)));
  };
  store(batch.cell + x, select(finite, load(batch.cell + x), Ints(-1)));
  keep_finite(batch.distance + x, distance);
  for (int k = 0; k < planes.components; ++k)
    keep_finite(coordinates + k * kBatchPatches, load(coordinates + k * kBatchPatches));
}

void project_batch(const CellPlanes& shared_planes, const CellSearch& search, int count,
                   const PatchBatch& shared_batch) {
  const CellPlanes planes = shared_planes;
  const PatchBatch batch = shared_batch;
  for (int first = 0; first < count; first += kAbreast) {
    const int halves = count - first > kLanes ? 2 : 1;
    Floats gains[2];
    for (int half = 0, x = first; half < halves; ++half, x += kLanes) {
      gains[half] = level(planes, x, batch);
      to_columns(batch.residuals + x * batch.pitch, batch.pitch, planes.pixels, gains[half],
                 search.origin, batch.columns + half * kLanes);
    }
    (halves == 2 ? find_cells<2> : find_cells<1>)(batch.columns, planes.pixels, search,
                                                  batch.cell + first);
    for (int half = 0; half < halves; ++half)
      take_apart(planes, gains[half], first + half * kLanes, batch);
  }
}

void read_charts(const ChartTable& shared_charts, int count, const PatchBatch& shared_batch) {
  const ChartTable charts = shared_charts;
  const PatchBatch batch = shared_batch;
  constexpr int kStep = Doubles::size, kAtOnce = 4;
  const auto read = [](const double* from) { return Doubles::load_unaligned(from); };
  const auto cell_of = [&](std::ptrdiff_t x) -> std::ptrdiff_t {
    return x < count && batch.cell[x] > 0 ? batch.cell[x] : 0;
  };

  double* const scaled = batch.powers + charts.terms * kBatchPatches;
  for (std::ptrdiff_t x = 0; x < count; ++x) {
    const double* const scales = charts.scales + cell_of(x) * charts.components;
    for (std::ptrdiff_t k = 0; k < charts.components; ++k)
      scaled[k * kBatchPatches + x] = batch.coordinates[k * kBatchPatches + x] * scales[k];
    batch.powers[x] = batch.cell[x] >= 0 && batch.norm[x] > 0 ? 1 : NAN;
  }
  for (std::ptrdiff_t term = 1; term < charts.terms; ++term) {
    const Monomial monomial = charts.monomials[term];
    for (std::ptrdiff_t x = 0; x < count; x += kStep) {
      const Doubles factor = clip(read(scaled + monomial.coordinate * kBatchPatches + x),
                                  Doubles(-ChartTable::kReach), Doubles(ChartTable::kReach));
      (read(batch.powers + monomial.earlier * kBatchPatches + x) * factor)
          .store_unaligned(batch.powers + term * kBatchPatches + x);
    }
  }

  for (std::ptrdiff_t x = 0; x < count; x += kAtOnce) {
    const double* rows[kAtOnce];
    for (std::ptrdiff_t k = 0; k < kAtOnce; ++k)
      rows[k] = charts.coefficients + cell_of(x + k) * charts.terms * charts.width;
    for (std::ptrdiff_t p = 0; p < charts.width; p += kStep) {
      Doubles sums[kAtOnce] = {0.0, 0.0, 0.0, 0.0};
      for (std::ptrdiff_t term = 0; term < charts.terms; ++term) {
        EDGEFOLD_UNROLL(4)
        for (std::ptrdiff_t k = 0; k < kAtOnce; ++k)
          sums[k] = fma(Doubles(batch.powers[term * kBatchPatches + x + k]),
                        read(rows[k] + term * charts.width + p), sums[k]);
      }
      EDGEFOLD_UNROLL(4)
      for (std::ptrdiff_t k = 0; k < kAtOnce; ++k) {
        const Doubles turns =
            floor((sums[k] - read(charts.starts + p)) * read(charts.frequencies + p));
        (sums[k] - turns * read(charts.periods + p))
            .store_unaligned(batch.parameters + (x + k) * charts.width + p);
      }
    }
  }
}

}  // namespace

template <>
const ProjectionKernels& kernel_table<ProjectionKernels, kIsa>() {
  static constexpr ProjectionKernels table{gather_windows, project_batch, read_charts};
  return table;
}

}  // namespace edgefold
