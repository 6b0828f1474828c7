#include "edgefold/ridges.hpp"

#include <numeric>
#include <stdexcept>
#include <string>

#include "api/checks.hpp"
#include "api/manifolds.hpp"
#include "contours/mask.hpp"
#include "edges/whole_image.hpp"
#include "ridges/paths.hpp"
#include "ridges/ridges.hpp"

namespace ef {

namespace api = edgefold::api;

namespace {

edgefold::ridges::Options checked(const RidgeOptions& given, const edgefold::Tile& image) {
  api::check_amount("blur", given.blur);
  api::check_amount("min_contrast", given.min_contrast);
  api::check_amount("noise", given.noise);
  const auto [least, most] = given.widths.value_or(std::array{0.0, HUGE_VAL});
  if (!(least >= 0 && least < most)) {
    throw std::invalid_argument("widths must rise from 0 or more, got " + std::to_string(least) +
                                " and " + std::to_string(most));
  }
  return {given.polarity != Polarity::dark,
          given.polarity != Polarity::bright,
          least,
          most,
          given.blur,
          given.min_contrast,
          edgefold::transfer_for(image, given.transfer),
          given.threads};
}

}  // namespace

Ridges ridges(const ImageView& image, const RidgeOptions& options) {
  const edgefold::Tile whole = api::checked_tile(image, options);
  const edgefold::ridges::Options settings = checked(options, whole);
  edgefold::Statistics statistics = edgefold::measure_statistics(whole);
  if (options.noise) statistics.dictate_noise(*options.noise);

  Ridges result{{}, statistics.channel_noise()};
  edgefold::for_tiles(
      whole, edgefold::ridges::kHalo, [&](const edgefold::Tile& tile, const edgefold::Bounds& own) {
        const auto found = edgefold::ridges::find_ridges(tile, statistics,
                                                         api::bar_manifold().tables, settings, own);
        const auto& c = found.columns;
        for (edgefold::Index i = 0; i < found.count; ++i)
          result.points.push_back({c.x[i], c.y[i], c.angle[i], c.width[i], c.blur[i], c.contrast[i],
                                   c.position_std[i], c.width_std[i]});
      });
  return result;
}

RidgePaths contours(const Ridges& ridges) {
  if (ridges.points.size() > INT32_MAX / 2)
    throw std::invalid_argument("paths are limited to 2^30 points");
  std::vector<double> x, y;
  std::vector<float> angle, width, contrast;
  for (const RidgePoint& point : ridges.points) {
    x.push_back(point.x), y.push_back(point.y), angle.push_back(point.angle);
    width.push_back(point.width), contrast.push_back(point.contrast);
  }
  const auto traced =
      edgefold::ridges::trace_paths({x.data(), y.data(), angle.data(), width.data(),
                                     contrast.data(), static_cast<std::int32_t>(x.size())});

  RidgePaths result;
  for (const auto& place : traced.junctions) result.junctions.push_back({place.x, place.y});
  for (std::size_t k = 0; k < traced.closed.size(); ++k) {
    RidgePath path{{{}, ridges.noise},
                   traced.closed[k] != 0,
                   traced.ends_at[k],
                   traced.lengths[k],
                   traced.widths[k]};
    for (auto i = traced.offsets[k]; i < traced.offsets[k + 1]; ++i)
      path.points.push_back(ridges.points[traced.order[i]]);
    result.paths.push_back(std::move(path));
  }
  return result;
}

std::vector<std::uint8_t> to_mask(const RidgePaths& paths, std::ptrdiff_t height,
                                  std::ptrdiff_t width) {
  api::check_mask_size(height, width);
  std::vector<double> x, y;
  edgefold::Contours lines;
  const auto add_junction = [&](int k) {
    api::check_range("ends_at", k, -1, static_cast<edgefold::Index>(paths.junctions.size()) - 1);
    if (k >= 0) x.push_back(paths.junctions[k][0]), y.push_back(paths.junctions[k][1]);
  };
  for (const RidgePath& path : paths.paths) {
    add_junction(path.ends_at[0]);
    for (const RidgePoint& point : path.points) x.push_back(point.x), y.push_back(point.y);
    add_junction(path.ends_at[1]);
    lines.offsets.push_back(x.size()), lines.closed.push_back(path.closed);
  }
  lines.order.resize(x.size());
  std::iota(lines.order.begin(), lines.order.end(), 0);
  std::vector<std::uint8_t> mask(height * width);
  edgefold::draw_contours(lines, x.data(), y.data(), height, width, mask.data(), true);
  return mask;
}

}  // namespace ef
