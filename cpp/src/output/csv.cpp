#include "output/csv.hpp"

#include <array>
#include <charconv>
#include <cmath>
#include <cstdint>

namespace edgefold::output {
namespace {

constexpr int kMaxDecimals = 15;
constexpr int kFieldBytes = 32;  // the longest double, -2.2250738585072014e-308, takes 24
constexpr std::array<double, kMaxDecimals + 1> kPowersOfTen = {
    1e0, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8, 1e9, 1e10, 1e11, 1e12, 1e13, 1e14, 1e15};
constexpr double kExactIntegers = 9007199254740992.0;  // 2^53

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

// Appends units / 10^decimals. Integer arithmetic is several times faster than printing a double.
void append_fixed(std::string& text, bool negative, std::uint64_t units, int decimals) {
  char field[kFieldBytes];
  char* const end = field + kFieldBytes;
  char* first = end;
  for (int place = 0; place <= decimals || units > 0; ++place, units /= 10) {
    if (place == decimals && decimals > 0) *--first = '.';
    *--first = static_cast<char>('0' + units % 10);
  }
  if (negative) *--first = '-';
  text.append(first, static_cast<std::size_t>(end - first));
}

void append_number(std::string& text, double value, const Column& column) {
  if (std::isnan(value)) return;
  const double magnitude = std::abs(value);
  const int decimals = column.significant ? decimals_for(magnitude, column.digits) : column.digits;
  if (decimals <= kMaxDecimals && magnitude * kPowersOfTen[decimals] < kExactIntegers) {
    const auto units = static_cast<std::uint64_t>(magnitude * kPowersOfTen[decimals] + 0.5);
    append_fixed(text, value < 0 && units > 0, units, decimals);
  } else {
    char field[kFieldBytes];
    text.append(field, std::to_chars(field, field + kFieldBytes, value).ptr);
  }
}

}  // namespace

std::string format_csv(const std::vector<Column>& columns, std::size_t rows) {
  constexpr std::size_t kUsualFieldBytes = 9;
  std::string text;
  if (columns.empty()) return text;
  text.reserve(rows * columns.size() * kUsualFieldBytes);
  for (std::size_t row = 0; row < rows; ++row) {
    for (const Column& column : columns) {
      append_number(text, column.values[row], column);
      text.push_back(',');
    }
    text.back() = '\n';
  }
  return text;
}

}  // namespace edgefold::output
