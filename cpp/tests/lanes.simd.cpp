// Each helper that has a form for each instruction set, against what it means for one lane.
#include "tests/lanes.hpp"

#include "simd/gathers.hpp"
#include "simd/packer.hpp"
#include "simd/slides.hpp"

namespace edgefold {
namespace {

template <class Expected>
bool lanes_are(Floats found, Expected expected, double tolerance = 0) {
  float lanes[kLanes];
  store(lanes, found);
  for (int lane = 0; lane < kLanes; ++lane) {
    if (!(fabs(lanes[lane] - static_cast<double>(expected(lane))) <= tolerance)) return false;
  }
  return true;
}

#define CHECK_LANES_NEAR(found, expected, tolerance)                                     \
  if (!lanes_are(found, [&]([[maybe_unused]] int lane) { return expected; }, tolerance)) \
  return __LINE__
#define CHECK_LANES(found, expected) CHECK_LANES_NEAR(found, expected, 0)

// Whole numbers, of which no two are equal.
struct Numbers {
  static constexpr int kCount = kMaxLanes * kMaxLanes;
  float of[kCount];
  Numbers() {
    for (int i = 0; i < kCount; ++i) of[i] = static_cast<float>(i * 91 % kCount);
  }
};

int arithmetic() {
  const Numbers numbers;
  const float* const values = numbers.of;
  std::uint8_t bytes[kLanes];
  std::uint16_t words[kLanes];
  store_bytes(bytes, to_ints(load(values)));
  for (int lane = 0; lane < kLanes; ++lane)
    words[lane] = static_cast<std::uint16_t>(257 * bytes[lane]);
  CHECK_LANES(load(values), bytes[lane]);
  CHECK_LANES(to_floats(widen(bytes)), bytes[lane]);
  CHECK_LANES(to_floats(widen(words)), words[lane]);
  CHECK_LANES(clamp(lane_numbers(), 1.0f, 2.0f), lane < 2 ? 1 : 2);
  CHECK_LANES(at_least(Floats(NAN), 3.0f), 3);
  CHECK_LANES(at_most(Floats(NAN), 3.0f), 3);
  for (float first = -1; first < 0.98f; first += 0.01f) {
    const Floats t = first + 0.001f * lane_numbers();
    CHECK_LANES_NEAR(small_atan(t), atan(first + 0.001 * lane), 1.2e-5);
    CHECK_LANES_NEAR(small_sin(1.3f * t), sin(1.3 * (first + 0.001 * lane)), 2e-5);
    CHECK_LANES_NEAR(small_cos(1.3f * t), cos(1.3 * (first + 0.001 * lane)), 2e-5);
  }
  return 0;
}

template <int kFirst>
int slides_from(const float* values) {
  CHECK_LANES(slide<kFirst>(load(values), load(values + kLanes)), values[kFirst + lane]);
  if constexpr (kFirst + 1 < kLanes) return slides_from<kFirst + 1>(values);
  return 0;
}

int shuffles() {
  const Numbers numbers;
  const float* const values = numbers.of;
  Floats rows[kLanes], dealt[4];
  float sums[kLanes] = {};
  for (int i = 0; i < kLanes; ++i) rows[i] = load(values + i * kLanes);
  for (int i = 0; i < kLanes * kLanes; ++i) sums[i / kLanes] += values[i];
  CHECK_LANES(even_lanes(rows[0], rows[1]), values[2 * lane]);
  CHECK_LANES(row_sums(rows), sums[lane]);
  deal_quads(rows, dealt);
  for (int k = 0; k < 4; ++k) CHECK_LANES(dealt[k], values[4 * lane + k]);
  transpose(rows);
  for (int i = 0; i < kLanes; ++i) CHECK_LANES(rows[i], values[lane * kLanes + i]);
  for (int k = 0; k < 2 * kLanes; ++k) {
    CHECK_LANES(with_slid_loads(values, k + 1, [&](auto at) { return at(k); }), values[k + lane]);
  }
  return slides_from<1>(values);
}

int gathers() {
  const Numbers numbers;
  const float* const values = numbers.of;
  std::int32_t at[kLanes];
  for (int lane = 0; lane < kLanes; ++lane) at[lane] = lane * 53 % 200;
  CHECK_LANES(gather(values, load(at)), values[at[lane]]);
  Floats block[8];
  gather_four<2>(values, at, block, 9);
  for (int k = 0; k < 8; ++k) CHECK_LANES(block[k], values[at[lane] + k / 4 * 9 + k % 4]);
  return 0;
}

int packing() {
  const Numbers numbers;
  const float* const values = numbers.of;
  for (int bits = 0; bits < 1 << kLanes; ++bits) {
    float chosen[kLanes], packed[kLanes];
    for (int lane = 0; lane < kLanes; ++lane) chosen[lane] = static_cast<float>(bits >> lane & 1);
    const Packer packer(load(chosen) > 0.0f);
    packer(packed, load(values));
    int count = 0;
    for (int lane = 0; lane < kLanes; ++lane) {
      if (chosen[lane] > 0 && packed[count++] != values[lane]) return __LINE__;
    }
    if (packer.count() != count) return __LINE__;
    CHECK_LANES(packer.unpack(packed, -1.0f), chosen[lane] > 0 ? values[lane] : -1);
  }
  return 0;
}

}  // namespace

template <>
const LaneChecks& kernel_table<LaneChecks, kIsa>() {
  static constexpr LaneChecks table{arithmetic, shuffles, gathers, packing};
  return table;
}

}  // namespace edgefold
