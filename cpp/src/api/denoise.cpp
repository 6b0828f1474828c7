#include "edgefold/denoise.hpp"

#include <stdexcept>

#include "api/checks.hpp"
#include "api/manifolds.hpp"
#include "filtering/denoise.hpp"

namespace ef {

template <class T>
std::vector<T> denoise(const ImageView& image, const DenoiseOptions& options) {
  const edgefold::Tile tile = edgefold::api::checked_tile(image, options);
  edgefold::api::check_amount("noise", options.noise);
  if (image.type != pixel_type_of<T>())
    throw std::invalid_argument("denoise<T> needs T to be the type of the image's pixels");

  std::vector<T> result(image.height * image.width * image.channels);
  T* to = result.data();
  for (std::ptrdiff_t y = 0; y < image.height; ++y) {
    for (std::ptrdiff_t x = 0; x < image.width; ++x) {
      for (int k = 0; k < image.channels; ++k)
        std::memcpy(to++, tile.pixels.at(y, x, k), sizeof(T));
    }
  }
  const auto& [pca, window, normalised] = edgefold::api::denoise_manifold();
  edgefold::denoise(tile, pca, window, normalised, {options.noise, options.threads},
                    reinterpret_cast<std::byte*>(result.data()));
  return result;
}

template std::vector<std::uint8_t> denoise(const ImageView&, const DenoiseOptions&);
template std::vector<std::int8_t> denoise(const ImageView&, const DenoiseOptions&);
template std::vector<std::uint16_t> denoise(const ImageView&, const DenoiseOptions&);
template std::vector<std::int16_t> denoise(const ImageView&, const DenoiseOptions&);
template std::vector<std::uint32_t> denoise(const ImageView&, const DenoiseOptions&);
template std::vector<std::int32_t> denoise(const ImageView&, const DenoiseOptions&);
template std::vector<std::uint64_t> denoise(const ImageView&, const DenoiseOptions&);
template std::vector<std::int64_t> denoise(const ImageView&, const DenoiseOptions&);
template std::vector<float> denoise(const ImageView&, const DenoiseOptions&);
template std::vector<double> denoise(const ImageView&, const DenoiseOptions&);

}  // namespace ef
