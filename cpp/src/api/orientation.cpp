#include "edgefold/orientation.hpp"

#include "api/checks.hpp"
#include "orientation/field.hpp"

namespace ef {
namespace {

namespace api = edgefold::api;
namespace core = edgefold::orientation;

core::Options checked_plan(const OrientationOptions& options) {
  const bool is_adaptive = options.method == OrientationMethod::adaptive;
  const bool is_single = options.method == OrientationMethod::single;
  const int levels = options.levels.value_or(is_adaptive ? 5 : is_single ? 1 : 4);
  api::check_range("window", options.window, 2, 255);
  api::check_range("levels", levels, 1, is_single ? 1 : 8);
  api::check_range("step", options.step, 1, 4096);
  return {is_adaptive ? core::Method::adaptive : core::Method::multiscale, options.window, levels,
          options.step};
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

}  // namespace ef
