// An outline is its shape, plus a broad trend, plus roughness. Points count if they are within that
// roughness of the trend. So an oval or ragged part counts whole, and dust on it does not. A
// stretch that strays further still counts if it is wear: long and shallow, and it comes back.
#include "measure/form.hpp"

namespace edgefold::measure {
namespace {

// In sigmas. Full weight up to the first keeps a clean fit at plain least squares.
constexpr double kFullWeight = 2.5, kNoWeight = 4.5;
constexpr double kInlierWeight = 0.25;  // which is 4 sigmas
constexpr double kSigmaPerStair = 0.3;  // of rounding to whole stairs
constexpr double kTrendError = 0.1;     // of the form, which the trend follows only so well

constexpr double kMostCells = 512;
constexpr double kPointsPerCell = 1.5;  // so that the outline has one in each, at any angle
// The trend is medians over an eighth of the outline, and over more cells than a speck covers.
constexpr std::size_t kTrendWindows = 8, kLeastWindow = 24;

// Depth over mean length, which is area over depth. A flat whose ends meet a circle at 9 and at 18
// degrees has these.
constexpr double kWornSlope = 0.06, kClutterSlope = 0.12;
// The share of its depth that a stretch reaches within a few cells of an end.
constexpr double kWornOnset = 0.4, kClutterOnset = 0.7;
constexpr std::size_t kOnsetCells = 3;
constexpr int kWidestGap = 4;  // cells

// A short stretch of the shape, and the one point that stands for the outline there.
struct Cell {
  int number;
  double place, distance;
  bool is_held;
  double trust = 0;   // that it is wear
  double leeway = 0;  // px by which the wear's depth changes across it
};

class Cells {
 public:
  // They go half as far again as the held points on each side, to let the outline grow.
  Cells(const Outline& outline, const Weights& held, double low, double high, double count) {
    const double end = outline.perimeter > 0 ? outline.perimeter / 2 : HUGE_VAL, span = high - low;
    first_ = std::max(low - span / 2, -end);
    const double length = std::min(high + span / 2, end) - first_;
    const double wanted = length / span * std::min(count / kPointsPerCell, kMostCells);
    if (!(wanted >= 1 && wanted <= 3 * kMostCells)) return;
    is_loop = length == outline.perimeter, size = static_cast<int>(wanted), per_px_ = size / length;
    all_.assign(size, {-1, 0, HUGE_VAL, false});
    InterruptPoll poll;
    for (std::size_t i = 0; i < held.size(); ++i, poll()) {
      const double place = outline.places[i], distance = outline.feet[i].distance;
      Cell* const cell = at(place);
      if (cell && !cell->is_held && (held[i] > 0 || std::abs(distance) < std::abs(cell->distance)))
        *cell = {static_cast<int>(cell - all_.data()), place, distance, held[i] > 0};
    }
    filled.reserve(size);
    for (Cell& cell : all_)
      if (cell.number >= 0) filled.push_back(&cell);
  }

  Cell* at(double place) {
    const double number = (place - first_) * per_px_;
    return number >= 0 && number < size ? &all_[static_cast<int>(number)] : nullptr;
  }
  int steps(const Cell& from, const Cell& to) const {
    return (to.number - from.number + size) % size;
  }
  double width() const { return 1 / per_px_; }

  int size = 0;
  bool is_loop = false;
  std::vector<Cell*> filled;

 private:
  double first_ = 0, per_px_ = 0;
  std::vector<Cell> all_;
};

// Where the outline is expected, and the sigma of that.
struct Expected {
  double level, error;
};

// Straight between the medians of overlapping windows, of the cells that are near the shape. At an
// end or a gap nothing is known but the shape itself, and the `form` about it.
class Trend {
 public:
  Trend(const Cells& cells, double form, double perimeter) {
    std::vector<const Cell*> near;
    near.reserve(cells.filled.size());
    for (const Cell* cell : cells.filled)
      if (std::abs(cell->distance) < kNoWeight * form) near.push_back(cell);
    const std::size_t count = near.size(), hops = 2 * std::min(kTrendWindows, count / kLeastWindow);
    for (std::size_t k = 0; k < hops; ++k) {
      const std::size_t first = k ? (k - 1) * count / hops : count - count / hops;
      const std::size_t size = 2 * count / hops, last = (first + size - 1) % count;
      std::vector<double> distances(size);
      for (std::size_t j = 0; j < size; ++j)
        distances[j] = near[first + j < count ? first + j : first + j - count]->distance;
      const bool is_whole =
          (k || cells.is_loop) && cells.steps(*near[first], *near[last]) < 1.5 * size;
      const Expected expected =
          is_whole ? Expected{median(std::move(distances)), kTrendError * form} : Expected{0, form};
      knots_.push_back({near[k * count / hops]->place, expected});
    }
    if (knots_.empty()) knots_.push_back({0, {0, form}});
    // A loop's first knot comes again a lap later.
    const double lap =
        cells.is_loop || hops == 0 ? perimeter : near.back()->place - knots_[0].place;
    knots_.push_back({knots_[0].place + lap, knots_[0].expected});
  }

  // Quickest for places that come in order.
  Expected operator()(double place) {
    place = std::clamp(place, knots_.front().place, knots_.back().place);
    while (at_ > 0 && place < knots_[at_].place) --at_;
    while (at_ + 2 < knots_.size() && place >= knots_[at_ + 1].place) ++at_;
    const auto& [from, a] = knots_[at_];
    const auto& [to, b] = knots_[at_ + 1];
    return {a.level + (b.level - a.level) * (place - from) / std::max(to - from, 1e-9),
            std::max(a.error, b.error)};
  }

 private:
  struct Knot {
    double place;
    Expected expected;
  };
  std::vector<Knot> knots_;
  std::size_t at_ = 0;
};

// Judges a run of cells that are `off` the trend, but for its first and its last.
void judge_stretch(const Cells& cells, const std::vector<Cell*>& run,
                   const std::vector<double>& off, double roughness) {
  const std::size_t last = run.size() - 1;
  double depth = 0, jumps = 0, area = 0;
  for (std::size_t k = 1; k <= last; ++k) {
    const int steps = cells.steps(*run[k - 1], *run[k]);
    if (steps > kWidestGap) return;
    area += steps * cells.width() * std::abs(off[k]);
    depth = std::max(depth, std::abs(off[k]));
    jumps += std::max(std::abs(off[k] - off[k - 1]) - 3 * roughness, 0.0);
  }
  const std::size_t lead = std::min(kOnsetCells, last / 2);
  const double onset =
      std::max(std::abs(off[lead] - off[0]), std::abs(off[last - lead] - off[last]));
  const double trust = fade(std::max(depth, jumps / 2) * depth / area, kWornSlope, kClutterSlope) *
                       fade((onset - 2 * roughness) / depth, kWornOnset, kClutterOnset);
  for (std::size_t k = 1; k < last; ++k)
    run[k]->trust = trust, run[k]->leeway = std::abs(off[k + 1] - off[k - 1]) / 2;
}

void find_wear(Cells& cells, Trend& trend, double roughness, double form) {
  std::vector<Cell*> run;
  std::vector<double> off;
  const std::size_t count = cells.filled.size();
  // A loop goes on past its cut, to finish the stretch that it is in.
  for (std::size_t k = 0; k < count || (cells.is_loop && !run.empty()); ++k) {
    Cell* const cell = cells.filled[k % count];
    const auto [level, error] = trend(cell->place);
    const double away = cell->distance - level;
    const bool is_on = std::abs(away) <= kFullWeight * std::max(roughness, error) &&
                       std::abs(cell->distance) <= kFullWeight * form;
    if (is_on || !run.empty()) run.push_back(cell), off.push_back(away);
    if (!is_on) continue;
    if (run.size() > 2) judge_stretch(cells, run, off, roughness);
    if (k >= count) break;
    run.assign(1, cell), off.assign(1, away);
  }
}

// Of normal errors with these absolute values, with Rousseeuw's allowance for a small sample.
double sigma_of(std::vector<double> sizes, int parameters) {
  const double spare = std::max(1.0, 1.0 * sizes.size() - parameters);
  return 1.4826 * (1 + 5 / spare) * median(std::move(sizes));
}

}  // namespace

Weighing weigh(const Outline& outline, const Weights& held, double most_form) {
  const auto& [points, feet, places, perimeter, parameters] = outline;
  double low = HUGE_VAL, high = -HUGE_VAL;
  std::size_t count = 0;
  for (std::size_t i = 0; i < held.size(); ++i)
    if (held[i] > 0) low = std::min(low, places[i]), high = std::max(high, places[i]), ++count;

  std::vector<std::size_t> sample;
  std::vector<double> stds, stairs, sizes;
  const std::size_t most = held.size() / sampling_step(count) + 1;
  sample.reserve(most), stds.reserve(most), stairs.reserve(most), sizes.reserve(most);
  for (std::size_t i = 0; i < held.size(); i += sampling_step(count)) {
    if (held[i] == 0 || !runs_along(points[i], feet[i])) continue;
    sample.push_back(i), sizes.push_back(std::abs(feet[i].distance));
    stds.push_back(points[i].std), stairs.push_back(points[i].stair);
  }
  Weighing result{Weights(held.size()), std::vector<bool>(held.size())};
  if (sample.empty()) return result;
  // No point counts as surer than the median one.
  const double noise = median(std::move(stds)),
               least = std::max(noise, kSigmaPerStair * median(std::move(stairs)));
  const double form = std::max(std::min(sigma_of(sizes, parameters), most_form), least);

  Cells cells(outline, held, low, high, count);
  Trend trend(cells, form, perimeter);
  for (std::size_t k = 0; k < sample.size(); ++k)
    sizes[k] = std::abs(feet[sample[k]].distance - trend(places[sample[k]]).level);
  const double roughness = std::clamp(sigma_of(std::move(sizes), parameters), least, form);
  find_wear(cells, trend, roughness, form);

  InterruptPoll poll;
  for (std::size_t i = 0; i < points.size(); ++i, poll()) {
    const double std = std::max(points[i].std, noise), distance = feet[i].distance;
    const auto within = [&](double away, double sigma) {
      // Being unsure does not excuse a point that lies far off.
      sigma = std::clamp(std, sigma, 2 * sigma);
      return fade(away, kFullWeight * sigma, kNoWeight * sigma);
    };
    const auto [level, error] = trend(places[i]);
    double weight = std::min(within(std::abs(distance), form),
                             within(std::abs(distance - level), std::max(roughness, error)));
    if (const Cell* cell = weight < 1 ? cells.at(places[i]) : nullptr; cell && cell->trust > 0) {
      const double away = std::abs(distance - cell->distance) - cell->leeway;
      weight = std::max(weight, cell->trust * within(away, roughness));
    }
    if (weight == 0) continue;
    result.weights[i] =
        weight / (std * std + (form * form - noise * noise));  // form is common to all
    result.inliers[i] = weight > kInlierWeight, ++result.count;
  }
  result.form = form, result.span = high - low;
  return result;
}

}  // namespace edgefold::measure
