// All of edgefold's C++ interface, in the namespace `ef`. docs/cpp.md is its manual.
//
// x is the column and y the row, with (0, 0) at the centre of the top-left pixel. Lengths are in
// px, and angles in radians counter-clockwise as displayed. A bad argument throws
// std::invalid_argument.
#pragma once

#include "edgefold/corners.hpp"
#include "edgefold/edges.hpp"
#include "edgefold/filtering.hpp"
#include "edgefold/fits.hpp"
#include "edgefold/manifold.hpp"
#include "edgefold/orientation.hpp"
#include "edgefold/ridges.hpp"
#include "edgefold/segments.hpp"
#include "edgefold/sharpness.hpp"
