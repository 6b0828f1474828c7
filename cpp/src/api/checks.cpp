#include "api/checks.hpp"

#include <sstream>
#include <stdexcept>

#include "edges/detect.hpp"

namespace edgefold::api {
namespace {

constexpr int kMostThreads = 1024;

template <class... Parts>
[[noreturn]] void refuse(const Parts&... parts) {
  std::ostringstream message;
  (message << ... << parts);
  throw std::invalid_argument(message.str());
}

ImageView checked_view(const char* name, const ef::ImageView& view) {
  if (!view.data) refuse(name, " has no pixels: its data is null");
  if (std::min(view.width, view.height) < 1 ||
      std::max(view.width, view.height) > Detector::kLongestSide) {
    refuse(name, " sides must be from 1 to ", Detector::kLongestSide, " px, got ", view.width,
           " x ", view.height);
  }
  if (view.channels != 1 && view.channels != 3 && view.channels != 4)
    refuse(name, " must have 1, 3 or 4 channels, got ", view.channels);
  // The usual slip is a stride in pixels. A transposed view has its long stride on the columns.
  const Index across = std::abs(view.column_stride), down = std::abs(view.row_stride);
  if (view.height > 1 && down < view.width * across && across < view.height * down) {
    refuse(name, " rows overlap: they are ", down, " bytes apart and ", view.width * across,
           " bytes long");
  }
  // Both list the types in one order.
  const auto type = static_cast<PixelType>(view.type);
  return {static_cast<const std::byte*>(view.data),
          type,
          false,
          view.height,
          view.width,
          view.channels,
          view.row_stride,
          view.column_stride,
          view.channel_stride};
}

}  // namespace

Tile checked_tile(const ef::ImageView& image, const ef::ImageOptions& options) {
  check_threads(options.threads);
  Tile tile{checked_view("image", image), {}};
  if (!options.mask) return tile;
  const ImageView& mask = tile.mask = checked_view("mask", *options.mask);
  if (mask.channels != 1 || (mask.type != PixelType::u8 && mask.type != PixelType::i8))
    refuse("mask must have one byte for each pixel");
  if (mask.width != image.width || mask.height != image.height) {
    refuse("mask must have the image's size ", image.width, " x ", image.height, ", got ",
           mask.width, " x ", mask.height);
  }
  return tile;
}

void check_mask_size(Index height, Index width) {
  if (std::min(height, width) >= 1 && std::max(height, width) <= Detector::kLongestSide) return;
  throw std::invalid_argument("a mask needs the image's height and width, got " +
                              std::to_string(height) + " x " + std::to_string(width));
}

void check_threads(int threads) { check_range("threads", threads, 0, kMostThreads); }

void check_range(const char* name, Index value, Index least, Index most) {
  if (value < least || value > most)
    refuse(name, " must be from ", least, " to ", most, ", got ", value);
}

void check_amount(const char* name, std::optional<double> value) {
  if (value && !(*value >= 0 && std::isfinite(*value)))
    refuse(name, " must be finite and not negative, got ", *value);
}

}  // namespace edgefold::api

ef::ImageView ef::ImageView::from_bgr() const {
  edgefold::api::check_range("the channels of BGR pixels", channels, 3, 4);
  ImageView rgb = *this;
  rgb.channels = 3, rgb.channel_stride = -channel_stride;
  if (data) rgb.data = static_cast<const std::byte*>(data) + 2 * channel_stride;
  return rgb;
}
