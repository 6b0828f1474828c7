#include "output/csv.hpp"

#include <array>
#include <charconv>
#include <cmath>
#include <cstdint>
#include <cstring>

namespace edgefold::output {
namespace {

constexpr int kMaxDecimals = 15;
constexpr int kFieldBytes = 32;  // the longest double, -2.2250738585072014e-308, takes 24
constexpr std::array<double, kMaxDecimals + 1> kPowersOfTen = {
    1e0, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8, 1e9, 1e10, 1e11, 1e12, 1e13, 1e14, 1e15};
constexpr double kExactIntegers = 9007199254740992.0;  // 2^53

constexpr int kWordDigits = 8;
constexpr std::size_t kBlockRows = 128;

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

// Nearly every number has few enough digits to handle them all at once, as the bytes of one word.
// These are some rows of a column, in loops that the compiler turns into vectors.
struct ShortNumbers {
  std::int32_t units[kBlockRows];     // of the last decimal place
  std::uint64_t digits[kBlockRows];   // theirs, from 0 to 9, the leading one in the lowest byte
  std::int32_t decimals[kBlockRows];  // kWordDigits or more if the number is not short

  void round(const double* values, std::size_t count, const Column& column) {
    double scaled[kBlockRows], places[kBlockRows];
    if (column.significant) {
      const double least = column.digits ? kPowersOfTen[column.digits - 1] : 0;
      for (std::size_t i = 0; i < count; ++i) {
        const double magnitude = std::abs(values[i]);
        double place = 0, scale = 1;
        for (const int step : {4, 2, 1}) {  // a binary search
          const bool more = magnitude * (scale * kPowersOfTen[step - 1]) < least;
          place += more ? step : 0.0, scale *= more ? kPowersOfTen[step] : 1;
        }
        scaled[i] = magnitude * scale, places[i] = scaled[i] < least ? kWordDigits : place;
      }
    } else {
      const double scale = kPowersOfTen[column.digits];
      for (std::size_t i = 0; i < count; ++i)
        scaled[i] = std::abs(values[i]) * scale, places[i] = column.digits;
    }
    for (std::size_t i = 0; i < count; ++i) {
      const double rounded = scaled[i] + 0.5;
      const bool fits = rounded < kPowersOfTen[kWordDigits];
      scaled[i] = std::copysign(fits ? rounded : 0, values[i]);
      places[i] += fits ? 0.0 : kWordDigits;
    }
    std::copy_n(scaled, count, units), std::copy_n(places, count, decimals);
  }

  void split_into_digits(std::size_t count) {
    std::uint16_t fours[2 * kBlockRows], twos[4 * kBlockRows], ones[4 * kBlockRows];
    for (std::size_t i = 0; i < count; ++i) {
      const std::uint32_t number = std::abs(units[i]);
      fours[2 * i] = number / 10000, fours[2 * i + 1] = number % 10000;
    }
    for (std::size_t i = 0; i < 2 * count; ++i)
      twos[2 * i] = fours[i] / 100, twos[2 * i + 1] = fours[i] % 100;
    for (std::size_t i = 0; i < 4 * count; ++i) ones[i] = twos[i] / 10 | twos[i] % 10 << 8;
    std::memcpy(digits, ones, count * kWordDigits);
  }
};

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
  for (std::size_t first = 0; first < rows && !columns.empty(); first += kBlockRows) {
    const std::size_t count = std::min(kBlockRows, rows - first);
    for (std::size_t k = 0; k < columns.size(); ++k) {
      blocks[k].round(columns[k].values + first, count, columns[k]);
      blocks[k].split_into_digits(count);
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
