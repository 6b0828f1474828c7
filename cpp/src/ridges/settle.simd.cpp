#include "ridges/settle_kernels.hpp"
#include "ridges/sites.simd.hpp"
#include "ridges/tuning.hpp"
#include "simd/gathers.hpp"

namespace edgefold {
namespace {

void start_course(const SiteColumns& sites, int count, const Fits& fits) {
  for (int i = 0; i < count; i += kLanes) {
    const Normal normal(to_floats(load(sites.flags + i) & (site::kDark - 1)) * (kPi / site::kDark));
    store(fits.along_x + i, -normal.y), store(fits.along_y + i, normal.x);
  }
}

// Keeps the site if both sides of its bar are in its profile and in the level.
EDGEFOLD_INLINE void place_site(const SiteColumns& sites, int i, const Fits& fits,
                                const Settling& settling) {
  const Ints flags = load(sites.flags + i), pixel = load(sites.pixel + i);
  const Mask steep = has(flags, site::kSteep);
  const Floats centre = load(fits.centre + i), square_width = load(fits.square_width + i),
               blur_variance = load(fits.blur_variance + i);
  store(sites.x + i, select(steep, centre, Floats(0))),
      store(sites.y + i, select(steep, Floats(0), centre));

  const Ints crest = select(steep, pixel & site::kColumnMask, pixel >> site::kRow),
             last = select(steep, Ints(settling.columns - 1), Ints(settling.rows - 1));
  const Floats room = at_most(to_floats(crest) + centre, to_floats(last - crest) - centre);
  const Floats needed = 0.5f * sqrt(at_least(square_width, 0)) +
                        tuning::kBlursToBorder * sqrt(at_least(blur_variance, 0));
  const Mask is_whole =
      square_width + 12.0f * blur_variance < tuning::kLargestExtent * tuning::kLargestExtent;
  store(sites.flags + i, kept_if(is_whole & (room > needed), flags));
}

// A site that is not kept becomes a line of its own, and so misleads no other.
EDGEFOLD_INLINE void cut_lines(std::int32_t* flags) {
  const Ints own = load(flags);
  store(flags, own |
                   select(lacks(own & load(flags - 1), site::kKept), Ints(site::kFirst), Ints(0)) |
                   select(lacks(own & load(flags + 1), site::kKept), Ints(site::kLast), Ints(0)));
}

// The tangent is that of the circle through a site and its neighbours, or at an end the chord to
// the one that it has. The curvature is positive if the path turns toward (-along_y, along_x).
EDGEFOLD_INLINE void find_bends(const SiteColumns& sites, int i, const Fits& fits) {
  const SameLine<1> same(sites.flags + i);
  const Step back = Step(sites, i, -1).only_if(same.back[1]),
             on = Step(sites, i, 1).only_if(same.on[1]);
  // Sites nearer than 1 px say little of the course between them.
  const Floats behind = at_least(back.x * back.x + back.y * back.y, 1),
               ahead = at_least(on.x * on.x + on.y * on.y, 1);
  const Floats x = on.x * behind - back.x * ahead, y = on.y * behind - back.y * ahead,
               square = x * x + y * y;
  const Floats per_length = 1.0f / sqrt(square + 1e-12f);
  store(fits.along_x + i, select(square > 1e-6f, x * per_length, Floats(1)));
  store(fits.along_y + i, select(square > 1e-6f, y * per_length, Floats(0)));
  store(fits.arms + i, abs(back.x * on.x + back.y * on.y));
  store(fits.curvature + i, 2.0f * (back.y * on.x - back.x * on.y) * per_length);
}

// An end takes its neighbour's curvature, and turns from its chord as that would.
EDGEFOLD_INLINE void bend_ends(const SiteColumns& sites, int i, const Fits& fits) {
  const SameLine<2> same(sites.flags + i);
  const Mask is_first = ~same.back[1] & same.on[2], is_last = ~same.on[1] & same.back[2];
  const Step back = Step(sites, i, -1).only_if(is_last), on = Step(sites, i, 1).only_if(is_first);
  const Floats curvature =
      select(is_first, load(fits.curvature + i + 1),
             select(is_last, load(fits.curvature + i - 1), load(fits.curvature + i)));
  const Floats x = load(fits.along_x + i), y = load(fits.along_y + i);
  const Floats turn =
      clamp(-0.5f * curvature * ((back.x + on.x) * x + (back.y + on.y) * y), -0.4f, 0.4f);
  const Floats cosine = small_cos(turn), sine = small_sin(turn);
  store(fits.curvature + i, curvature);
  store(fits.along_x + i, cosine * x - sine * y), store(fits.along_y + i, cosine * y + sine * x);
}

// A site's excess of curvature over its neighbours' is its own error.
EDGEFOLD_INLINE void smooth_bends(const SiteColumns& sites, int i, const Fits& fits,
                                  float own_variance) {
  const SameLine<2> same(sites.flags + i);
  const Floats own = load(fits.curvature + i);
  Floats back = own, on = own, sum = own;
  for (int k = 1; k <= 2; ++k) {
    back = select(same.back[k], load(fits.curvature + i - k), back);
    on = select(same.on[k], load(fits.curvature + i + k), on);
    sum += (back + on) * (1.0f / k);
  }
  const Floats usual = 0.25f * sum;
  // Averaging along a bend pulls it inward by half the variance of that times the curvature. So
  // does a slanted scan line, which meets the two sides at different places along it.
  const Floats cosine = select(has(load(sites.flags + i), site::kSteep), load(fits.along_y + i),
                               load(fits.along_x + i));
  const Floats square = at_least(cosine * cosine, 0.5f);
  const Floats pull = 0.5f * ((2.0f / 3) / square + own_variance +
                              0.25f * (1.0f - square) * clamp(load(fits.square_width + i), 0, 64));
  const Floats wanted =
      tuning::kCourseSmoothing * (own - usual) * load(fits.arms + i) - pull * usual;
  const Floats move = clamp(wanted, -0.5f, 0.5f);
  store(sites.x + i, load(sites.x + i) - move * load(fits.along_y + i));
  store(sites.y + i, load(sites.y + i) + move * load(fits.along_x + i));
}

void settle_course(const SiteColumns& shared_sites, int count, const Fits& shared_fits,
                   const Settling& shared) {
  const Settling settling = shared;
  const SiteColumns sites = shared_sites;
  const Fits fits = shared_fits;
  for (int i = 0; i < count; i += kLanes) place_site(sites, i, fits, settling);
  for (int i = 0; i < count; i += kLanes) cut_lines(sites.flags + i);
  for (int i = 0; i < count; i += kLanes) find_bends(sites, i, fits);
  for (int i = 0; i < count; i += kLanes) bend_ends(sites, i, fits);
  for (int i = 0; i < count; i += kLanes) smooth_bends(sites, i, fits, settling.own_variance);
}

EDGEFOLD_INLINE void turn_across(const SiteColumns& sites, int i, const Fits& fits) {
  const Ints flags = load(sites.flags + i);
  const Floats x = load(fits.along_x + i), y = load(fits.along_y + i);
  const Floats cosine = select(has(flags, site::kSteep), y, x),
               square = at_least(cosine * cosine, 0.25f);
  float* const lengths[] = {fits.square_width, fits.blur_variance, fits.centre_variance,
                            fits.width_variance};
  for (float* const column : lengths) store(column + i, square * load(column + i));

  const Mask is_level = abs(x) >= abs(y);
  const Floats turn = small_atan(select(is_level, -y, x) / select(is_level, x, y));
  store(sites.angle + i, wrap_axis(select(is_level, turn, turn + kPi / 2)));
}

// A narrow bar's shape shows the fourth power of its width, or the square if its blur is known. So
// the doubt reaches farther down than up, and as far as 0. This is a third of that reach.
EDGEFOLD_INLINE Floats lopsided_std(Floats width, Floats linear_std, bool is_blur_known) {
  const Floats left = sqrt(at_least(1.0f - (is_blur_known ? 6.0f : 12.0f) * linear_std / width, 0));
  return at_least(width * (1.0f / 3) * (1.0f - (is_blur_known ? left : sqrt(left))), linear_std);
}

// Of a few pixels on the normal, each side of the site. Missing ones do not count.
EDGEFOLD_INLINE Floats range_across(const SiteColumns& sites, int i, const Fits& fits,
                                    const Settling& settling) {
  const Ints pixel = load(sites.pixel + i);
  const auto within = [](Ints place, Floats shift, int size) EDGEFOLD_IN_PLACE {
    return min(max(place + nearbyint_as_int(shift), Ints(0)), Ints(size - 1));
  };
  Floats low = HUGE_VALF, high = -HUGE_VALF;
  constexpr float kPlaces[] = {-1, -0.5f, 0.5f, 1};
  for (const float share : kPlaces) {
    const float reach = share * tuning::kRippleReach / static_cast<float>(settling.scale);
    const Ints row = within(pixel >> site::kRow, reach * load(fits.along_x + i), settling.rows),
               column = within(pixel & site::kColumnMask, -reach * load(fits.along_y + i),
                               settling.columns);
    const Floats value = gather(settling.pixels, row * settling.stride + column);
    low = select(value < low, value, low), high = select(value > high, value, high);
  }
  return high - low;
}

EDGEFOLD_INLINE void smooth_figures(const SiteColumns& sites, int i, const Fits& fits,
                                    const Settling& settling) {
  const SameLine<2> same(sites.flags + i);
  const auto smooth = [&](auto figure) EDGEFOLD_IN_PLACE {
    const Floats own = figure(i);
    return (own +
            (select(same.back[1], figure(i - 1), own) + select(same.on[1], figure(i + 1), own))) *
           (1.0f / 3);
  };
  const auto mean = [&](const float* column) EDGEFOLD_IN_PLACE {
    return smooth([&](int at) EDGEFOLD_IN_PLACE { return load(column + at); });
  };
  const auto deviation = [&](Floats variance, float model_error) EDGEFOLD_IN_PLACE {
    return sqrt(tuning::kSmoothedShare * variance + model_error * model_error);
  };
  // A width that is in doubt also hears the next sites but one.
  const Floats near_width = mean(fits.square_width), width_variance = mean(fits.width_variance);
  const Floats far =
      0.2f * clamp(width_variance / (tuning::kDoubtfulWidth * tuning::kDoubtfulWidth *
                                     at_least(near_width, 1e-6f)),
                   0, 1);
  const auto widely = [&](const float* column, Floats near) EDGEFOLD_IN_PLACE {
    return near + far * (select(same.back[2], load(column + i - 2) - near, Floats(0)) +
                         select(same.on[2], load(column + i + 2) - near, Floats(0)));
  };
  const Floats square_width = widely(fits.square_width, near_width),
               blur_variance = widely(fits.blur_variance, mean(fits.blur_variance));
  const Floats width = sqrt(at_least(square_width, tuning::kLeastWidth * tuning::kLeastWidth));
  const Floats contrast = smooth([&](int at) EDGEFOLD_IN_PLACE {
    return at_least(load(fits.top + at) - load(fits.side + at), 0);
  });
  const Floats step = mean(fits.side) - mean(fits.other_side);
  store(sites.width + i, width), store(sites.contrast + i, contrast);
  store(sites.blur + i, sqrt(at_least(blur_variance - settling.own_variance, 0)));
  store(sites.square_extent + i, square_width + 12.0f * blur_variance);
  store(sites.position_std + i, deviation(mean(fits.centre_variance), tuning::kModelPositionError));
  store(sites.width_std + i,
        lopsided_std(width, deviation(width_variance, tuning::kModelWidthError),
                     settling.is_blur_known));

  const Ints flags = load(sites.flags + i);
  Floats floor = settling.least_contrast;
  if (settling.share_of_range > 0)
    floor = at_least(settling.share_of_range * range_across(sites, i, fits, settling), floor);
  const Mask is_line = (contrast > floor) & (contrast > tuning::kLeastShareOfStep * step);
  const Mask is_wanted = (width >= settling.least_width) & (width <= settling.most_width);
  store(sites.flags + i, kept_if(has(flags, site::kKept) & is_line & is_wanted, flags));
}

EDGEFOLD_INLINE void drop_faded_ends(const SiteColumns& sites, int i) {
  constexpr int kReach = tuning::kFadingSites;
  const SameLine<kReach> same(sites.flags + i);
  Floats inner = 0;
  for (int k = 1; k <= kReach; ++k) {
    inner = at_least(select(same.on[k] & ~same.back[kReach], load(sites.contrast + i + k), inner),
                     inner);
    inner = at_least(select(same.back[k] & ~same.on[kReach], load(sites.contrast + i - k), inner),
                     inner);
  }
  const Ints flags = load(sites.flags + i);
  store(sites.flags + i,
        kept_if(has(flags, site::kKept) & (load(sites.contrast + i) >= tuning::kFaded * inner),
                flags));
}

// In place: no site that it drops lies in a run that stays.
void drop_short_pieces(std::int32_t* flags, int count) {
  for (int i = 0; i < count; i += kLanes) {
    const SameLine<2> same(flags + i);
    const auto kept = [&](int by)
                          EDGEFOLD_IN_PLACE { return has(load(flags + i + by), site::kKept); };
    const Mask back = same.back[1] & kept(-1), on = same.on[1] & kept(1);
    const Mask in_run =
        (back & on) | (back & same.back[2] & kept(-2)) | (on & same.on[2] & kept(2));
    store(flags + i, kept_if(kept(0) & in_run, load(flags + i)));
  }
}

void settle_figures(const SiteColumns& shared_sites, int count, const Fits& shared_fits,
                    const Settling& shared) {
  const SiteColumns sites = shared_sites;
  const Fits fits = shared_fits;
  const Settling settling = shared;
  for (int i = 0; i < count; i += kLanes) turn_across(sites, i, fits);
  for (int i = 0; i < count; i += kLanes) smooth_figures(sites, i, fits, settling);
  for (int i = 0; i < count; i += kLanes) drop_faded_ends(sites, i);
  drop_short_pieces(sites.flags, count);
}

}  // namespace

template <>
const SettleKernels& kernel_table<SettleKernels, kIsa>() {
  static constexpr SettleKernels table{start_course, settle_course, settle_figures,
                                       drop_short_pieces};
  return table;
}

}  // namespace edgefold
