#include "edgefold/filtering.hpp"

#include <stdexcept>

#include "api/checks.hpp"
#include "api/embedded.hpp"
#include "filtering/denoise.hpp"
#include "filtering/smooth_along.hpp"

namespace ef {
namespace {

namespace api = edgefold::api;
namespace core = edgefold::filtering;

core::Filters shipped_filters() {
  const auto array = [](const char* name) {
    return api::embedded_array("denoise_filters", name).values<float>();
  };
  static const std::vector<float> shrinkage = array("shrinkage"), banks = array("filters");
  return {shrinkage.data(), banks.data()};
}

// Calls filter(result) on a copy of the image.
template <class T, class Filter>
std::vector<T> filtered(const ImageView& image, const edgefold::Tile& tile, Filter filter) {
  if (!std::is_floating_point_v<T> && image.type != pixel_type_of<T>())
    throw std::invalid_argument("T must be float, double or the type of the image's pixels");
  const edgefold::ImageView& view = tile.pixels;
  const std::ptrdiff_t length = view.width * view.channels;
  std::vector<T> pixels(view.height * length);
  edgefold::with_pixel_type(view.type, [&](auto value) {
    T* to = pixels.data();
    for (std::ptrdiff_t y = 0; y < view.height; ++y) {
      for (std::ptrdiff_t x = 0; x < view.width; ++x) {
        for (int k = 0; k < view.channels; ++k) {
          std::memcpy(&value, view.at(y, x, k), sizeof(value));
          *to++ = static_cast<T>(value);
        }
      }
    }
  });
  filter(core::Result{reinterpret_cast<std::byte*>(pixels.data()),
                      static_cast<edgefold::PixelType>(pixel_type_of<T>()),
                      edgefold::image::grid_of(tile), length * std::ptrdiff_t{sizeof(T)}});
  return pixels;
}

}  // namespace

template <class T>
std::vector<T> denoise(const ImageView& image, const DenoiseOptions& options) {
  const edgefold::Tile tile = api::checked_tile(image, options);
  api::check_amount("noise", options.noise);
  return filtered<T>(image, tile, [&](const core::Result& result) {
    const core::NoiseProfile measured = core::measure_profile(tile);
    core::denoise(tile, options.noise ? with_white_noise(measured, *options.noise) : measured,
                  shipped_filters(), options.threads, result);
  });
}

template <class T>
std::vector<T> smooth_along(const ImageView& image, const SmoothAlongOptions& options) {
  const edgefold::Tile tile = api::checked_tile(image, options);
  if (!(options.length >= core::kShortestLength && options.length <= core::kLongestLength))
    throw std::invalid_argument("length must be from 0.5 to 32, got " +
                                std::to_string(options.length));
  return filtered<T>(image, tile, [&](const core::Result& result) {
    core::smooth_along(tile, edgefold::measure_statistics(tile), options.length, options.threads,
                       result);
  });
}

#define EDGEFOLD_FILTERS_OF(T)                                              \
  template std::vector<T> denoise(const ImageView&, const DenoiseOptions&); \
  template std::vector<T> smooth_along(const ImageView&, const SmoothAlongOptions&);

EDGEFOLD_FILTERS_OF(std::uint8_t)
EDGEFOLD_FILTERS_OF(std::int8_t)
EDGEFOLD_FILTERS_OF(std::uint16_t)
EDGEFOLD_FILTERS_OF(std::int16_t)
EDGEFOLD_FILTERS_OF(std::uint32_t)
EDGEFOLD_FILTERS_OF(std::int32_t)
EDGEFOLD_FILTERS_OF(std::uint64_t)
EDGEFOLD_FILTERS_OF(std::int64_t)
EDGEFOLD_FILTERS_OF(float)
EDGEFOLD_FILTERS_OF(double)

}  // namespace ef
