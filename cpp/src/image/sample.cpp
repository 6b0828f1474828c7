#include "image/sample.hpp"

#include "base/buffer.hpp"
#include "base/threads.hpp"
#include "image/mask.hpp"
#include "image/pixel_kernels.hpp"
#include "image/row_reader.hpp"

namespace edgefold {
namespace {

constexpr double kInfinity = std::numeric_limits<double>::infinity();
constexpr std::size_t kEnoughCells = 32;  // with fewer that vary, the sample is made denser
constexpr std::size_t kPlentyOfCells = 1000;
constexpr Index kDensestPitch = kCellSide - 1;
constexpr double kMostCellsAlong = 300;  // a long, thin image

// Reflects an index into [0, size), for images smaller than a cell.
Index reflect(Index i, Index size) {
  if (i < size) return i;
  i %= 2 * size;
  return i < size ? i : 2 * size - 1 - i;
}

bool is_plain(const Tile& cell) {
  return !cell.mask.data && !cell.pixels.swapped &&
         cell.pixels.height * cell.pixels.width == kCellPixels;
}

// Reads one cell at a time, and measures them by the group.
template <class T>
class Sampler {
 public:
  Sampler(const Tile& image, bool opponents, Sample& sample)
      : image_(image),
        planes_(opponents ? image.pixels.colours() : 1),
        sample_(sample),
        group_(*memory_.reserve(1)) {
    group_.channels = image.pixels.channels;
  }

  void add(Index top, Index left) {
    Tile part = image_;
    for (ImageView* view : {&part.pixels, &part.mask}) {
      if (view->data) view->data = view->at(top - image_.top, left - image_.left);
      view->height = std::min<Index>(image_.top + image_.pixels.height - top, kCellSide);
      view->width = std::min<Index>(image_.left + image_.pixels.width - left, kCellSide);
    }
    if (is_hidden(part)) return;
    const auto [low, high] = is_plain(part) ? probe<true>(part) : probe<false>(part);
    sample_.lowest = std::min(sample_.lowest, low);
    sample_.highest = std::max(sample_.highest, high);
    if (!(low < high && std::isnormal(high - low))) return;

    // Each cell has units of its own, since the image's are not known yet.
    SampledCell& cell = cells_[count_];
    cell.top = top, cell.left = left,
    cell.offset = std::abs(low) <= std::abs(high) ? low : high;  // not a wild value
    cell.unit = std::ldexp(1.0, std::ilogb(high - low));
    read(part, cell, values_of(count_));
    if (++count_ == CellGroup::kCells) flush();
  }

  void flush() {
    if (count_ == 0) return;
    for (int i = count_; i < CellGroup::kCells; ++i)
      std::fill_n(values_of(i), kCellPixels * group_.channels, 0.0f);
    const auto& table = kernels<CellKernels>();
    for (int plane = 0; plane < planes_; ++plane) {
      CellMeasures measures[CellGroup::kCells];
      table.measure(group_, count_, mix_of(plane), measures);
      for (int i = 0; i < count_; ++i) cells_[i].planes[plane] = measures[i];
    }
    for (int i = 0; i < count_; ++i) {
      if (cells_[i].planes[0].missing <= kCellPixels / 4) sample_.cells.push_back(cells_[i]);
    }
    count_ = 0;
  }

 private:
  float* values_of(int cell) { return group_.values + cell * CellGroup::kStride; }

  // The extremes of a few pixels on the diagonals, so that even a dense sample of an empty image is
  // quick. They are equal unless some channel varies.
  template <bool kPlain>
  static std::pair<double, double> probe(const Tile& cell) {
    constexpr Index kProbes[] = {0, 2, 4, 6, 9, 11, 13, 15};
    ImageView view = cell.pixels;
    if (kPlain) view.height = view.width = kCellSide, view.swapped = false;  // for the compiler
    double lowest = kInfinity, highest = -kInfinity;
    bool varies = false;
    for (int channel = 0; channel < view.colours(); ++channel) {
      double low = kInfinity, high = -kInfinity;
      EDGEFOLD_UNROLL(8)
      for (const Index along : kProbes) {
        const Index y = along * view.height / kCellSide, x = along * view.width / kCellSide;
        for (const Index column : {x, view.width - 1 - x}) {
          if (!kPlain && cell.masked(y, column)) continue;
          const double value = read_value<T>(view.at(y, column, channel), view.swapped);
          low = std::min(low, value), high = std::max(high, value);  // NaN loses both
        }
      }
      varies |= low < high;
      lowest = std::min(lowest, low), highest = std::max(highest, high);
    }
    return {lowest, varies || lowest > highest ? highest : lowest};
  }

  static void read(const Tile& part, const SampledCell& cell, float* to) {
    const ImageView& view = part.pixels;
    const int channels = view.channels;
    const auto at = [&](Index y, Index x) { return to + (y * kCellSide + x) * channels; };
    convert_rows(view, cell.offset, 1 / cell.unit, 0, view.height, to, kCellSide * channels);
    if (is_plain(part)) return;
    for (Index y = 0; y < kCellSide; ++y) {
      for (Index x = 0; x < kCellSide; ++x) {
        if (y >= view.height || x >= view.width) {
          std::copy_n(at(reflect(y, view.height), reflect(x, view.width)), channels, at(y, x));
        } else if (part.masked(y, x)) {
          std::fill_n(at(y, x), channels, kMissing);
        }
      }
    }
  }

  CellKernels::Mix mix_of(int plane) const {
    if (planes_ == 1) return {1, 0.299f, 0.114f};
    return {plane == 0 ? 1.0f : 0, kOpponentColours[plane][0] / 3, kOpponentColours[plane][2] / 3};
  }

  const Tile& image_;
  int planes_, count_ = 0;
  Sample& sample_;
  Buffer<CellGroup> memory_;
  CellGroup& group_;
  SampledCell cells_[CellGroup::kCells] = {};
};

// Cells lie far apart, and each would wait for memory in turn.
void prefetch_cells(const Tile& tile, Index top, const std::vector<Index>& lefts) {
  for (Index y = top; y < std::min(top + kCellSide, tile.pixels.height); ++y) {
    for (const Index left : lefts) prefetch<Cache::outer>(tile.pixels.at(y, left - tile.left));
  }
}

// Outward from a cell in the middle, so that a flip finds the same cells and a crop nearly so.
std::vector<Index> starts_along(Index size, Index pitch) {
  const Index room = std::max<Index>(size - kCellSide, 0), middle = room / 2;
  const Index reach = (middle + (pitch > kCellSide ? pitch / 2 : pitch - 1)) / pitch;
  std::vector<Index> starts;
  for (Index i = -reach; i <= reach; ++i)
    starts.push_back(std::clamp<Index>((i > 0 ? room - middle : middle) + i * pitch, 0, room));
  return starts;
}

// A drawing has two levels, or up to 25 in patches that are mostly clean.
struct Levels {
  double step = kInfinity;
  bool are_two, are_drawn;

  explicit Levels(const std::vector<SampledCell>& cells) {
    double lowest = kInfinity, highest = -kInfinity, dark = kInfinity, bright = -kInfinity;
    std::size_t ragged = 0;
    for (const SampledCell& cell : cells) {
      const CellMeasures& own = cell.planes[0];
      const auto stored = [&](double value) { return cell.offset + cell.unit * value; };
      step = std::min(step, cell.unit * own.least_difference);
      lowest = std::min(lowest, stored(own.lowest));
      highest = std::max(highest, stored(own.lowest + own.span));
      dark = std::min(dark, stored(own.dark)), bright = std::max(bright, stored(own.bright));
      ragged += own.grain > 1e-9f;  // more than floats leave
    }
    are_two = !(highest - lowest > 1.5 * step);
    are_drawn = are_two || (bright - dark <= 25 * step && 4 * ragged <= cells.size());
  }
};

bool comes_before(const SampledCell& a, const SampledCell& b) {
  return a.top < b.top || (a.top == b.top && a.left < b.left);
}

}  // namespace

std::optional<Lattice> sample_lattice(Index height, Index width, int round) {
  // From 80 cells at 128 x 128 px to 500 at 1080p, which give the noise to under 1%. The pitch goes
  // in half octaves, so that a crop seldom changes it.
  const double wanted = std::max({0.55 * std::cbrt(static_cast<double>(height) * width),
                                  std::max(height, width) / kMostCellsAlong, 1.0 * kDensestPitch});
  auto pitch = static_cast<Index>(kDensestPitch *
                                  std::exp2(std::round(2 * std::log2(wanted / kDensestPitch)) / 2));
  for (; round > 0; --round, pitch /= 3) {
    if (pitch <= kDensestPitch) return std::nullopt;
  }
  pitch = std::max(pitch | 1, kDensestPitch);  // odd, to meet JPEG's blocks at every phase
  return Lattice{starts_along(height, pitch), starts_along(width, pitch), pitch};
}

void Sample::add(const Tile& tile, const std::vector<Index>& tops, const std::vector<Index>& lefts,
                 bool opponents) {
  cells.reserve(std::min<std::size_t>(tops.size() * lefts.size(), 1000));
  with_pixel_type(tile.pixels.type, [&](auto type) {
    Sampler<decltype(type)> sampler(tile, opponents, *this);
    for (const Index top : tops) {
      stop_if_interrupted();
      prefetch_cells(tile, top - tile.top, lefts);
      for (const Index left : lefts) sampler.add(top, left);
    }
    sampler.flush();
  });
}

void Sample::merge(const Sample& other) {
  const auto added = cells.insert(cells.end(), other.cells.begin(), other.cells.end());
  std::inplace_merge(cells.begin(), added, cells.end(), comes_before);
  lowest = std::min(lowest, other.lowest);
  highest = std::max(highest, other.highest);
}

// The blotches of compressed video look like a drawing too, until the sample meets an object.
bool Sample::is_enough() const {
  if (cells.size() < kEnoughCells) return false;
  const Levels levels(cells);
  return cells.size() >= kPlentyOfCells || levels.are_two || !levels.are_drawn;
}

double Sample::step() const {
  const Levels levels(cells);
  return levels.are_drawn ? 0 : levels.step;
}

double Sample::stair() const {
  const Levels levels(cells);
  return levels.are_drawn && levels.step < kInfinity ? levels.step : 0;
}

}  // namespace edgefold
