#include "edges/octaves/fill_in.hpp"

namespace edgefold {
namespace {

// Negative outside the tile.
double distance_inside(const Tile& tile, double x, double y) {
  x -= tile.left, y -= tile.top;
  return 0.5 + std::min({x, y, tile.pixels.width - 1 - x, tile.pixels.height - 1 - y});
}

int round_upward(double value) {
  return static_cast<int>(value) + (static_cast<int>(value) < value);
}

// The circle's arc from one point to the next, by the lines that it crosses.
class Arc {
 public:
  Arc(const EdgeColumns& c, Index a, Index b, bool across) {
    const double *const axis = across ? c.x : c.y, *const other = across ? c.y : c.x;
    const double span = axis[b] - axis[a];
    first_line_ = axis[a], inverse_ = 1 / span, start_ = other[a], rise_ = other[b] - other[a];
    const double square = span * span + rise_ * rise_;
    // The arc leaves the chord along the scan line, so that a point stays on that.
    bulge_ = (across ? 0.25 : -0.25) * (c.curvature[a] + c.curvature[b]) * square *
             std::sqrt(square) * inverse_;
  }

  double share_at(int line) const { return (line - first_line_) * inverse_; }
  double place_at(double share) const { return start_ + share * (rise_ + (1 - share) * bulge_); }

 private:
  double first_line_, inverse_, start_, rise_, bulge_;
};

}  // namespace

FillIn::FillIn(const Trace& trace, const Tile& tile) : trace_(trace) {
  const EdgeColumns c = trace.points.columns();
  const auto count = static_cast<std::int32_t>(trace.points.size());
  const std::int32_t* const next = trace.next.data();
  const std::uint8_t* const silent = trace.silent.data();
  Crossings* const links = links_.reserve(count + 1);
  std::vector<std::uint8_t> has_previous(count);
  Index heard = 0;
  for (std::int32_t a = 0; a < count; ++a) {
    has_previous[next[a]] |= next[a] != a;
    links[heard].from = a;
    heard += (next[a] != a) & !(silent[a] & silent[next[a]]);
  }

  for (Index k = 0; k < heard; ++k) {
    const std::int32_t a = links[k].from, b = next[a];
    const double dx = c.x[b] - c.x[a], dy = c.y[b] - c.y[a];
    if (std::max(std::abs(dx), std::abs(dy)) < 1e-3) continue;
    const bool across = std::abs(dx) > std::abs(dy);
    const double* const axes[] = {c.y, c.x};
    const int way = 1 - 2 * (axes[across][b] < axes[across][a]);
    const double from = way * axes[across][a], to = way * axes[across][b];
    const double rooms[] = {distance_inside(tile, c.x[a], c.y[a]),
                            distance_inside(tile, c.x[b], c.y[b])};
    const bool near_border = std::min(rooms[0], rooms[1]) < 2.5 * trace.scale;
    const auto overhang = [&](double room) {
      return near_border && room < 2.5 * trace.scale ? std::max(room, trace.scale / 2.0)
                                                     : trace.scale / 2.0;
    };
    const double starts[] = {from - !has_previous[a] * overhang(rooms[0]), (from + to) / 2},
                 ends[] = {to + (next[b] == b) * overhang(rooms[1]), (from + to) / 2};
    int first = round_upward(starts[silent[a]]), end = round_upward(ends[silent[b]]);
    if (near_border) {
      const Arc arc(c, a, b, across);
      const auto is_outside = [&](int line) {
        const double place = arc.place_at(arc.share_at(way * line));
        return !(distance_inside(tile, across ? way * line : place, across ? place : way * line) >
                 0);
      };
      while (first < end && is_outside(first)) ++first;
      while (first < end && is_outside(end - 1)) --end;
    }
    links[link_count_++] = {a, first, end - first, static_cast<std::int16_t>(way), across};
    size_ += end - first;
  }
}

void FillIn::write(EdgeColumns to) const {
  constexpr float kPi = 3.1415925f;  // the float just below
  const auto wrap = [](float angle) {
    return angle + (angle > kPi ? -2 * kPi : angle < -kPi ? 2 * kPi : 0);
  };
  const EdgeColumns from = trace_.points.columns();
  double* const axes[] = {to.y, to.x};
  for (Index k = 0, i = 0; k < link_count_; ++k) {
    const auto [a, first, count, way, across] = links_.data()[k];
    // The result is in no cache, and has more columns than the processor has prefetchers.
    if (const Index ahead = i + 64; ahead < size_) {
      for (double* column : axes) prefetch(column + ahead);
      for (float* column :
           {to.direction, to.blur, to.contrast, to.curvature, to.residual, to.position_std})
        prefetch(column + ahead);
    }
    const Index b = trace_.next[a];
    const Arc arc(from, a, b, across);
    const auto ramp = [a = a, b](const float* column) {
      return std::pair(column[a], column[b] - column[a]);
    };
    const auto blur = ramp(from.blur), contrast = ramp(from.contrast),
               curvature = ramp(from.curvature), residual = ramp(from.residual),
               position_std = ramp(from.position_std);
    const float direction = from.direction[a], turn = wrap(from.direction[b] - direction);
    for (int line = way * first, left = count; left > 0; --left, line += way, ++i) {
      const double t = arc.share_at(line);
      const float share = std::min(std::max(static_cast<float>(t), 0.0f), 1.0f);
      const auto between = [&](std::pair<float, float> value) {
        return value.first + share * value.second;
      };
      axes[across][i] = line, axes[1 - across][i] = arc.place_at(t) + 0.0;
      to.direction[i] = wrap(direction + share * turn);
      to.blur[i] = between(blur);
      to.contrast[i] = between(contrast);
      to.curvature[i] = between(curvature);
      to.residual[i] = between(residual);
      to.position_std[i] = between(position_std);
    }
  }
}

}  // namespace edgefold
