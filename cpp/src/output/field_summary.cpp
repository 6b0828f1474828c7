#include "output/field_summary.hpp"

#include "base/threads.hpp"
#include "output/backdrop.hpp"

namespace edgefold::output {
namespace {

// Blocks at a time: they stay in the nearest cache, and their sums lose nothing in floats.
constexpr Index kBatch = 512;

// Calls visit(first, count, votes) for each batch.
template <class Visit>
void for_batches(const Voters& voters, Visit visit) {
  float votes[kBatch];
  InterruptPoll poll;
  for (Index first = 0; first < voters.size; first += kBatch, poll()) {
    const Index count = std::min(kBatch, voters.size - first);
    voters.cast(first, count, votes);
    visit(first, count, votes);
  }
}

}  // namespace

void Voters::cast(Index first, Index count, float* votes) const {
  const auto from = [first](auto* plane) { return plane ? plane + first : nullptr; };
  const auto& [coherence, energy, support, weights] = blocks;
  kernels<SummaryKernels>().votes(
      franchise, {from(coherence), from(energy), from(support), from(weights)}, count, votes);
}

std::vector<double> angle_histogram(const Voters& voters, const float* angles, int bins) {
  constexpr int kCopies = 4;  // neighbours share a bin, and would wait for each other's additions
  std::vector<double> copies(kCopies * bins), totals(bins);
  for_batches(voters, [&](Index first, Index count, float* votes) {
    std::int32_t found[kBatch];
    kernels<SummaryKernels>().bins_of(angles + first, bins, count, votes, found);
    for (Index i = 0; i < count; i += kCopies) {  // no vector is shorter, and its end has no votes
      for (int k = 0; k < kCopies; ++k) copies[kCopies * found[i + k] + k] += votes[i + k];
    }
  });
  for (std::size_t i = 0; i < copies.size(); ++i) totals[i / kCopies] += copies[i];
  return totals;
}

Resultant resultant(const Voters& voters, const float* angles) {
  Resultant total;
  for_batches(voters, [&](Index first, Index count, float* votes) {
    float cosines[kBatch], sines[kBatch], sums[4];
    kernels<SummaryKernels>().add_up(angles + first, count, votes, cosines, sines, sums);
    total.cosine += sums[0], total.sine += sums[1], total.votes += sums[2];
    total.counted += sums[3], total.all += count;
  });
  return total;
}

std::map<std::int64_t, Resultant> resultants_by_label(const Voters& voters, const float* angles,
                                                      int step, const ImageView& labels) {
  const Index width = divide_up(labels.width, step);
  std::vector<float> votes(width + kMaxLanes), cosines = votes, sines = votes;
  std::map<std::int64_t, Resultant> totals;
  const auto add_run = [&](Index first, Index end, Resultant& total) {
    Resultant sum = total;
    for (Index x = first, block = first / step; x < end; ++block) {
      const Index pixels = std::min((block + 1) * step, end) - x;
      const double times = pixels;
      sum.cosine += times * cosines[block], sum.sine += times * sines[block];
      sum.votes += times * votes[block], sum.counted += votes[block] > 0 ? times : 0;
      x += pixels;
    }
    sum.all += end - first;
    total = sum;
  };
  with_pixel_type(labels.type, [&](auto type) {
    if constexpr (std::is_integral_v<decltype(type)>) {
      for (Index y = 0; y < labels.height; ++y) {
        if (y % 64 == 0) stop_if_interrupted();
        if (y % step == 0) {
          float sums[4];
          voters.cast(y / step * width, width, votes.data());
          kernels<SummaryKernels>().add_up(angles + y / step * width, width, votes.data(),
                                           cosines.data(), sines.data(), sums);
        }
        const auto label_at = [&](Index x) {
          decltype(type) label;
          std::memcpy(&label, labels.at(y, x), sizeof label);
          return static_cast<std::int64_t>(label);
        };
        for (Index first = 0, end = 0; first < labels.width; first = end) {
          const std::int64_t label = label_at(first);
          while (end < labels.width && label_at(end) == label) ++end;
          if (label != 0) add_run(first, end, totals[label]);
        }
      }
    }
  });
  return totals;
}

Scatter scatter(const Voters& voters, const float* vectors) {
  Scatter total;
  for_batches(voters, [&](Index first, Index count, const float* votes) {
    Scatter sum = total;
    for (Index i = 0; i < count; ++i) {
      const float* v = vectors + 3 * (first + i);
      if (votes[i] == 0 || std::isnan(v[0])) continue;
      for (int k = 0; k < 9; ++k) sum.matrix[k] += votes[i] * (v[k / 3] * v[k % 3]);
      ++sum.counted;
    }
    total = sum;
  });
  return total;
}

void paint_field(const float* angles, const float* coherence, int step, const Tile& image,
                 std::uint8_t* rgb) {
  const Statistics statistics = measure_statistics(image);
  RowReader reader(image, statistics);
  const auto [black, white] = display_range(reader);
  const Index width = image.pixels.width, blocks = divide_up(width, step);
  std::vector<float> luma(width + kMaxLanes), wide_angles(width), wide_coherence(width);
  std::vector<std::int32_t> colours(width + kMaxLanes);
  for (Index y = 0; y < image.pixels.height; ++y) {
    if (y % 64 == 0) stop_if_interrupted();
    const auto row_of = [&](const float* plane, std::vector<float>& wide) -> const float* {
      const float* row = plane + y / step * blocks;
      if (step == 1) return row;
      for (Index x = 0; x < width && y % step == 0; x += step)
        std::fill_n(&wide[x], std::min<Index>(step, width - x), *row++);
      return wide.data();
    };
    reader.read(y, luma.data());
    kernels<SummaryKernels>().colours(row_of(angles, wide_angles),
                                      row_of(coherence, wide_coherence), luma.data(), black,
                                      1 / (white - black), width, colours.data());
    // Each fourth byte is overwritten by the next pixel. Every supported processor is
    // little-endian.
    const std::int32_t* from = colours.data();
    for (Index x = 0; x < width - 1; ++x, rgb += 3) std::memcpy(rgb, from + x, 4);
    std::memcpy(rgb, from + width - 1, 3);
    rgb += 3;
  }
}

}  // namespace edgefold::output
