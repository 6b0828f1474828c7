#include "ridges/octave_kernels.hpp"
#include "ridges/sites.simd.hpp"
#include "ridges/tuning.hpp"
#include "simd/gathers.hpp"
#include "simd/packer.hpp"

namespace edgefold {
namespace {

// A coordinate of fine sites in the whole of the coarse octave.
struct Reduced {
  Ints pixel;
  Floats rest;

  EDGEFOLD_INLINE Reduced(Ints fine_pixel, Floats fine_rest, int octaves)
      : pixel(fine_pixel >> octaves) {
    rest =
        (to_floats(fine_pixel - (pixel << octaves)) + fine_rest + 0.5f) * (1.0f / (1 << octaves)) -
        0.5f;
  }

  EDGEFOLD_INLINE Ints square(int first, int count) const {
    return clip(((pixel + nearbyint_as_int(clamp(rest, -8, 8))) >> 1) - first, Ints(0),
                Ints(count - 1));
  }
};

void meet(const OctaveSites& shared_fine, const OctaveSites& shared_coarse, int octaves_apart,
          const Cover& shared_cover, float* explained, Alongside& shared_alongside) {
  const OctaveSites fine = shared_fine, coarse = shared_coarse;
  const Cover cover = shared_cover;
  Alongside alongside = shared_alongside;
  for (int i = 0; i < fine.count; i += kLanes) {
    const Ints flags = load(fine.sites.flags + i), pixel = load(fine.sites.pixel + i);
    const Reduced x((pixel & site::kColumnMask) + fine.left, load(fine.sites.x + i), octaves_apart),
        y((pixel >> site::kRow) + fine.top, load(fine.sites.y + i), octaves_apart);
    const Ints square =
        y.square(cover.top, cover.rows) * cover.columns + x.square(cover.left, cover.columns);
    const Ints entry =
        gather(cover.entries, 2 * square + select(has(flags, site::kDark), Ints(1), Ints(0)));
    const Mask is_covered = has(flags, site::kKept) & to_mask(entry != 0);
    if (none(is_covered)) continue;

    const Ints owner = select(is_covered, (entry & node::kIndex) - 1, Ints(0));
    const Indices at(owner);
    const Ints other = gather(coarse.sites.pixel, at.of);
    const Floats right = to_floats(x.pixel - coarse.left - (other & site::kColumnMask)) + x.rest -
                         gather(coarse.sites.x, at.of),
                 down = to_floats(y.pixel - coarse.top - (other >> site::kRow)) + y.rest -
                        gather(coarse.sites.y, at.of);
    const Floats angle = gather(coarse.sites.angle, at.of);
    const Normal along(angle);
    const Floats across = right * along.y - down * along.x;
    const Mask is_within =
        is_covered & (4.0f * across * across <= gather(coarse.sites.square_extent, at.of));

    const Floats contrast = load(fine.sites.contrast + i),
                 other_contrast = gather(coarse.sites.contrast, at.of);
    const Mask outshines = contrast > tuning::kOutshining * other_contrast;
    const Mask explains =
        is_within & (contrast > tuning::kExplainingShare * other_contrast) &
        (load(fine.sites.square_extent + i) < tuning::kHandOverExtent * tuning::kHandOverExtent);
    scatter(explained, at.of, static_cast<unsigned>(explains.mask()), 1);
    const Packer pack(is_within & ~outshines &
                      (abs(wrap_axis(load(fine.sites.angle + i) - angle)) < tuning::kParallel));
    pack.count_from(alongside.fine + alongside.count, i),
        pack(alongside.coarse + alongside.count, owner);
    alongside.count += pack.count();
  }
  shared_alongside = alongside;
}

void drop_explained(const float* explained, int count, std::int32_t* flags) {
  for (int i = 0; i < count; i += kLanes) {
    const SameLine<tuning::kVotingSites> same(flags + i);
    Floats lead = load(explained + i) - 0.5f;
    for (int k = 1; k <= tuning::kVotingSites; ++k) {
      lead += select(same.back[k], load(explained + i - k) - 0.5f, Floats(0));
      lead += select(same.on[k], load(explained + i + k) - 0.5f, Floats(0));
    }
    store(flags + i, kept_if(has(load(flags + i), site::kKept) & (lead < 0.0f), load(flags + i)));
  }
}

}  // namespace

template <>
const OctaveKernels& kernel_table<OctaveKernels, kIsa>() {
  static constexpr OctaveKernels table{meet, drop_explained};
  return table;
}

}  // namespace edgefold
