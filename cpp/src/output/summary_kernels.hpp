// Kernels of the summaries of a field. They touch exactly `count` elements of the field's planes,
// and whole vectors of the rest.
#pragma once

#include <cstddef>
#include <cstdint>

namespace edgefold {

// Below this share of the full strength a vote falls with the square, since faint banding may cover
// a hundred times the area of the fibres.
inline constexpr float kFaintShare = 0.04f;

// Which blocks count, and how much.
struct Franchise {
  float least_coherence[256];  // for each support
  float least_energy;
  float full_strength;  // the energy * coherence of a whole vote; 0 gives one to all that count
};

struct VoterRow {
  const float *coherence, *energy;
  const std::uint8_t* support;  // null if all windows count as whole
  const float* weights;         // null for 1 each
};

struct SummaryKernels {
  using Size = std::ptrdiff_t;

  void (*votes)(const Franchise& franchise, VoterRow from, Size count, float* to);

  // These take the vote from a block without an angle, and the first gives the sums of the votes
  // times the cosine and the sine of the doubled angle, of the votes, and of 1 for each.
  void (*add_up)(const float* angles, Size count, float* votes, float* cosines, float* sines,
                 float* sums);
  void (*bins_of)(const float* angles, int bins, Size count, float* votes, std::int32_t* to);

  // Red in the lowest byte. Brightness is (luma - black) * gain.
  void (*colours)(const float* angles, const float* coherence, const float* luma, float black,
                  float gain, Size count, std::int32_t* to);
};

}  // namespace edgefold
