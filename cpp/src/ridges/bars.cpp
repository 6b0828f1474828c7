#include "ridges/bars.hpp"

#include "manifold/projection.hpp"
#include "ridges/bar_kernels.hpp"

namespace edgefold::ridges {
namespace {

// Deep in a hole, a sample repeats the one before it.
void mend(float* profile) {
  for (int k = 1; k <= kProfileReach; ++k) {
    for (const int way : {-1, 1}) {
      float* const sample = profile + kProfileReach + way * k;
      if (std::isnan(*sample)) *sample = sample[-way];
    }
  }
}

void to_stored_values(const BarJob& job, const SiteColumns& sites, int count, const Fits& fits) {
  for (int i = 0; i < count; ++i) {
    const double sign = sites.flags[i] & site::kDark ? -1 : 1;
    for (float* const values : {fits.side, fits.other_side, fits.top})
      values[i] =
          static_cast<float>(sign * job.gain * job.options.transfer.to_stored(sign * values[i]));
  }
}

}  // namespace

void measure_bars(const BarJob& job, const SiteColumns& sites, int count, bool is_blur_known,
                  const Fits& fits) {
  const auto& table = kernels<BarKernels>();
  const Level& level = job.level;
  const auto blur = static_cast<float>(std::min(job.options.blur.value_or(0) / level.scale, 1e3));
  const float known_variance = is_blur_known ? blur * blur + level.own_variance() : 0;
  const BarPlane plane{level.pixels, static_cast<int>(level.stride),
                       static_cast<int>(level.grid.height), static_cast<int>(level.grid.width)};
  Projector projector(job.manifold);
  BarBatch batch{0, 0, projector.patches, projector.pitch, {}};
  for (; batch.first < count; batch.first += kBatchPatches) {
    batch.count = std::min(count - batch.first, kBatchPatches);
    table.read_profiles(plane, sites, fits, batch);
    for (int i = 0; i < batch.count && level.has_holes; ++i) mend(batch.profiles + i * batch.pitch);
    projector.project(batch.count);
    projector.read_charts(batch.count);
    for (int i = 0; i < batch.count; ++i) {
      for (int k = 0; k < kBarLabels; ++k)
        batch.labels[k][i] = static_cast<float>(projector.parameter(i, k));
    }
    table.polish(batch, known_variance, sites, fits);
  }
  if (!job.options.transfer.is_linear()) to_stored_values(job, sites, count, fits);
}

}  // namespace edgefold::ridges
