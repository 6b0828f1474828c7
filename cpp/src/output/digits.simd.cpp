// The compiler turns these loops into vectors.
#include "output/digit_kernels.hpp"
#include "simd/lanes.hpp"

namespace edgefold {
namespace {

constexpr int kRows = ShortNumbers::kRows, kDigits = ShortNumbers::kDigits;

void round_to_units(const double* values, int count, int digits, bool significant,
                    ShortNumbers& to) {
  double scaled[kRows], places[kRows];
  if (significant) {
    const double least = digits ? kPowersOfTen[digits - 1] : 0;
    for (int i = 0; i < count; ++i) {
      const double magnitude = fabs(values[i]);
      double place = 0, scale = 1;
      EDGEFOLD_UNROLL(3)
      for (int step = 4; step > 0; step /= 2) {  // a binary search
        const bool more = magnitude * (scale * kPowersOfTen[step - 1]) < least;
        place += more ? step : 0.0, scale *= more ? kPowersOfTen[step] : 1;
      }
      scaled[i] = magnitude * scale, places[i] = scaled[i] < least ? kDigits : place;
    }
  } else {
    const double scale = kPowersOfTen[digits];
    for (int i = 0; i < count; ++i) scaled[i] = fabs(values[i]) * scale, places[i] = digits;
  }
  for (int i = 0; i < count; ++i) {
    const double rounded = scaled[i] + 0.5;
    const bool fits = rounded < kPowersOfTen[kDigits];
    to.units[i] = static_cast<std::int32_t>(copysign(fits ? rounded : 0, values[i]));
    to.decimals[i] = static_cast<std::int32_t>(places[i] + (fits ? 0.0 : kDigits));
  }
}

void shorten(const double* values, int count, int digits, bool significant, ShortNumbers& to) {
  round_to_units(values, count, digits, significant, to);
  std::uint16_t fours[2 * kRows], twos[4 * kRows], ones[4 * kRows];
  const std::size_t rows = count;
  for (std::size_t i = 0; i < rows; ++i) {
    const std::uint32_t number = to.units[i] < 0 ? -to.units[i] : to.units[i];
    fours[2 * i] = number / 10000, fours[2 * i + 1] = number % 10000;
  }
  for (std::size_t i = 0; i < 2 * rows; ++i)
    twos[2 * i] = fours[i] / 100, twos[2 * i + 1] = fours[i] % 100;
  for (std::size_t i = 0; i < 4 * rows; ++i) ones[i] = twos[i] / 10 | twos[i] % 10 << 8;
  std::memcpy(to.digits, ones, rows * kDigits);
}

}  // namespace

template <>
const DigitKernels& kernel_table<DigitKernels, kIsa>() {
  static constexpr DigitKernels table{shorten};
  return table;
}

}  // namespace edgefold
