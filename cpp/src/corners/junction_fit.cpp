#include "corners/junction_fit.hpp"

#include "corners/first_guess.hpp"
#include "corners/least_squares.hpp"

namespace edgefold::corners {
namespace {

constexpr float kFirstRadius = 4.5;  // fits inside a chessboard's squares of 6 px
constexpr float kWiderRadii[] = {7.5, Disc::kMostRadius};
constexpr float kLeastPresent = 0.7f;   // share of a disc's pixels
constexpr float kFarthestMove = 4;      // px; s2 peaks up to 3 px inside a blurred L
constexpr float kMostBlur = 0.35f;      // of the radius; a coarser octave takes the rest
constexpr float kLeastSine = 0.4f;      // the edges cross at 24 degrees or more
constexpr float kNegligible = 0.0005f;  // share of the variance that a wider disc may miss

// Shares of a disc's variance that a junction may leave unexplained, beyond noise.
constexpr float kMostMisfit = 0.12f;
constexpr float kMostPoorMisfit = 0.35f;  // at a given place, or of a crossing that may yet grow
// Clipping and shake leave 0.002 or more. Noise beyond the second share could hide that.
constexpr float kExactMisfit = 0.001f, kExactNoise = 0.002f;

// Beyond these a candidate is dropped unfitted, as about 1 in 10 of a photograph's corners is.
constexpr float kMostScatter = 5, kMostFirstMisfit = 0.42f;
constexpr float kLeastSaddle = 0.1f;  // share of the energy, for a start as a chessboard's corner
// Steps are taken to gain at most this share of the variance more than they promise.
constexpr float kBeyondPromise = 0.08f;

// What a junction must gain over an arc, in squared error.
constexpr float kOverMisfit = 0.7f;      // of what it leaves unexplained beyond noise
constexpr float kOverResidual = 20;      // its own residual variances
constexpr float kFirstOverResidual = 5;  // likewise in the first disc, to be worth a wider one
constexpr float kOverClutter = 100;      // the image's noise variances, unless it gains
constexpr float kBeyondDoubt = 300;      // this many residual variances

Complex centre_of(const Fit<Junction>& fit) { return {fit.p[Junction::kX], fit.p[Junction::kY]}; }

// Four squares are the same after a half turn, under any tone curve and any symmetric blur. So
// overexposure and shake spoil their fit, less so in a wider disc, but do not move its centre.
float lopsidedness(const Fit<Junction>& fit) {
  return (std::abs(fit.p[Junction::kStepU]) + std::abs(fit.p[Junction::kStepV])) /
         std::abs(fit.p[Junction::kCross]);  // 0 for them, and 2 for an L
}
bool is_crossing(const Fit<Junction>& fit) { return lopsidedness(fit) < 0.3f; }
bool may_be_crossing(const Fit<Junction>& start) { return lopsidedness(start) < 0.7f; }

bool is_within_reach(Complex centre) { return std::norm(centre) < kFarthestMove * kFarthestMove; }

// A junction and the disc that it is fitted to.
class Fitter {
 public:
  Fitter(const Plane& plane, Index x, Index y, const FirstGuess& guess, Start start)
      : pixels_{plane.row(y) + x, plane.stride(),
                within(-y),       within(plane.height() - 1 - y),
                within(-x),       within(plane.width() - 1 - x)},
        guess_(guess),
        noise_variance_(guess.noise() * guess.noise()),
        start_(start) {}

  // Fits the first disc. Most candidates end here, and most of those before any step.
  bool begin() {
    const bool is_given = start_ == Start::given;
    float least = is_given ? HUGE_VALF : kMostFirstMisfit;
    bool started = false;
    const auto try_from = [&](Complex centre, std::pair<float, float> normals) {
      if (!is_within_reach(centre) || !cut(centre, kFirstRadius, *spare_)) return;
      const auto [u, v] = normals;
      const auto fit = Fit<Junction>::of_levels({centre.real(), centre.imag(), u, v, 1}, *spare_);
      if (!(misfit(fit, *spare_) < least)) return;
      least = misfit(fit, *spare_), fit_ = fit, started = true, std::swap(disc_, spare_);
    };
    if (is_given || guess_.scatter() < kMostScatter) try_from(guess_.centre(), guess_.normals());
    // The tangents of small squares meet at several corners.
    if (guess_.saddle_share() > kLeastSaddle)
      try_from(guess_.saddle_centre(), guess_.saddle_normals());
    if (!started) return false;

    const auto is_hopeless = [&](const Fit<Junction>& promised) {
      return !is_given && (misfit(promised, *disc_) > most_misfit(promised) + kBeyondPromise ||
                           !is_within_reach(centre_of(promised) / 1.4f));
    };
    fit_ =
        fit_.refined(*disc_, is_given || may_be_crossing(fit_) ? kThorough : kRough, is_hopeless);
    return is_plausible() && gain_over_an_arc(kRough) > kFirstOverResidual * fit_.variance();
  }

  // Widens the disc for as long as the junction explains it as well.
  bool grow() {
    for (const float radius : kWiderRadii) {
      if (!cut(centre_of(fit_), radius, *spare_)) break;
      const auto holds = [&](const Fit<Junction>& wider) {
        return wider.variance() < 1.4f * std::max(fit_.variance(), noise_variance_) +
                                      kNegligible * spare_->variance ||
               (is_crossing(wider) && misfit(wider, *spare_) < misfit(fit_, *disc_));
      };
      const Fit<Junction> wider = fit_.refined(*spare_, kRough, [&](Fit<Junction> promised) {
        promised.squares /= 1.5f;  // steps may gain more than they promise
        return !holds(promised);
      });
      if (!holds(wider)) break;
      fit_ = wider, std::swap(disc_, spare_);
      if (!is_plausible()) return false;
    }
    return true;
  }

  // Only a disc about the junction itself is symmetric.
  bool centre() {
    for (int round = 0; round < 4; ++round) {
      const Complex before = centre_of(fit_);
      if (!cut(before, disc_->radius, *disc_)) return false;
      fit_ = fit_.refined(*disc_, kThorough);
      if (!is_plausible()) return false;
      if (std::abs(centre_of(fit_) - before) < 0.05f) break;
    }
    return true;
  }

  bool is_corner(Effort effort) const {
    const float sine = std::sin(fit_.p[Junction::kNormalU] - fit_.p[Junction::kNormalV]);
    return (start_ == Start::given || misfit(fit_, *disc_) < kMostMisfit) &&
           fit_.p[Junction::kBlur] <= kMostBlur * disc_->radius && std::abs(sine) >= kLeastSine &&
           beats_an_arc(effort);
  }

  bool is_exact() const {
    return fit_.variance() < kExactMisfit * disc_->variance +
                                 std::min(noise_variance_, kExactNoise * disc_->variance);
  }

  const Fit<Junction>& fit() const { return fit_; }

 private:
  static int within(Index offset) { return static_cast<int>(std::clamp<Index>(offset, -99, 99)); }

  // False if too much of it is missing.
  bool cut(Complex centre, float radius, Disc& disc) const {
    kernels<CornerModelKernels>().cut(pixels_, centre.real(), centre.imag(), radius, disc);
    const float middle = radius + 1 - Disc::kRim / 2;
    return disc.count >= kLeastPresent * 3.1416f * middle * middle;
  }

  float misfit(const Fit<Junction>& fit, const Disc& disc) const {
    return (fit.variance() - 1.5f * noise_variance_) / disc.variance;
  }

  float most_misfit(const Fit<Junction>& fit) const {
    return start_ == Start::given || is_crossing(fit) ? kMostPoorMisfit : kMostMisfit;
  }

  bool is_plausible() const {
    return is_within_reach(centre_of(fit_)) && misfit(fit_, *disc_) < most_misfit(fit_);
  }

  float gain_over_an_arc(Effort effort) const {
    const float normal = guess_.mean_normal();
    const float offset = -(centre_of(fit_) * std::polar(1.0f, -normal)).real();
    const Fit<Arc> arc =
        Fit<Arc>::of_levels({offset, normal, 0, std::max(fit_.p[Junction::kBlur], 1.0f)}, *disc_)
            .refined(*disc_, effort);
    return arc.squares - fit_.squares;
  }

  bool beats_an_arc(Effort effort) const {
    const float gain = gain_over_an_arc(effort), variance = fit_.variance();
    return gain > kOverMisfit * (fit_.squares - disc_->count * noise_variance_) &&
           gain > kOverResidual * variance &&
           gain > std::min(kOverClutter * noise_variance_, kBeyondDoubt * variance);
  }

  const CornerModelKernels::Pixels pixels_;
  const FirstGuess& guess_;
  const float noise_variance_;
  const Start start_;
  Disc discs_[2], *disc_ = discs_, *spare_ = discs_ + 1;
  Fit<Junction> fit_;
};

}  // namespace

std::optional<JunctionFit> fit_junction(const Plane& plane, Index x, Index y, Start start) {
  const FirstGuess guess(plane, x, y);
  Fitter fitter(plane, x, y, guess, start);
  if (!(fitter.begin() && fitter.grow() && fitter.is_corner(kRough))) return {};
  if (!(fitter.centre() && fitter.is_corner(kThorough))) return {};
  const Fit<Junction>& fit = fitter.fit();
  return JunctionFit{x + double{fit.p[Junction::kX]},
                     y + double{fit.p[Junction::kY]},
                     fit.p[Junction::kBlur],
                     guess.noise(),
                     is_crossing(fit),
                     fitter.is_exact()};
}

}  // namespace edgefold::corners
