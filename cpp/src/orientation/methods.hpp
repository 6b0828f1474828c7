// Each method's side of the functions in field.hpp. Their halos are in square px.
#pragma once

#include "image/pyramid.hpp"
#include "image/row_reader.hpp"
#include "image/tensor.hpp"
#include "orientation/field.hpp"
#include "orientation/samples.hpp"
#include "orientation/square_pixels.hpp"

namespace edgefold::orientation {

using namespace image;

// The last step of each: the field's rows from `first` to `end`.
void write_rows(const Tile& tile, const Statistics& statistics, int step, const Describer& describe,
                const Field& field, Index first, Index end);

namespace multiscale {
void measure(const Tile& tile, const Statistics& statistics, const Options& options, int threads,
             const Field& field);
Index halo(const Options& options);
Samples samples(const Options& options);
}  // namespace multiscale

namespace adaptive {
void measure(const Tile& tile, const Statistics& statistics, const Options& options, int threads,
             const Field& field);
Index halo(const Options& options);
Samples samples(const Options& options);
}  // namespace adaptive

}  // namespace edgefold::orientation
