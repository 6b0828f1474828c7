#include "filtering/holes.hpp"

#include <algorithm>
#include <vector>

#include "base/threads.hpp"
#include "filtering/plane_kernels.hpp"

namespace edgefold::filtering {

void fill_holes(float* first, Index stride, Index height, Index width, int depth) {
  const auto& table = kernels<PlaneKernels>();
  std::vector<float> filled(width + kMaxLanes), waiting(width + kMaxLanes);
  std::vector<float*> rows(height);
  for (Index y = 0; y < height; ++y) rows[y] = first + y * stride;

  for (int layer = 0; layer < depth; ++layer) {
    const auto is_whole = [&](const float* row) { return !table.has_holes(row, width); };
    rows.erase(std::remove_if(rows.begin(), rows.end(), is_whole), rows.end());
    // A row is replaced only once the next has read it.
    for (std::size_t k = 0; k <= rows.size(); ++k, filled.swap(waiting)) {
      if (k % 64 == 0) stop_if_interrupted();
      if (k < rows.size()) table.fill(rows[k], stride, width, filled.data());
      if (k > 0) std::copy_n(waiting.data(), width, rows[k - 1]);
    }
  }
}

}  // namespace edgefold::filtering
