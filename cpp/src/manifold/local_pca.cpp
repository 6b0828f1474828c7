#include "manifold/local_pca.hpp"

#include <algorithm>
#include <limits>
#include <numeric>
#include <random>
#include <stdexcept>
#include <vector>

#include "base/threads.hpp"
#include "manifold/principal_axes.hpp"

namespace edgefold {
namespace {

using Eigen::Index;

constexpr int kWarmUps = 8;  // rounds of k-means that keep least-error cells compact
constexpr int kMostMeansRounds = 100;
constexpr double kConverged = 1e-3;  // relative fall in the total error
constexpr Index kSeedTrials = 12;    // candidates for each first centre
constexpr Index kSeedPatchesPerCell = 6, kLeastSeedPatches = 2048;

// Greedy k-means++, on a sample of the patches. Candidates are drawn in proportion to their squared
// distance from the centres so far, and the one that leaves the least error joins them.
Rows<float> spread_centres(const RowsView<float>& patches, const LocalPcaOptions& options) {
  // The engine's output is standard; that of <random>'s distributions is not.
  std::mt19937_64 random(options.seed);
  const Index count =
      std::min(patches.rows(), std::max(kLeastSeedPatches, kSeedPatchesPerCell * options.cells));
  std::vector<Index> order(patches.rows());
  std::iota(order.begin(), order.end(), 0);
  for (Index i = 0; i < count; ++i) std::swap(order[i], order[i + random() % (order.size() - i)]);
  order.resize(count);
  Rows<float> sample = patches(order, Eigen::all);
  sample.rowwise() -= sample.colwise().mean().eval();
  const FilterBank bank(sample);
  const Eigen::RowVectorXf norms = sample.rowwise().squaredNorm();

  Rows<float> centres(options.cells, patches.cols());
  Eigen::RowVectorXf error = (sample.rowwise() - sample.row(0)).rowwise().squaredNorm();
  centres.row(0) = patches.row(order[0]);
  std::vector<double> running(count);
  std::vector<Index> drawn(kSeedTrials);
  for (int cell = 1; cell < options.cells; ++cell) {
    stop_if_interrupted();
    if (options.on_round && cell % 64 == 0) options.on_round();
    double total = 0;
    for (Index i = 0; i < count; ++i) running[i] = total += error[i];
    for (Index& i : drawn) {
      const double at = static_cast<double>(random() >> 11) * 0x1p-53 * total;
      i = std::upper_bound(running.begin(), running.end() - 1, at) - running.begin();
    }
    Rows<float> left = bank.responses(Rows<float>(sample(drawn, Eigen::all))).leftCols(count);
    for (Index trial = 0; trial < kSeedTrials; ++trial) {
      const auto distance = (norms - 2 * left.row(trial)).array() + norms[drawn[trial]];
      left.row(trial) = distance.max(0.0f).min(error.array());
    }
    Index best;
    left.rowwise().sum().minCoeff(&best);
    error = left.row(best);
    centres.row(cell) = patches.row(order[drawn[best]]);
  }
  return centres;
}

// The patches of each cell. An empty cell starts again from the patch that is served worst.
std::vector<std::vector<Index>> members_of(Partition parts, Index cells) {
  std::vector<std::vector<Index>> members(cells);
  for (Index i = 0; i < parts.cell.size(); ++i) members[parts.cell[i]].push_back(i);
  for (auto& cell : members) {
    if (!cell.empty()) continue;
    Index worst;
    parts.error.maxCoeff(&worst);
    parts.error[worst] = -1;
    cell.push_back(worst);
  }
  return members;
}

// Each cell's mean and principal components.
LocalPca fit_cells(const RowsView<float>& patches, const Partition& parts, Index components,
                   const LocalPcaOptions& options) {
  const Index cells = options.cells, pixels = patches.cols();
  const auto members = members_of(parts, cells);
  LocalPca manifold{Rows<float>(cells, pixels), Rows<float>(cells * components, pixels)};
  parallel_for(cells, thread_count(options.threads), [&](Index cell, int) {
    const auto count = static_cast<Index>(members[cell].size());
    const auto first = patches.row(members[cell][0]);  // sums about it keep their precision
    Eigen::RowVectorXf sum = Eigen::RowVectorXf::Zero(pixels);
    for (const Index i : members[cell]) sum += patches.row(i) - first;
    manifold.centres.row(cell) = first + sum / static_cast<float>(count);
    if (components == 0) return;

    Rows<float> centred(count, pixels);
    for (Index i = 0; i < count; ++i) {
      centred.row(i) = patches.row(members[cell][i]) - manifold.centres.row(cell);
    }
    // The iteration cubes the samples' scale, which a float may not hold.
    if (const float largest = centred.cwiseAbs().maxCoeff(); largest > 0) centred /= largest;
    manifold.axes.middleRows(cell * components, components) = principal_axes(centred, components);
  });
  if (options.on_round) options.on_round();
  return manifold;
}

// Lloyd's algorithm: fit the cells and deal the patches again, until the error stops falling.
Partition refine(const RowsView<float>& patches, Partition parts, Index components, int rounds,
                 const LocalPcaOptions& options) {
  double previous = std::numeric_limits<double>::infinity();
  for (int round = 0; round < rounds; ++round) {
    parts = partition(fit_cells(patches, parts, components, options), patches, options.threads);
    const double error = parts.error.cast<double>().sum();
    if (error >= previous * (1 - kConverged)) break;
    previous = error;
  }
  return parts;
}

}  // namespace

LocalPca fit_local_pca(const RowsView<float>& patches, const LocalPcaOptions& options) {
  if (options.cells < 1 || options.components < 0 || patches.rows() < options.cells) {
    throw std::invalid_argument("local PCA needs a cell, and at least as many patches as cells");
  }
  const bool by_error = options.lookup == Lookup::least_error && options.components > 0;
  Partition parts{options.first_cells, Eigen::VectorXf::Zero(patches.rows())};
  if (parts.cell.size() == 0) {
    const LocalPca seeds{spread_centres(patches, options), Rows<float>(0, patches.cols())};
    parts = partition(seeds, patches, options.threads);
    parts = refine(patches, parts, 0, by_error ? kWarmUps : kMostMeansRounds, options);
  }
  if (by_error) parts = refine(patches, parts, options.components, options.iterations - 1, options);
  return fit_cells(patches, parts, options.components, options);
}

}  // namespace edgefold
