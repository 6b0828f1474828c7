#include "image/transfer.hpp"

#include <algorithm>
#include <cmath>
#include <stdexcept>

namespace edgefold {
namespace {

constexpr int kSegments = Curve::kSegments;

// A pure power is flat at black, so its bounds are taken from this code up: 2.5 levels of 255.
constexpr double kDarkestCode = 0.01;

double square(double value) { return value * value; }
double code_at(double knot) { return square(knot / kSegments); }

// `root` is from 0 to 1 over the table.
double look_up(const float* table, double root) {
  if (std::isnan(root)) return root;
  const double place = std::min(root, 2.0) * kSegments;
  const int knot = std::min(static_cast<int>(place), kSegments - 1);
  return table[knot] + (place - knot) * (table[knot + 1] - table[knot]);
}

void invert(const float* light, float* code) {
  for (int i = 0, knot = 0; i <= kSegments; ++i) {
    const double wanted = square(code_at(i));
    while (knot < kSegments - 1 && light[knot + 1] < wanted) ++knot;
    const double rise = light[knot + 1] - light[knot];
    code[i] = static_cast<float>(code_at(knot + (rise > 0 ? (wanted - light[knot]) / rise : 0)));
  }
}

void find_bounds(Curve& curve) {
  constexpr int kStride = 16;  // knots; a sampled curve may be a staircase between nearer ones
  constexpr double kLeastLight = 1e-7;
  const int first = static_cast<int>(std::sqrt(kDarkestCode) * kSegments);
  curve.darkest = std::max<float>(curve.light[first], kLeastLight);
  curve.spread = HUGE_VALF;
  for (int low = first, high = low + kStride; high <= kSegments; low = high, high += kStride) {
    const double rise = std::max<double>(curve.light[high] - curve.light[low], kLeastLight);
    const auto slope = static_cast<float>((code_at(high) - code_at(low)) / rise);
    curve.least_slope = std::min(curve.least_slope, slope);
    curve.most_slope = std::max(curve.most_slope, slope);
    const float light = std::max(curve.light[high], curve.darkest);
    curve.spread =
        std::min(curve.spread, 1 / (slope * slope * std::pow(light, Curve::kSpreadPower)));
  }
}

}  // namespace

template <class ToLight>
Transfer::Transfer(ToLight to_light, double white) : white_(white) {
  const double black = to_light(0.0), span = to_light(1.0) - black;
  if (!(span > 0 && std::isfinite(span) && white > 0))
    throw std::invalid_argument("a transfer curve must rise from black to a positive white");
  auto tables = std::make_shared<std::vector<float>>(2 * (kSegments + 1));
  float *const light = tables->data(), *const code = light + kSegments + 1;
  for (int i = 1; i <= kSegments; ++i) {
    const auto value = static_cast<float>((to_light(code_at(i)) - black) / span);
    light[i] = std::min(std::max(light[i - 1], value), 1.0f);
  }
  invert(light, code);
  tables_ = std::move(tables);
  curve_.light = light, curve_.code = code;
  find_bounds(curve_);
}

Transfer Transfer::srgb(double white) {
  static const Transfer standard(
      [](double code) {
        return code <= 0.04045 ? code / 12.92 : std::pow((code + 0.055) / 1.055, 2.4);
      },
      1);
  Transfer transfer = standard.with_white(white);
  // Its slopes are known, and its polynomials go on to a code of 1.5.
  transfer.curve_ = {standard.curve_.light, standard.curve_.code, true, 0.3f, 12.92f, 5, 0.0031f};
  return transfer;
}

Transfer Transfer::power(double gamma, double white) {
  return {[=](double code) { return std::pow(code, gamma); }, white};
}

Transfer Transfer::bt709(double white) {
  // BT.2020's digits, with which the two parts meet.
  constexpr double alpha = 1.09929682680944, beta = 0.018053968510807;
  const auto to_light = [](double code) {
    return code < 4.5 * beta ? code / 4.5 : std::pow((code + alpha - 1) / alpha, 1 / 0.45);
  };
  return {to_light, white};
}

Transfer Transfer::pq(double white) {
  constexpr double m1 = 2610.0 / 16384, m2 = 2523.0 / 32, c1 = 107.0 / 128, c2 = 2413.0 / 128,
                   c3 = 2392.0 / 128;
  const auto to_light = [](double code) {
    const double root = std::pow(code, 1 / m2);
    return std::pow(std::max(root - c1, 0.0) / (c2 - c3 * root), 1 / m1);
  };
  return {to_light, white};
}

Transfer Transfer::hlg(double white) {
  constexpr double a = 0.17883277, b = 0.28466892, c = 0.55991073;
  const auto to_light = [](double code) {
    return code <= 0.5 ? code * code / 3 : (std::exp((code - c) / a) + b) / 12;
  };
  return {to_light, white};
}

Transfer Transfer::sampled(const std::vector<double>& light, double white) {
  if (light.size() < 2) throw std::invalid_argument("a transfer curve needs two samples");
  const auto to_light = [&](double code) {
    const double place = code * (light.size() - 1);
    const std::size_t low = std::min(static_cast<std::size_t>(place), light.size() - 2);
    return light[low] + (place - low) * (light[low + 1] - light[low]);
  };
  return {to_light, white};
}

Transfer Transfer::with_white(double white) const {
  Transfer copy = *this;
  copy.white_ = white;
  return copy;
}

double Transfer::to_light(double stored) const {
  if (is_linear()) return stored;
  return std::copysign(look_up(curve_.light, std::sqrt(std::abs(stored) / white_)), stored);
}

double Transfer::to_stored(double light) const {
  if (is_linear()) return light;
  return std::copysign(white_ * look_up(curve_.code, std::sqrt(std::sqrt(std::abs(light)))), light);
}

}  // namespace edgefold
