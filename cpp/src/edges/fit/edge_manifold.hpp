// The detector's manifold, from the arrays of its file to the tables that the kernels read.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "base/buffer.hpp"
#include "edges/fit/tables.hpp"

namespace edgefold {

class EdgeManifold {
 public:
  struct Array {
    std::vector<std::ptrdiff_t> shape;
    std::vector<float> values;  // row-major
  };

  // docs/manifolds.md lists the names. Throws std::invalid_argument if an array does not suit.
  explicit EdgeManifold(const std::function<Array(const std::string& name)>& array_named);

  const RealCells& real() const { return *real_.data(); }
  const CleanCells& clean() const { return clean_; }

 private:
  Buffer<RealCells> real_;
  Buffer<CleanCell> cells_;
  std::vector<std::uint8_t> lookup_;
  CleanCells clean_;
};

}  // namespace edgefold
