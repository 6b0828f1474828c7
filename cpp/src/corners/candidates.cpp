#include "corners/candidates.hpp"

#include "corners/candidate_kernels.hpp"
#include "image/tensor.hpp"

namespace edgefold::corners {
namespace {

constexpr GradientFilter kFilter = GradientFilter::sobel;
constexpr double kNoiseGain = 70.0 / 256 * 10 / 64;  // its variance on unit white noise

constexpr double kLeastOverNoise = 3;  // of s2^2; only saves time, since the fit has its own test
constexpr float kLeastRatio = 0.02f;   // of s2^2 to s1^2; a blurred turn of 30 degrees has more

image::Rows second_eigenvalues(const Plane& plane, float least_ratio, int depth) {
  // A Gaussian of sigma 1.7.
  const image::Window window{{.015f, .05f, .118f, .199f, .236f, .199f, .118f, .05f, .015f}, -4, 1};
  const image::Rows gram = tensors(gradients(plane.rows(), kFilter, window.taps()), window, 1);
  const image::Grid grid = gram->grid();
  return image::computed({grid, 1}, depth, [=](Index y, float* to) {
    kernels<CornerCandidateKernels>().second_eigenvalues(gram->row(y), grid.stride(), grid.width,
                                                         least_ratio, to);
  });
}

double least_over(double noise) { return kLeastOverNoise * kNoiseGain * noise * noise; }

}  // namespace

std::vector<Candidate> find_candidates(const Plane& plane, Index first_row, Index rows,
                                       double floor) {
  const auto least =
      static_cast<float>(std::min(std::max(floor * floor, least_over(plane.least_noise())), 1e38));
  const image::Rows values = second_eigenvalues(plane, kLeastRatio, 3);
  std::vector<std::int32_t> columns(plane.width() + kMaxLanes);
  std::vector<Candidate> found;
  for (Index y = first_row; y < first_row + rows; ++y) {
    const float* const three[] = {values->row(y - 1), values->row(y), values->row(y + 1)};
    const Index count =
        kernels<CornerCandidateKernels>().peaks(three, plane.width(), least, columns.data());
    for (Index i = 0; i < count; ++i) {
      const Index x = columns[i];
      if (three[1][x] > least_over(plane.noise(x, y, plane.row(y)[x])))
        found.push_back({x, y, std::sqrt(three[1][x])});
    }
  }
  return found;
}

float strength_near(const Plane& plane, Index x, Index y, Index reach) {
  const image::Rows values = second_eigenvalues(plane, 0, 1);
  const Index left = std::max<Index>(x - reach, 0), right = std::min(x + reach + 1, plane.width());
  float most = 0;
  for (Index row = y - reach; row <= y + reach; ++row) {
    for (Index column = left; column < right; ++column)
      most = std::max(most, values->row(row)[column]);
  }
  return std::sqrt(most);
}

}  // namespace edgefold::corners
