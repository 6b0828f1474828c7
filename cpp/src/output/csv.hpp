// Tables of numbers as CSV text, fast enough that writing points does not dwarf finding them.
#pragma once

#include <cstddef>
#include <string>
#include <vector>

namespace edgefold::output {

struct Column {
  const double* values;
  int digits;        // 0 to 15
  bool significant;  // whether `digits` counts significant digits, or else decimals
};

// One line for each of `rows` rows, ended by '\n', whatever the locale. NaN is an empty field.
// A number too large or small for fixed notation is written in full, with an exponent.
std::string format_csv(const std::vector<Column>& columns, std::size_t rows);

}  // namespace edgefold::output
