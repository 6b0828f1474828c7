// The sieve's sums against plain ones, and the public search on spots of known place.
#include <algorithm>
#include <random>
#include <stdexcept>

#include "edgefold/manifold.hpp"
#include "manifold/find/sieve_kernels.hpp"
#include "tests/check.hpp"

namespace edgefold::tests {

TEST_ON_EACH_ISA(find_sums_windows_as_plain_loops_do) {
  constexpr int kGroups = 2, kPixels = 9;
  std::mt19937 random(1);
  std::uniform_real_distribution<float> any(-1, 1);
  std::vector<float> filters(kGroups * kPixels * kSieveGroup);
  const auto weight = [&](int filter, int pixel) -> float& {
    return filters[(filter / kSieveGroup * kPixels + pixel) * kSieveGroup + filter % kSieveGroup];
  };
  for (int k = 0; k < kGroups * kSieveGroup; ++k)
    for (int i = 1; i < kPixels; ++i) weight(k, 0) -= weight(k, i) = any(random);

  for (int count = 1; count <= 70; ++count) {
    const Note note(count, " windows");
    const int stride = count + 5 + 2 * kMaxLanes, room = count + 2 * kMaxLanes;
    const Run runs[] = {{1, 3}, {stride, 5}, {2 * stride + 2, 1}};
    std::vector<float> image(3 * stride), mean(room), energy(room), seen(room);
    for (float& value : image) value = 1000 + any(random);
    image[random() % image.size()] = NAN;
    kernels<SieveKernels>().sum_windows(image.data(), count, {runs, 3, kPixels, kMaxLanes},
                                        filters.data(), kGroups,
                                        {mean.data(), energy.data(), seen.data()});
    for (int x = 0; x < count; ++x) {
      std::vector<double> patch;
      for (const Run& run : runs)
        for (int i = 0; i < run.length; ++i) patch.push_back(image[x + run.offset + i]);
      double middle = 0, squares = 0, responses = 0;
      for (const double value : patch) middle += value / kPixels;
      for (const double value : patch) squares += (value - middle) * (value - middle);
      for (int k = 0; k < kGroups * kSieveGroup; ++k) {
        double response = 0;
        for (int i = 0; i < kPixels; ++i) response += weight(k, i) * (patch[i] - middle);
        responses += response * response;
      }
      CHECK_NEAR(mean[x], middle, 1e-4);
      CHECK_NEAR(energy[x], squares, 1e-4);
      CHECK_NEAR(seen[x], responses, 1e-3);
    }
  }
}

TEST_ON_EACH_ISA(find_lists_spots_from_a_manifolds_arrays) {
  const auto spot = [](double x, double y, double size) {
    return std::exp(-(x * x + y * y) / (2 * size * size));
  };
  // A cell for each of two sizes, which is its label.
  ef::ManifoldArrays arrays;
  arrays.window_width = arrays.window_height = 9, arrays.window.assign(81, 1);
  arrays.normalize = true;
  arrays.charts = {1, 2}, arrays.periods = arrays.starts = {0};
  for (const double size : arrays.charts) {
    std::vector<double> shape;
    double mean = 0, squares = 0;
    for (int i = 0; i < 81; ++i) mean += shape.emplace_back(spot(i % 9 - 4, i / 9 - 4, size)) / 81;
    for (double& value : shape) value -= mean, squares += value * value;
    for (const double value : shape) arrays.centres.push_back(value / std::sqrt(squares));
    arrays.norms.push_back(std::sqrt(squares));
  }
  std::mt19937 random(2);
  std::normal_distribution<double> noise;
  std::vector<double> pixels;
  for (int y = 0; y < 60; ++y) {
    for (int x = 0; x < 80; ++x)
      pixels.push_back(90 * spot(x - 20, y - 31, 2) + 40 * spot(x - 61, y - 16, 1) + noise(random));
  }
  const ef::Manifold manifold(arrays);
  const std::vector<ef::Match> found = manifold.find({pixels.data(), 80, 60});
  CHECK(found.size() == 2 && found[0].x == 20 && found[0].y == 31 && found[1].x == 61);
  CHECK(found[0].parameters[0] == 2 && found[1].parameters[0] == 1);
  CHECK_NEAR(found[0].amplitude, 90, 2);
  CHECK_NEAR(found[1].amplitude, 40, 2);

  ef::FindOptions options;
  options.min_score = -1;
  CHECK_THROWS(std::invalid_argument, "min_score", manifold.find({pixels.data(), 80, 60}, options));
  CHECK_THROWS(std::invalid_argument, "window_width", ef::Manifold(ef::ManifoldArrays{}));
  arrays.centres.pop_back();
  CHECK_THROWS(std::invalid_argument, "centres must have", ef::Manifold{arrays});
}

}  // namespace edgefold::tests
