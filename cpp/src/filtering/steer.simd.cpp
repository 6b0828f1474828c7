// A quad is one row of a square.
#include "filtering/steer_kernels.hpp"
#include "simd/quads.hpp"

namespace edgefold {
namespace {

using Size = std::ptrdiff_t;
using Square = Floats[kSteeredSide];

// In radians a pixel, between the squares either side of one. Angles have a period of a half turn.
EDGEFOLD_INLINE Floats turning(const float* before, const float* after) {
  const Floats turn = least_turn(2.0f * (load(after) - load(before)));
  return select(turn == turn, turn * (0.25f / kSteeredSide), Floats(0));
}

void steer(const SteeringField& field, float round_share, float most_curvature, Size count,
           Size stride, float* to) {
  for (Size i = 0; i < count; i += kLanes) {
    const Floats angle = load(field.angle + i), coherence = load(field.coherence + i);
    const Mask known = !isnan(angle + coherence);
    const Floats oriented = select(
        known, clamp((coherence - kIsotropic) * (1 / (kOriented - kIsotropic)), 0, 1), Floats(0));
    const auto [x, y] = Normal(select(known, angle, Floats(0)));
    const Floats along = round_share + oriented * (1 - round_share),
                 across = 1.0f - oriented * (1.0f - kLeastAcross * abs(x * x - y * y));
    const Floats curvature = x * turning(field.left + i, field.right + i) +
                             y * turning(field.above + i, field.below + i);
    const Floats bend =
        0.5f * oriented * along * along * clamp(curvature, -most_curvature, most_curvature);
    const auto put = [&](int channel, Floats value) { store(to + i + channel * stride, value); };
    put(SteeringRow::along_x, along * x), put(SteeringRow::along_y, along * y);
    put(SteeringRow::bend_x, bend * y), put(SteeringRow::bend_y, -bend * x);
    put(SteeringRow::across_x, -across * y), put(SteeringRow::across_y, across * x);
  }
}

// For a vector of squares, a point on the path of each: whole pixels, and what is left over.
struct Points {
  Indices whole;
  float across[kLanes], down[kLanes];

  EDGEFOLD_INLINE Points(Floats x, Floats y, Size stride)
      : whole(to_ints(floor(y)) * static_cast<std::int32_t>(stride) + to_ints(floor(x))) {
    store(across, x - floor(x)), store(down, y - floor(y));
  }
};

// Moves the squares from lane `first` on to their points. `corner` is that of the first.
class Move {
 public:
  EDGEFOLD_INLINE Move(const float* corner, const Points& points, int first)
      : corner_(corner),
        across_(one_for_each_quad(points.across + first)),
        down_(one_for_each_quad(points.down + first)) {
    for (int quad = 0; quad < kQuads; ++quad)
      at_[quad] = kSteeredSide * quad + Size{points.whole.of[first + quad]};
  }

  EDGEFOLD_INLINE void interpolate(Size offset, Size stride, Square& to) const {
    Floats above;
    EDGEFOLD_UNROLL(5)
    for (int y = 0; y <= kSteeredSide; ++y, offset += stride) {
      const auto [left, right] = quads_and_next(corner_ + offset, at_);
      const Floats between = fma(across_, right - left, left);
      if (y > 0) to[y - 1] = fma(down_, between - above, above);
      above = between;
    }
  }

 private:
  const float* corner_;
  Floats across_, down_;
  Size at_[kQuads];
};

EDGEFOLD_INLINE void add_up(const float* from, const Square& front, const Square& back, Size stride,
                            Square& sums) {
  EDGEFOLD_UNROLL(4)
  for (int k = 0; k < kSteeredSide; ++k)
    sums[k] = fma(Floats(2), load(from + k * stride), front[k] + back[k]);
  // Between them, these three rows have touched all that was interpolated.
  if (none(isnan(sums[0] + sums[1] + sums[3]))) return;
  EDGEFOLD_UNROLL(4)
  for (int k = 0; k < kSteeredSide; ++k) {
    const Floats own = load(from + k * stride);
    sums[k] = fma(Floats(2), own,
                  select(isnan(front[k]), own, front[k]) + select(isnan(back[k]), own, back[k]));
  }
}

template <int kPlanes, bool kScales>
void smooth_squares(const float* from, const Paths& paths, float t, float gain, Size count,
                    Size soon, float* to) {
  constexpr Size stride = kPlanes * kSteeredStride;
  for (Size first = 0; first < count; first += kLanes) {
    // Lanes past the end stay where they are.
    const auto scaled = [&](const float* values, float by) EDGEFOLD_IN_PLACE {
      return select(first_lanes(count - first), by * load(values + first), Floats(0));
    };
    const Floats x = scaled(paths.step_x, t), y = scaled(paths.step_y, t),
                 aside_x = scaled(paths.bend_x, t * t), aside_y = scaled(paths.bend_y, t * t);
    const Points ahead(aside_x + x, aside_y + y, stride), behind(aside_x - x, aside_y - y, stride);

    for (int i = 0; i < kLanes && first + i < count; i += kQuads) {
      const float* own = from + kSteeredSide * (first + i);
      float* out = to + kSteeredSide * (first + i);
      const Move forwards(own, ahead, i), backwards(own, behind, i);
      for (int k = 0; soon && k < kSteeredSide * kPlanes; ++k)
        prefetch<Cache::outer>(own + soon * stride + k * kSteeredStride);
      EDGEFOLD_UNROLL(3)
      for (int plane = 0; plane < kPlanes; ++plane, own += kSteeredStride, out += kSteeredStride) {
        Square front, back, sums;
        forwards.interpolate(plane * kSteeredStride, stride, front);
        backwards.interpolate(plane * kSteeredStride, stride, back);
        add_up(own, front, back, stride, sums);
        EDGEFOLD_UNROLL(4)
        for (int k = 0; k < kSteeredSide; ++k)
          store(out + k * stride, kScales ? gain * sums[k] : sums[k]);
      }
    }
  }
}

void smooth(const float* from, const Paths& paths, float t, float gain, Size count, int planes,
            Size soon, float* to) {
  const auto grey = gain == 1 ? smooth_squares<1, false> : smooth_squares<1, true>;
  const auto colour = gain == 1 ? smooth_squares<3, false> : smooth_squares<3, true>;
  (planes == 1 ? grey : colour)(from, paths, t, gain, count, soon, to);
}

}  // namespace

template <>
const SteerKernels& kernel_table<SteerKernels, kIsa>() {
  static constexpr SteerKernels table{steer, smooth};
  return table;
}

}  // namespace edgefold
