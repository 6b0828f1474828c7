// Pooling, reducing and enlarging.
#include "tests/check.hpp"
#include "tests/planes.hpp"

namespace edgefold::tests {

TEST_ON_EACH_ISA(pooling_matches_its_twin) {
  using namespace image;
  const Statistics statistics;
  for (const Window& window : {binomial_window(4), binomial_window(6), gaussian_window(0),
                               gaussian_window(2), block_window(9, 1), block_window(8, 4),
                               block_window(17, 1), block_window(19, 2), block_window(3, 7)}) {
    for (Index width = 1; width <= 2 * kSmallWidths; ++width) {
      const Note note(window.taps(), " taps, step ", window.step, ", width ", width);
      const Planes source = stripes(window.taps() + 5, width);
      const Tile tile = source.tile();
      check_rows(pooled(pixels(tile, statistics, window.taps()), window, 1),
                 twin::pooled(source, window), 1e-6);
    }
  }
}

TEST_ON_EACH_ISA(a_tile_reduces_as_the_twin_reduces_the_whole_image) {
  const Statistics statistics;
  for (const int scale : {2, 4, 8, 16}) {
    for (Index reduced_width = 1; reduced_width <= kSmallWidths; ++reduced_width) {
      const Index width = scale * reduced_width + reduced_width % scale;
      const Note note("scale ", scale, ", width ", width);
      Planes source = stripes(5 * scale, width);
      // The tile lacks the first columns, so that it starts anywhere within a reduced pixel.
      const Index cut = reduced_width / 3;
      const Tile tile = source.tile().columns(cut, width);
      source.each_pixel([&](Index y, Index x) {
        if (x < cut) source.at(y, x) = kMissing;
      });
      const Planes expected = twin::pooled(source, image::tent_window(scale));
      RowReader reader(tile, statistics, scale);
      const Octave& octave = reader.octave();
      CHECK(octave.height == 5 && octave.left + octave.width == reduced_width);
      for (const Index y : {0, 1, 2, 3, 4, 1, 3}) {
        std::vector<float> row(octave.width + 1, 7);
        reader.read(y, row.data());
        for (Index x = 0; x < octave.width; ++x)
          CHECK_NEAR(row[x], expected(y, octave.left + x), 1e-6);
        CHECK(row.back() == 7);
      }
    }
  }
}

TEST(the_tent_is_two_boxes_between_pixels) {
  for (const int scale : {2, 4, 8, 16}) {
    const std::vector<float> box(scale, 1.0f / scale);
    const image::Window window = image::tent_window(scale);
    CHECK(window.weights == image::compose({image::compose({box, 0, 1}, box), 0, 1}, {0.5f, 0.5f}));
    CHECK(window.first == -scale / 2 && window.step == scale);
  }
}

TEST_ON_EACH_ISA(enlarging_matches_its_twin) {
  using namespace image;
  const Statistics statistics;
  for (Index width = 1; width <= 2 * kSmallWidths; ++width) {
    const Note note("width ", width);
    const Planes source = stripes(6, divide_up(width, 2));
    const Tile tile = source.tile();
    const Rows parent = gradients(pixels(tile, statistics, 3), GradientFilter::scharr, 2);
    const Grid child{0, 0, 11, width};
    check_rows(computed({child, GradientRow::channels}, 1,
                        [&](Index y, float* to) { enlarge_row(*parent, child, y, to); }),
               twin::enlarged(twin::gradients(source, GradientFilter::scharr), 11, width), 1e-6);
  }
}

}  // namespace edgefold::tests
