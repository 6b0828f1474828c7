// Which side of a colour edge is the bright one, where luma can hardly tell.
#pragma once

#include "edges/point_store.hpp"

namespace edgefold {

// Each connected run of doubtful points takes the side that its luma favours on the whole, so
// that noise does not turn a contour round from one point to the next.
void agree_on_polarity(const PointStore& store);

}  // namespace edgefold
