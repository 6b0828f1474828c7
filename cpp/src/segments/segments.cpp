#include "segments/segments.hpp"

#include <stdexcept>

#include "base/threads.hpp"
#include "edges/thresholds.hpp"
#include "segments/crossings.hpp"
#include "segments/merge.hpp"
#include "segments/tuning.hpp"

namespace edgefold::segments {
namespace {

// The others are texture, tight curves, and the rounded tips of corners.
bool is_sure(const Stroke& stroke) {
  return stroke.moments.weight * kLargestError * kLargestError > 1 &&
         stroke.rms < kMostRagged * stroke.length() && stroke.length() > stroke.rounding();
}

template <class Keep>
void keep_if(std::vector<Piece>& pieces, Keep keep) {
  const auto goes = [&](const Piece& piece) { return !keep(piece.stroke); };
  pieces.erase(std::remove_if(pieces.begin(), pieces.end(), goes), pieces.end());
}

Segments describe(const Pieces& pieces, const Points& points, const Contours& chains) {
  std::vector<std::pair<double, std::size_t>> longest_first;
  for (std::size_t k = 0; k < pieces.list.size(); ++k)
    longest_first.emplace_back(-pieces.list[k].stroke.length(), k);
  std::sort(longest_first.begin(), longest_first.end());

  Segments found;
  found.indices.reserve(points.count);
  InterruptPoll poll;
  for (const auto& entry : longest_first) {
    poll();
    const Piece& piece = pieces.list[entry.second];
    const Stroke& stroke = piece.stroke;
    for (std::int32_t run = piece.first_run; run >= 0; run = pieces.runs[run].next) {
      found.indices.insert(found.indices.end(), chains.order.begin() + pieces.runs[run].first,
                           chains.order.begin() + pieces.runs[run].end);
    }
    double contrasts = 0, squares = 0;
    for (std::size_t place = found.offsets.back(); place < found.indices.size(); ++place) {
      const std::int32_t i = found.indices[place];
      const double offset = stroke.offset({points.x[i], points.y[i]});
      contrasts += points.contrast[i], squares += offset * offset;
    }
    const double count = found.indices.size() - found.offsets.back();
    found.segments.push_back({stroke.start.x, stroke.start.y, stroke.end.x, stroke.end.y,
                              stroke.length(), std::atan2(0 - stroke.ahead.y, stroke.ahead.x),
                              contrasts / count, std::sqrt(squares / count)});
    found.offsets.push_back(found.indices.size());
  }
  return found;
}

Segments find_in_pixels(const Points& points, double min_length, int threads) {
  const Contours chains = trace_chains(points, threads);
  Pieces pieces = straight_pieces(points, chains, thread_count(threads));
  merge_in_line(pieces, kLongestBreak);
  keep_if(pieces.list, is_sure);
  end_at_crossings(pieces.list);
  merge_in_line(pieces, kLongestFade);
  keep_if(pieces.list, [&](const Stroke& stroke) { return stroke.length() >= min_length; });
  return describe(pieces, points, chains);
}

}  // namespace

Segments find_segments(const Points& points, double pixel_size, double min_length, int threads) {
  if (pixel_size == 1) return find_in_pixels(points, min_length, threads);
  const auto in_pixels = [&](const auto* column) {
    std::vector values(column, column + points.count);
    for (auto& value : values) value /= pixel_size;
    return values;
  };
  Segments found =
      find_in_pixels({{in_pixels(points.x).data(), in_pixels(points.y).data(), points.direction,
                       in_pixels(points.blur).data(), points.count, points.scale},
                      points.contrast,
                      in_pixels(points.position_std).data()},
                     min_length, threads);
  for (ef::Segment& s : found.segments) {
    for (double* value : {&s.x0, &s.y0, &s.x1, &s.y1, &s.length, &s.rms}) *value *= pixel_size;
  }
  return found;
}

Segments find_segments(const ef::Edges& edges, double min_length, int threads) {
  const std::size_t count = edges.points.size();
  if (count > INT32_MAX / 2) throw std::invalid_argument("segments are limited to 2^30 points");
  const auto column = [&](auto member) {
    std::vector<std::decay_t<decltype(ef::EdgePoint{}.*member)>> values(count);
    for (std::size_t i = 0; i < count; ++i) values[i] = edges.points[i].*member;
    return values;
  };
  using Point = ef::EdgePoint;
  return find_segments(
      {{column(&Point::x).data(), column(&Point::y).data(), column(&Point::direction).data(),
        column(&Point::blur).data(), static_cast<std::int32_t>(count), edges.scale},
       column(&Point::contrast).data(),
       column(&Point::position_std).data()},
      edges.pixel_size, min_length, threads);
}

double default_min_contrast(const Statistics& statistics) {
  const Surroundings usual = surroundings_of(statistics, {}, 1);
  const double against_banding = usual.least_floor * usual.strong_over_floor / statistics.gain;
  return std::max(std::clamp(kFloorSteps * statistics.step, kLeastShareOfRange * statistics.range,
                             kMostShareOfRange * statistics.range),
                  against_banding);
}

}  // namespace edgefold::segments
