#include "contours/join_kernels.hpp"
#include "contours/tuning.hpp"
#include "simd/inverses.hpp"
#include "simd/packer.hpp"

namespace edgefold {
namespace {

using namespace tuning;

void aim(const float* directions, int count, float* ahead_x, float* ahead_y) {
  for (int i = 0; i < count; i += kLanes) {
    const Normal normal(load(directions + i));
    const Floats x = load(ahead_x + i) - normal.y, y = load(ahead_y + i) + normal.x,
                 unit = inverse_root(x * x + y * y + 1e-9f);
    store(ahead_x + i, x * unit), store(ahead_y + i, y * unit);
  }
}

// Most runs fill only a few lanes, but no branch could foresee how many.
int judge(const EndColumns& shared_ends, const EndColumns& shared_starts, const Prospect* prospects,
          int count, GapColumns gaps) {
  const EndColumns ends = shared_ends, starts = shared_starts;
  int listed = 0;
  for (int k = 0; k < count; ++k) {
    const auto [end, first, last] = prospects[k];
    for (int i = first; i < last; i += kLanes) {
      const Floats dx = to_floats(load(starts.x + i) - ends.x[end]) * (1.0f / kPerPixel),
                   dy = to_floats(load(starts.y + i) - ends.y[end]) * (1.0f / kPerPixel),
                   gap = root(dx * dx + dy * dy),
                   reach = at_most(load(starts.reach + i), ends.reach[end]);
      // How far the gap leads along the two tangents: all of it on a straight edge, none round a
      // tip.
      const Floats both_x = load(starts.ahead_x + i) + ends.ahead_x[end],
                   both_y = load(starts.ahead_y + i) + ends.ahead_y[end],
                   forward = 0.5f * (dx * both_x + dy * both_y),
                   cost = gap + kDetourCost * (gap - forward);
      // The tangents meet if they are farther apart a reach away. Those of a bar's sides are not.
      const Floats far_x = dx + reach * both_x, far_y = dy + reach * both_y,
                   least = gap + kLeastTaper * reach;
      const Packer pack(first_lanes(last - i) & (cost < reach) & (forward > -kScatter) &
                        (far_x * far_x + far_y * far_y > least * least) &
                        to_mask(load(starts.place + i) != ends.place[end]));
      if (kIsa == Isa::baseline && pack.count() == 0) continue;  // it packs lane by lane
      pack(gaps.cost + listed, cost), pack.count_from(gaps.start + listed, i);
      store(gaps.end + listed, Ints(end));
      listed += pack.count();
    }
  }
  return listed;
}

}  // namespace

template <>
const JoinKernels& kernel_table<JoinKernels, kIsa>() {
  static constexpr JoinKernels table{aim, judge};
  return table;
}

}  // namespace edgefold
