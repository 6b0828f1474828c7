// The arrays of the .npz files in python/edgefold/data/, which cpp/cmake/embed.cmake compiles in.
#pragma once

#include <cstring>
#include <stdexcept>
#include <string>
#include <type_traits>
#include <vector>

namespace edgefold::api {

struct EmbeddedArray {
  std::string file, name;  // without .npz and .npy
  std::string dtype;       // NumPy's, without the byte order: "f4", "u1", "b1", "U230"
  std::vector<int> shape;
  const unsigned char* data;  // row-major and little-endian
  std::size_t bytes;

  // T must be the array's own type; std::uint8_t serves for bool, and char32_t for text.
  template <class T>
  std::vector<T> values() const {
    const char kind = std::is_floating_point_v<T> ? 'f' : std::is_signed_v<T> ? 'i' : 'u';
    const std::string stored = dtype == "b1" ? "u1" : dtype[0] == 'U' ? "u4" : dtype;
    if (stored != kind + std::to_string(sizeof(T)))
      throw std::logic_error("the array " + name + " of " + file + " holds " + dtype);
    std::vector<T> copy(bytes / sizeof(T));
    if (bytes > 0) std::memcpy(copy.data(), data, bytes);
    return copy;
  }
};

const std::vector<EmbeddedArray>& embedded_arrays();

inline const EmbeddedArray& embedded_array(const std::string& file, const std::string& name) {
  for (const EmbeddedArray& array : embedded_arrays()) {
    if (array.file == file && array.name == name) return array;
  }
  throw std::logic_error("the array " + name + " of " + file + " is not embedded");
}

}  // namespace edgefold::api
