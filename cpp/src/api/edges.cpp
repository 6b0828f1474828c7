#include "edgefold/edges.hpp"

#include <numeric>
#include <stdexcept>
#include <string>

#include "api/checks.hpp"
#include "api/manifolds.hpp"
#include "contours/of_edges.hpp"
#include "edges/whole_image.hpp"

namespace ef {

namespace api = edgefold::api;

struct Detector::Buffers : edgefold::Detector {};

Detector::Detector(const DetectOptions& options) : options_(options) {
  api::check_amount("min_contrast", options.min_contrast);
  api::check_amount("noise", options.noise);
  api::check_threads(options.threads);
  if (options.scale != 1 && options.scale != 2 && options.scale != 4)
    throw std::invalid_argument("scale must be 1, 2 or 4, got " + std::to_string(options.scale));
}

Detector::Detector(Detector&&) noexcept = default;
Detector& Detector::operator=(Detector&&) noexcept = default;
Detector::~Detector() = default;

Edges Detector::operator()(const ImageView& frame) {
  const edgefold::Tile tile = api::checked_tile(frame, options_);
  if (!buffers_) buffers_ = std::make_unique<Buffers>();
  return edgefold::detect_whole(tile, api::edge_manifold(), options_,
                                edgefold::transfer_for(tile, options_.transfer), *buffers_);
}

Edges detect(const ImageView& image, const DetectOptions& options) {
  return Detector(options)(image);
}

std::vector<Contour> contours(const Edges& edges, int threads) {
  api::check_threads(threads);
  const edgefold::Contours traced = edgefold::trace_contours(edges, threads);
  const std::int32_t* const order = traced.order.data();
  std::vector<Contour> result;
  result.reserve(traced.closed.size());
  for (std::size_t k = 0; k < traced.closed.size(); ++k) {
    result.push_back(
        {edgefold::selection(edges, order + traced.offsets[k], order + traced.offsets[k + 1]),
         traced.closed[k] != 0});
  }
  return result;
}

std::vector<std::uint8_t> to_mask(const Edges& edges, std::ptrdiff_t height, std::ptrdiff_t width) {
  api::check_mask_size(height, width);
  return edgefold::mask_of(edges, edgefold::trace_contours(edges, 0), height, width);
}

std::vector<std::uint8_t> to_mask(const Contour& contour, std::ptrdiff_t height,
                                  std::ptrdiff_t width) {
  api::check_mask_size(height, width);
  edgefold::Contours one{std::vector<std::int32_t>(contour.points.size()),
                         {0, static_cast<std::int64_t>(contour.points.size())},
                         {contour.closed}};
  std::iota(one.order.begin(), one.order.end(), 0);
  return edgefold::mask_of(contour, one, height, width);
}

}  // namespace ef
