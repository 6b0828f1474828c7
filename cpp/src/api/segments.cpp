#include "segments/segments.hpp"

#include "api/checks.hpp"
#include "api/manifolds.hpp"
#include "edges/whole_image.hpp"

namespace ef {

namespace api = edgefold::api;

std::vector<Segment> segments(const ImageView& image, const SegmentOptions& options) {
  api::check_amount("min_length", options.min_length);
  api::check_amount("min_contrast", options.min_contrast);
  const edgefold::Tile tile = api::checked_tile(image, options);
  const edgefold::Statistics statistics = edgefold::measure_statistics(tile, true);
  DetectOptions detection;
  detection.threads = options.threads;
  detection.min_contrast =
      options.min_contrast.value_or(edgefold::segments::default_min_contrast(statistics));
  edgefold::Detector detector;
  return segments(edgefold::detect_whole(tile, statistics, api::edge_manifold(), detection,
                                         edgefold::transfer_for(tile, options.transfer), detector),
                  options.min_length, options.threads);
}

std::vector<Segment> segments(const Edges& edges, double min_length, int threads) {
  api::check_amount("min_length", min_length);
  api::check_threads(threads);
  return edgefold::segments::find_segments(edges, min_length, threads).segments;
}

}  // namespace ef
