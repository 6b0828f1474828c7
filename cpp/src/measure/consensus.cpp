// MSAC (Torr and Zisserman), in which each promising trial is refitted to its supporters.
#include "measure/consensus.hpp"

#include <random>
#include <type_traits>

#include "measure/descent.hpp"

namespace edgefold::measure {
namespace {

// A shape that holds most of the points shows among a few. A lesser one needs many.
constexpr std::size_t kFewVoters = 150, kManyVoters = 2000;
constexpr int kMostTrials = 3000;
constexpr double kCleanSamples = 8;       // of a better shape would have been drawn, when it stops
constexpr double kStraightCredit = 0.02;  // enough to find a flat arc where there is nothing else

using Random = std::minstd_rand;  // the standard fixes its sequence

// A few points from a neighbourhood of random size, so that one object among many gets its turn.
Points draw_sample(const Points& points, int count, Random& random) {
  const Point& seed = points[random() % points.size()];
  const int rivals = 1 << random() % 5;
  const auto away = [&](const Point& p) { return std::abs(p.x - seed.x) + std::abs(p.y - seed.y); };
  Points sample;
  sample.reserve(count);
  sample.push_back(seed);
  while (static_cast<int>(sample.size()) < count) {
    const Point* nearest = &points[random() % points.size()];
    for (int k = 1; k < rivals; ++k) {
      const Point& p = points[random() % points.size()];
      if (away(*nearest) == 0 || (away(p) > 0 && away(p) < away(*nearest))) nearest = &p;
    }
    sample.push_back(*nearest);
  }
  return sample;
}

// From 1 on the shape to 0 at `band` from it.
double vote(const Point& p, const Foot& foot, double band) {
  return supports(p, foot, band) ? 1 - foot.distance * foot.distance / (band * band) : 0;
}

std::size_t count_held(const Line& line, const Points& points, double band) {
  return std::count_if(points.begin(), points.end(),
                       [&](const Point& p) { return supports(p, line.foot(p), band); });
}

// Of the supporters, the share that a line holds too. The best of a few chords says roughly where
// that lies, and is refitted, since a band wide enough for a chord would hold a low cap whole.
double straight_share(const Points& supporters, const Points& voters, double band) {
  const std::size_t count = supporters.size();
  std::size_t most = 0;
  Line best{};
  for (std::size_t k = 0; k < 6 && count > 0; ++k) {
    const Point &a = supporters[k * count / 6], &b = supporters[(2 * k + 5) * count / 12 % count];
    const double length = gap(a, b);
    if (length < band) continue;
    const Line chord{a.x, a.y, (b.x - a.x) / length, (b.y - a.y) / length};
    if (const std::size_t held = count_held(chord, supporters, band); held > most)
      most = held, best = chord;
  }
  if (most < Line::size) return 0;
  Points run;
  run.reserve(most);
  std::copy_if(supporters.begin(), supporters.end(), std::back_inserter(run),
               [&](const Point& p) { return supports(p, best.foot(p), band); });
  const auto line = Line::through(run);
  if (!line) return 0;
  const double share = 1.0 * std::max(most, count_held(*line, supporters, band)) / count;
  // A shape that is mostly part of a straight run, and holds fewer than the run, only crosses it.
  return share > 0.5 && count_held(*line, voters, band) >= count ? 1 : share;
}

bool is_straight(const Points& sample, double band) {
  const auto line = Line::through(sample);
  return line && count_held(*line, sample, band) == sample.size();
}

template <class Shape>
struct Candidate {
  std::optional<Shape> shape;
  double score = -1;  // its mean vote
  double held = 0;    // the share of the voters that support it
  double merit = 0;   // the same, less a straight run's
  Points others;      // the voters that do not support it
};

template <class Shape>
class Search {
 public:
  Search(const Points& points, std::size_t voters, double band) : band_(band) {
    if (points.size() <= voters) voters_ = points;
    while (voters_.size() < std::min(voters, points.size()))
      voters_.push_back(points[random_() % points.size()]);
  }

  // Looks no harder than a shape with `least_share` of the points needs.
  const Candidate<Shape>& run(double least_share) {
    consider(Shape::through(voters_));
    for (int trial = 0; trial < kMostTrials && !is_done(trial, least_share); ++trial) {
      stop_if_interrupted();
      const bool elsewhere = trial % 2 && best_.others.size() >= Shape::size;
      const Points sample = draw_sample(elsewhere ? best_.others : voters_, Shape::size, random_);
      // It would gather a straight run, at length, and that can no longer win.
      if (kIsCurve && best_.score >= kStraightCredit && is_straight(sample, band_)) continue;
      consider(Shape::through(sample));
    }
    return best_;
  }

 private:
  static constexpr bool kIsCurve = !std::is_same_v<Shape, Line>;

  bool is_done(int trials, double least_share) const {
    if (best_.held > 0.9 && 1 - best_.held <= best_.merit) return true;
    return trials * std::pow(std::max(best_.merit, least_share), Shape::size) > kCleanSamples;
  }

  // The mean vote of an even sample, which turns most trials away.
  double poll(const Shape& shape) const {
    const std::size_t step = voters_.size() / kFewVoters + 1;
    double sum = 0, count = 0;
    for (std::size_t i = 0; i < voters_.size(); i += step, ++count)
      sum += vote(voters_[i], shape.foot(voters_[i]), band_);
    return sum / count;
  }

  void consider(const std::optional<Shape>& trial) {
    if (!trial || poll(*trial) < 0.6 * best_.score) return;
    Descent<Shape> descent(*trial, voters_);
    Weights votes(voters_.size());
    double score = 0;
    for (double before = -1;; before = score, descent.step(votes)) {
      score = 0;
      for (std::size_t i = 0; i < voters_.size(); ++i)
        score += votes[i] = vote(voters_[i], descent.feet()[i], band_);
      score /= voters_.size();
      if (score < 0.7 * best_.score || score < before + 0.005) break;
    }
    if (score <= best_.score) return;
    Points supporters, others;
    supporters.reserve(voters_.size()), others.reserve(voters_.size());
    for (std::size_t i = 0; i < voters_.size(); ++i)
      (votes[i] > 0 ? supporters : others).push_back(voters_[i]);
    double credit = 1;
    if constexpr (kIsCurve)
      credit = std::max(1 - straight_share(supporters, voters_, band_), kStraightCredit);
    const double held = 1.0 * supporters.size() / voters_.size();
    if (credit * score > best_.score)
      best_ = {descent.shape(), credit * score, held, credit * held, std::move(others)};
  }

  double band_;
  Random random_;
  Points voters_;
  Candidate<Shape> best_;
};

}  // namespace

template <class Shape>
std::optional<Shape> consensus(const Points& points, double band) {
  constexpr double kMost = 0.5;
  if (points.size() > kFewVoters) {
    Search<Rough<Shape>> quick(points, kFewVoters, band);
    if (const auto& found = quick.run(kMost); found.merit > kMost) return found.shape;
  }
  return Search<Rough<Shape>>(points, kManyVoters, band).run(0).shape;
}

template std::optional<Line> consensus(const Points&, double);
template std::optional<Circle> consensus(const Points&, double);
template std::optional<Ellipse> consensus(const Points&, double);

}  // namespace edgefold::measure
