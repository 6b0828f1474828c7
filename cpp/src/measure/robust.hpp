// Small tools of robust statistics.
#pragma once

#include <algorithm>
#include <vector>

namespace edgefold::measure {

using Weights = std::vector<double>;  // one for each point; 0 leaves it out

// The upper median; 0 of no values. This is Hoare's selection without a branch on any value, as
// std::nth_element spends most of its time on those that it fails to foresee.
inline double median(std::vector<double> values) {
  for (std::size_t rank = values.size() / 2; !values.empty();) {
    const std::size_t count = values.size();
    const double a = values[count / 4], b = values[count / 2], c = values[3 * count / 4],
                 pivot = std::max(std::min(a, b), std::min(std::max(a, b), c));
    std::size_t below = 0, above = 0, kept = 0;
    for (const double value : values) below += value<pivot, above += value> pivot;
    if (rank < below) {
      for (const double value : values) values[kept] = value, kept += value < pivot;
    } else if (rank >= count - above) {
      for (const double value : values) values[kept] = value, kept += value > pivot;
      rank -= count - above;
    } else {
      return pivot;
    }
    values.resize(kept);
  }
  return 0;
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
