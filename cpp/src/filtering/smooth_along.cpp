// Passes of [1 2 1] along the field, each with twice the stride of the last, add up to a tent. So
// the time grows as the logarithm of the length, and the path bends with the field.
#include "filtering/smooth_along.hpp"

#include <stdexcept>

#include "base/threads.hpp"
#include "filtering/steer_kernels.hpp"
#include "image/row_reader.hpp"
#include "orientation/adaptive.hpp"

namespace edgefold::filtering {
namespace {

// Measured coarsely, with a sample for each square.
const orientation::Options kField{orientation::Method::adaptive, 11, 3, kSteeredSide};

// A path turns by at most a radian in the longest stride, which takes it this much further.
constexpr float kBentReach = 1.12f;

// Blocks are cut as for this margin over the number of threads. Larger ones repeat less work.
constexpr Index kLeastMargin = 60;
// The width that gives a plane the kernel's stride. The longest length has blocks of 652 px with
// their margins.
constexpr Index kWidestArea = kSteeredStride - 3 * kMaxLanes;

// The strides whose passes have this sigma together, from one of at most 1.6 px.
std::vector<float> strides_for(double sigma) {
  for (int passes = 1;; ++passes) {
    const double first = sigma * std::sqrt(6 / (std::pow(4, passes) - 1));
    if (first > 1.6) continue;
    std::vector<float> strides;
    for (int k = 0; k < passes; ++k) strides.push_back(static_cast<float>(std::ldexp(first, k)));
    return strides;
  }
}

struct Pass {
  bool across;
  float stride;
  float gain = 1;  // each pass makes values 4 times as large, and the last undoes that

  Index reach() const {
    return round_up(static_cast<Index>(kBentReach * stride) + 1, kSteeredSide);
  }
};

// Where nothing is oriented, the smoothing is round, and much shorter.
struct Plan {
  std::vector<Pass> passes;
  float round_share;  // of the length
  Index reach = 0;

  explicit Plan(double length) {
    const double round = std::min(std::sqrt(length) / 2, length);
    round_share = static_cast<float>(round / length);
    for (const bool across : {false, true}) {
      const std::vector<float> strides = strides_for(across ? round : length);
      for (const float stride : strides) passes.push_back({across, stride});
    }
    // The longest first, so that the rest smooth over the seams between squares.
    std::stable_sort(passes.begin(), passes.end(),
                     [](const Pass& a, const Pass& b) { return a.stride > b.stride; });
    passes.back().gain = std::ldexp(1.0f, -2 * static_cast<int>(passes.size()));
    for (const Pass& pass : passes) reach += pass.reach();
  }
};

// The paths of all the tile's squares.
class Steering {
 public:
  Steering(const Tile& tile, const Statistics& statistics, const Plan& plan, int threads)
      : squares(image::grid_of(tile).coarser(kSteeredSide)),
        paths_{{squares, SteeringRow::channels}},
        straight_(squares.width + kMaxLanes) {
    const Index width = squares.width, size = squares.height * width;
    Buffer<float> field;
    Buffer<std::uint8_t> support;
    float *const angle = field.reserve(3 * size + kMaxLanes), *const coherence = angle + size;
    std::fill_n(angle + 3 * size, kMaxLanes, 0.0f);
    orientation::adaptive::measure_coarsely(
        tile, statistics, kField, threads,
        {squares, {angle, coherence, coherence + size, support.reserve(size)}});
    paths_.memory = memory_.reserve(paths_.layout.size());
    image::for_bands(squares, threads, [&](Index first, Index end) {
      std::vector<float> padded(width + 2 + kMaxLanes);
      for (Index y = first - squares.top; y < end - squares.top; ++y) {
        const float* const row = angle + y * width;
        std::copy_n(row, width, &padded[1]);
        padded[0] = row[0], padded[width + 1] = row[width - 1];
        kernels<SteerKernels>().steer(
            {row, coherence + y * width, &padded[0], &padded[2], row - width * (y > 0),
             row + width * (y + 1 < squares.height)},
            plan.round_share, 1 / plan.passes[0].stride, width, squares.stride(),
            paths_.row(squares.top + y));
      }
    });
  }

  Paths from(Index y, Index x, bool across) const {
    using Row = SteeringRow;
    const auto path = [&](int channel) { return at(paths_, y, x, channel); };
    if (across) return {path(Row::across_x), path(Row::across_y), &straight_[0], &straight_[0]};
    return {path(Row::along_x), path(Row::along_y), path(Row::bend_x), path(Row::bend_y)};
  }

  const Grid squares;

 private:
  Buffer<float> memory_;
  Plane paths_;
  std::vector<float> straight_;
};

// Sets a strip to missing, but for the columns from `left` to `right`.
void blank_around(const Plane& plane, const Grid& strip, Index left, Index right) {
  if (right - left == strip.width) return;
  for (Index y = strip.top; y < strip.top + strip.height; ++y) {
    for (int k = 0; k < plane.layout.channels; ++k) {
      std::fill(at(plane, y, strip.left, k), at(plane, y, left, k), kMissing);
      std::fill(at(plane, y, right, k), at(plane, y, strip.left + strip.width, k), kMissing);
    }
  }
}

// One pass over `strip`, which is a row of squares. Those outside the tile stay missing. The
// first pass fetches the memory that the next strip will be read into.
void run_pass(const Pass& pass, bool is_first, const Steering& steering, const Grid& strip,
              const Plane& from, const Plane& to) {
  const Grid& squares = steering.squares;
  const Index y = strip.top / kSteeredSide;
  if (y < squares.top || y >= squares.top + squares.height)
    return blank_around(to, strip, strip.left, strip.left);
  const Index left = std::max(strip.left, squares.left * kSteeredSide),
              right =
                  std::min(strip.left + strip.width, (squares.left + squares.width) * kSteeredSide);
  const Index soon = is_first ? pass.reach() + kSteeredSide : 0;
  kernels<SteerKernels>().smooth(
      at(from, strip.top, left), steering.from(y, left / kSteeredSide, pass.across), pass.stride,
      pass.gain, (right - left) / kSteeredSide, to.layout.channels, soon, at(to, strip.top, left));
  blank_around(to, strip, left, right);
}

Grid strip_of(const Grid& grid, Index top) { return {top, grid.left, kSteeredSide, grid.width}; }

// On the left the margin is of whole vectors, so that those of all passes lie on lines of the
// cache.
Grid with_margin(const Grid& block, Index margin) {
  const Index left = round_up(margin, kMaxLanes);
  return {block.top - margin, block.left - left, block.height + 2 * margin,
          left + block.width + margin};
}

// A block's rows are too short for the processor to see where the next will be.
void prefetch_part(const Result& result, const Grid& strip) {
  const Grid part = within(strip, result.grid);
  const Index size = result.row_stride / result.grid.width;
  for (Index y = part.top; y < part.top + part.height; ++y) {
    const std::byte* const row = result.pixels + (y - result.grid.top) * result.row_stride +
                                 (part.left - result.grid.left) * size;
    for (Index i = 0; i < part.width * size; i += 64) prefetch(row + i);
  }
}

// The original and what each pass makes of it, in one piece of memory. Each plane's rows lie so far
// above the last's that they overwrite only what is done with.
std::vector<Plane> overlapping_planes(const Grid& area, int channels, const Plan& plan,
                                      Scratch& scratch) {
  std::vector<Index> rises{0};
  for (const Pass& pass : plan.passes) {
    // The original is needed until the last pass has been by.
    const Index needed = rises.size() == 1 ? plan.reach - pass.reach() : 0;
    rises.push_back(rises.back() + std::max(pass.reach(), needed) + kSteeredSide);
  }
  if (area.width > kWidestArea) throw std::logic_error("a block is wider than its planes");
  const Index headroom = rises.back() - plan.reach;
  const Plane memory = scratch.plane(
      {area.top - headroom, area.left, area.height + headroom, kWidestArea}, channels);
  std::vector<Plane> planes(rises.size(), memory);
  for (std::size_t k = 0; k < planes.size(); ++k) planes[k].layout.grid.top += rises[k];
  return planes;
}

// Goes down the block a strip at a time. Each pass follows the last as closely as its reach allows,
// and so finds its rows in the cache.
void smooth_block(const Source& source, const Grid& block, const Plan& plan,
                  const Steering& steering, const Result& result, Scratch& scratch) {
  const Grid area = with_margin(block, plan.reach);
  const std::vector<Plane> planes = overlapping_planes(area, source.planes(), plan, scratch);
  const Tile columns = source.tile.columns(area.left, area.left + area.width);
  RowReader reader(columns, source.statistics, 1, {source.turned});
  Scratch for_changes;

  for (Index top = area.top; top < area.top + area.height; top += kSteeredSide) {
    for (Index y = top; y < top + kSteeredSide; ++y)
      reader.read(y - columns.top, at(planes[0], y, columns.left), kSteeredStride);
    blank_around(planes[0], strip_of(area, top), columns.left, columns.left + columns.pixels.width);

    const Grid last = strip_of(block, top - plan.reach);
    if (last.top >= block.top) prefetch_part(result, last);
    Index lag = 0;
    for (std::size_t k = 0; k < plan.passes.size(); ++k) {
      lag += plan.passes[k].reach();
      const Grid part = with_margin(block, plan.reach - lag);
      if (top - lag < part.top) break;
      run_pass(plan.passes[k], k == 0, steering, strip_of(part, top - lag), planes[k],
               planes[k + 1]);
    }
    if (last.top < block.top) continue;
    for_changes.release();
    apply_changes(source, planes[0], planes.back(), last, result, for_changes);
  }
}

}  // namespace

Index smoothing_halo(double length) {
  return orientation::halo(kField) + kSteeredSide + Plan(length).reach;
}

void smooth_along(const Tile& tile, const Statistics& statistics, double length, int threads,
                  const Result& result) {
  threads = thread_count(threads);
  const Plan plan(length);
  const Steering steering(tile, statistics, plan, threads);
  const Source source{tile, statistics, true};

  for_blocks(result.grid, std::max(plan.reach, kLeastMargin / threads), threads,
             [&](const Grid& block, Scratch& scratch) {
               smooth_block(source, block, plan, steering, result, scratch);
             });
}

}  // namespace edgefold::filtering
