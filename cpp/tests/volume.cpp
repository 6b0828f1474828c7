// The finest level of a volume's field, against plain loops and Eigen's eigenvectors.
#include "orientation/volume/volume.hpp"

#include <Eigen/Eigenvalues>

#include "orientation/tuning.hpp"
#include "tests/check.hpp"
#include "tests/planes.hpp"

namespace edgefold::tests {
namespace {

namespace volume = orientation::volume;
using Eigen::Matrix3d, Eigen::Vector3d;

struct Voxels {
  std::vector<Planes> slices;

  double operator()(Index z, Index y, Index x) const {
    return z < 0 || z >= static_cast<Index>(slices.size()) ? NAN : slices[z](y, x);
  }
};

// Calls visit(z, y, x) for each place from `first` to `last` along all three axes.
template <class Visit>
void each_offset(int first, int last, Visit visit) {
  for (int z = first; z <= last; ++z)
    for (int y = first; y <= last; ++y)
      for (int x = first; x <= last; ++x) visit(z, y, x);
}

Vector3d gradient_at(const Voxels& voxels, Index z, Index y, Index x) {
  const auto smooth = [](int k) { return kFineFilter.smooth[std::abs(k)]; };
  Vector3d sum = Vector3d::Zero();
  each_offset(-1, 1, [&](int k, int j, int i) {
    sum +=
        0.5 * voxels(z + k, y + j, x + i) *
        Vector3d(i * smooth(j) * smooth(k), j * smooth(i) * smooth(k), k * smooth(i) * smooth(j));
  });
  return sum;
}

void check_volume(Index width) {
  const Note note("width ", width);
  constexpr Index kDepth = 6, kHeight = 8;
  std::mt19937 random(width);
  Voxels voxels{std::vector(kDepth, Planes(kHeight, width, 1, NAN))};
  for (Planes& slice : voxels.slices)
    for (double& value : slice.values) value = random() % 200 ? draw(random) : NAN;

  // With a step of 2 the blocks are the level's own samples.
  const image::Grid grid{0, 0, kHeight, width}, cells = grid.coarser(2);
  const Index size = kDepth / 2 * cells.height * cells.width;
  std::vector<float> vectors(3 * size), coherence(size), energy(size);
  volume::measure({{0, kDepth}, grid, [&](Index z) { return voxels.slices[z].tile(); }, true},
                  Statistics{}, {4, 1, 2}, 1,
                  {{0, kDepth / 2},
                   cells,
                   {vectors.data(), coherence.data(), energy.data()},
                   cells.height * cells.width,
                   cells.width});

  for (Index i = 0; i < size; ++i) {
    const Index x = i % cells.width, y = i / cells.width % cells.height,
                z = i / cells.width / cells.height;
    Matrix3d gram = Matrix3d::Zero();
    double support = 0;
    each_offset(-1, 2, [&](int dz, int dy, int dx) {
      const auto binomial = [](int k) { return k == 0 || k == 1 ? 0.375 : 0.125; };
      const Vector3d gradient = gradient_at(voxels, 2 * z + dz, 2 * y + dy, 2 * x + dx);
      if (gradient.hasNaN()) return;
      const double weight = binomial(dz) * binomial(dy) * binomial(dx);
      gram += weight * gradient * gradient.transpose(), support += weight;
    });
    const Vector3d found = Eigen::Map<Eigen::Vector3f>(&vectors[3 * i]).cast<double>();
    CHECK(found.hasNaN() == (support == 0));
    if (support == 0) continue;
    CHECK_NEAR(energy[i], gram.trace() / support, 1e-5);
    Eigen::SelfAdjointEigenSolver<Matrix3d> solver;
    const Vector3d values = solver.computeDirect(gram / gram.trace()).eigenvalues();
    const double gap = values[1] - values[0];
    CHECK(coherence[i] <= 2 * gap + 1e-3);
    if (gap > 0.02) CHECK_NEAR(found.cross(solver.eigenvectors().col(0)).norm(), 0, 1e-3);
  }
}

}  // namespace

TEST_ON_EACH_ISA(a_volumes_finest_level_matches_its_twin) {
  for (Index width = 3; width <= kSmallWidths + kMaxLanes; ++width) check_volume(width);
}

TEST_ON_EACH_ISA(line_likeness_is_the_gap_of_the_lesser_eigenvalues_beyond_chance) {
  constexpr float kSamples = 900;
  std::mt19937 random;
  std::vector<float> tensors(TensorRow3::channels * kMaxLanes), found(kMaxLanes), expected;
  for (int i = 0; i < kMaxLanes; ++i) {
    const Matrix3d gradients = Matrix3d::NullaryExpr([&] { return draw(random); });
    const Matrix3d m = gradients * gradients.transpose();
    const double channels[] = {m(0, 0), m(1, 1), m(2, 2), m(0, 1), m(0, 2), m(1, 2), 1};
    for (int k = 0; k < TensorRow3::channels; ++k) tensors[k * kMaxLanes + i] = channels[k];
    const Vector3d values =
        Eigen::SelfAdjointEigenSolver<Matrix3d>().computeDirect(m).eigenvalues();
    const double chance = tuning::kChanceLineLikeness / std::sqrt(kSamples);
    expected.push_back((2 * (values[1] - values[0]) / values.sum() - chance) / (1 - chance));
  }
  kernels<VolumeKernels>().line_likeness(tensors.data(), {1, kSamples, INFINITY}, kMaxLanes,
                                         kMaxLanes, found.data());
  for (int i = 0; i < kMaxLanes; ++i) CHECK_NEAR(found[i], std::max(expected[i], 0.0f), 1e-3);
}

}  // namespace edgefold::tests
