// The kernel that finds the decimal digits of a table's numbers.
#pragma once

#include <cstdint>

namespace edgefold {

inline constexpr int kMaxDecimals = 15;
constexpr double kPowersOfTen[kMaxDecimals + 1] = {1e0, 1e1, 1e2,  1e3,  1e4,  1e5,  1e6,  1e7,
                                                   1e8, 1e9, 1e10, 1e11, 1e12, 1e13, 1e14, 1e15};

// Some rows of a column. Nearly every number has few enough digits for the bytes of one word.
struct ShortNumbers {
  static constexpr int kRows = 128, kDigits = 8;

  std::int32_t units[kRows];     // of the last decimal place
  std::uint64_t digits[kRows];   // theirs, from 0 to 9, the leading one in the lowest byte
  std::int32_t decimals[kRows];  // kDigits or more if the number is not short
};

struct DigitKernels {
  // Rounds to so many decimals, or to so many significant digits.
  void (*shorten)(const double* values, int count, int digits, bool significant, ShortNumbers& to);
};

}  // namespace edgefold
