// Passes of [1 2 1] along the field, each with twice the stride of the last, add up to a tent. So
// the time grows as the logarithm of the length, and the path bends with the field.
#include "filtering/smooth_along.hpp"

#include "base/threads.hpp"
#include "filtering/steer_kernels.hpp"
#include "image/row_reader.hpp"
#include "orientation/field.hpp"

namespace edgefold::filtering {
namespace {

const orientation::Options kField{orientation::Method::adaptive, 11, 3, kSteeredSide};

// In that window, noise seldom has the first coherence, and ridges under heavy noise have the
// second.
constexpr float kIsotropic = 0.25f, kOriented = 0.5f;
// Interpolation blurs oblique paths a little. This share of the pass across does as much for
// others.
constexpr float kLeastAcross = 0.4f;
// A path turns by at most a radian in the longest stride, which takes it this much further.
constexpr float kBentReach = 1.12f;

// The strides whose passes have this sigma together, from one of at most 1.6 px.
std::vector<float> strides_for(double sigma) {
  for (int passes = 1;; ++passes) {
    const double first = sigma * std::sqrt(6 / (std::pow(4, passes) - 1));
    if (first > 1.6) continue;
    std::vector<float> strides;
    for (int k = 0; k < passes; ++k) strides.push_back(static_cast<float>(std::ldexp(first, k)));
    return strides;
  }
}

struct Pass {
  bool across;
  float stride;

  Index reach() const {
    return round_up(static_cast<Index>(kBentReach * stride) + 1, kSteeredSide);
  }
};

// Where nothing is oriented, the smoothing is round, and much shorter.
struct Plan {
  std::vector<Pass> passes;
  float round_share;  // of the length
  Index reach = 0;

  explicit Plan(double length) {
    const double round = std::min(std::sqrt(length) / 2, length);
    round_share = static_cast<float>(round / length);
    for (const bool across : {false, true}) {
      const std::vector<float> strides = strides_for(across ? round : length);
      for (const float stride : strides) passes.push_back({across, stride});
    }
    // The longest first, so that the rest smooth over the seams between squares.
    std::stable_sort(passes.begin(), passes.end(),
                     [](const Pass& a, const Pass& b) { return a.stride > b.stride; });
    for (const Pass& pass : passes) reach += pass.reach();
  }
};

// The paths of all the tile's squares.
class Steering {
 public:
  Steering(const Tile& tile, const Statistics& statistics, const Plan& plan, int threads)
      : squares(image::grid_of(tile).coarser(kSteeredSide)), size_(squares.height * squares.width) {
    Buffer<float> field;
    Buffer<std::uint8_t> support;
    float *const angle = field.reserve(3 * size_), *const coherence = angle + size_;
    orientation::measure(tile, statistics, kField, threads,
                         {squares, {angle, coherence, coherence + size_, support.reserve(size_)}});
    std::fill_n(planes_.reserve(kPlanes * size_ + kMaxLanes) + kPlanes * size_, kMaxLanes, 0.0f);
    straight_.resize(squares.width + kMaxLanes);
    image::for_bands(squares, threads, [&](Index first, Index end) {
      for (Index y = first - squares.top; y < end - squares.top; ++y) {
        for (Index x = 0; x < squares.width; ++x) steer(y, x, angle, coherence, plan);
      }
    });
  }

  Paths from(Index y, Index x, bool across) const {
    const Index i = (y - squares.top) * squares.width + x - squares.left;
    if (across) return {plane(kAcrossX) + i, plane(kAcrossY) + i, &straight_[0], &straight_[0]};
    return {plane(kAlongX) + i, plane(kAlongY) + i, plane(kBendX) + i, plane(kBendY) + i};
  }

  const Grid squares;

 private:
  enum { kAlongX, kAlongY, kBendX, kBendY, kAcrossX, kAcrossY, kPlanes };
  float* plane(int which) const { return planes_.data() + which * size_; }

  // In radians a pixel, between the squares either side of one. Angles have a period of a half
  // turn.
  static float turning(float before, float after) {
    constexpr auto kPeriod = static_cast<float>(kHalfTurn);
    const float turn = after - before;
    const float least = turn - kPeriod * ((turn > kPeriod / 2) - (turn < -kPeriod / 2));
    return std::isnan(turn) ? 0 : least / (2 * kSteeredSide);
  }

  void steer(Index row, Index column, const float* angle, const float* coherence,
             const Plan& plan) {
    const Index width = squares.width, i = row * width + column;
    const bool known = std::isfinite(angle[i] + coherence[i]);
    const float oriented =
        known ? std::clamp((coherence[i] - kIsotropic) / (kOriented - kIsotropic), 0.0f, 1.0f) : 0;
    const float x = known ? std::cos(angle[i]) : 1, y = known ? -std::sin(angle[i]) : 0;
    const float along = plan.round_share + oriented * (1 - plan.round_share),
                across = 1 - oriented * (1 - kLeastAcross * std::abs(x * x - y * y));

    const float curvature =
        x * turning(angle[i - (column > 0)], angle[i + (column + 1 < width)]) +
        y * turning(angle[i - width * (row > 0)], angle[i + width * (row + 1 < squares.height)]);
    const float most = 1 / plan.passes[0].stride;
    const float bend = oriented * along * along * std::clamp(curvature, -most, most) / 2;
    plane(kAlongX)[i] = along * x, plane(kAlongY)[i] = along * y;
    plane(kBendX)[i] = bend * y, plane(kBendY)[i] = -bend * x;
    plane(kAcrossX)[i] = -across * y, plane(kAcrossY)[i] = across * x;
  }

  const Index size_;
  Buffer<float> planes_;
  std::vector<float> straight_;
};

// One pass over `part` of the plane k. `part` is in squares, and those outside the tile stay
// missing.
void run_pass(const Pass& pass, const Steering& steering, const Grid& part, int k,
              const Plane& from, const Plane& to) {
  const Grid& squares = steering.squares;
  const Index left = std::max(part.left, squares.left),
              right = std::min(part.left + part.width, squares.left + squares.width);
  for (Index y = part.top; y < part.top + part.height; ++y) {
    const bool inside = y >= squares.top && y < squares.top + squares.height;
    const Index top = y * kSteeredSide;
    if (inside) {
      kernels<SteerKernels>().smooth(at(from, top, left * kSteeredSide, k),
                                     steering.from(y, left, pass.across), pass.stride, right - left,
                                     to.layout.row_size(), at(to, top, left * kSteeredSide, k));
    }
    for (Index row = top; row < top + kSteeredSide; ++row) {
      const auto place = [&](Index square) { return at(to, row, square * kSteeredSide, k); };
      std::fill(place(part.left), place(inside ? left : right), kMissing);
      std::fill(place(right), place(part.left + part.width), kMissing);
    }
  }
}

}  // namespace

Index smoothing_halo(double length) {
  return orientation::halo(kField) + kSteeredSide + Plan(length).reach;
}

void smooth_along(const Tile& tile, const Statistics& statistics, double length, int threads,
                  const Result& result) {
  threads = thread_count(threads);
  const Plan plan(length);
  const Steering steering(tile, statistics, plan, threads);
  const Source source{tile, statistics, true};

  for_blocks(result.grid, plan.reach, threads, [&](const Grid& block, Scratch& scratch) {
    const Grid area = grown(block, plan.reach);
    const Plane original = source.read(area, Beyond::missing, scratch);
    const Plane turns[] = {scratch.plane(area, source.planes()),
                           scratch.plane(area, source.planes())};
    const Plane* from = nullptr;
    for (int k = 0; k < source.planes(); ++k) {  // one at a time, which fits the cache
      from = &original;
      Index margin = plan.reach;
      for (const Pass& pass : plan.passes) {
        const Plane& to = turns[from == &turns[0]];
        margin -= pass.reach();
        run_pass(pass, steering, grown(block, margin).coarser(kSteeredSide), k, *from, to);
        from = &to;
      }
    }
    apply_changes(source, original, *from, block, result, scratch);
  });
}

}  // namespace edgefold::filtering
