// From peaks to points: the real cells and their network, the clean cells, and settling.
#include <memory>
#include <numeric>

#include "api/embedded.hpp"
#include "api/manifolds.hpp"
#include "edges/tuning.hpp"
#include "image/pixel_kernels.hpp"
#include "simd/dispatch.hpp"
#include "tests/check.hpp"
#include "tests/points.hpp"
#include "tests/windows.hpp"

namespace edgefold::tests {
namespace {

using namespace tuning;
using Values = std::vector<double>;

constexpr double kPi = 3.14159265358979;

double bounded(double value, double low, double high) { return std::clamp(value, low, high); }
double within(double value, double size) { return std::clamp(value, -size, size); }

// The shipped file's arrays, from which the kernels' tables were made.
struct File {
  static const api::EmbeddedArray& array(const char* name) {
    return api::embedded_array("edge_manifold", name);
  }
  static std::vector<float> floats(const char* name) { return array(name).values<float>(); }

  std::vector<float> first = floats("first_layer"), second = floats("second_layer"),
                     last = floats("last_layer"), charts = floats("clean_charts"),
                     constants = floats("clean_constants"), bounds = floats("clean_bounds");
  std::vector<std::uint8_t> lookup = array("clean_lookup").values<std::uint8_t>();
  std::vector<int> bins = array("clean_lookup").shape;
  int chart_rows = array("clean_charts").shape[1],
      constant_count = array("clean_constants").shape[1];
};

// A row of weights for each input, and then a row of biases.
Values through(const std::vector<float>& layer, Values inputs, bool hidden) {
  inputs.push_back(1);
  Values outputs(layer.size() / inputs.size());
  for (std::size_t k = 0; k < outputs.size(); ++k) {
    for (std::size_t i = 0; i < inputs.size(); ++i)
      outputs[k] += inputs[i] * layer[i * outputs.size() + k];
    if (hidden) outputs[k] = bounded(outputs[k], 0, 1 << (15 - RealCells::kHiddenBits));
  }
  return outputs;
}

struct RealFit : Decisions {
  double shift, angle, width, contrast, curvature, residual, position_std, reality;
  double largest;  // in its window
  bool hopeful;

  RealFit(const File& file, const BlockCase& scene, const Peaks& peaks, int i) {
    using Cells = RealCells;
    const double tangent = peaks.tangent[i], slope = peaks.slope[i];
    const twin::Folding folding(peaks.steep[i] > 0, peaks.shift[i], tangent, *this);
    int cell = bin(std::abs(tangent), Cells::kAngles);
    cell = (cell * Cells::kOffsets + bin(folding.offset + 0.5, Cells::kOffsets)) * Cells::kWidths;
    for (const float bound : Cells::kWidthBounds) cell += peaks.width[i] > bound;
    const twin::Projection patch(twin::window_of(scene, peaks, i, folding),
                                 twin::filters_of(api::edge_manifold().real().filters[cell]),
                                 kRealPrior);

    // The norm takes out the contrast, and its sign the polarity.
    const double norm = std::copysign(std::sqrt(patch.energy), slope * folding.flip_u);
    Values in(Cells::kInputs);
    for (int k = 0; k < Cells::kFilters; ++k) in[k] = patch.dots[k] / norm;
    in[Cells::kTangent] = std::abs(tangent);
    in[Cells::kOffset] = folding.offset;
    in[Cells::kShift] = folding.flip_u * peaks.shift[i];
    in[Cells::kWidth] = std::sqrt(peaks.width[i]);
    in[Cells::kSlope] = std::min(std::abs(slope / norm), 1.0);
    in[Cells::kLeftover] = std::pow(std::max(1 - patch.step_energy / patch.energy, 0.0), 0.25);
    for (int k = 0; k < Peaks::kFlanks; ++k) {
      const int flank = folding.flip_u > 0 ? k : Peaks::kFlanks - 1 - k;
      in[Cells::kFlanks + k] = within(peaks.flanks[flank][i] / norm, 0.5);
    }
    const Values out =
        through(file.last, through(file.second, through(file.first, in, true), true), false);

    const auto factor = [&](int output) { return std::exp2(bounded(out[output], -8, 2)); };
    shift = within(peaks.shift[i] + folding.flip_u * out[Cells::kToShift], kLargestShift);
    angle = within(std::atan(tangent) + folding.flip_u * folding.flip_v * out[Cells::kToAngle],
                   kLargestAngle);
    width = std::max<double>(peaks.width[i] * factor(Cells::kToWidth), kSharpestWidth);
    contrast = peaks.contrast[i] * factor(Cells::kToContrast);
    curvature = folding.flip_u * within(out[Cells::kCurvature], 0.5);
    residual = std::sqrt(patch.variance);
    position_std = patch.inflation * factor(Cells::kDoubt);
    reality = out[Cells::kReality];
    largest = patch.largest;

    const double noise = scene.thresholds.surroundings.pixel_over_noise * peaks.noise[i],
                 gap = (kRealCellGap + kCurvedGap * std::abs(curvature)) * contrast;
    const double step_width = std::max(peaks.width[i], Cells::kWidthBounds[0]);
    hopeful =
        peaks.significance[i] > kStrongSignificance &&
        !above(patch.variance, kNoiseAlone * noise * noise + std::pow(gap / step_width, 2), 0.15);
    // Few pixels leave a fit to the prior, and to rounding.
    close |= patch.inflation > 8;
  }
};

// A cubic in the coordinates. Beyond the cell's rim only its linear terms go on.
Values chart_of(const File& file, int cell, const Values& coordinates) {
  const auto held = [&](int k) { return within(coordinates[k], CleanCell::kRim); };
  Values terms = {1}, outputs;
  terms.insert(terms.end(), coordinates.begin(), coordinates.end());
  for (int j = 0; j < kStepComponents; ++j)
    for (int k = 0; k <= j; ++k) terms.push_back(held(j) * held(k));
  for (int i = 0; i < kStepComponents; ++i)
    for (int j = 0; j <= i; ++j)
      for (int k = 0; k <= j; ++k) terms.push_back(held(i) * held(j) * held(k));
  for (int output = 0; output < CleanCell::kOutputs; ++output) {
    const float* const row = &file.charts[(cell * file.chart_rows + output) * CleanCell::kTerms];
    outputs.push_back(std::inner_product(row, row + CleanCell::kTerms, terms.begin(), 0.0));
  }
  return outputs;
}

struct CleanFit : Decisions {
  double shift, angle, width, contrast, curvature, residual, position_std, curvature_std;
  double shift_slope, angle_slope;
  double weight;  // its say, against the real cell's
  bool strayed;

  // Rounding the pixels to shorts moves the variance. `nudge` says how far, from -1 to 1.
  CleanFit(const File& file, const BlockCase& scene, const Peaks& peaks, const Hopefuls& hopefuls,
           int h, bool last, double nudge) {
    using Cell = CleanCell;
    const int i = hopefuls.peak[h];
    const double guess = hopefuls.angle[h];
    const twin::Folding folding(peaks.steep[i] > 0, hopefuls.shift[h], std::tan(guess), *this);
    const auto cell_of = [&](const Values& parameters) -> int {
      int entry = 0;
      for (int axis = 0; axis < CleanCells::kAxes; ++axis) {
        const double low = file.bounds[2 * axis], high = file.bounds[2 * axis + 1];
        entry =
            entry * file.bins[axis] + bin((parameters[axis] - low) / (high - low), file.bins[axis]);
      }
      return file.lookup[entry];
    };
    const int cell = cell_of({std::abs(guess), folding.offset * std::cos(guess), hopefuls.width[h],
                              folding.flip_u * hopefuls.curvature[h]});
    const float* const constants = &file.constants[cell * file.constant_count];
    const twin::Projection patch(twin::window_of(scene, peaks, i, folding),
                                 twin::filters_of(api::edge_manifold().clean().cells[cell].filters),
                                 kCleanPrior);
    close |= patch.inflation > 8;

    const double norm = std::sqrt(patch.step_energy),
                 sign = std::copysign(1, folding.flip_u * peaks.slope[i]);
    Values coordinates;
    double reach = 0;
    for (int k = 0; k < kStepComponents; ++k) {
      coordinates.push_back(
          within(sign * patch.dots[1 + k] / norm * constants[k], Cell::kFarthest));
      reach = std::max(reach, std::abs(coordinates[k]));
    }
    const Values chart = chart_of(file, cell, coordinates);
    contrast = norm * std::max(chart[Cell::kGain], 0.2);
    width = bounded(chart[Cell::kWidth], kSharpestWidth, 2 * kWidestWidth);

    // The misfit is what neither noise nor the manifold's own bending explains.
    const double rounding = std::max<double>(peaks.contrast[i], patch.largest) / 1024,
                 known =
                     std::pow(norm * chart[Cell::kFloor], 2) / (kWindowPixels - kStepFilters - 1),
                 moved =
                     nudge * (rounding * (std::sqrt(patch.variance) + rounding) / 2 + known / 50),
                 variance = std::max(patch.variance + moved - known, 0.0), noise = peaks.noise[i],
                 pixel_noise = scene.thresholds.surroundings.pixel_over_noise * noise,
                 bent = std::abs(chart[Cell::kCurvature]),
                 excess = std::max(variance - known - kNoiseAlone * pixel_noise * pixel_noise, 0.0),
                 slack = kCurvedSlack * bent * contrast,
                 misfit = std::sqrt(std::max(excess - slack * slack, 0.0)) / contrast;
    residual = std::sqrt(variance);
    const double disturbance =
        patch.inflation * std::max((noise + kMisfitHarm * std::sqrt(excess)) / contrast,
                                   kChartError * (patch.inflation + kCurvedChartError * bent));
    position_std = disturbance * bounded(chart[Cell::kPositionNoise], 0.4, 40);
    curvature_std = disturbance * constants[Cell::kCurvatureNoise];

    // A curvature that noise could have made is taken back, with all that it dragged along.
    const bool whole = patch.pixels == kWindowPixels;
    const double own = within(chart[Cell::kCurvature], 0.5),
                 change = -own *
                          std::min(std::pow(kCurvatureSignificance * curvature_std / own, 2), 1.0),
                 position_slope = whole ? constants[Cell::kPositionSlope] : 0,
                 tilt_slope = whole ? constants[Cell::kAngleSlope] : 0;
    cross(folding, chart[Cell::kPosition] + position_slope * change,
          within(chart[Cell::kAngle] + tilt_slope * change, kLargestAngle), own + change,
          position_slope, tilt_slope);

    const auto home = [&](double error) {
      return cell_of({std::abs(chart[Cell::kAngle]) + error, chart[Cell::kPosition] + error,
                      chart[Cell::kWidth] + 4 * error, chart[Cell::kCurvature] + error});
    };
    close |= home(-0.002) != home(0) || home(0.002) != home(0);
    const bool upright = sign * patch.dots[0] > 0;
    strayed = !last && upright && !above(misfit, 2 * kUncleanMisfit * patch.inflation, 0.02) &&
              (home(0) != cell || (!whole && above(misfit, kCleanMisfit, 0.05)));
    weight = !upright || strayed
                 ? 0
                 : bounded((kUncleanMisfit - misfit) / (kUncleanMisfit - kCleanMisfit), 0, 1) *
                       bounded(3 - reach, 0, 1);
  }

  // Follows the circle from beside the window's centre to the peak's scan line, and unfolds it.
  void cross(const twin::Folding& folding, double position, double tilt, double bend,
             double position_slope, double tilt_slope) {
    const double sin = std::sin(tilt), cos = std::cos(tilt), straight = (position + sin / 2) / cos;
    double along = -cos / 2 - straight * sin;
    along -= within(bend * along * along / 2 * sin / cos, 0.5);
    const double sag = along * along / 2 / cos;
    shift = folding.flip_u * within(folding.centre + straight + bend * sag, kLargestShift);
    angle = folding.flip_u * folding.flip_v * within(tilt - bend * along, kLargestAngle);
    curvature = folding.flip_u * bend;
    shift_slope = (position_slope - along * tilt_slope) / cos + sag;
    angle_slope = folding.flip_v * (tilt_slope - along);
  }
};

struct Records {
  Fits fits;
  Hopefuls hopefuls;
  int listed;

  void measure(const BlockCase& scene, const Peaks& peaks, int count) {
    listed = kernels<FitKernels>().measure(scene.block, api::edge_manifold().real(),
                                           scene.thresholds, peaks, count, fits, hopefuls);
  }
  void polish(const BlockCase& scene, const Peaks& peaks, bool last) {
    listed = kernels<FitKernels>().polish(scene.block, api::edge_manifold().clean(),
                                          scene.thresholds, peaks, hopefuls, listed, last, fits);
  }
  // The place of a peak among the hopefuls, or `listed`.
  int place_of(int peak) const {
    return static_cast<int>(std::find(hopefuls.peak, hopefuls.peak + listed, peak) - hopefuls.peak);
  }
};

struct Settled {
  std::vector<Point> points;
  std::vector<std::int32_t> keys;
  std::vector<float> lumas;

  Settled(const BlockCase& scene, const Peaks& peaks, const Fits& fits, int count)
      : points(count + 4 * kMaxLanes), keys(points.size()), lumas(points.size()) {
    points.resize(kernels<FitKernels>().settle(scene.block, scene.thresholds, peaks, fits, count,
                                               {points.data(), keys.data(), lumas.data()}));
  }
};

void check_point(const BlockCase& scene, const Peaks& peaks, const Fits& fits, int i,
                 const PlainPoint& point) {
  const Place at = Place::of(peaks.pixel[i], peaks.steep[i] > 0);
  const double sign = peaks.slope[i] < 0 ? -1 : 1, shift = fits.shift[i];
  CHECK(point.steep == at.steep);
  CHECK_NEAR(point.x, scene.block.x + at.x + (at.steep ? 0 : shift), 0x1p-16);
  CHECK_NEAR(point.y, scene.block.y + at.y + (at.steep ? shift : 0), 0x1p-16);
  // A direction points to the bright side, and turns anticlockwise as displayed.
  const double u = sign * std::cos(fits.angle[i]), v = sign * std::sin(fits.angle[i]);
  CHECK(std::abs(point.direction) < kPi);
  CHECK_NEAR(std::cos(point.direction), at.steep ? v : u, 1e-6);
  CHECK_NEAR(-std::sin(point.direction), at.steep ? u : v, 1e-6);
  CHECK(point.width == fits.width[i] && point.contrast == fits.contrast[i]);
  const auto rounded = [](double stored, double value) {
    return std::abs(stored / bounded(value, 0x1p-20, 0x1p11) - 1) < 1.001 * 0x1p-12;
  };
  CHECK(rounded(point.position_std, bounded(fits.position_std[i], 1e-3, 2)));
  CHECK(rounded(point.misfit, fits.residual[i] / fits.contrast[i]));
  CHECK(rounded(point.curvature_std, fits.curvature_std[i]));
  CHECK_NEAR(point.curvature, sign * fits.curvature[i], 0x1p-16);
  CHECK_NEAR(point.shift_slope, sign * fits.shift_slope[i], 0x1p-10);
  CHECK_NEAR(point.direction_slope, (at.steep ? sign : -sign) * fits.angle_slope[i], 3 * 0x1p-10);
}

void check_key(const BlockCase& scene, const Peaks& peaks, const Fits& fits, int i, Place nearest,
               double direction, std::uint32_t word) {
  const auto part = [&](int from, int to) {
    return static_cast<int>(word >> from & ((1u << (to - from)) - 1));
  };
  CHECK_NEAR(std::remainder(part(0, key::kSteep) - direction / (2 * kPi) * key::kTurn, key::kTurn),
             0, 0.5001);
  CHECK(part(key::kSteep, key::kColumn) == nearest.steep);
  CHECK(part(key::kColumn, key::kRow) == nearest.x + key::kOffset);
  CHECK(part(key::kRow, key::kStrength) == nearest.y + key::kOffset);
  CHECK(part(key::kMoved, 32) == (nearest.index() != peaks.pixel[i]));
  const Thresholds& asked = scene.thresholds;
  Decisions decisions;
  const double pixel_noise = asked.surroundings.pixel_over_noise * peaks.noise[i],
               plain = std::min(
                   fits.contrast[i] / (peaks.floor[i] * asked.surroundings.strong_over_floor),
                   peaks.significance[i] / kStrongSignificance);
  const bool is_blend = asked.reduction * fits.width[i] > kSoftBlur &&
                        decisions.above(std::pow(fits.residual[i], 2),
                                        1.2 * pixel_noise * pixel_noise +
                                            std::pow(kSureSoftResidual / 2 * fits.contrast[i], 2),
                                        1e-6);
  const double strength =
      is_blend ? std::min(plain / kBlendHandicap, 1.0) : std::min<double>(plain, kRunStrength);
  const bool strong = fits.width[i] > asked.least_width && fits.width[i] < asked.most_width &&
                      decisions.above(strength, 1, 1e-6);
  if (!decisions.close)
    CHECK_NEAR(part(key::kStrength, key::kMoved), strong ? strength * key::kStrong : 0, 0.5001);
}

// See PointRows::lumas.
void check_luma(const Peaks& peaks, int i, double contrast, float found) {
  const double norm = std::hypot(peaks.mix[0][i], peaks.mix[1][i], peaks.mix[2][i]);
  double luma = 0;
  for (int k = 0; k < 3; ++k) luma += kOpponentLuma[k] * peaks.mix[k][i] / norm;
  Decisions decisions;
  const bool clear = decisions.above(luma, std::min(0.02 + 4 * peaks.noise[i] / contrast, 0.5));
  if (!decisions.close) CHECK_NEAR(found, clear ? 1 : luma + 0.005 * peaks.mix[1][i] / norm, 1e-6);
}

}  // namespace

TEST(the_tables_hold_the_files_filters) {
  const auto check = [](const float* stored, const std::vector<twin::Window>& filters) {
    for (const twin::Window& filter : filters) {
      CHECK(std::accumulate(filter.begin(), filter.end(), 0.0) == 0);
      for (const double weight : filter) CHECK_NEAR(weight, *stored++, 1.1 * 0x1p-15);
    }
  };
  const std::vector<float> real = File::floats("real_filters"),
                           clean = File::floats("clean_filters");
  for (int cell = 0; cell < RealCells::kCells; ++cell) {
    check(&real[cell * RealCells::kFilters * kWindowPixels],
          twin::filters_of(api::edge_manifold().real().filters[cell]));
  }
  for (int cell = 0; cell < File::array("clean_filters").shape[0]; ++cell) {
    check(&clean[cell * kStepFilters * kWindowPixels],
          twin::filters_of(api::edge_manifold().clean().cells[cell].filters));
  }
}

// The kernel rounds pixels, weights and hidden values to shorts, and the twin does not.
TEST_ON_EACH_ISA(measuring_on_real_cells_matches_its_twin) {
  const File file;
  const auto records = std::make_unique<Records>();
  const Fits& fits = records->fits;
  int compared = 0, hopeful = 0;
  double squares = 0;
  each_block([&](BlockCase& scene) {
    each_batch(scene, [&](const Peaks& peaks, int count) {
      records->measure(scene, peaks, count);
      for (int i = 0; i < count; ++i) {
        const RealFit twin(file, scene, peaks, i);
        if (twin.close) continue;
        const Note note("peak ", i);
        CHECK_NEAR(fits.shift[i], twin.shift, 0.04);
        CHECK_NEAR(fits.angle[i], twin.angle, 0.02);
        CHECK_NEAR(fits.width[i] / twin.width, 1, 0.05);
        CHECK_NEAR(fits.contrast[i] / twin.contrast, 1, 0.05);
        CHECK_NEAR(fits.curvature[i], twin.curvature, 0.02);
        CHECK_NEAR(fits.position_std[i] / twin.position_std, 1, 0.1);
        CHECK_NEAR(fits.reality[i], twin.reality, 0.5);
        CHECK_NEAR(fits.residual[i], twin.residual, 2e-3 * (twin.largest + peaks.contrast[i]));
        const int h = records->place_of(i);
        CHECK((h < records->listed) == twin.hopeful);
        ++compared, hopeful += twin.hopeful, squares += std::pow(fits.shift[i] - twin.shift, 2);
        if (!twin.hopeful) continue;
        const Hopefuls& listed = records->hopefuls;
        CHECK(listed.shift[h] == fits.shift[i] && listed.angle[h] == fits.angle[i] &&
              listed.width[h] == fits.width[i] && listed.curvature[h] == fits.curvature[i]);
      }
    });
  });
  CHECK(hopeful > 3000 && compared - hopeful > 3000);
  CHECK_NEAR(std::sqrt(squares / compared), 0, 0.004);
}

TEST_ON_EACH_ISA(polishing_on_clean_cells_matches_its_twin) {
  const File file;
  const auto after = std::make_unique<Records>(), before = std::make_unique<Records>();
  int moved = 0, strayed = 0;
  const auto check_hopeful = [&](const BlockCase& scene, const Peaks& peaks, int h, bool last) {
    const auto nudged = [&](double nudge) {
      return CleanFit(file, scene, peaks, before->hopefuls, h, last, nudge);
    };
    const CleanFit low = nudged(-1), twin = nudged(0), high = nudged(1);
    if (low.close || twin.close || high.close || low.strayed != high.strayed) return;
    const int i = before->hopefuls.peak[h], again = after->place_of(i);
    const Note note("peak ", i, " of weight ", twin.weight);
    CHECK((again < after->listed) == twin.strayed);
    const auto check = [&](const char* name, auto column, double CleanFit::* value,
                           double tolerance) {
      const double old = (before->fits.*column)[i];
      const auto blend = [&](const CleanFit& fit) { return old + fit.weight * (fit.*value - old); };
      const Note which(name);
      CHECK_NEAR((after->fits.*column)[i], blend(twin),
                 std::abs(blend(low) - blend(twin)) + std::abs(blend(high) - blend(twin)) +
                     low.weight * (tolerance + 0.03 * std::abs(twin.*value - old)));
    };
    check("shift", &Fits::shift, &CleanFit::shift, 3e-3);
    check("angle", &Fits::angle, &CleanFit::angle, 2e-3);
    check("width", &Fits::width, &CleanFit::width, 5e-3);
    check("contrast", &Fits::contrast, &CleanFit::contrast, 3e-3 * twin.contrast);
    check("curvature", &Fits::curvature, &CleanFit::curvature, 3e-3);
    check("residual", &Fits::residual, &CleanFit::residual, 3e-4 * twin.contrast);
    check("position_std", &Fits::position_std, &CleanFit::position_std, 0.02 * twin.position_std);
    const auto precision = [&](const CleanFit& fit) {
      return fit.weight / fit.curvature_std + (1 - fit.weight) / before->fits.curvature_std[i];
    };
    CHECK_NEAR(1 / after->fits.curvature_std[i], precision(twin),
               std::abs(precision(low) - precision(twin)) +
                   std::abs(precision(high) - precision(twin)) + 0.05 * precision(low));
    check("shift_slope", &Fits::shift_slope, &CleanFit::shift_slope, 5e-3);
    check("angle_slope", &Fits::angle_slope, &CleanFit::angle_slope, 5e-3);
    moved += twin.weight > 0, strayed += twin.strayed;
    if (!twin.strayed) return;
    const auto check_estimate = [&](float found, double CleanFit::* value) {
      CHECK_NEAR(found, twin.*value, 0.03 + std::abs(high.*value - low.*value));
    };
    check_estimate(after->hopefuls.shift[again], &CleanFit::shift);
    check_estimate(after->hopefuls.angle[again], &CleanFit::angle);
    check_estimate(after->hopefuls.width[again], &CleanFit::width);
    check_estimate(after->hopefuls.curvature[again], &CleanFit::curvature);
  };
  each_block([&](BlockCase& scene) {
    each_batch(scene, [&](const Peaks& peaks, int count) {
      after->measure(scene, peaks, count);
      for (int round = 1; after->listed > 0; ++round) {
        *before = *after;
        after->polish(scene, peaks, round == kCleanRounds);
        for (int h = 0; h < before->listed; ++h)
          check_hopeful(scene, peaks, h, round == kCleanRounds);
      }
    });
  });
  CHECK(moved > 2000 && strayed > 100);
}

TEST_ON_EACH_ISA(settling_matches_its_twin) {
  const auto records = std::make_unique<Records>();
  Fits& fits = records->fits;
  std::mt19937 random(2);
  int kept = 0, missing = 0;
  each_block([&](BlockCase& scene) {
    each_batch(scene, [&](const Peaks& peaks, int count) {
      records->measure(scene, peaks, count);
      records->polish(scene, peaks, true);
      for (int i = 0; i < count; i += 3) fits.shift[i] = kLargestShift * draw(random);
      const Settled found(scene, peaks, fits, count);
      std::size_t next = 0;
      for (int i = 0; i < count; ++i) {
        if (fits.contrast[i] < peaks.floor[i] || fits.reality[i] <= 0) continue;
        const Place nearest = Place::of(peaks.pixel[i], peaks.steep[i] > 0)
                                  .moved(static_cast<int>(std::floor(fits.shift[i] + 0.5f)));
        if (std::isnan(scene.pixel(nearest.y, nearest.x))) {
          ++missing;
          continue;
        }
        CHECK(next < found.points.size());
        const PlainPoint point(found.points[next]);
        check_point(scene, peaks, fits, i, point);
        const Place linked = Place::of(peaks.pixel[i], peaks.steep[i] > 0)
                                 .moved(std::lrint(kKeyFollowing * fits.shift[i]));
        check_key(scene, peaks, fits, i, linked, point.direction, found.keys[next]);
        if (scene.block.channels > 1) check_luma(peaks, i, point.contrast, found.lumas[next]);
        ++next, ++kept;
      }
      CHECK(next == found.points.size());
    });
  });
  CHECK(kept > 5000 && missing > 50);
}

TEST_ON_EACH_ISA(bytes_and_floats_settle_to_the_same_bits) {
  const auto records = std::make_unique<Records>();
  const auto words_of = [&](const Picture& picture) {
    std::vector<std::int32_t> words;
    each_block(picture, [&](BlockCase& scene) {
      CHECK((scene.block.integers.values != nullptr) == picture.bytes);
      each_batch(scene, [&](const Peaks& peaks, int count) {
        records->measure(scene, peaks, count);
        for (int round = 1; records->listed > 0; ++round)
          records->polish(scene, peaks, round == kCleanRounds);
        const Settled found(scene, peaks, records->fits, count);
        for (std::size_t i = 0; i < found.points.size(); ++i) {
          std::int32_t own[sizeof(Point) / 4];
          std::memcpy(own, &found.points[i], sizeof(Point));
          words.insert(words.end(), std::begin(own), std::end(own));
          words.push_back(found.keys[i]);
        }
      });
    });
    return words;
  };
  const auto check = [&](Index height, Index width) {
    const Note note(height, " x ", width);
    const std::vector<std::int32_t> words = words_of({height, width});
    CHECK(words_of({height, width, 1, true}) == words);
    return words.size();
  };
  for (Index width = 3; width <= kSmallWidths; ++width) check(3 + width * 7 % 30, width);
  // The block in the middle touches no border.
  CHECK(check(2 * Block::kRows + 20, 2 * Block::kColumns + 20) > 10000);
}

}  // namespace edgefold::tests
