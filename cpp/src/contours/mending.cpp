#include "contours/mending.hpp"

#include <optional>

#include "base/threads.hpp"

namespace edgefold {
namespace {

// A longer contour is surer of its course, and may be mended farther from its ends and across more.
constexpr Index kShortest = 32;
constexpr Index kPointsPerStep = 8, kLongestSpur = 100;
constexpr double kLeastGap = 3, kPointsPerPixel = 50, kWidestGap = 8;
constexpr double kSpurCost = 0.15;  // px of gap that is as bad as cutting off one point

// A run of `order`.
struct Piece {
  Index first, last;    // inclusive
  Index next = -1;      // the piece that it joins
  bool joined = false;  // whether one joins it
};

struct Mend {
  double cost;
  Index from, to;     // pieces
  Index last, first;  // their new ends
};

class Mender {
 public:
  Mender(const Contours& contours, const OrientedPoints& points)
      : order_(contours.order.data()), points_(points) {}

  static Index spur_of(Index length) { return std::min(length / kPointsPerStep, kLongestSpur); }
  // Points are up to 1.4 px apart.
  static double reach_of(Index length) { return 2.8 * spur_of(length) + kWidestGap; }
  double x(Index i) const { return points_.x[order_[i]]; }
  double y(Index i) const { return points_.y[order_[i]]; }

  std::optional<Mend> best_join(const Piece& from, const Piece& to) const {
    const Index length = std::min(from.last - from.first, to.last - to.first) + 1,
                spur = spur_of(length);

    // The two sides of a bar end side by side too, but head opposite ways.
    const double ax = x(from.last) - x(from.last - spur), ay = y(from.last) - y(from.last - spur);
    const double bx = x(to.first + spur) - x(to.first), by = y(to.first + spur) - y(to.first);
    if (ax * bx + ay * by < 0.5 * std::sqrt((ax * ax + ay * ay) * (bx * bx + by * by)))
      return std::nullopt;

    const double widest = std::min(kLeastGap + length / kPointsPerPixel, kWidestGap);
    std::optional<Mend> best;
    const double middle_x = x(to.first + spur / 2), middle_y = y(to.first + spur / 2);
    const auto apart = [&](Index i, double other_x, double other_y) {
      return (x(i) - other_x) * (x(i) - other_x) + (y(i) - other_y) * (y(i) - other_y);
    };
    // Points are under 2 px apart, so those after one that is far away are not near either.
    const auto also_far = [](double squared, double limit) {
      return static_cast<Index>((std::sqrt(squared) - limit) / 2);
    };
    // Where the caller has thinned the points, the spur's ends lie farther out.
    const double ends = std::max(apart(to.first, middle_x, middle_y),
                                 apart(to.first + spur - 1, middle_x, middle_y));
    const double around_middle = widest + std::max(0.75 * spur, std::sqrt(ends));
    for (Index a = from.last; a > from.last - spur; --a) {
      if (const double squared = apart(a, middle_x, middle_y);
          squared > around_middle * around_middle) {
        a -= also_far(squared, around_middle);
        continue;
      }
      for (Index b = to.first; b < to.first + spur; ++b) {
        const double squared = apart(a, x(b), y(b));
        if (squared > widest * widest) {
          b += also_far(squared, widest);
          continue;
        }
        const double cost = std::sqrt(squared) + kSpurCost * (from.last - a + b - to.first);
        if (!best || cost < best->cost) best = Mend{cost, 0, 0, a, b};
      }
    }
    return best;
  }

 private:
  const std::int32_t* order_;
  const OrientedPoints& points_;
};

std::vector<Mend> find_mends(const Contours& contours, const std::vector<Piece>& pieces,
                             const OrientedPoints& points) {
  const Mender mender(contours, points);
  struct Start {
    double x, y, reach;
    Index piece;
  };
  std::vector<Start> starts;
  for (Index k = 0; k < static_cast<Index>(pieces.size()); ++k) {
    const Index length = pieces[k].last - pieces[k].first + 1;
    if (contours.closed[k] || length < kShortest) continue;
    starts.push_back(
        {mender.x(pieces[k].first), mender.y(pieces[k].first), Mender::reach_of(length), k});
  }
  const auto higher = [](const Start& a, const Start& b) { return a.y < b.y; };
  std::stable_sort(starts.begin(), starts.end(), higher);

  std::vector<Mend> mends;
  for (const Start& own : starts) {
    stop_if_interrupted();
    const Piece& from = pieces[own.piece];
    const double x = mender.x(from.last), y = mender.y(from.last);
    auto start =
        std::lower_bound(starts.begin(), starts.end(), Start{0, y - own.reach, 0, 0}, higher);
    for (; start != starts.end() && start->y < y + own.reach; ++start) {
      if (std::max(std::abs(start->x - x), std::abs(start->y - y)) >
          std::min(own.reach, start->reach))
        continue;
      if (const auto mend = mender.best_join(from, pieces[start->piece])) {
        mends.push_back({mend->cost, own.piece, start->piece, mend->last, mend->first});
      }
    }
  }
  std::stable_sort(mends.begin(), mends.end(),
                   [](const Mend& a, const Mend& b) { return a.cost < b.cost; });
  return mends;
}

}  // namespace

Contours mend(Contours contours, const OrientedPoints& points) {
  std::vector<Piece> pieces;
  for (std::size_t k = 0; k < contours.closed.size(); ++k)
    pieces.push_back({contours.offsets[k], contours.offsets[k + 1] - 1});
  const std::vector<Mend> mends = find_mends(contours, pieces, points);
  stop_if_interrupted();
  if (mends.empty()) return contours;

  for (const Mend& mend : mends) {
    if (pieces[mend.from].next >= 0 || pieces[mend.to].joined) continue;
    for (const Piece& spur : {Piece{mend.last + 1, pieces[mend.from].last},
                              Piece{pieces[mend.to].first, mend.first - 1}}) {
      if (spur.first <= spur.last) pieces.push_back(spur);
    }
    pieces[mend.from].last = mend.last, pieces[mend.from].next = mend.to;
    pieces[mend.to].first = mend.first, pieces[mend.to].joined = true;
  }
  for (std::size_t k = 0; k < contours.closed.size(); ++k) {
    if (contours.closed[k]) pieces[k].next = k, pieces[k].joined = true;
  }

  Contours mended;
  std::int32_t* end = mended.order.reserve(points.count);
  std::vector<bool> done(pieces.size());
  for (const bool closed : {false, true}) {
    for (std::size_t start = 0; start < pieces.size(); ++start) {
      if (done[start] || pieces[start].joined != closed) continue;
      for (Index k = start; k >= 0 && !done[k]; done[k] = true, k = pieces[k].next) {
        end = std::copy(contours.order.data() + pieces[k].first,
                        contours.order.data() + pieces[k].last + 1, end);
      }
      mended.offsets.push_back(end - mended.order.data());
      mended.closed.push_back(closed);
    }
  }
  return mended;
}

}  // namespace edgefold
