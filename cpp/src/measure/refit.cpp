#include "measure/refit.hpp"

#include "corners/marquardt.hpp"

namespace edgefold::measure {
namespace {

constexpr double kAperture = 1.0 / 12;   // px^2 that a pixel adds to a profile's variance
constexpr double kSpotCurvature = 0.17;  // times the width, from which a point may ring a spot
// A refit explains more pixels than the detector's window, so its misfit may be this many times
// that one's, and this much more.
constexpr double kPreference = 1.3, kAllowance = 0.01;
constexpr double kDeepestClip = 6;     // a step is at most this many times what shows of it
constexpr double kClipMargin = 0.015;  // of the range; compression leaves a clipped part uneven
constexpr double kKnee = 0.35;  // of a step, times its width: what it climbs in most of a pixel
constexpr int kMostSteps = 15;
constexpr double kLeastGain = 0.003;  // of the squared error

// A value is kBase + kHeight * a profile. A step's kFirst and kSecond are its place across the edge
// and its tilt; a spot's are its centre.
enum Parameter { kBase, kHeight, kWidth, kFirst, kSecond, kParameters };
using Parameters = std::array<double, kParameters>;

using Limits = Refitter::Limits;

// From the point: toward the bright side, and along the edge.
struct Pixel {
  double across, along, value;
};

// Each gives its value at a pixel, and the derivatives of that.
double step(const Parameters& p, const Pixel& at, Parameters& slopes) {
  const double t = (at.across - p[kFirst] - p[kSecond] * at.along) / p[kWidth];
  const double profile = 0.5 * std::erfc(-t / std::sqrt(2.0)),
               fall = -p[kHeight] * std::exp(-t * t / 2) / (std::sqrt(2 * kHalfTurn) * p[kWidth]);
  slopes = {1, profile, fall * t, fall, fall * at.along};
  return p[kBase] + p[kHeight] * profile;
}

double spot(const Parameters& p, const Pixel& at, Parameters& slopes) {
  const double u = (at.across - p[kFirst]) / p[kWidth], v = (at.along - p[kSecond]) / p[kWidth];
  const double profile = std::exp(-(u * u + v * v) / 2), rise = p[kHeight] * profile / p[kWidth];
  slopes = {1, profile, rise * (u * u + v * v), rise * u, rise * v};
  return p[kBase] + p[kHeight] * profile;
}

// Returns the RMS residual.
template <class Model>
double fit(Model model, const std::vector<Pixel>& pixels, Limits limits, Parameters& best) {
  const auto known = std::count_if(pixels.begin(), pixels.end(), [&](const Pixel& pixel) {
    return pixel.value > limits.low && pixel.value < limits.high;
  });
  if (known < 2 * kParameters) return HUGE_VAL;
  const auto linearise = [&](const Parameters& p, Equations<kParameters, double>& equations) {
    equations = {};
    Parameters slopes;
    for (const Pixel& pixel : pixels) {
      const double value = model(p, pixel, slopes);
      // Any light beyond a limit explains a pixel at that limit.
      if (std::min(value, pixel.value) < limits.high && std::max(value, pixel.value) > limits.low)
        equations.add(slopes, pixel.value - value);
    }
    if (!(std::abs(p[kHeight]) <= kDeepestClip * (limits.high - limits.low))) equations.rule_out();
  };
  const double squares = minimise(best, kMostSteps, kLeastGain, linearise, [](auto& trial, double) {
    trial[kWidth] = std::max(trial[kWidth], std::sqrt(kAperture));
    return true;
  });
  return std::sqrt(squares / static_cast<double>(known - kParameters));
}

// Those within `length` across and `breadth` along, of a place `centre` px across from the point.
std::vector<Pixel> pixels_near(const Luma& codes, const Transfer& transfer,
                               const ef::EdgePoint& point, double centre, double length,
                               double breadth) {
  const double nx = std::cos(point.direction), ny = -std::sin(point.direction);
  const auto span = [&](double at, double n, double other) {
    const double reach = length * std::abs(n) + breadth * std::abs(other);
    return std::pair{std::lrint(at + centre * n - reach), std::lrint(at + centre * n + reach)};
  };
  const auto [left, right] = span(point.x, nx, ny);
  const auto [top, bottom] = span(point.y, ny, nx);
  std::vector<Pixel> pixels;
  for (Index y = top; y <= bottom; ++y) {
    for (Index x = left; x <= right; ++x) {
      const double dx = x - point.x, dy = y - point.y, across = dx * nx + dy * ny,
                   along = dy * nx - dx * ny;
      if (std::abs(across - centre) < length && std::abs(along) < breadth && codes.has(y, x))
        pixels.push_back({across, along, transfer.to_light(codes.values[y * codes.width + x])});
    }
  }
  return pixels;
}

struct Window {
  std::vector<Pixel> pixels;
  double low = HUGE_VAL, high = -HUGE_VAL;
  bool below, above;  // whether it meets each limit
  Limits limits;

  // Reducing rounds the knee where light meets a limit, so that share of the span is a bound too.
  Window(std::vector<Pixel> near, Limits of_image, double knee) : pixels(std::move(near)) {
    for (const Pixel& pixel : pixels)
      low = std::min(low, pixel.value), high = std::max(high, pixel.value);
    below = low <= of_image.low, above = high >= of_image.high;
    const double inward = span() * std::min(knee, 0.3);
    limits = {of_image.low + below * inward, of_image.high - above * inward};
    for (Pixel& pixel : pixels)
      pixel.value = std::min(std::max(pixel.value, limits.low), limits.high);
  }
  double span() const { return high - low; }
  bool is_clipped() const { return below || above; }
};

struct Reading {
  double width, misfit;  // the second is the RMS residual over the span
};

Reading as_clipped_step(Window window, double width, double curvature) {
  for (Pixel& pixel : window.pixels) pixel.across -= 0.5 * curvature * pixel.along * pixel.along;
  // It starts beyond each limit that it meets, or nothing would pull it further.
  constexpr double kBeyond = 0.3;
  const double below = kBeyond * window.below, above = kBeyond * window.above, span = window.span();
  Parameters p{window.low - below * span, (1 + below + above) * span, (1 + below + above) * width,
               (above - below) * width, 0};
  const double residual = fit(step, window.pixels, window.limits, p);
  return {p[kWidth], residual / span};
}

// `centre` is positive for a bright one. Read as a step, a spot has 0.7 of its width.
Reading as_spot(const Window& window, double width, double centre) {
  Parameters p{centre > 0 ? window.low : window.high, std::copysign(window.span(), centre),
               width / 0.7, centre, 0};
  const double residual = fit(spot, window.pixels, window.limits, p);
  return {p[kWidth], residual / window.span()};
}

}  // namespace

Refitter::Refitter(const Luma& codes, const Transfer& transfer, bool reduced)
    : codes_(codes), transfer_(transfer), knee_(reduced ? kKnee : 0) {
  float low = HUGE_VALF, high = -HUGE_VALF;
  for (const float value : codes.values) low = std::min(low, value), high = std::max(high, value);
  const double margin = kClipMargin * (high - low);
  limits_ = {transfer.to_light(low + margin), transfer.to_light(high - margin)};
}

double Refitter::blur_at(const ef::EdgePoint& point) const {
  const double width = std::sqrt(point.blur * point.blur + kAperture);
  Reading best{width, kPreference * point.residual / point.contrast + kAllowance};
  const auto consider = [&](Reading other) { best = other.misfit < best.misfit ? other : best; };

  Window strip(pixels_near(codes_, transfer_, point, 0, 1.5 + 4.5 * width, 2 + 2 / width), limits_,
               knee_ / width);
  if (strip.is_clipped()) consider(as_clipped_step(std::move(strip), width, point.curvature));

  if (std::abs(point.curvature) * width > kSpotCurvature) {
    const double radius = std::max(1.0 / std::abs(point.curvature), std::hypot(width, 0.8)),
                 centre = std::copysign(radius, point.curvature), reach = radius + 1 + 2.5 * width;
    consider(as_spot(
        {pixels_near(codes_, transfer_, point, centre, reach, reach), limits_, knee_ / width},
        width, centre));
  }
  return std::sqrt(std::max(best.width * best.width - kAperture, 0.0));
}

}  // namespace edgefold::measure
