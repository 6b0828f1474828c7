#include "corners/candidates.hpp"

#include <array>

namespace edgefold::corners {
namespace {

constexpr std::array<float, 5> kSmooth{1 / 16.f, 4 / 16.f, 6 / 16.f, 4 / 16.f, 1 / 16.f};
constexpr std::array<float, 5> kDerive{-1 / 8.f, -2 / 8.f, 0, 2 / 8.f, 1 / 8.f};
constexpr double kNoiseGain = 70.0 / 256 * 10 / 64;  // their variance on unit white noise
// A Gaussian of sigma 1.7.
constexpr std::array<float, 9> kWindow{.015f, .05f, .118f, .199f, .236f, .199f, .118f, .05f, .015f};
constexpr Index kHalo = kSmooth.size() / 2 + kWindow.size() / 2 + 1;

constexpr double kLeastOverNoise = 3;  // of s2^2; only saves time, since the fit has its own test
constexpr float kLeastRatio = 0.02f;   // of s2^2 to s1^2; a blurred turn of 30 degrees has more

using Row = std::vector<float>;

// to[i] = sum of taps[k] * row(k)[i]
template <std::size_t N, class Rows>
void filter(const std::array<float, N>& taps, Rows row, Index count, float* EDGEFOLD_RESTRICT to) {
  std::array<const float*, N> from;
  for (std::size_t k = 0; k < N; ++k) from[k] = row(k);
  for (Index i = 0; i < count; ++i) {
    float sum = 0;
    for (std::size_t k = 0; k < N; ++k) sum += taps[k] * from[k][i];
    to[i] = sum;
  }
}

// Streams down a plane, keeping only the rows that the window covers.
class SingularValues {
 public:
  explicit SingularValues(const Plane& plane)
      : plane_(plane),
        width_(plane.width),
        missing_(width_, std::numeric_limits<float>::quiet_NaN()),
        padded_(width_ + 2 * kHalo),
        gx_(width_),
        gy_(width_),
        gram_(3 * width_) {
    products_.fill(Row(3 * width_));
  }

  // Takes in the gradients of row y. Missing ones count as 0, so that a rim is no edge.
  void push(Index y) {
    gradient(y, kSmooth, kDerive, gx_.data());
    gradient(y, kDerive, kSmooth, gy_.data());
    std::rotate(products_.begin(), products_.begin() + 1, products_.end());
    float* to = products_.back().data();
    for (Index x = 0; x < width_; ++x) {
      const bool usable = std::abs(gx_[x]) + std::abs(gy_[x]) < 1e8f;  // its 4th power fits a float
      const float gx = usable ? gx_[x] : 0, gy = usable ? gy_[x] : 0;
      to[x] = gx * gx, to[width_ + x] = gx * gy, to[2 * width_ + x] = gy * gy;
    }
  }

  // s2^2 for the middle of the rows taken in; 0 where it is small beside s1^2.
  void second(float* to) {
    std::fill(padded_.begin(), padded_.end(), 0.0f);
    for (Index first = 0; first < 3 * width_; first += width_) {
      filter(kWindow, [&](Index k) { return &products_[k][first]; }, width_, &padded_[kHalo]);
      along_row(kWindow, &gram_[first]);
    }
    for (Index x = 0; x < width_; ++x) {
      const float xx = gram_[x], xy = gram_[width_ + x], yy = gram_[2 * width_ + x];
      const float mean = (xx + yy) / 2, gap = std::sqrt((xx - yy) * (xx - yy) / 4 + xy * xy);
      to[x] = mean - gap > kLeastRatio * (mean + gap) ? mean - gap : 0;
    }
  }

 private:
  using Taps = std::array<float, 5>;

  void gradient(Index y, const Taps& down, const Taps& across, float* to) {
    const auto row = [&](Index k) {
      const Index at = y + k - 2;
      return at >= 0 && at < plane_.height ? plane_.values + at * width_ : missing_.data();
    };
    std::fill(padded_.begin(), padded_.end(), missing_[0]);
    filter(down, row, width_, &padded_[kHalo]);
    along_row(across, to);
  }

  template <std::size_t N>
  void along_row(const std::array<float, N>& taps, float* to) const {
    filter(taps, [&](Index k) { return &padded_[kHalo + k - N / 2]; }, width_, to);
  }

  const Plane& plane_;
  Index width_;
  Row missing_, padded_, gx_, gy_, gram_;
  std::array<Row, kWindow.size()> products_;
};

}  // namespace

std::vector<Candidate> find_candidates(const Plane& plane, Index first_row, Index rows,
                                       double floor) {
  constexpr Index kReach = kWindow.size() / 2;
  const double least =
      std::max(floor * floor, kLeastOverNoise * kNoiseGain * plane.noise * plane.noise);
  SingularValues values(plane);
  for (Index y = first_row - 1 - kReach; y < first_row - 1 + kReach; ++y) values.push(y);

  std::vector<Candidate> found;
  Row above(plane.width), row(plane.width), below(plane.width);
  for (Index y = first_row - 2; y < first_row + rows; ++y) {
    above.swap(row), row.swap(below);
    values.push(y + 1 + kReach);
    values.second(below.data());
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
