#include "corners/model_kernels.hpp"
#include "simd/packer.hpp"
#include "simd/sideways.hpp"

namespace edgefold {
namespace {

void cut(const CornerModelKernels::Pixels& pixels, float centre_x, float centre_y, float radius,
         Disc& disc) {
  const float reach = radius + 1;
  const auto first = [&](float centre, int least) {
    const int at = static_cast<int>(ceilf(centre - reach));
    return at < least ? least : at;
  };
  const auto last = [&](float centre, int most) {
    const int at = static_cast<int>(floorf(centre + reach));
    return at > most ? most : at;
  };
  const int left = first(centre_x, pixels.left), right = last(centre_x, pixels.right),
            top = first(centre_y, pixels.top), bottom = last(centre_y, pixels.bottom);
  int size = 0;
  for (int row = top; row <= bottom; ++row) {
    for (int column = left; column <= right; column += kLanes) {
      const Floats x = lane_numbers() + static_cast<float>(column), dx = x - centre_x;
      const Floats value = load(pixels.origin + row * pixels.stride + column);
      const float y = static_cast<float>(row), dy = y - centre_y;
      const Packer packer((dx * dx < reach * reach - dy * dy) & !isnan(value));
      packer(disc.x + size, x), packer(disc.value + size, value), store(disc.y + size, y);
      size += packer.count();
    }
  }
  store(disc.x + size, 0), store(disc.y + size, 0), store(disc.value + size, 0);

  Floats counts = 0, sums = 0, squares = 0;
  for (int i = 0; i < size; i += kLanes) {
    const Floats dx = load(disc.x + i) - centre_x, dy = load(disc.y + i) - centre_y;
    const Floats t = clamp((reach - sqrt(dx * dx + dy * dy)) * (1 / Disc::kRim), 0, 1);
    const Floats weight = select(first_lanes(size - i), t * t * (3.0f - 2.0f * t), Floats(0));
    store(disc.root_weight + i, sqrt(weight));
    counts += weight, sums += weight * load(disc.value + i);
  }
  const float count = reduce_add(counts), mean = reduce_add(sums) / count;
  for (int i = 0; i < size; i += kLanes) {
    const Floats value = load(disc.value + i) - mean, weighted = value * load(disc.root_weight + i);
    store(disc.value + i, value);
    squares += weighted * weighted;
  }
  disc.size = size, disc.radius = radius;
  disc.count = count, disc.variance = reduce_add(squares) / count;
}

// A step from -1 to 1 that a unit Gaussian has blurred, and its slope. They are fitted polynomials,
// good to 3e-4 and 2e-3, and take half the time of an exponential.
EDGEFOLD_INLINE Floats step(Floats u) {
  u = clamp(u, -3.6f, 3.6f);
  const Floats s = u * u, tail = 1.744997e-4f + s * (-7.814978e-6f + s * 1.509012e-7f);
  return u * (0.7986634f + s * (-0.1341013f + s * (0.02022901f + s * (-0.002279146f + s * tail))));
}

EDGEFOLD_INLINE Floats bell(Floats u) {
  const Floats s = at_most(u * u, 19), root = 0.97222f + s * (-0.060207f + s * 0.0015786f);
  const Floats square = root * root, fourth = square * square;
  return fourth * fourth - 6.3e-4f;
}

struct Step {
  Floats slope, value;

  EDGEFOLD_INLINE explicit Step(Floats u) : slope(bell(u)), value(step(u)) {}
};

class JunctionModel : public Junction {
 public:
  EDGEFOLD_INLINE explicit JunctionModel(const float* parameters) : p_(parameters) {
    const float cos_u = cosf(p_[kNormalU]), sin_u = sinf(p_[kNormalU]);
    const float cos_v = cosf(p_[kNormalV]), sin_v = sinf(p_[kNormalV]);
    sharpness_ = 1 / p_[kBlur];
    cos_u_ = cos_u * sharpness_, sin_u_ = sin_u * sharpness_;
    cos_v_ = cos_v * sharpness_, sin_v_ = sin_v * sharpness_;
    rho_ = cos_u * cos_v + sin_u * sin_v, sine_ = sin_u * cos_v - cos_u * sin_v;
    secant_ = 1 / (fabsf(sine_) > 0.01f ? fabsf(sine_) : 0.01f);

    // Gauss-Legendre's three nodes, over the angle between a right angle and this one.
    static constexpr float kPlaces[kMaxLanes] = {0.1127017f, 0.5f, 0.8872983f};
    const float span = asinf(fabsf(rho_) < 1 ? rho_ : copysignf(1, rho_));
    const Normal nodes(-span * load(kPlaces));
    store(node_rhos_, nodes.y), store(node_secants_, 1.0f / nodes.x);
    node_weights_[0] = node_weights_[2] = span * (5.0f / 18), node_weights_[1] = span * (8.0f / 18);
  }

  // The derivative by each parameter.
  EDGEFOLD_INLINE void operator()(Floats x, Floats y, Floats* slopes) const {
    x -= p_[kX], y -= p_[kY];
    const Floats u = x * cos_u_ + y * sin_u_, v = x * cos_v_ + y * sin_v_;
    const Step step_u(u), step_v(v), v_on_u((v - rho_ * u) * secant_),
        u_on_v((u - rho_ * v) * secant_);
    // The blurred product of the two steps is a bivariate normal probability. Its derivative in
    // the correlation rho is the density, which is integrated from the right angle.
    Floats skew = 0;
    for (int k = 0; k < 3; ++k)
      skew += node_weights_[k] * bell((v - node_rhos_[k] * u) * node_secants_[k]);
    const Floats by_u = step_u.slope * (p_[kStepU] + p_[kCross] * v_on_u.value);
    const Floats by_v = step_v.slope * (p_[kStepV] + p_[kCross] * u_on_v.value);
    const Floats by_opening = p_[kCross] * secant_ * sine_ * step_u.slope * v_on_u.slope;
    slopes[kX] = -cos_u_ * by_u - cos_v_ * by_v;
    slopes[kY] = -sin_u_ * by_u - sin_v_ * by_v;
    slopes[kNormalU] = by_u * (y * cos_u_ - x * sin_u_) - by_opening;
    slopes[kNormalV] = by_v * (y * cos_v_ - x * sin_v_) + by_opening;
    slopes[kBlur] = -sharpness_ * (by_u * u + by_v * v);
    slopes[kBase] = 1, slopes[kStepU] = step_u.value, slopes[kStepV] = step_v.value;
    slopes[kCross] = step_u.value * step_v.value + step_u.slope * skew;
  }

 private:
  const float* p_;
  float sharpness_, cos_u_, sin_u_, cos_v_, sin_v_, rho_, sine_, secant_;
  float node_rhos_[kLanes], node_secants_[kLanes], node_weights_[3];
};

class ArcModel : public Arc {
 public:
  EDGEFOLD_INLINE explicit ArcModel(const float* parameters)
      : p_(parameters),
        cos_(cosf(p_[kNormal])),
        sin_(sinf(p_[kNormal])),
        sharpness_(1 / p_[kBlur]) {}

  EDGEFOLD_INLINE void operator()(Floats x, Floats y, Floats* slopes) const {
    const Floats bend = 0.5f * (x * x + y * y);
    const Floats u = (p_[kOffset] + x * cos_ + y * sin_ + p_[kCurvature] * bend) * sharpness_;
    const Step edge(u);
    const Floats by_distance = p_[kStep] * sharpness_ * edge.slope;
    slopes[kOffset] = by_distance, slopes[kNormal] = by_distance * (y * cos_ - x * sin_);
    slopes[kCurvature] = by_distance * bend, slopes[kBlur] = -by_distance * u;
    slopes[kBase] = 1, slopes[kStep] = edge.value;
  }

 private:
  const float* p_;
  float cos_, sin_, sharpness_;
};

// Row kRow of a Gram matrix and those before it. One row's sums fit the registers.
template <int kRow, int kColumns>
EDGEFOLD_INLINE void add_products(const Floats (*table)[kColumns], int vectors, Floats* triangle) {
  if constexpr (kRow > 0) add_products<kRow - 1>(table, vectors, triangle);
  Floats sums[kRow + 1];
  EDGEFOLD_UNROLL(16)
  for (int k = 0; k <= kRow; ++k) sums[k] = 0;
  for (int i = 0; i < vectors; ++i) {
    EDGEFOLD_UNROLL(16)
    for (int k = 0; k <= kRow; ++k) sums[k] += table[i][kRow] * table[i][k];
  }
  EDGEFOLD_UNROLL(16)
  for (int k = 0; k <= kRow; ++k) triangle[kRow * (kRow + 1) / 2 + k] = sums[k];
}

template <class Model, int kFirst>
void linearise(const float* parameters, const Disc& disc, float* gram) {
  constexpr int kColumns = Model::kCount - kFirst + 1, kSums = kColumns * (kColumns + 1) / 2;
  const Model model(parameters);
  Floats table[Disc::kRoom / kLanes][kColumns];
  int vectors = 0;
  for (int i = 0; i < disc.size; i += kLanes, ++vectors) {
    Floats slopes[Model::kCount], error = load(disc.value + i);
    model(load(disc.x + i), load(disc.y + i), slopes);
    const Floats root = load(disc.root_weight + i);
    EDGEFOLD_UNROLL(16)
    for (int k = kFirst; k < Model::kCount; ++k) {
      if (k >= Model::kBase) error -= parameters[k] * slopes[k];
      table[vectors][k - kFirst] = root * slopes[k];
    }
    table[vectors][kColumns - 1] = root * error;
  }
  Floats triangle[(kSums + kLanes - 1) / kLanes * kLanes];
  for (int k = kSums; k % kLanes; ++k) triangle[k] = 0;
  add_products<kColumns - 1>(table, vectors, triangle);
  for (int k = 0; k < kSums; k += kLanes) store(gram + k, row_sums(triangle + k));
}

}  // namespace

template <>
const CornerModelKernels& kernel_table<CornerModelKernels, kIsa>() {
  static constexpr CornerModelKernels table{
      cut, linearise<JunctionModel, 0>, linearise<JunctionModel, Junction::kBase>,
      linearise<ArcModel, 0>, linearise<ArcModel, Arc::kBase>};
  return table;
}

}  // namespace edgefold
