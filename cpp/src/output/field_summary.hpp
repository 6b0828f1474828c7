// What a person reads off an orientation field: a histogram, a mean and a colour picture.
#pragma once

#include <array>
#include <map>
#include <vector>

#include "image/statistics.hpp"
#include "output/summary_kernels.hpp"

namespace edgefold::output {

// The blocks of a field, in row-major order.
struct Voters {
  Franchise franchise;
  VoterRow blocks;
  Index size;

  // Writes the votes of `count` blocks, and up to kMaxLanes more.
  void cast(Index first, Index count, float* votes) const;
};

// The total vote in each of `bins` equal parts of -pi/2 to pi/2.
std::vector<double> angle_histogram(const Voters& voters, const float* angles, int bins);

struct Resultant {
  double cosine = 0, sine = 0;  // the sums of vote * exp(2i angle)
  double votes = 0, counted = 0, all = 0;
};

Resultant resultant(const Voters& voters, const float* angles);

// The same for each label but 0. A pixel votes as the block of `step` px in which it lies.
std::map<std::int64_t, Resultant> resultants_by_label(const Voters& voters, const float* angles,
                                                      int step, const ImageView& labels);

struct Scatter {
  std::array<double, 9> matrix{};  // the sum of vote * v v^T
  double counted = 0;
};

// Of unit vectors, as x, y and z for each block.
Scatter scatter(const Voters& voters, const float* vectors);

// Writes an RGB pixel for each of the image's: hue from the angle and saturation from the coherence
// of its block of `step` px, and brightness from the image's luma. Missing pixels are black.
void paint_field(const float* angles, const float* coherence, int step, const Tile& image,
                 std::uint8_t* rgb);

}  // namespace edgefold::output
