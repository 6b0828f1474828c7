// Tables of numbers as CSV text, fast enough that writing points does not dwarf finding them.
#pragma once

#include <cstddef>
#include <string_view>
#include <vector>

#include "base/buffer.hpp"

namespace edgefold::output {

struct Column {
  const double* values;
  int digits;        // 0 to 15
  bool significant;  // whether `digits` counts significant digits, or else decimals
};

// One line for each of `rows` rows, ended by '\n', whatever the locale. NaN is an empty field.
// A number too large or small for fixed notation is written in full, with an exponent.
// The text lies in `memory`, which takes the most that it could need: give some rows at a time.
std::string_view format_csv(const std::vector<Column>& columns, std::size_t rows,
                            Buffer<char>& memory);

}  // namespace edgefold::output
