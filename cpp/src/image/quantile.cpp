#include "image/quantile.hpp"

#include <algorithm>
#include <memory>

namespace edgefold {

// Quickselect without branches, which a sort would mispredict.
double quantile(const Eigen::ArrayXd& values, const Eigen::ArrayXd& weights, double share) {
  struct Item {
    double value, weight;
  };
  const std::unique_ptr<Item[]> memory(new Item[2 * values.size() + 1]);
  Item *items = memory.get(), *greater = items + values.size();
  Eigen::Index size = 0;
  for (Eigen::Index i = 0; i < values.size(); ++i)
    items[size] = {values[i], weights[i]}, size += weights[i] > 0;

  double wanted = share * weights.sum(), pivot = 0;
  while (size > 0) {
    const double a = items[0].value, b = items[size / 2].value;
    pivot = std::clamp(items[size - 1].value, std::min(a, b), std::max(a, b));
    Eigen::Index below = 0, above = 0;
    double weight_below = 0, weight_up_to = 0;
    for (Eigen::Index i = 0; i < size; ++i) {
      const Item item = items[i];
      const int is_below = item.value < pivot, is_above = pivot < item.value;
      items[below] = greater[above] = item;
      below += is_below, weight_below += is_below * item.weight;
      above += is_above, weight_up_to += (1 - is_above) * item.weight;
    }
    if (below > 0 && wanted <= weight_below) {
      size = below;
    } else if (wanted <= weight_up_to) {
      break;
    } else {
      wanted -= weight_up_to, size = above;
      std::swap(items, greater);
    }
  }
  return pivot;
}

}  // namespace edgefold
