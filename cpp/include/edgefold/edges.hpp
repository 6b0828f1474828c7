// Sub-pixel edge points, and their contours.
#pragma once

#include <functional>
#include <memory>
#include <vector>

#include "edgefold/image.hpp"

namespace ef {

struct EdgePoint {
  double x, y;
  float direction;     // of the normal, dark to bright, in (-pi, pi]
  float blur;          // sigma of the Gaussian before the pixel's own aperture
  float contrast;      // bright minus dark, in the image's units
  float curvature;     // 1 / radius, positive when the bright side is inside
  float residual;      // RMS error of the fitted step, in the image's units
  float position_std;  // along the normal
};

// About one point for each pixel of edge. To select some, erase the others from a copy.
struct Edges {
  std::vector<EdgePoint> points;
  double noise = 0;       // sigma of the image's noise, as estimated or given
  int scale = 1;          // the option that they were found with
  double pixel_size = 1;  // a typical pixel's side in the points' unit, which transformed() changes
};

struct Position {
  double x, y;
};

// The same points in other coordinates, such as millimetres. Their normals, blurs, curvatures and
// errors follow. `mapping` moves places that lie on and within 2 px of the points, five for each.
// Throws std::invalid_argument where it is not finite or not one to one.
Edges transformed(const Edges& edges, const std::function<void(std::vector<Position>&)>& mapping);

struct DetectOptions : ImageOptions {
  std::optional<double> min_contrast;  // in the image's units; by default a share of its range
  std::optional<double> noise;         // sigma in the image's units; by default it is estimated
  int scale = 1;                       // 2 or 4 ignores detail finer than that many px
  Transfer transfer = Transfer::linear;
};

Edges detect(const ImageView& image, const DetectOptions& options = {});

// detect() for a stream: it keeps its buffers between frames, and nothing else. One caller at a
// time. The pixels of the options' mask must outlive it.
class Detector {
 public:
  explicit Detector(const DetectOptions& options = {});
  Detector(Detector&&) noexcept;
  Detector& operator=(Detector&&) noexcept;
  ~Detector();

  Edges operator()(const ImageView& frame);

 private:
  struct Buffers;
  DetectOptions options_;
  std::unique_ptr<Buffers> buffers_;
};

// Points in path order, with the bright side on the left as displayed.
struct Contour : Edges {
  bool closed = false;  // the last point leads back to the first, which is not repeated
};

// Links points along their edges, across gaps of a few times their blur. Each is in one contour.
std::vector<Contour> contours(const Edges& edges, int threads = 0);

// An image, row after row, that is 1 on thin lines through the pixel nearest each point. They are
// watertight where a contour is closed.
std::vector<std::uint8_t> to_mask(const Edges& edges, std::ptrdiff_t height, std::ptrdiff_t width);
std::vector<std::uint8_t> to_mask(const Contour& contour, std::ptrdiff_t height,
                                  std::ptrdiff_t width);

}  // namespace ef
