#include "edges/which_curve.hpp"

#include <array>
#include <map>
#include <optional>
#include <vector>

#include "image/transfer.hpp"

namespace edgefold {
namespace {

// Which edges are heard. Levels are shares of white.
constexpr double kDarkest = 0.002, kBrightest = 0.99;  // beyond these a side may be clipped
constexpr double kMostTravel = 1.5;  // up and down along a clean profile, in units of its step
constexpr double kMostTail = 0.06;   // of the step, in the last two pixels at either end
constexpr int kMostReach = 40;       // px to each side
constexpr Index kWantedProfiles = 800;

// Pixels make a narrower profile lopsided, by an amount that depends on its place among them. That
// averages out only if the place moves by this much from one row to the next.
constexpr double kAliasedWidth = 0.85, kLeastDrift = 1.0 / 32;  // px

// Neighbouring points share their noise and their faults, so a square of this side has one vote.
constexpr int kCellSide = 8;

// When they are believed.
constexpr int kFewestCells = 8;
constexpr double kLeastCleanShare = 0.5;  // photographs of clutter have less
// A curve loses if its squared misfit, in standard errors, is this many times the other's, and
// more.
constexpr double kLosingRatio = 3, kLosingMargin = 6;

// The gradient's centre through a narrow and through a wide window, less that through one between
// them, in widths of the edge. Either alone is 0 under the wrong curve for some lens.
using Lopsidedness = std::array<double, 2>;

// What 8-bit rounding and a bend leave of it, however many edges there are.
constexpr Lopsidedness kLeastError = {0.002, 0.004};

// Cameras sharpen and compress stored values, which leaves true sRGB lopsided, from 0 to this. A
// linear picture through a Gaussian lens looks the same, so the edges cannot rule out sRGB there.
constexpr Lopsidedness kFromProcessing = {0.012, -1};

// The luma across one edge, as stored and as the light of sRGB. Pixels are not interpolated.
struct Profile {
  double stored[2 * kMostReach + 1], decoded[2 * kMostReach + 1];
  int reach;
  double width;  // px along the row or column
  double bend;   // a bent edge that is crossed aslant stretches t px to t + bend t^2
  bool is_aliased;
};

// The rise from each pixel to the next along a row or a column, dark side first, summing to 1.
class Gradient {
 public:
  Gradient(const double* values, const Profile& profile)
      : reach_(profile.reach), width_(profile.width) {
    const double step = values[2 * reach_] - values[0];
    for (int i = 0; i < 2 * reach_; ++i) {
      const double t = i + 0.5 - reach_;
      places_[i] = t + profile.bend * t * t;
      rises_[i] = (values[i + 1] - values[i]) / step;
    }
  }

  // False for NaN too.
  bool is_lone_step() const {
    double travel = 0;
    for (int i = 0; i < 2 * reach_; ++i) travel += std::abs(rises_[i]);
    return travel < kMostTravel && std::abs(rises_[0] + rises_[1]) < kMostTail &&
           std::abs(rises_[2 * reach_ - 2] + rises_[2 * reach_ - 1]) < kMostTail;
  }

  Lopsidedness lopsidedness() const {
    // A pull falls short of the centre, so each step goes further. Tiny windows would alias.
    double centre = 0;
    for (int step = 0; step < 6; ++step)
      centre += 1.3 * std::clamp(pull(centre, 2.8 * width_ + 1), -1.0, 1.0);
    return {pull(centre, std::max(1.5 * width_, 1.8)) / width_,
            pull(centre, reach_ + 1.5) / width_};
  }

 private:
  // From `centre` to the centroid under a smooth window around it.
  double pull(double centre, double radius) const {
    double moment = 0, mass = 0;
    for (int i = 0; i < 2 * reach_; ++i) {
      const double offset = places_[i] - centre,
                   taper = std::max(1 - offset * offset * (1 / (radius * radius)), 0.0),
                   weight = rises_[i] * taper * taper * taper;
      moment += weight * offset, mass += weight;
    }
    return moment / std::max(mass, 1e-3);
  }

  double places_[2 * kMostReach], rises_[2 * kMostReach];
  int reach_;
  double width_;
};

// Nothing if it is clipped, missing a pixel or off the image.
std::optional<Profile> read_profile(const Tile& image, const Transfer& srgb, const EdgeSites& sites,
                                    Index i) {
  double along = sites.x[i], across = sites.y[i], forward = std::cos(sites.direction[i]),
         sideways = -std::sin(sites.direction[i]);
  const bool steep = std::abs(sideways) > std::abs(forward);
  if (steep) std::swap(along, across), std::swap(forward, sideways);
  Profile profile;
  profile.width = std::hypot(sites.blur[i], 0.5) / std::abs(forward);
  if (!(3.5 * profile.width + 2 <= kMostReach && std::isfinite(sites.curvature[i]))) return {};
  profile.reach = static_cast<int>(std::ceil(3.5 * profile.width + 2));
  profile.bend = -sites.curvature[i] * sideways * sideways / (2 * std::abs(forward));
  profile.is_aliased = profile.width < kAliasedWidth &&
                       std::abs(std::remainder(sideways / forward, 1)) < kLeastDrift;
  const Index line = std::lround(across),
              middle = std::lround(along - (line - across) * sideways / forward);

  const ImageView& view = image.pixels;
  constexpr double kLuma[] = {0.299, 0.587, 0.114};
  for (int k = 0; k <= 2 * profile.reach; ++k) {
    const Index at = middle + (forward > 0 ? 1 : -1) * (k - profile.reach), x = steep ? line : at,
                y = steep ? at : line;
    if (x < 0 || y < 0 || x >= view.width || y >= view.height || image.masked(y, x)) return {};
    profile.stored[k] = profile.decoded[k] = 0;
    for (int c = 0; c < view.colours(); ++c) {
      const double value = with_pixel_type(view.type, [&](auto type) {
        return read_value<decltype(type)>(view.at(y, x, c), view.swapped);
      });
      if (!(value > kDarkest * srgb.white() && value < kBrightest * srgb.white())) return {};
      const double weight = view.colours() == 1 ? 1 : kLuma[c];
      profile.stored[k] += weight * value, profile.decoded[k] += weight * srgb.to_light(value);
    }
  }
  return profile;
}

// Sums over the clean profiles of one square.
struct Cell {
  int count = 0;
  Lopsidedness linear{}, srgb{};
};

double median(std::vector<double> values) {
  std::nth_element(values.begin(), values.begin() + values.size() / 2, values.end());
  return values[values.size() / 2];
}

struct Estimate {
  double value, error;
};

// The median of the cells' means, and its standard error.
template <class SumOf>
Estimate pooled(const std::map<std::uint64_t, Cell>& cells, SumOf sum_of) {
  std::vector<double> values;
  for (const auto& [key, cell] : cells) values.push_back(sum_of(cell) / cell.count);
  const double middle = median(values);
  for (double& value : values) value = std::abs(value - middle);
  constexpr double kErrorPerDeviation = 1.4826 * 1.2533;  // for normal errors
  return {middle, kErrorPerDeviation * median(values) / std::sqrt(values.size())};
}

CurveVerdict judge(const std::map<std::uint64_t, Cell>& cells) {
  double linear = 0, srgb = 0, processed_srgb = 0;  // squared misfits
  for (int k = 0; k < 2; ++k) {
    const Estimate a = pooled(cells, [&](const Cell& cell) { return cell.linear[k]; }),
                   b = pooled(cells, [&](const Cell& cell) { return cell.srgb[k]; });
    // One error for both, or the noisier curve would fit better.
    const double variance = a.error * b.error + kLeastError[k] * kLeastError[k];
    const double unexplained = b.value - std::clamp(b.value, std::min(kFromProcessing[k], 0.0),
                                                    std::max(kFromProcessing[k], 0.0));
    linear += a.value * a.value / variance;
    srgb += b.value * b.value / variance;
    processed_srgb += unexplained * unexplained / variance;
  }
  const auto loses = [](double misfit, double other) {
    return misfit > kLosingRatio * other + kLosingMargin;
  };
  return loses(linear, srgb)             ? CurveVerdict::srgb
         : loses(processed_srgb, linear) ? CurveVerdict::linear
                                         : CurveVerdict::unclear;
}

// A hash of the point's square, so that which squares are sampled does not depend on their order.
std::uint64_t cell_key(double x, double y) {
  const auto index = [](double at) {
    return static_cast<std::uint64_t>(std::max(at, 0.0)) / kCellSide;
  };
  return index(x) * 0x9e3779b97f4a7c15 + index(y) * 0xc2b2ae3d27d4eb4f;
}

}  // namespace

CurveVerdict which_curve(const Tile& image, double white, const EdgeSites& sites) {
  const double sampled_share =
      static_cast<double>(kWantedProfiles) / std::max<Index>(sites.count, 1);
  const Transfer srgb = Transfer::srgb(white);

  std::map<std::uint64_t, Cell> cells;
  Index heard = 0, clean = 0;
  for (Index i = 0; i < sites.count; ++i) {
    const std::uint64_t key = cell_key(sites.x[i], sites.y[i]);
    if ((key >> 32) * 0x1p-32 >= sampled_share) continue;
    const std::optional<Profile> profile = read_profile(image, srgb, sites, i);
    if (!profile) continue;
    ++heard;
    const Gradient stored(profile->stored, *profile), decoded(profile->decoded, *profile);
    if (profile->is_aliased || !stored.is_lone_step() || !decoded.is_lone_step()) continue;
    ++clean;
    Cell& cell = cells[key];
    const Lopsidedness as_linear = stored.lopsidedness(), as_srgb = decoded.lopsidedness();
    for (int k = 0; k < 2; ++k) cell.linear[k] += as_linear[k], cell.srgb[k] += as_srgb[k];
    ++cell.count;
  }
  const bool enough = cells.size() >= kFewestCells && clean >= kLeastCleanShare * heard;
  return enough ? judge(cells) : CurveVerdict::unclear;
}

}  // namespace edgefold
