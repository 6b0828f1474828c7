// Gradients and their structure tensor.
#include "tests/check.hpp"
#include "tests/planes.hpp"

namespace edgefold::tests {

constexpr GradientFilter kFilters[] = {GradientFilter::scharr, GradientFilter::sobel,
                                       GradientFilter::farid};

TEST(gradient_filters_read_the_slope_of_a_ramp) {
  Planes ramp(7, 7, 1);
  ramp.each_pixel([&](Index y, Index x) { ramp.at(y, x) = 5 + 2.0 * x - 3.0 * y; });
  for (const GradientFilter filter : kFilters) {
    const Planes slopes = twin::gradients(ramp, filter);
    CHECK_NEAR(slopes(3, 3, GradientRow::x), 2, 1e-4);
    CHECK_NEAR(slopes(3, 3, GradientRow::y), -3, 1e-4);
  }
}

TEST_ON_EACH_ISA(gradients_match_their_twin) {
  const Statistics statistics;
  for (const GradientFilter filter : kFilters) {
    for (Index width = 1; width <= kSmallWidths; ++width) {
      const Note note("radius ", radius_of(filter), ", width ", width);
      const Planes source = stripes(14, width);
      const Tile tile = source.tile();
      check_rows(gradients(image::pixels(tile, statistics, 2 * radius_of(filter) + 1), filter, 1),
                 twin::gradients(source, filter), 1e-6);
    }
  }
}

TEST_ON_EACH_ISA(tensors_match_their_twin) {
  using namespace image;
  constexpr GradientFilter kFilter = GradientFilter::farid;  // its trust takes every value
  const Statistics statistics;
  for (const Window& window :
       {binomial_window(4), binomial_window(6), gaussian_window(2), block_window(8, 4),
        block_window(9, 1), block_window(4, 1), block_window(21, 2), block_window(3, 7)}) {
    for (Index width = 1; width <= kSmallWidths; ++width) {
      const Note note(window.taps(), " taps, step ", window.step, ", width ", width);
      // Tall enough for rows that take their support from the one before.
      const Planes source = stripes(window.taps() + 12, width);
      const Tile tile = source.tile();
      const Rows slopes =
          gradients(pixels(tile, statistics, 2 * radius_of(kFilter) + 1), kFilter, window.taps());
      check_rows(tensors(slopes, window, 1),
                 twin::tensors(twin::gradients(source, kFilter), window), 1e-6);
    }
  }
}

}  // namespace edgefold::tests
