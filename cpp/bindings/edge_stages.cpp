// What each edge kernel makes of an image, for the tests that hold it against a plain twin.
#include "bindings/bindings.hpp"
#include "edges/detect.hpp"
#include "simd/dispatch.hpp"

namespace edgefold::bindings {
namespace {

py::array_t<float> copy_of(const float* data, Index rows, Index columns, Index stride) {
  return py::array_t<float>({rows, columns}, {stride * Index{sizeof(float)}, Index{sizeof(float)}},
                            data);
}

py::list planes_of(const float* first, const Block& block) {
  py::list planes;
  for (Index k = 0; k < block.channels; ++k)
    planes.append(copy_of(first + k * Block::kPlane, block.rows, block.columns, Block::kStride));
  return planes;
}

py::list pixels_of(const Block& block) {
  const IntegerPlane& plane = block.integers;
  for (int i = 0; plane.values && i < block.rows * Block::kStride; ++i)
    block.pixels[i] = (plane.values[i] - plane.zero) * plane.step;
  return planes_of(block.pixels, block);
}

py::dict edge_stages(const Tile& tile, const Statistics& statistics, const StepManifold& manifold,
                     float noise, float contrast, double srgb_white) {
  using namespace py::literals;
  const float variance = noise * noise;
  Thresholds thresholds{{noise, {variance, variance, variance}, {1, 0}, 1, contrast, 0, 1}};
  thresholds.codes = static_cast<float>(srgb_white * statistics.gain);
  const Transfer transfer = srgb_white > 0 ? Transfer::srgb(srgb_white) : Transfer();
  thresholds.curve = transfer.curve();
  const int channels = tile.pixels.colours();
  if (srgb_white == 0) thresholds.exact_unit = exact_unit(statistics);
  const Octave fine(tile, 1), coarse(tile, tuning::kSoftReduction);
  BlockPlanes planes;
  BlockFitter fitter;
  CoarseImage coarse_image;
  PointStore store;
  coarse_image.reset(coarse, channels);
  store.reset(area_of(fine), channels > 1);

  py::list blocks;
  for (int number = 0; number < store.grid().size(); ++number) {
    Block block = planes.for_area(store.grid()[number], fine, channels);
    planes.read(tile, statistics, 1, {true, transfer}, block);
    coarse_image.reduce(block);
    py::list batches;
    fitter.watch = [&](const char* stage, Columns candidates, int count) {
      batches.append(py::make_tuple(
          stage, copy_of(candidates.data, candidate::kColumns, count, Columns::kStride)));
    };
    store.add(
        number,
        [&](PointTable& to, int first) {
          return fitter.fit(block, manifold.table(), thresholds, to, first);
        },
        nullptr);
    blocks.append(py::dict("top"_a = block.y, "left"_a = block.x, "pixels"_a = pixels_of(block),
                           "integers"_a = block.integers.values != nullptr,
                           "smooth"_a = planes_of(block.smooth, block), "batches"_a = batches,
                           "first"_a = store.span(number).first,
                           "count"_a = store.span(number).count));
  }
  py::list reduced;
  if (const BlockGrid grid(area_of(coarse), channels > 1); grid.size() > 0) {
    const Block block = planes.for_area(grid[0], coarse, channels);
    coarse_image.read_block(block);
    reduced = planes_of(block.pixels, block);
  }

  const py::array keys(store.size(), store.rows().keys);
  Chains chains;
  chains.link(store, 1);
  chains.follow();
  py::list paths;
  for (int k = 0; k < chains.path_count(); ++k)
    paths.append(py::array(chains.path(k).size(), chains.path(k).entries()));
  const Index size = store.size();
  return py::dict(
      "stride"_a = Block::kStride, "blocks"_a = blocks, "reduced"_a = reduced,
      "points"_a =
          py::bytes(reinterpret_cast<const char*>(store.rows().points), size * sizeof(Point)),
      "keys"_a = keys, "lumas"_a = py::array(channels > 1 ? size : 0, store.rows().lumas),
      "nodes"_a = py::array(size, chains.linker().nodes()), "paths"_a = paths,
      "finished"_a = to_dict(chains.finish({0, 0, 1, 1, 1.0f / 12})));
}

// `soft` are the words of SoftPoints. Returns the three lists of Meetings.
py::tuple edge_meetings(const std::string& points, const Array<std::int32_t>& entries,
                        const Array<std::int32_t>& owners, const Array<float>& soft) {
  const auto count = static_cast<int>(entries.size()), rows = static_cast<int>(owners.shape(0)),
             columns = static_cast<int>(owners.shape(1));
  std::vector<std::int32_t> kept(count + 2 * kMaxLanes, 1), padded(kept);
  std::copy_n(entries.data(), count, padded.data());
  Path path;
  path.append(padded.data(), kept.data(), count);
  Meetings& met = path.room_for_meetings();
  kernels<ChainKernels>().meet(reinterpret_cast<const Point*>(points.data()), path.entries(), count,
                               {owners.data(), columns, rows, columns, 0, 0,
                                reinterpret_cast<const SoftPoint*>(soft.data())},
                               met);
  return py::make_tuple(py::array(met.overruled_count, met.overruled),
                        py::array(met.count, met.place), py::array(met.count, met.owner));
}

}  // namespace

void bind_edge_stages(py::module_& module) {
  module.def("edge_stages", &edge_stages);
  module.def("edge_meetings", &edge_meetings);
}

}  // namespace edgefold::bindings
