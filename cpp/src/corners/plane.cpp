#include "corners/plane.hpp"

#include "base/threads.hpp"
#include "image/local_noise.hpp"
#include "image/row_reader.hpp"

namespace edgefold::corners {

Plane::Plane(const Tile& tile, const Statistics& statistics, int reduction, int threads)
    : statistics_(statistics),
      octave_(tile, reduction),
      least_noise_(statistics.noise_model.planes[0].on_octave(reduction) * statistics.gain),
      pixels_{{{0, 0, height(), width()}, 1, kMissing}} {
  const Index blank = kBlankRows * stride(), size = pixels_.layout.size();
  pixels_.memory = memory_.reserve(size + 2 * blank) + blank;
  std::fill_n(pixels_.memory - blank, blank, kMissing);
  std::fill_n(pixels_.memory + size, blank, kMissing);
  image::for_bands(pixels_.layout.grid, threads, [&](Index first, Index end) {
    RowReader reader(tile, statistics, reduction);
    for (Index y = first; y < end; ++y) {
      if (y % 64 == 0) stop_if_interrupted();
      reader.read(y, pixels_.row(y));
      pixels_.layout.fill_margins(pixels_.row(y));
    }
  });
}

double Plane::noise(double x, double y, double level) const {
  return least_noise_ * noise_factor(statistics_, image_y(y), image_x(x), level);
}

}  // namespace edgefold::corners
