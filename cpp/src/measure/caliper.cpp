// The points in a strip are linked across it into edges, and each edge is fitted where it crosses.
// Here x is along the segment and y across it, in px.
#include "measure/caliper.hpp"

#include "measure/fit.hpp"
#include "measure/points.hpp"

namespace edgefold::measure {
namespace {

constexpr double kLeastCosine = 0.45;  // an edge may be a little over 60 degrees from square
constexpr double kGap = 1.2;           // px between different edges
constexpr double kLeastHalfWidth = 1.5;
constexpr double kCrestTurn =
    0.7;  // rad; an edge that turns less is straight but for its roughness

// A tip turns by this many rad or more. Its flanks are the points within a quarter of that turn
// from either end: half of an arc's, and most of a tip's. Rounding takes up to so many blurs off.
constexpr double kLeastTipTurn = 0.35, kFlanksOfArc = 0.55, kFlanksOfTip = 0.7, kMostRounding = 2;

// However thin a bar is, its sides read up to this many px apart: below that only its contrast
// falls. The slope is steeper than optics alone gives, as a soft bar's sides also read too sharp.
double thinnest_bar(double blur) { return std::max(2.0, 4 * (blur - 0.3)); }
constexpr double kResolved = 1.35;  // times that is a width beyond doubt

struct Strip {
  Points points;
  std::vector<double> blur, contrast;  // of each
};

using Chain = std::vector<std::size_t>;  // into the strip, by rising y

struct Crossing {
  double x, std, cosine;
  int polarity;
  double blur, contrast;
};

Strip strip_of(const ef::Edges& edges, const Line& axis, double length, double width) {
  const double unit = edges.pixel_size;
  ef::Edges near{{}, edges.noise, edges.scale, unit};
  for (const ef::EdgePoint& p : edges.points) {
    const Foot f = axis.foot({p.x, p.y});
    const bool is_outside = std::abs(f.distance) > unit * width / 2 || f.u < -unit * width ||
                            f.u > length + unit * width;
    if (is_outside) continue;
    ef::EdgePoint& turned = near.points.emplace_back(p);
    turned.x = f.u, turned.y = f.distance;
  }
  Strip strip{points_to_fit(near).points, {}, {}};
  for (Point& p : strip.points) {
    const double along = p.nx * axis.dx + p.ny * axis.dy;
    p.ny = p.ny * axis.dx - p.nx * axis.dy, p.nx = along;
  }
  for (const ef::EdgePoint& p : near.points)
    strip.blur.push_back(p.blur / unit), strip.contrast.push_back(p.contrast);
  return strip;
}

// Each point continues the chain that leads most nearly to it.
std::vector<Chain> chains_of(const Points& points, int polarity) {
  Chain order;
  for (std::size_t i = 0; i < points.size(); ++i)
    if (points[i].nx * polarity > kLeastCosine) order.push_back(i);
  std::stable_sort(order.begin(), order.end(),
                   [&](auto a, auto b) { return points[a].y < points[b].y; });
  std::vector<Chain> chains;
  InterruptPoll poll;
  for (const std::size_t i : order) {
    const Point& p = points[i];
    Chain* best = nullptr;
    double least = HUGE_VAL;
    for (Chain& chain : chains) {
      const Point& q = points[chain.back()];
      const double miss = std::abs(p.x - q.x + (p.y - q.y) * (p.ny + q.ny) / (p.nx + q.nx));
      const double cost = miss + 0.1 * (p.y - q.y);
      if (poll(), miss < kGap && cost < least) best = &chain, least = cost;
    }
    (best ? *best : chains.emplace_back()).push_back(i);
  }
  return chains;
}

bool spans_the_segment(const Points& edge) {
  return edge.size() >= 2 && edge.front().y <= 0.5 && edge.back().y >= -0.5;
}

// The x at which a point's tangent crosses the segment.
double tangent_at_segment(const Point& p) { return p.x + p.y * p.ny / p.nx; }

struct Cut {
  double x, std;
  double cosine;  // of the edge's angle from square
  bool follows;   // whether the shape is a fair account of the edge there
};

// The shape's crossing nearest to `x`, by Newton's method.
template <class Shape>
std::optional<Cut> cut(const Fit<Shape>& found, const Points& edge, double x) {
  Foot f = found.shape.foot({x, 0});
  for (int step = 0; step < 6; ++step) x -= f.distance / f.nx, f = found.shape.foot({x, 0});
  if (!(std::abs(f.distance) < 1e-4)) return {};
  Points held;
  for (std::size_t i = 0; i < edge.size(); ++i)
    if (found.inliers[i]) held.push_back(edge[i]);
  const double turn = std::abs(turn_between(held.front(), held.back()));
  const bool is_close = found.rms < std::max(0.03, typical(edge, &Point::std) / 2);
  return Cut{x, found.std_of(Shape::gradient(f)) / std::abs(f.nx), std::abs(f.nx),
             spans_the_segment(held) && (is_close || turn < kCrestTurn)};
}

// A line through a curved edge would cut the corner, so a significant curve is followed.
std::optional<Cut> cut(const Points& edge) {
  const auto nearer = [](const Point& a, const Point& b) { return std::abs(a.y) < std::abs(b.y); };
  const Point& p = *std::min_element(edge.begin(), edge.end(), nearer);
  const double guess = tangent_at_segment(p);
  if (const auto arc = fit<Circle>(edge); arc && arc->shape.radius > 2 * arc->std_of({0, 0, 1}))
    if (const auto found = cut(*arc, edge, guess)) return found;
  const auto line = fit<Line>(edge);
  return line ? cut(*line, edge, guess) : std::nullopt;
}

// Blur and the detector's window round a sharp tip, and it may then be a round one. This is how far
// the crossing may be from it: as far as where its straight flanks meet, if rounding explains that.
double doubt_of_tip(const Points& points, const Chain& chain, const Crossing& crossing) {
  const Point &first = points[chain.front()], &last = points[chain.back()];
  const double turn = turn_between(first, last);
  if (std::abs(turn) < kLeastTipTurn) return 0;
  const double outward = (last.ny / last.nx > first.ny / first.nx) ? 1 : -1;
  double tip = HUGE_VAL, on_flanks = 0;
  for (const Point& end : {first, last}) {
    std::vector<double> tangents;
    for (const std::size_t i : chain) {
      const Point& p = points[i];
      if (std::abs(turn_between(p, end)) <= std::abs(turn) / 4)
        tangents.push_back(tangent_at_segment(p));
    }
    tip = std::min(tip, outward * median(tangents));
    on_flanks += 1.0 * tangents.size() / chain.size();
  }
  const double gap = std::abs(tip - outward * crossing.x);
  return gap * (1 - fade(on_flanks, kFlanksOfArc, kFlanksOfTip)) *
         fade(gap / std::max(crossing.blur, 1.0), kMostRounding, 1.5 * kMostRounding);
}

// The strip narrows until a line or an arc follows the edge, as it must on a thread's crest.
std::optional<Crossing> locate(const Strip& strip, const Chain& chain, double width, int polarity) {
  std::optional<Crossing> crossing;
  for (double half = width / 2; half >= kLeastHalfWidth; half *= 0.7) {
    Points edge;
    std::vector<double> blurs, contrasts;
    for (const std::size_t i : chain) {
      if (std::abs(strip.points[i].y) > half && half < width / 2) continue;
      edge.push_back(strip.points[i]), blurs.push_back(strip.blur[i]),
          contrasts.push_back(strip.contrast[i]);
    }
    if (!spans_the_segment(edge)) break;
    const auto found = cut(edge);
    if (!found) continue;
    crossing = {found->x, found->std, found->cosine, polarity, median(blurs), median(contrasts)};
    if (found->follows) break;
  }
  if (crossing)
    crossing->std = std::hypot(crossing->std, doubt_of_tip(strip.points, chain, *crossing));
  return crossing;
}

// The true width of a bar at the limit is anything down to 0, so its sides share half of it as
// error.
void doubt_thin_bars(std::vector<Crossing>& crossings) {
  for (std::size_t k = 1; k < crossings.size(); ++k) {
    Crossing &a = crossings[k - 1], &b = crossings[k];
    if (a.polarity == b.polarity) continue;
    const double thinnest = thinnest_bar((a.blur + b.blur) / 2);
    const double width = b.x - a.x;
    const double doubt = fade(width * std::min(a.cosine, b.cosine) / thinnest, 1, kResolved) *
                         width / std::sqrt(8.0);
    a.std = std::hypot(a.std, doubt), b.std = std::hypot(b.std, doubt);
  }
}

std::vector<Crossing> crossings_in(const Strip& strip, double width) {
  std::vector<Crossing> crossings;
  for (const int polarity : {1, -1}) {
    for (const Chain& chain : chains_of(strip.points, polarity)) {
      if (chain.size() < width / 4) continue;  // a speck
      if (const auto found = locate(strip, chain, width, polarity)) crossings.push_back(*found);
    }
  }
  std::stable_sort(crossings.begin(), crossings.end(), [](auto& a, auto& b) { return a.x < b.x; });
  const auto are_one = [](auto& a, auto& b) {
    return a.polarity == b.polarity && b.x - a.x < 2 * kGap;
  };
  crossings.erase(std::unique(crossings.begin(), crossings.end(), are_one), crossings.end());
  doubt_thin_bars(crossings);
  return crossings;
}

}  // namespace

std::vector<ef::Crossing> caliper(const ef::Edges& edges, ef::Position start, ef::Position end,
                                  const ef::CaliperOptions& options) {
  const double length = std::hypot(end.x - start.x, end.y - start.y), unit = edges.pixel_size;
  const Line axis{start.x, start.y, (end.x - start.x) / length, (end.y - start.y) / length};
  std::vector<ef::Crossing> found;
  for (const Crossing& c :
       crossings_in(strip_of(edges, axis, length, options.width), options.width)) {
    const double at = unit * c.x;
    if (at < 0 || at > length || c.polarity == -options.polarity) continue;
    found.push_back(
        {at, unit * c.std, c.polarity, axis.x + at * axis.dx, axis.y + at * axis.dy, c.contrast});
  }
  if (found.empty() || options.pick == ef::Pick::all) return found;
  if (options.pick == ef::Pick::first) return {found.front()};
  if (options.pick == ef::Pick::last) return {found.back()};
  return {*std::max_element(found.begin(), found.end(),
                            [](auto& a, auto& b) { return a.contrast < b.contrast; })};
}

}  // namespace edgefold::measure
