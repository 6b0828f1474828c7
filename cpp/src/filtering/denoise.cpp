#include "filtering/denoise.hpp"

#include "base/threads.hpp"
#include "filtering/denoise_kernels.hpp"
#include "image/local_noise.hpp"
#include "image/pooling.hpp"

namespace edgefold::filtering {
namespace {

// Patches cannot see blotches larger than themselves, so a copy this much smaller goes first.
constexpr int kReduction = 4;
// What a block reads: the filter's radius, the patches that hold its taps, and the filled holes.
constexpr Index kPatchReach = kFilterRadius + kPatchSide - 2, kMargin = kPatchReach + kFillDepth;
// Noise is correlated if its middle frequencies have this many times the sigma of its highest.
constexpr float kCorrelated = 2;

constexpr double kLargestFactor = 1e12;  // of the noise, so that its square is a float

const Statistics kPlainUnits;

// Planes of floats that cover a tile at a smaller scale.
class Reduced {
 public:
  Reduced(const Grid& grid, int planes) : plane_{{grid, planes}} {
    plane_.memory = memory_.reserve(plane_.layout.size());
  }

  const Plane& plane() const { return plane_; }

  Source source() const {
    const auto& [grid, planes, outside] = plane_.layout;
    constexpr Index kSize = sizeof(float);
    const ImageView view{reinterpret_cast<const std::byte*>(plane_.row(grid.top)),
                         PixelType::f32,
                         false,
                         grid.height,
                         grid.width,
                         planes,
                         plane_.layout.row_size() * kSize,
                         kSize,
                         grid.stride() * kSize};
    return {{view, {}, grid.top, grid.left}, kPlainUnits, false};
  }

 private:
  Buffer<float> memory_;
  Plane plane_;
};

Reduced reduce(const Source& source, int threads) {
  const Grid grid = image::grid_of(source.tile);
  Reduced reduced(grid.coarser(kReduction), source.planes());
  const image::Window tent = image::tent_window(kReduction);
  constexpr Index kReach = kReduction / 2 + kFillDepth;
  for_blocks(grid, kReach, threads, [&](const Grid& block, Scratch& scratch) {
    const Plane read = source.read(grown(block, kReach), Beyond::mirrored, scratch);
    const image::Rows rows = pooled(with_holes_filled(read, scratch).rows(), tent, 1);
    const Grid part = within(block, grid).coarser(kReduction);
    for (Index y = part.top; y < part.top + part.height; ++y) {
      const float* const row = rows->row(y) + part.left - rows->grid().left;
      for (int k = 0; k < source.planes(); ++k) {
        std::copy_n(row + k * rows->grid().stride(), part.width,
                    at(reduced.plane(), y, part.left, k));
      }
    }
  });
  return reduced;
}

// What the noise's sigma is multiplied by. `levels` is the image, reduced by `scale`.
Reduced noise_factors(const Plane& levels, int scale, const NoiseProfile& profile, int threads) {
  const Grid& grid = levels.layout.grid;
  const int count = static_cast<int>(profile.statistics.size());
  Reduced factors(grid, count);
  const double middle = (scale - 1) / 2.0;
  image::for_bands(grid, threads, [&](Index first, Index end) {
    for (Index y = first; y < end; ++y) {
      for (int k = 0; k < count; ++k) {
        const float* const level = at(levels, y, grid.left, k);
        float* const row = at(factors.plane(), y, grid.left, k);
        for (Index x = 0; x < grid.width; ++x) {
          const double factor = noise_factor(profile.statistics[k], y * scale + middle,
                                             (grid.left + x) * scale + middle, level[x]);
          row[x] = static_cast<float>(std::min(factor, kLargestFactor));
        }
      }
    }
  });
  return factors;
}

// How one plane is filtered at one scale.
struct Settings {
  Shrinkage shrinkage;
  float sigma;
  int patch_step;
  const float* bank = nullptr;

  Settings(const Spectrum& spectrum, int scale, bool is_colour, const Filters& filters) {
    constexpr std::size_t kSize = sizeof(shrinkage.weights);
    std::memcpy(shrinkage.weights, filters.shrinkage + (scale > 1) * kSize / sizeof(float), kSize);
    const auto sigma_of = [&](int u, int v) {
      // The share of white noise's power that the tent lets through, aliases included.
      const auto passed = [&](int k) {
        return scale == 1 ? 1 : (2 + std::cos(kHalfTurn * k / kPatchSide)) / 3 / scale;
      };
      const double frequency = std::hypot(u, v) / (2 * kPatchSide * scale);
      return static_cast<float>(spectrum.at(frequency) * std::sqrt(passed(u) * passed(v)));
    };
    for (int k = 0; k < kPatchSide * kPatchSide; ++k)
      shrinkage.inverse_sigmas[k] = 1 / std::max(sigma_of(k / kPatchSide, k % kPatchSide), 1e-15f);
    sigma = sigma_of(2, 2);
    // Differences of colour are smooth, and do with half the patches. Neither they nor the reduced
    // image gain enough from the correction to pay for it.
    patch_step = is_colour ? 4 : 2;
    const bool is_correlated = sigma > kCorrelated * sigma_of(7, 7);
    if (scale == 1 && !is_colour) bank = filters.banks + is_correlated * kFilterCells * kFilterTaps;
  }
};

// Row y of `area`, from a plane that is kReduction times coarser, with a sample for each pair of
// columns. `shift` is in px from the middle of a pair. y may lie between rows.
void enlarge(const Plane& coarse, int channel, double y, float shift, const Grid& area, float* to) {
  const double place = (y + 0.5) / kReduction - 0.5, above = std::floor(place);
  const float* const upper = at(coarse, static_cast<Index>(above), area.left / kReduction, channel);
  kernels<PlaneKernels>().enlarge(upper, upper + coarse.layout.row_size(),
                                  static_cast<float>(place - above), shift / kReduction,
                                  area.width / kReduction, to);
}

// Denoises the image at one scale, block by block.
class Level {
 public:
  // `noise` and `changes` are kReduction times coarser than `source`. The latter may be null.
  Level(const Source& source, int scale, const NoiseProfile& profile, const Filters& filters,
        const Reduced& noise, const Reduced* changes)
      : source_(source), noise_(noise), changes_(changes) {
    for (int k = 0; k < source.planes(); ++k)
      settings_.emplace_back(profile.spectra[k], scale, k > 0 && profile.turned, filters);
  }

  // Calls use(original, filtered, block, scratch) for blocks that cover `grid`.
  template <class Use>
  void run(const Grid& grid, int threads, Use use) const {
    for_blocks(grid, kMargin, threads, [&](const Grid& block, Scratch& scratch) {
      const Plane original = source_.read(grown(block, kMargin), Beyond::mirrored, scratch);
      use(original, filtered(with_holes_filled(original, scratch), block, scratch), block, scratch);
    });
  }

 private:
  Plane filtered(const Plane& pixels, const Grid& block, Scratch& scratch) const {
    const Grid& area = pixels.layout.grid;
    const Grid coarse = grown(block.coarser(kReduction), kMargin / kReduction + 1);
    const Plane coarse_noise = noise_.source().read(coarse, Beyond::mirrored, scratch);
    const Plane changes =
        changes_ ? changes_->source().read(coarse, Beyond::mirrored, scratch) : Plane{};

    // These count rows from the block's top, and pairs of columns from the area's left.
    const Grid halves{-kPatchReach, 0, block.height + 2 * kPatchReach, area.width / 2};
    const Plane noisy = scratch.plane(halves, 2), estimate = scratch.plane(halves, 2);
    const Plane noise = scratch.plane({halves.top / 2, 0, halves.height / 2, halves.width}, 1);
    const auto planes_from = [&](Index y, Index pair) {
      const Index stride = noisy.layout.row_size();
      return DenoisePlanes{{at(noisy, y, pair, 0), at(noisy, y, pair, 1), stride},
                           {at(estimate, y, pair, 0), at(estimate, y, pair, 1), stride},
                           at(noise, y / 2, pair),
                           noise.layout.row_size()};
    };
    const Index room = std::max(6 * kMaxLanes * halves.height, 11 * (halves.width + 2 * kMaxLanes));
    float* const spare = scratch.plane({0, 0, 1, room}, 1).row(0);
    const Plane result = scratch.plane(block, source_.planes());

    for (int k = 0; k < source_.planes(); ++k) {
      const auto& [shrinkage, sigma, patch_step, bank] = settings_[k];
      for (Index y = halves.top; y < halves.top + halves.height; ++y) {
        if (y % 2 == 0 && k < coarse_noise.layout.channels)
          enlarge(coarse_noise, k, block.top + y + 0.5, 0, area, noise.row(y / 2));
        for (int odd = 0; odd < 2 && changes_; ++odd)
          enlarge(changes, k, block.top + y, odd - 0.5f, area, at(noisy, y, 0, odd));
        kernels<PlaneKernels>().split(at(pixels, block.top + y, area.left, k), halves.width,
                                      changes_, at(noisy, y, 0, 0), at(noisy, y, 0, 1));
      }
      if (sigma == 0) {
        for (Index y = block.top; y < block.top + block.height; ++y)
          std::copy_n(at(pixels, y, block.left, k), block.width, at(result, y, block.left, k));
        continue;
      }
      const auto& table = kernels<DenoiseKernels>();
      const Index reach = bank ? kFilterRadius : 0;
      table.shrink_cosines(planes_from(-reach, 0), shrinkage, patch_step, block.height + 2 * reach,
                           (kMargin + block.width + reach) / 2, spare);
      if (bank) {
        table.apply_filters(planes_from(0, kMargin / 2), bank, sigma, block.height, block.width / 2,
                            spare, at(result, block.top, block.left, k), result.layout.row_size());
      }
      for (Index y = 0; y < block.height && !bank; ++y) {
        kernels<PlaneKernels>().join(at(estimate, y, kMargin / 2, 0),
                                     at(estimate, y, kMargin / 2, 1), block.width / 2,
                                     at(result, block.top + y, block.left, k));
      }
    }
    return result;
  }

  const Source source_;
  const Reduced &noise_, *const changes_;
  std::vector<Settings> settings_;
};

}  // namespace

void denoise(const Tile& tile, const NoiseProfile& profile, const Filters& filters, int threads,
             const Result& result) {
  if (profile.sigma == 0) return;
  threads = thread_count(threads);
  const Source source{tile, profile.statistics[0], profile.turned};
  const Reduced small = reduce(source, threads);
  const Grid& grid = small.plane().layout.grid;

  const Reduced small_noise = noise_factors(reduce(small.source(), threads).plane(),
                                            kReduction * kReduction, profile, threads);
  const Reduced changes(grid, source.planes()),
      levels(grid, static_cast<int>(profile.statistics.size()));
  Level(small.source(), kReduction, profile, filters, small_noise, nullptr)
      .run(grid, threads,
           [&](const Plane& before, const Plane& after, const Grid& block, Scratch&) {
             const auto [top, left, height, width] = within(block, grid);
             for (Index y = top; y < top + height; ++y) {
               for (int k = 0; k < source.planes(); ++k) {
                 float* const row = at(after, y, left, k);
                 if (k < levels.plane().layout.channels)
                   std::copy_n(row, width, at(levels.plane(), y, left, k));
                 kernels<PlaneKernels>().difference(row, at(before, y, left, k), width, row);
                 std::copy_n(row, width, at(changes.plane(), y, left, k));
               }
             }
           });

  const Reduced noise = noise_factors(levels.plane(), kReduction, profile, threads);
  Level(source, 1, profile, filters, noise, &changes)
      .run(result.grid, threads,
           [&](const Plane& before, const Plane& after, const Grid& block, Scratch& scratch) {
             apply_changes(source, before, after, block, result, scratch);
           });
}

}  // namespace edgefold::filtering
