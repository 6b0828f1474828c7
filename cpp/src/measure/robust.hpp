// Small tools of robust statistics.
#pragma once

#include <algorithm>
#include <vector>

namespace edgefold::measure {

using Weights = std::vector<double>;  // one for each point; 0 leaves it out

// The upper median; 0 of no values.
inline double median(std::vector<double> values) {
  if (values.empty()) return 0;
  const auto middle = values.begin() + values.size() / 2;
  std::nth_element(values.begin(), middle, values.end());
  return *middle;
}

// The step that takes an even sample of a few hundred from `count` things. It is odd, so as not to
// fall in with things that alternate.
inline std::size_t sampling_step(std::size_t count) { return count / 512 | 1; }

// The median of a member, from such a sample.
template <class Item, class Value>
double typical(const std::vector<Item>& items, Value Item::* member) {
  std::vector<double> values;
  const std::size_t step = sampling_step(items.size());
  values.reserve(items.size() / step + 1);
  for (std::size_t i = 0; i < items.size(); i += step) values.push_back(items[i].*member);
  return median(std::move(values));
}

// 1 up to `full`, falling evenly to 0 at `none`. 0 for NaN.
inline double fade(double value, double full, double none) {
  return value <= full ? 1 : value < none ? (none - value) / (none - full) : 0;
}

}  // namespace edgefold::measure
