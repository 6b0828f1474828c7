// The kernels that follow the fits, and the comparison of fine points with soft ones.
#include "edges/chains/refine.simd.hpp"
#include "edges/chains/runs.simd.hpp"
#include "simd/gathers.hpp"

namespace edgefold {
namespace {

using namespace tuning;

EDGEFOLD_INLINE Ints coarse_pixel(const Places& fine, const Owners& owners) {
  static_assert(kSoftReduction == 4);
  const auto along = [](Ints place, int first, int size) {
    const Ints pixel =
        (place + ((1 - 2 * first) << (Point::kFractionBits - 1))) >> (Point::kFractionBits + 2);
    return min(max(pixel, Ints(0)), Ints(size - 1));
  };
  return along(fine.y, owners.top, owners.rows) * owners.stride +
         along(fine.x, owners.left, owners.columns);
}

// What fine points say of the soft ones across the edge from them.
struct Verdict {
  Mask repeats, objects;

  // `soft` are the words of SoftPoints.
  EDGEFOLD_INLINE Verdict(const Points& fine, const Floats* soft) {
    const Floats direction = soft[2], blur = soft[3], contrast = soft[4], position_std = soft[5];
    const Mask fits_badly = soft[6] > 0.0f, yields = soft[7] > 0.0f;

    const Change change({as_ints(soft[0]), as_ints(soft[1]), direction, 0}, fine.places);
    const Normal normal(direction);
    const Floats across = change.x * normal.x + change.y * normal.y;
    repeats = (abs(change.direction) < kPi / 4) & (abs(across) < 1.5f * blur + 1.0f);
    // From afar, a staircase of sharp steps or the rim of a texture is one soft edge. Noise on a
    // true one makes fine points too, but those are not sure, and it still fits well.
    const Mask is_detail = (fine.places.width < 0.6f * blur) & (fine.contrast > 0.15f * contrast) &
                           (fits_badly | (repeats & (fine.position_std < 0.25f)));
    // A fine window sees little of a soft edge's two sides, so it must be much the surer.
    const Mask is_surer =
        (2.0f * fine.position_std < position_std) & (fine.places.width < kWidestWidth);
    objects = is_detail | (repeats & (yields | is_surer));
  }
};

void meet(const Point* points, const std::int32_t* path, int count, const Owners& shared,
          Meetings& result) {
  const Meetings meetings = result;
  const Owners owners = shared;
  int near = 0, met = 0, overruled = 0;
  for (int i = 0; i < count; i += kLanes) {
    store(meetings.owner + i,
          coarse_pixel(Places::read(points, offsets_of(load(path + i))), owners));
    for (int lane = i - kLanes; lane >= 0 && lane < i; lane += 4)
      prefetch(owners.map + meetings.owner[lane]);
  }
  for (int i = 0; i < count; i += kLanes) {
    const Ints entries = load(path + i), owner = gather(owners.map, meetings.owner + i);
    const Packer pack(to_mask((owner >= 0) & ((entries & path::kSilent) == 0)));
    pack.count_from(meetings.place + near, i);
    pack(meetings.owner + near, owner);
    near += pack.count();
  }
  for (int i = 0; i < near; i += kLanes) {
    const Mask real = first_lanes(near - i);
    const Ints place = select(real, load(meetings.place + i), Ints(0)),
               owner = select(real, load(meetings.owner + i), Ints(0));
    const Indices fine_at = offsets_of(gather(path, place)),
                  soft_at(owner * static_cast<int>(sizeof(SoftPoint) / sizeof(float)));
    Floats soft[8];
    gather_four<2>(reinterpret_cast<const float*>(owners.points), soft_at.of, soft);
    Points fine;
    fine.read(points, fine_at);
    const Verdict verdict(fine, soft);
    const Packer against(real & verdict.objects), same(real & verdict.repeats);
    against(meetings.overruled + overruled, owner);
    same(meetings.place + met, place);
    same(meetings.owner + met, owner);
    overruled += against.count(), met += same.count();
  }
  result.overruled_count = overruled, result.count = met;
}

}  // namespace

template <>
const ChainKernels& kernel_table<ChainKernels, kIsa>() {
  static constexpr ChainKernels table{place,           link<false>, link<true>,
                                      find_chain_ends, make_nodes,  find_seeds,
                                      copy_kept,       meet,        finish};
  return table;
}

}  // namespace edgefold
