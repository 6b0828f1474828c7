// Finding your own feature, with a manifold that Python has trained.
#pragma once

#include <memory>
#include <vector>

#include "edgefold/image.hpp"

namespace ef {

// What Manifold.save writes, with each array flattened in row-major order; see docs/manifolds.md.
struct ManifoldArrays {
  int window_width = 0, window_height = 0;
  std::vector<std::uint8_t> window;
  bool normalize = false;
  bool lookup_by_error = false;  // the header's `lookup` is "error"
  std::vector<float> centres, axes;
  std::vector<double> scales, charts, periods, starts;
  std::vector<double> norms, bounds;  // empty if the file lacks them
};

struct Match {
  int x, y;          // the pixel at (width / 2, height / 2) of its window
  double amplitude;  // its multiple of the model if there are `norms`; else its height
  double score;      // in standard deviations of the noise, and less for a poor likeness
  std::vector<double> parameters;  // in the order of the header's `names`
};

struct FindOptions : ImageOptions {
  double min_score = 6;
  std::optional<double> noise;  // sigma in the image's units; by default it is estimated
};

// Copies share their tables, and any number of threads may use one.
class Manifold {
 public:
  explicit Manifold(const ManifoldArrays& arrays);

  // One for each occurrence, the highest score first. Colour is read as luma.
  std::vector<Match> find(const ImageView& image, const FindOptions& options = {}) const;

 private:
  struct Tables;
  std::shared_ptr<const Tables> tables_;
};

}  // namespace ef
