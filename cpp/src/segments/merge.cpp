#include "segments/merge.hpp"

#include <tuple>

#include "segments/marks.hpp"

namespace edgefold::segments {
namespace {

Stroke merged(const Stroke& a, const Stroke& b) {
  const Moments moments = a.moments + b.moments;
  return {moments, a.start, b.end,
          (a.moments.weight * a.blur + b.moments.weight * b.blur) / moments.weight};
}

// How far the two would have to move, in px of a sharp edge.
double misalignment(const Stroke& a, const Stroke& b, const Stroke& both) {
  return std::max({std::abs(both.offset(a.start)), std::abs(both.offset(a.end)),
                   std::abs(both.offset(b.start)), std::abs(both.offset(b.end))}) /
         both.softness();
}

struct Link {
  double cost;
  std::int32_t from, to;
};

std::vector<Link> links_best_first(const std::vector<Piece>& pieces, double longest_gap) {
  const auto count = static_cast<std::int32_t>(pieces.size());
  const Vec2 origin = pieces[0].stroke.start;
  std::vector<Mark> marks;
  marks.reserve(count);
  for (std::int32_t k = 0; k < count; ++k)
    if (!pieces[k].starts_at_crossing)
      marks.push_back(Mark::at(pieces[k].stroke.start - origin, k));
  Marks starts(marks, origin);

  std::vector<Link> links;
  for (std::int32_t from = 0; from < count; ++from) {
    if (pieces[from].ends_at_crossing) continue;
    const Stroke& a = pieces[from].stroke;
    starts.near(a.end, longest_gap * a.softness(), [&](std::int32_t to) {
      const Stroke& b = pieces[to].stroke;
      if (dot(a.ahead, b.ahead) < kLeastCosine || dot(b.end - a.end, a.ahead) <= 0) return;
      const double cost = misalignment(a, b, merged(a, b));
      if (cost < kLargestMove) links.push_back({cost, from, to});
    });
  }
  std::sort(links.begin(), links.end(), [](const Link& a, const Link& b) {
    return std::tie(a.cost, a.from, a.to) < std::tie(b.cost, b.from, b.to);
  });
  return links;
}

}  // namespace

void merge_in_line(Pieces& pieces, double gap) {
  std::vector<Piece>& list = pieces.list;
  if (list.empty()) return;
  // The first of those that have merged stands for all, and the first and the last know each other.
  std::vector<std::int32_t> other_end(list.size());
  std::iota(other_end.begin(), other_end.end(), 0);
  std::vector<std::uint8_t> leads(list.size()), follows(list.size());
  InterruptPoll poll;
  for (const Link& link : links_best_first(list, gap)) {
    poll();
    const std::int32_t head = other_end[link.from], tail = other_end[link.to];
    if (leads[link.from] || follows[link.to] || head == link.to) continue;
    Piece &a = list[head], &b = list[link.to];
    const Stroke both = merged(a.stroke, b.stroke);
    if (!(misalignment(a.stroke, b.stroke, both) < kLargestMove)) continue;
    pieces.runs[a.last_run].next = b.first_run;
    a = {both, a.first_run, b.last_run, a.starts_at_crossing, b.ends_at_crossing};
    leads[link.from] = follows[link.to] = true;
    other_end[head] = tail, other_end[tail] = head;
  }
  std::size_t kept = 0;
  for (std::size_t k = 0; k < list.size(); ++k)
    if (!follows[k]) list[kept++] = list[k];
  list.erase(list.begin() + kept, list.end());
}

}  // namespace edgefold::segments
