// Measures sites on the manifold of bars.
#pragma once

#include "ridges/levels.hpp"
#include "ridges/options.hpp"
#include "ridges/records.hpp"

namespace edgefold {
class ProjectionTables;
}

namespace edgefold::ridges {

struct BarJob {
  const Level& level;  // in light, unless the options' transfer is linear
  const ProjectionTables& manifold;
  const Options& options;
  double gain;  // of the image's statistics
};

// Completes `fits`, which have tangents. Those must be good if the blur is to be the options'.
void measure_bars(const BarJob& job, const SiteColumns& sites, int count, bool is_blur_known,
                  const Fits& fits);

}  // namespace edgefold::ridges
