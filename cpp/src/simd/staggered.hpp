// One loop for several stages, each working a vector behind the one before.
//
// A stage is a long chain of dependent steps. The processor can only overlap chains that lie close
// together in the program, and those of different stages need different units.
#pragma once

#include "simd/lanes.hpp"

namespace edgefold {
namespace {

// Calls each stage with 0, kLanes, ... below `count`, always after the earlier stages.
template <class... Stage>
EDGEFOLD_INLINE void staggered(int count, Stage... stages) {
  for (int i = 0, end = count + kLanes * static_cast<int>(sizeof...(Stage) - 1); i < end;
       i += kLanes) {
    int at = i + kLanes;
    ((at -= kLanes, static_cast<unsigned>(at) < static_cast<unsigned>(count) ? stages(at) : void()),
     ...);
  }
}

// What the stages pass on to each other, by the place of its vector.
template <class Record>
class InFlight {
 public:
  EDGEFOLD_INLINE Record& operator[](unsigned i) { return records_[i / kLanes % kMostStages]; }

 private:
  static constexpr unsigned kMostStages = 8;
  Record records_[kMostStages];
};

// Fills a column's last vector with copies of its last element, so that every lane is harmless.
template <class T>
EDGEFOLD_INLINE void repeat_last(int count, T* column) {
  if (count % kLanes) store(column + count, xsimd::batch<T>(column[count - 1]));
}

}  // namespace
}  // namespace edgefold
