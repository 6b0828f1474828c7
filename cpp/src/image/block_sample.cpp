#include "image/block_sample.hpp"

#include "base/threads.hpp"
#include "image/pixel_kernels.hpp"
#include "simd/dispatch.hpp"

namespace edgefold {
namespace {

constexpr double kInfinity = std::numeric_limits<double>::infinity();
constexpr double kSampledBlocks = 300;     // gives the noise to about 1%
constexpr std::size_t kEnoughBlocks = 32;  // with fewer that vary, the sample is made denser

// Reflects an index into [0, size), for images smaller than a block.
Index reflect(Index i, Index size) {
  if (i < size) return i;
  i %= 2 * size;
  return i < size ? i : 2 * size - 1 - i;
}

// Reads one block at a time, and measures them by the group.
template <class T>
class Sampler {
 public:
  Sampler(const Tile& image, bool opponents, Sample& sample)
      : image_(image),
        colours_(image.pixels.colours()),
        planes_(opponents ? colours_ : 1),
        sample_(sample) {}

  void add(Index top, Index left) {
    const ImageView& view = image_.pixels;
    const bool plain = !view.swapped && !image_.mask.data && top + kBlockSide <= view.height &&
                       left + kBlockSide <= view.width;
    const auto take = [&](auto read) {
      if (may_vary(read) && read_block(read) && ++count_ == BlockGroup::kBlocks) flush();
    };
    if (plain) {
      take([corner = view.at(top, left), &view](int y, int x, int channel) {
        return read_value<T>(
            corner + y * view.row_stride + x * view.column_stride + channel * view.channel_stride,
            false);
      });
    } else {
      take([&](int y, int x, int channel) {
        const Index row = reflect(top + y, view.height), column = reflect(left + x, view.width);
        return image_.masked(row, column)
                   ? std::numeric_limits<double>::quiet_NaN()
                   : read_value<T>(view.at(row, column, channel), view.swapped);
      });
    }
  }

  void flush() {
    for (int k = 0; k < colours_ && count_ > 0; ++k) {
      for (auto& pixel : channels_[k].pixels) std::fill(pixel + count_, std::end(pixel), pixel[0]);
    }
    for (int plane = 0; plane < planes_ && count_ > 0; ++plane) {
      BlockMeasures measures[BlockGroup::kBlocks];
      kernels<SampleKernels>().measure(colours_ == 1 ? channels_[0] : mixed(plane),
                                       channels_[colours_ / 2], measures);
      std::copy_if(
          measures, measures + count_, std::back_inserter(sample_.planes[plane]),
          [](const BlockMeasures& block) { return std::isnormal(block.highest - block.lowest); });
    }
    count_ = 0;
  }

 private:
  // A look at a few pixels, so that even a dense sample of an empty image is quick.
  template <class Read>
  bool may_vary(Read read) {
    constexpr int kProbes[][2] = {{0, 0}, {0, 7}, {7, 0}, {7, 7}, {3, 4}, {5, 2}};
    bool varies = false;
    for (int channel = 0; channel < colours_; ++channel) {
      double low = kInfinity, high = -kInfinity;
      for (const auto& [y, x] : kProbes) {
        const double value = read(y, x, channel);
        low = std::min(low, value);  // NaN loses both comparisons
        high = std::max(high, value);
      }
      sample_.lowest = std::min(sample_.lowest, low);
      sample_.highest = std::max(sample_.highest, high);
      varies |= low < high;
    }
    return varies;
  }

  // False if more than a quarter of it is missing.
  template <class Read>
  bool read_block(Read read) {
    const int lane = count_;
    bool complete = true;
    for (int k = 0; k < colours_; ++k) {
      for (int y = 0; y < kBlockSide; ++y) {
        EDGEFOLD_UNROLL(8)
        for (int x = 0; x < kBlockSide; ++x) {
          const double value = channels_[k].pixels[y * kBlockSide + x][lane] = read(y, x, k);
          complete &= value == value;
        }
      }
    }
    return complete || fill_missing(lane) <= kBlockPixels / 4;
  }

  // Gives each missing pixel the colour of the one before it. Returns how many there were.
  int fill_missing(int lane) {
    const auto is_missing = [&](int i) {
      return std::any_of(channels_, channels_ + colours_, [&](const BlockGroup& group) {
        return std::isnan(group.pixels[i][lane]);
      });
    };
    int missing = 0, last = 0;
    while (last + 1 < kBlockPixels && is_missing(last)) ++last;
    for (int i = 0; i < kBlockPixels; ++i) {
      is_missing(i) ? ++missing : last = i;
      for (int k = 0; k < colours_; ++k)
        channels_[k].pixels[i][lane] = channels_[k].pixels[last][lane];
    }
    return missing;
  }

  // Relative to green, so that grey pixels keep their values exactly.
  const BlockGroup& mixed(int plane) {
    const double of_red = planes_ > 1 ? kOpponentColours[plane][0] / 3.0 : 0.299;
    const double of_blue = planes_ > 1 ? kOpponentColours[plane][2] / 3.0 : 0.114;
    for (int i = 0; i < kBlockPixels; ++i) {
      for (int lane = 0; lane < BlockGroup::kBlocks; ++lane) {
        const double green = channels_[1].pixels[i][lane];
        mix_.pixels[i][lane] = (plane == 0) * green +
                               of_red * (channels_[0].pixels[i][lane] - green) +
                               of_blue * (channels_[2].pixels[i][lane] - green);
      }
    }
    return mix_;
  }

  BlockGroup channels_[3], mix_;
  const Tile& image_;
  int colours_, planes_, count_ = 0;
  Sample& sample_;
};

// Blocks lie far apart, and each would wait for memory in turn.
void prefetch_blocks(const Tile& tile, Index top, const std::vector<Index>& lefts) {
  for (Index y = top; y < std::min(top + kBlockSide, tile.pixels.height); ++y) {
    for (const Index left : lefts) prefetch(tile.pixels.at(y, left - tile.left));
  }
}

std::vector<Index> starts_along(Index size, double pitch) {
  const auto count = static_cast<Index>(std::ceil(size / pitch));
  std::vector<Index> starts(count);
  for (Index i = 0; i < count; ++i) {
    starts[i] = std::clamp<Index>((2 * i + 1) * size / (2 * count) - kBlockSide / 2, 0,
                                  std::max<Index>(size - kBlockSide, 0));
  }
  return starts;
}

}  // namespace

void Sample::add(const Tile& tile, const Places& places, bool opponents) {
  with_pixel_type(tile.pixels.type, [&](auto type) {
    Sampler<decltype(type)> sampler(tile, opponents, *this);
    for (const Index top : places.tops) {
      stop_if_interrupted();
      prefetch_blocks(tile, top - tile.top, places.lefts);
      for (const Index left : places.lefts) sampler.add(top - tile.top, left - tile.left);
    }
    sampler.flush();
  });
}

void Sample::merge(const Sample& other) {
  for (int k = 0; k < 3; ++k)
    planes[k].insert(planes[k].end(), other.planes[k].begin(), other.planes[k].end());
  lowest = std::min(lowest, other.lowest);
  highest = std::max(highest, other.highest);
}

bool Sample::is_enough() const {
  return std::any_of(planes, planes + 3,
                     [](const Blocks& blocks) { return blocks.size() >= kEnoughBlocks; });
}

std::optional<Places> sample_places(Index height, Index width, int round) {
  const double area = static_cast<double>(height) * width;
  double pitch =
      std::max(std::sqrt(area / kSampledBlocks), std::max(height, width) / kSampledBlocks);
  for (; round > 0; --round, pitch /= 3) {
    if (pitch <= kBlockSide) return std::nullopt;
  }
  pitch = std::max<double>(pitch, kBlockSide);
  return Places{starts_along(height, pitch), starts_along(width, pitch)};
}

Sample take_sample(const Tile& image, bool opponents) {
  Sample sample;
  for (int round = 0; !sample.is_enough(); ++round) {
    const auto places = sample_places(image.pixels.height, image.pixels.width, round);
    if (!places) break;
    sample = {};
    sample.planes[0].reserve(
        std::min<std::size_t>(places->tops.size() * places->lefts.size(), 2 * kSampledBlocks));
    sample.add({image.pixels, image.mask}, *places, opponents);
  }
  return sample;
}

}  // namespace edgefold
