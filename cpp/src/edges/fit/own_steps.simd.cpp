#include "edges/candidates/block_places.simd.hpp"
#include "edges/fit/direction.simd.hpp"
#include "edges/fit/own_kernels.hpp"
#include "edges/tuning.hpp"
#include "manifold/footprint.simd.hpp"
#include "simd/gathers.hpp"
#include "simd/packer.hpp"

namespace edgefold {
namespace {

using namespace tuning;

void place_windows(const OwnTable& table, const OwnPixels& pixels, const Peaks& peaks,
                   const Fits& fits, int count, OwnWindows& windows) {
  const float scale = pixels.scale, inset = (scale - 1) / 2;
  for (int i = 0; i < count; i += kLanes) {
    const Floats steep = load(peaks.steep + i), width = load(fits.width + i),
                 shift = scale * clamp(load(fits.shift + i), -kLargestShift, kLargestShift);
    const auto corner = [&](Floats along, float middle, float* to_middle) {
      const Floats whole = floor(along + (inset - middle + 0.5f));
      store(to_middle + i, whole + (middle - inset));
      return whole;
    };
    const auto [row, column] = row_and_column(load(peaks.pixel + i));
    const Floats left = scale * column + corner(shift - shift * steep, table.middle_x, windows.x),
                 top = scale * row + corner(shift * steep, table.middle_y, windows.y);
    store(windows.corner + i, to_ints(top) * pixels.stride + to_ints(left) - pixels.skipped);

    const Floats direction =
        direction_of(load(fits.angle + i), steep > 0.0f, load(peaks.slope + i));
    const Ints sector = nearbyint_as_int(direction * (kSectors / (2 * kPi))) & (kSectors - 1);
    const Floats full_width =
        sqrt(at_least(width * width - pixels.sharp_variance, 0) * (scale * scale) +
             kSharpestWidth * kSharpestWidth);
    const Mask wanted = (full_width >= table.narrowest) & (full_width <= table.widest) &
                        (load(fits.reality + i) > 0.0f);
    store(windows.sector + i, select(wanted, sector, Ints(kSectors)));
  }
}

void gather_windows(const OwnPixels& pixels, const Peaks& peaks, const OwnWindows& windows,
                    const std::int32_t* listed, int count, const PatchBatch& batch) {
  const Footprint window = pixels.window;
  for (int x = 0; x < count; ++x) {
    const float* const corner = pixels.origin + windows.corner[listed[x]];
    float* patch = batch.patches + x * batch.pitch;
    if (pixels.channels == 1) {
      gather_patch(corner, window, patch);
      continue;
    }
    const Floats mix[] = {peaks.mix[0][listed[x]], peaks.mix[1][listed[x]],
                          peaks.mix[2][listed[x]]};
    for (int r = 0; r < window.run_count; patch += window.runs[r++].length) {
      for (int i = 0; i < window.runs[r].length; i += kLanes) {
        const float* const at = corner + window.runs[r].offset + i;
        store(patch + i, fma(mix[2], load(at + 2 * pixels.plane),
                             fma(mix[1], load(at + pixels.plane), mix[0] * load(at))));
      }
    }
  }
}

// A Gaussian step from -1/2 to 1/2, `z` widths from its edge. A least-squares fit, good to 6e-4.
EDGEFOLD_INLINE Floats gaussian_step(Floats z) {
  z = clamp(z, -3.3f, 3.3f);
  const Floats s = z * z;
  return z * (0.398506f +
              s * (-0.0652869f + s * (0.00899534f + s * (-0.000827812f +
                                                         s * (4.42731e-05f + s * -1.02202e-06f)))));
}

// Normalising forgets the contrast, so a Gaussian step of contrast 1 gives the scale.
EDGEFOLD_INLINE Floats unit_norm(const OwnTable& table, const Normal& normal, Floats position,
                                 Floats blur) {
  const Floats inverse = 1.0f / sqrt(blur * blur + kSharpestWidth * kSharpestWidth);
  const Floats x = normal.x * inverse, y = normal.y * inverse, middle = -position * inverse;
  Floats sum = 0, squares = 0;
  for (int i = 0; i < table.pixels; ++i) {
    const Floats value =
        gaussian_step(fma(x, Floats(table.x[i]), fma(y, Floats(table.y[i]), middle)));
    sum += value, squares = fma(value, value, squares);
  }
  return sqrt(squares - sum * sum / static_cast<float>(table.pixels));
}

int adopt(const OwnTable& table, const OwnPixels& pixels, const Peaks& peaks, OwnWindows& windows,
          const std::int32_t* listed, int count, const PatchBatch& batch, Fits& fits,
          std::int32_t* again) {
  const float scale = pixels.scale, reduction = 1 / scale;
  const bool curved = table.labels.curvature >= 0;
  int moved = 0;
  for (int i = 0; i < count; i += kLanes) {
    const std::int32_t* const peak = listed + i;
    const auto label = [&](int which) {
      const double* const first = batch.parameters + i * table.parameter_pitch + which;
      float lanes[kLanes];
      for (int lane = 0; lane < kLanes; ++lane)
        lanes[lane] = static_cast<float>(first[lane * table.parameter_pitch]);
      return load(lanes);
    };
    const Floats direction = least_turn(label(table.labels.direction)),
                 position = label(table.labels.position),
                 blur = at_least(label(table.labels.blur), 0),
                 curvature = curved ? clamp(label(table.labels.curvature), -0.5f, 0.5f) : Floats(0);

    // The chart gives the edge where it passes the window's middle. Follow it to the scan line.
    const Mask steep = gather(peaks.steep, peak) > 0.0f;
    const Normal normal(direction);
    const Floats x = gather(windows.x, peak), y = gather(windows.y, peak),
                 secant = 1.0f / select(steep, normal.y, normal.x),
                 straight = (position + normal.x * x + normal.y * y) * secant;
    const Floats along =
        normal.y * x - normal.x * y + straight * select(steep, normal.x, -normal.y);
    const Floats crossing = straight + 0.5f * curvature * along * along * secant,
                 shift = crossing * reduction;
    const Floats slope = gather(peaks.slope, peak), old_angle = gather(fits.angle, peak),
                 turn = least_turn(direction + curvature * along -
                                   direction_of(old_angle, steep, slope)),
                 angle = old_angle + select(steep, turn, -turn);

    // A patch of one channel has not been through the peak's mix.
    const Floats units = pixels.channels == 1 ? gather(peaks.mix[0], peak) : Floats(1);
    const Floats norm = units * load(batch.norm + i), distance = units * load(batch.distance + i),
                 strength = sqrt(norm * norm - distance * distance);
    const Floats contrast = strength / unit_norm(table, normal, position, blur),
                 residual = distance * (1 / sqrtf(static_cast<float>(table.freedom))),
                 disturbance = max(residual, gather(peaks.noise, peak)) / strength;

    // NaN, from a window with missing pixels, fails these.
    const Mask credible = first_lanes(count - i) & (abs(shift) <= kLargestShift) &
                          (abs(crossing - scale * gather(fits.shift, peak)) <= kOwnFarthest) &
                          (abs(turn) < kOwnLargestTurn) & (abs(angle) <= kLargestAngle) &
                          (contrast > 0.0f) & (contrast < INFINITY);
    const auto put = [&](float* column, Floats value, Mask where) {
      scatter(column, peak, static_cast<unsigned>(where.mask()), value);
    };
    put(fits.shift, shift, credible), put(fits.angle, angle, credible);
    put(fits.width, sqrt(blur * blur * (reduction * reduction) + pixels.sharp_variance), credible);
    put(fits.contrast, contrast, credible), put(fits.residual, residual, credible);
    put(windows.measured, 1, credible);

    // A constant chart says nothing of its errors.
    const Indices cell(max(load(batch.cell + i), Ints(0)));
    const Floats position_std = disturbance * gather(table.position_noise, cell.of);
    put(fits.position_std, position_std * reduction, credible & (position_std > 0.0f));
    if (curved) {
      put(fits.curvature, curvature * choose(slope < 0.0f, -scale, scale), credible);
      put(fits.curvature_std, scale * disturbance * gather(table.curvature_noise, cell.of),
          credible);
    }

    const Packer pack(credible & (abs(position) > kOwnOffCentre) &
                      (residual < kOwnLoneStep * contrast));
    pack(again + moved, load(peak));
    moved += pack.count();
  }
  return moved;
}

}  // namespace

template <>
const OwnKernels& kernel_table<OwnKernels, kIsa>() {
  static constexpr OwnKernels table{place_windows, gather_windows, adopt};
  return table;
}

}  // namespace edgefold
