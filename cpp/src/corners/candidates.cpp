#include "corners/candidates.hpp"

#include "image/tensor.hpp"

namespace edgefold::corners {
namespace {

constexpr GradientFilter kFilter = GradientFilter::sobel;
constexpr double kNoiseGain = 70.0 / 256 * 10 / 64;  // its variance on unit white noise

constexpr double kLeastOverNoise = 3;  // of s2^2; only saves time, since the fit has its own test
constexpr float kLeastRatio = 0.02f;   // of s2^2 to s1^2; a blurred turn of 30 degrees has more

using Row = std::vector<float>;

image::Rows tensors_of(const Plane& plane) {
  // A Gaussian of sigma 1.7.
  const image::Window window{{.015f, .05f, .118f, .199f, .236f, .199f, .118f, .05f, .015f}, -4, 1};
  return tensors(gradients(plane.pixels.rows(), kFilter, window.taps()), window, 1);
}

// s2^2 along row y; 0 where it is small beside s1^2.
void second_eigenvalues(image::RowSource& tensors, Index y, float* EDGEFOLD_RESTRICT to) {
  const float* const row = tensors.row(y);
  const Index stride = tensors.grid().stride(), width = tensors.grid().width;
  for (Index x = 0; x < width; ++x) {
    const float cosine = row[x], sine = row[TensorRow::sine * stride + x];
    const float mean = row[TensorRow::energy * stride + x] / 2;
    const float gap = std::sqrt(cosine * cosine + sine * sine) / 2;
    to[x] = mean - gap > kLeastRatio * (mean + gap) ? mean - gap : 0;
  }
}

}  // namespace

std::vector<Candidate> find_candidates(const Plane& plane, Index first_row, Index rows,
                                       double floor) {
  const double least =
      std::max(floor * floor, kLeastOverNoise * kNoiseGain * plane.noise * plane.noise);
  const image::Rows tensors = tensors_of(plane);

  std::vector<Candidate> found;
  Row above(plane.width), row(plane.width), below(plane.width);
  for (Index y = first_row - 2; y < first_row + rows; ++y) {
    above.swap(row), row.swap(below);
    second_eigenvalues(*tensors, y + 1, below.data());
    if (y < first_row) continue;
    for (Index x = 1; x + 1 < plane.width; ++x) {
      // Of equal neighbours, the first is the peak.
      if (row[x] > least && row[x] > std::max({above[x - 1], above[x], above[x + 1], row[x - 1]}) &&
          row[x] >= std::max({row[x + 1], below[x - 1], below[x], below[x + 1]})) {
        found.push_back({x, y, std::sqrt(row[x])});
      }
    }
  }
  return found;
}

}  // namespace edgefold::corners
