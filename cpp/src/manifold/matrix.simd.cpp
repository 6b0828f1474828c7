#include "manifold/matrix_kernels.hpp"
#include "simd/lanes.hpp"

namespace edgefold {
namespace {

// A block of the product stays in registers: 24 of AVX-512's 32, or 12 of the others' 16.
constexpr int kRows = 6;
constexpr int kMostVectors = kLanes == 16 ? 4 : 2;

// One strip of columns, kVectors wide. Its part of `right` stays in cache while the rows go by.
template <int kVectors>
void multiply_strip(const StridedMatrix& left, const float* right, std::ptrdiff_t width,
                    float* product) {
  for (std::ptrdiff_t first = 0; first < left.rows; first += kRows) {
    std::ptrdiff_t row[kRows];  // past the end, the last row is done again
    Floats sums[kRows][kVectors];
    EDGEFOLD_UNROLL(6)
    for (int i = 0; i < kRows; ++i) {
      row[i] = first + i < left.rows ? first + i : left.rows - 1;
      for (int v = 0; v < kVectors; ++v) sums[i][v] = 0.0f;
    }
    for (std::ptrdiff_t k = 0; k < left.columns; ++k) {
      EDGEFOLD_UNROLL(6)
      for (int i = 0; i < kRows; ++i) {
        const Floats factor = left.data[row[i] * left.row_stride + k * left.column_stride];
        EDGEFOLD_UNROLL(4)
        for (int v = 0; v < kVectors; ++v) {
          sums[i][v] = xsimd::fma(factor, load(right + k * width + v * kLanes), sums[i][v]);
        }
      }
    }
    EDGEFOLD_UNROLL(6)
    for (int i = 0; i < kRows; ++i) {
      EDGEFOLD_UNROLL(4)
      for (int v = 0; v < kVectors; ++v) store(product + row[i] * width + v * kLanes, sums[i][v]);
    }
  }
}

template <int kVectors>
void multiply_from(std::ptrdiff_t column, const StridedMatrix& left, const float* right,
                   std::ptrdiff_t width, float* product) {
  for (; column + kVectors * kLanes <= width; column += kVectors * kLanes) {
    multiply_strip<kVectors>(left, right + column, width, product + column);
  }
  if constexpr (kVectors > 1) multiply_from<kVectors / 2>(column, left, right, width, product);
}

void multiply(const StridedMatrix& left, const float* right, std::ptrdiff_t width, float* product) {
  multiply_from<kMostVectors>(0, left, right, width, product);
}

}  // namespace

template <>
const MatrixKernels& kernel_table<MatrixKernels, kIsa>() {
  static constexpr MatrixKernels table{multiply};
  return table;
}

}  // namespace edgefold
