#include "image/tensor.hpp"

namespace edgefold::image {

Rows gradients(Rows image, GradientFilter filter, int depth) {
  const Grid grid = image->grid();
  return computed({grid, GradientRow::channels}, depth, [=](Index y, float* to) {
    const int radius = radius_of(filter);
    const float* rows[2 * GradientTaps::kMostRadius + 1];
    for (int k = -radius; k <= radius; ++k) rows[k + radius] = image->row(y + k);
    kernels<TensorKernels>().gradients(filter, rows, grid.width, grid.stride(), to);
  });
}

Rows tensors(Rows gradients, const Window& window, int depth) {
  const auto pooler = std::make_shared<TensorPooler>(std::move(gradients), window);
  return computed({pooler->grid(), TensorRow::channels}, depth,
                  [=](Index y, float* to) { pooler->pool_products(y, to); });
}

void TensorPooler::pool_products(Index y, float* to) {
  const float* const* rows = rows_under(y);
  if (window_.step == 2 && window_.taps() == 4 && in_.left % 2 == 0) {
    kernels<TensorKernels>().halved_gram(rows, in_.stride(), window_.weights.data(), out_.width,
                                         out_.stride(), to);
  } else {
    kernels<TensorKernels>().gram(rows, in_.stride(), window_.weights.data(), window_.taps(),
                                  in_.width, stride_, scratch(0));
    for (int channel = 0; channel < TensorRow::support; ++channel) {
      pool_along(scratch(channel), to + channel * out_.stride());
    }
  }
  float* const last = to + TensorRow::support * out_.stride();
  if (const float* found = support(y, rows, last); found != last)
    std::copy_n(found, out_.width, last);
}

const float* TensorPooler::support(Index y, const float* const* rows, float* spare) {
  const float* known = steady_.find(first_row(y), window_.taps(), in_.width, [&](Index k) {
    return rows[k] + GradientRow::trust * in_.stride();
  });
  if (known) return known;
  kernels<TensorKernels>().pool_trust(rows, in_.stride(), window_.weights.data(), window_.taps(),
                                      in_.width, scratch(0));
  pool_along(scratch(0), spare);
  steady_.remember(spare, out_.width);
  return spare;
}

}  // namespace edgefold::image
