#include "edgefold/orientation.hpp"

#include <stdexcept>

#include "api/checks.hpp"
#include "orientation/field.hpp"
#include "orientation/square_pixels.hpp"
#include "orientation/volume/volume.hpp"

namespace ef {
namespace {

namespace api = edgefold::api;
namespace core = edgefold::orientation;

template <std::size_t kAxes>
std::array<double, kAxes> checked_reductions(const std::array<double, kAxes>& spacing) {
  const double longest = *std::max_element(spacing.begin(), spacing.end());
  for (const double side : spacing) {
    if (!(side > 0 && std::isfinite(side) && longest <= core::kMostReduction * side))
      throw std::invalid_argument(
          "spacing must be positive, and at most 100 times itself on another axis");
  }
  return core::reductions_of(spacing);
}

void check_blocks(int window, int step) {
  api::check_range("window", window, 2, 255);
  api::check_range("step", step, 1, 4096);
}

ImageView slice_of(const VolumeView& volume, std::ptrdiff_t z) {
  ImageView slice = volume.first;
  if (slice.data) slice.data = static_cast<const std::byte*>(slice.data) + z * volume.slice_stride;
  return slice;
}

core::Options checked_plan(const OrientationOptions& options) {
  const bool is_adaptive = options.method == OrientationMethod::adaptive;
  const bool is_single = options.method == OrientationMethod::single;
  const int levels = options.levels.value_or(is_adaptive ? 5 : is_single ? 1 : 4);
  check_blocks(options.window, options.step);
  api::check_range("levels", levels, 1, is_single ? 1 : 8);
  return {is_adaptive ? core::Method::adaptive : core::Method::multiscale, options.window, levels,
          options.step, checked_reductions(options.spacing)};
}

}  // namespace

Field orientation(const ImageView& image, const OrientationOptions& options) {
  const edgefold::Tile tile = api::checked_tile(image, options);
  const core::Options plan = checked_plan(options);
  const auto grid = edgefold::image::grid_of(tile).coarser(plan.step);
  const std::size_t size = grid.height * grid.width;

  Field field;
  field.width = grid.width, field.height = grid.height;
  for (auto* plane : {&field.angle, &field.coherence, &field.energy}) plane->resize(size);
  std::vector<std::uint8_t> support(size);
  const edgefold::Statistics statistics = edgefold::measure_statistics(tile);
  core::measure(
      tile, statistics, plan, options.threads,
      {grid, {field.angle.data(), field.coherence.data(), field.energy.data(), support.data()}});
  if (options.p_values) {
    field.p_value.resize(size);
    const auto [samples, power] =
        core::independent_samples(plan, statistics.noise_model.independence);
    edgefold::kernels<edgefold::OrientationKernels>().p_value(
        field.coherence.data(), support.data(), samples, power, size, field.p_value.data());
  }
  return field;
}

Field3D orientation3d(const VolumeView& volume, const Orientation3DOptions& options) {
  api::check_range("the volume's depth", volume.depth, 3, 1 << 20);
  if (options.mask)
    api::check_range("the mask's depth", options.mask->depth, volume.depth, volume.depth);
  check_blocks(options.window, options.step);
  api::check_range("levels", options.levels, 1, 5);
  const core::volume::Options plan{options.window, options.levels, options.step,
                                   checked_reductions(options.spacing)};
  const auto slice = [&](std::ptrdiff_t z) {
    const auto mask = options.mask ? std::optional(slice_of(*options.mask, z)) : std::nullopt;
    return api::checked_tile(slice_of(volume, z), {mask, options.threads});
  };
  const core::volume::Volume whole{
      {0, volume.depth}, edgefold::image::grid_of(slice(0)), slice, true};
  const auto grid = whole.grid.coarser(plan.step);

  Field3D field;
  field.width = grid.width, field.height = grid.height;
  field.depth = edgefold::divide_up(volume.depth, plan.step);
  const std::size_t size = field.depth * grid.height * grid.width;
  field.vector.resize(3 * size), field.coherence.resize(size), field.energy.resize(size);
  core::volume::measure(whole, core::volume::measure_statistics(whole), plan, options.threads,
                        {{0, field.depth},
                         grid,
                         {field.vector.data(), field.coherence.data(), field.energy.data()},
                         grid.height * grid.width,
                         grid.width});
  return field;
}

}  // namespace ef
