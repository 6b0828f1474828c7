#include "image/noise/growth.hpp"

namespace edgefold::noise {
namespace {

// A cell agrees with a line of growth if it is within this factor of it, and its roughness over its
// grain is not this many times the quiet cells', as that of texture is.
constexpr Ramp kOnLine = Ramp{1.4, 1.2}.squared(), kSameKind = Ramp{2, 1.5}.squared();
// It has a say if the line multiplies its variance by this much, and only a little if it holds an
// edge. This share must agree, of those and half a cell more.
constexpr Ramp kHasSay{1.2, 2}, kLineBelieved{0.4, 0.6};
constexpr double kEdgeSay = 0.1;
// Whatever a cell holds, it cannot be this much quieter than its noise. One that is counts
// against the line so many times.
constexpr Ramp kUnderLine = Ramp{1.3, 1.8}.squared();
constexpr double kRefutation = 10;

}  // namespace

Growth::Growth(const Cells& cells) {
  const Values quiet = quiet_among(cells.soft_roughness, cells.usable, kQuiet);
  quiet_level = mean(cells.level, quiet);
  if (!(quiet.sum() > 0)) return;
  const Values ratio = cells.soft_roughness / mean(cells.soft_roughness, quiet),
               rise = cells.level - quiet_level;
  const double grain_share =
      mean(cells.grain - cells.rounding / 12, quiet) / mean(cells.soft_roughness, quiet);
  const Values alike =
      cells.noisy * kSameKind(grain_share * cells.soft_roughness / cells.soft_grain);
  const auto agreeing = [&](const Values& line) -> Values {
    return alike * kOnLine(ratio.max(line) / ratio.min(line));
  };

  // From the median of the cells' own slopes, by least squares on those that agree.
  slope = quantile((ratio - 1) / rise, alike * rise.abs(), 0.5);
  for (int round = 0; round < 2; ++round) {
    const Values line = factors(cells.level), weights = agreeing(line) * rise / line.square();
    const double leverage = (weights * rise).sum();
    slope = leverage > 0 ? (weights * (ratio - 1)).sum() / leverage : 0;
  }

  const Values line = factors(cells.level), say = kHasSay(line);
  const double agreed = (agreeing(line) * say).sum(),
               asked = ((cells.noisy + kEdgeSay * (cells.usable - cells.noisy)) * say).sum();
  const Values lowest = factors(slope > 0 ? cells.dark : cells.bright);
  const double refuted = (cells.unclipped * kUnderLine(lowest / ratio.max(1.0))).sum();
  slope *= kLineBelieved(agreed / (asked + kRefutation * refuted + 0.5));
}

Values Growth::factors(const Values& levels) const {
  return (1 + slope * (levels - quiet_level)).max(1.0).min(1e30);
}

}  // namespace edgefold::noise
