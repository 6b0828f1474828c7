// How stored values encode light. Blur is symmetric in light, so edges are measured there.
#pragma once

#include <memory>
#include <vector>

namespace edgefold {

// What kernels know of a curve. Codes and light both run from 0 at black to 1 at white.
struct Curve {
  // Knots crowd towards black, where curves bend most. Each table has kSegments + 1 of them.
  static constexpr int kSegments = 2048;
  const float* light = nullptr;  // at the codes (i / kSegments)^2
  const float* code = nullptr;   // at the lights (i / kSegments)^4
  bool is_srgb = false;          // for which polynomials are quicker than the tables

  // Bounds on the codes in a unit of light.
  float least_slope = 1, most_slope = 1;
  // The square of the light in a code is at least `spread` times this power of the light itself,
  // which is sRGB's. Anything below `darkest` counts as that.
  static constexpr float kSpreadPower = 7.0f / 6;
  float spread = 1, darkest = 1;
};

// A curve, and the stored value of white. Black is 0. Copies share their tables.
class Transfer {
 public:
  Transfer() = default;                               // linear: values are light as they stand
  static Transfer srgb(double white);                 // IEC 61966-2-1
  static Transfer power(double gamma, double white);  // light = code^gamma
  static Transfer bt709(double white);  // the camera's curve of ITU-R BT.709, BT.601 and BT.2020
  static Transfer pq(double white);     // ITU-R BT.2100
  static Transfer hlg(double white);    // the same, to the scene's light
  // From the light at evenly spaced codes, black to white, in any unit. It must rise overall.
  static Transfer sampled(const std::vector<double>& light, double white);

  bool is_linear() const { return !tables_; }
  double white() const { return white_; }
  const Curve& curve() const { return curve_; }

  Transfer with_white(double white) const;

  // Good to 1e-6 of white. Past it the curve goes on straight for a while, and below black it is
  // mirrored. NaN stays NaN.
  double to_light(double stored) const;
  double to_stored(double light) const;

 private:
  template <class ToLight>
  Transfer(ToLight to_light, double white);

  std::shared_ptr<const std::vector<float>> tables_;
  Curve curve_;
  double white_ = 1;
};

}  // namespace edgefold
