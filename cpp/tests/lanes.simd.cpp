// Each helper that has a form for each instruction set, against what it means for one lane.
#include "tests/lanes.hpp"

#include "simd/gathers.hpp"
#include "simd/inverses.hpp"
#include "simd/packer.hpp"
#include "simd/shorts.hpp"
#include "simd/slides.hpp"
#include "simd/staggered.hpp"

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
    CHECK_LANES_NEAR(Normal(kPi * t).x, cos(kPi * (first + 0.001 * lane)), 2e-5);
    CHECK_LANES_NEAR(Normal(kPi * t).y, -sin(kPi * (first + 0.001 * lane)), 2e-5);
  }
  for (float first = -100; first < 99; first += 0.37f) {
    float powers[kLanes], exact[kLanes];
    store(powers, first + 0.03f * lane_numbers());
    for (int lane = 0; lane < kLanes; ++lane) exact[lane] = exp2f(powers[lane]);
    CHECK_LANES_NEAR(quick_exp2(load(powers)) / load(exact), 1, 1e-4);
    CHECK_LANES(power_of_two_below(load(exact)), exp2f(floorf(log2f(exact[lane]))));
    CHECK_LANES(inverse_of_power(power_of_two_below(load(exact))),
                exp2f(-floorf(log2f(exact[lane]))));
    const Floats value = load(exact), square_root = sqrt(value);
    CHECK_LANES_NEAR(rough_ratio(Floats(3), value) * value, 3, 3e-4);
    CHECK_LANES_NEAR(rough_root(value) / square_root, 1, 1e-4);
    CHECK_LANES_NEAR(rough_inverse_root(value) * square_root, 1, 1e-4);
    CHECK_LANES_NEAR(inverse(value) * value, 1, 5e-7);
    CHECK_LANES_NEAR(root(value) / square_root, 1, 5e-7);
    CHECK_LANES_NEAR(crude_power(value, 7.0f / 6) / quick_exp2(7.0f / 6 * load(powers)), 1, 0.07);
    CHECK_LANES_NEAR(crude_power(value, -7.0f / 6) * quick_exp2(7.0f / 6 * load(powers)), 1.07,
                     0.071);
  }
  CHECK_LANES(rough_root(Floats(0)) + root(Floats(0)), 0);
  const Floats marked = with_last_bit(load(values) + 1.0f, lane_numbers() - 1.5f);
  CHECK_LANES_NEAR(marked, values[lane] + 1, 1e-4);
  CHECK_LANES(choose(is_odd(marked), 1, 0), lane < 2);
  CHECK_LANES(select_by_bit<1>(to_ints(lane_numbers()), Floats(5), Floats(6)), lane & 2 ? 5 : 6);
  return 0;
}

int shorts() {
  constexpr auto saturated = [](double value) { return fmin(fmax(value, -32768), 32767); };
  const auto low = [](Ints pairs) { return to_floats(pairs << 16 >> 16); };
  const auto high = [](Ints pairs) { return to_floats(pairs >> 16); };
  const Numbers numbers;
  float wide[Numbers::kCount];  // a fifth of them are too large
  for (int i = 0; i < Numbers::kCount; ++i) wide[i] = 321 * (numbers.of[i] - 128);
  for (const float* a = wide; a < wide + Numbers::kCount; a += 2 * kLanes) {
    const float* const b = a + kLanes;
    const Ints pairs = pair_up(to_ints(load(a)), to_ints(load(b)));
    CHECK_LANES(low(pairs), saturated(a[lane]));
    CHECK_LANES(high(pairs), saturated(b[lane]));
    CHECK_LANES(low(rectified_shorts(pairs)), fmax(saturated(a[lane]), 0));
    CHECK_LANES(high(rectified_shorts(pairs)), fmax(saturated(b[lane]), 0));
    CHECK_LANES(high(abs_of_shorts(pairs)), b[lane] < -32767 ? -32768 : saturated(fabs(b[lane])));
    CHECK_LANES(to_floats(add_products_of_pairs(Ints(9), pairs, pair_up(Ints(-3), Ints(5)))),
                9 - 3 * saturated(a[lane]) + 5 * saturated(b[lane]));
    const Ints in_order = to_shorts(load(a) - 0.4f, load(b) + 0.4f);
    CHECK_LANES(low(in_order), saturated(a[2 * lane]));
    CHECK_LANES(high(in_order), saturated(a[2 * lane + 1]));
  }
  CHECK_LANES(low(to_shorts(Floats(NAN), Floats(NAN))), -32768);
  // However large a value, the sign that it comes out with leaves it beyond any patch's range.
  CHECK_LANES_NEAR(abs(low(to_shorts(Floats(1e20f), Floats(1e20f)))), 32768, 1);
  if (!share_a_bit(to_ints(lane_numbers()), 2) || share_a_bit(to_ints(lane_numbers()), 16))
    return __LINE__;

  std::uint16_t words[2 * kLanes];
  for (int i = 0; i < 2 * kLanes; ++i) words[i] = static_cast<std::uint16_t>(257 * numbers.of[i]);
  const auto [first, second] = biased_floats(load(words));
  const Floats halves[] = {first, second};
  for (int k = 0; k < 2; ++k) CHECK_LANES(halves[k] - kWordBias, words[k * kLanes + lane]);
  return 0;
}

// Every stage meets every vector once, in order, and finds what the one before it left.
int staggering() {
  for (int count = 0; count < 7 * kLanes; ++count) {
    InFlight<int> passed;
    int next = 0, wrong = 0;
    const auto pass_on = [&](int i) { ++passed[i]; };
    staggered(
        count, [&](int i) { passed[i] = i; }, pass_on, pass_on,
        [&](int i) { wrong += i != next || passed[i] != i + 2, next += kLanes; });
    if (wrong || next < count || next >= count + kLanes) return __LINE__;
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
  Floats rows[3];
  gather_rows(values, at, rows, [](int k) { return 7 * k; });
  for (int k = 0; k < 3; ++k) CHECK_LANES(rows[k], values[at[lane] + 7 * k]);
  CHECK_LANES(repeat_quad(values + 3), values[3 + lane % 4]);
  CHECK_LANES(load_eights(values, values + 50), values[lane < 8 ? lane : 42 + lane]);
  for (int offset = 0; offset <= 8; ++offset)
    CHECK_LANES(gather_near(values, alternating(offset, 8 - offset)),
                values[lane + (lane % 2 ? 8 - offset : offset)]);

  constexpr unsigned kChosen = 0xb6d5 & ((1u << kLanes) - 1);
  float scattered[Numbers::kCount] = {};
  scatter(scattered, at, kChosen, lane_numbers() + 1.0f);
  CHECK_LANES(gather(scattered, at), kChosen >> lane & 1 ? lane + 1 : 0);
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
  static constexpr LaneChecks table{arithmetic, shuffles, gathers, packing, shorts, staggering};
  return table;
}

}  // namespace edgefold
