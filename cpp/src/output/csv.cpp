#include "output/csv.hpp"

#include <algorithm>
#include <charconv>
#include <cmath>
#include <cstdint>
#include <cstring>

#include "output/digit_kernels.hpp"
#include "simd/dispatch.hpp"

namespace edgefold::output {
namespace {

constexpr int kFieldBytes = 32;  // the longest double, -2.2250738585072014e-308, takes 24
constexpr double kExactIntegers = 9007199254740992.0;  // 2^53

constexpr int kWordDigits = ShortNumbers::kDigits;

// The decimals that show `digits` significant digits, or more than kMaxDecimals if none do.
int decimals_for(double magnitude, int digits) {
  if (magnitude == 0 || digits == 0) return 0;
  int decimals = 0;
  while (decimals <= kMaxDecimals &&
         magnitude * kPowersOfTen[decimals] < kPowersOfTen[digits - 1]) {
    ++decimals;
  }
  return decimals;
}

// Any number. It returns the end of what it wrote.
EDGEFOLD_APART char* write_number(char* to, double value, const Column& column) {
  if (std::isnan(value)) return to;
  const double magnitude = std::abs(value);
  const int decimals = column.significant ? decimals_for(magnitude, column.digits) : column.digits;
  if (decimals > kMaxDecimals || !(magnitude * kPowersOfTen[decimals] < kExactIntegers))
    return std::to_chars(to, to + kFieldBytes, value).ptr;
  auto units = static_cast<std::uint64_t>(magnitude * kPowersOfTen[decimals] + 0.5);
  if (value < 0 && units > 0) *to++ = '-';
  char* const first = to;
  for (int place = 0; place <= decimals || units > 0; ++place, units /= 10) {
    if (place == decimals && decimals > 0) *to++ = '.';
    *to++ = static_cast<char>('0' + units % 10);
  }
  std::reverse(first, to);
  return to;
}

char* write_short(char* to, bool negative, std::uint64_t digits, int decimals) {
  *to = '-';
  to += negative;
  const int point = kWordDigits - decimals;
  const int zeros = lowest_bit(digits | std::uint64_t{1} << 8 * (point - 1)) / 8;
  const std::uint64_t text = digits | 0x3030303030303030, whole = text >> 8 * zeros,
                      fraction = text >> 8 * (point % kWordDigits);
  std::memcpy(to, &whole, kWordDigits);
  to += point - zeros;
  *to = '.';
  std::memcpy(to + 1, &fraction, kWordDigits);
  return to + decimals + (decimals > 0);
}

}  // namespace

std::string_view format_csv(const std::vector<Column>& columns, std::size_t rows,
                            Buffer<char>& memory) {
  char* to = memory.reserve(rows * columns.size() * kFieldBytes + 1);
  std::vector<ShortNumbers> blocks(columns.size());
  for (std::size_t first = 0; first < rows && !columns.empty(); first += ShortNumbers::kRows) {
    const std::size_t count = std::min<std::size_t>(ShortNumbers::kRows, rows - first);
    for (std::size_t k = 0; k < columns.size(); ++k) {
      const auto [values, digits, significant] = columns[k];
      kernels<DigitKernels>().shorten(values + first, count, digits, significant, blocks[k]);
    }
    for (std::size_t row = 0; row < count; ++row) {
      const Column* column = columns.data();
      for (const ShortNumbers& block : blocks) {
        to = block.decimals[row] >= kWordDigits
                 ? write_number(to, column->values[first + row], *column)
                 : write_short(to, block.units[row] < 0, block.digits[row], block.decimals[row]);
        *to++ = ',';
        ++column;
      }
      to[-1] = '\n';
    }
  }
  return {memory.data(), static_cast<std::size_t>(to - memory.data())};
}

}  // namespace edgefold::output
