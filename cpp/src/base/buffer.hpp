// Working memory that is aligned to cache lines and reused rather than freed.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstring>
#include <memory>

#include "base/compiler.hpp"

namespace edgefold {

// Up to 32 MB of freed blocks are kept for the next call.
void* allocate_lines(std::size_t bytes);
void free_lines(void* data);

template <class T>
class Buffer {
 public:
  // Room for `count` elements. Growing loses the contents and leaves them undefined.
  T* reserve(std::size_t count) {
    if (count > capacity_) {
      capacity_ = 0;
      data_.reset();
      data_.reset(static_cast<T*>(allocate_lines(count * sizeof(T))));
      capacity_ = count;
    }
    return data();
  }

  // The same, for many calls that each want a little more. The first `kept` elements survive.
  T* grow(std::size_t count, std::size_t kept) {
    if (count > capacity_) move_to_larger(count, kept);
    return data();
  }

  T* zeroed(std::size_t count) {
    return static_cast<T*>(std::memset(reserve(count), 0, count * sizeof(T)));
  }

  T* data() const { return data_.get(); }
  std::size_t bytes() const { return capacity_ * sizeof(T); }

 private:
  EDGEFOLD_APART void move_to_larger(std::size_t count, std::size_t kept) {
    Buffer larger;
    std::copy_n(data(), kept, larger.reserve(std::max(count, 2 * capacity_)));
    *this = std::move(larger);
  }

  struct Free {
    void operator()(T* data) const { free_lines(data); }
  };
  std::unique_ptr<T, Free> data_;
  std::size_t capacity_ = 0;
};

constexpr std::ptrdiff_t divide_up(std::ptrdiff_t count, std::ptrdiff_t by) {
  return (count + by - 1) / by;
}
constexpr std::ptrdiff_t round_up(std::ptrdiff_t count, std::ptrdiff_t multiple) {
  return divide_up(count, multiple) * multiple;
}

}  // namespace edgefold
