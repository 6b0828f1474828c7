// The public interface, against scenes of known shape.
#include <algorithm>
#include <random>
#include <stdexcept>

#include "edgefold/edgefold.hpp"
#include "tests/check.hpp"

namespace {

using std::invalid_argument;

const double kPi = std::acos(-1.0);

template <class T = float>
struct Picture {
  int width, height;
  std::vector<T> pixels;
  ef::ImageView view() const { return {pixels.data(), width, height}; }
};

// From 20 to 120, bright where inside(x, y), a distance in px, is positive.
template <class T = float, class Inside>
Picture<T> render(int width, int height, Inside inside, double blur = 1) {
  Picture<T> picture{width, height, {}};
  const double sigma = std::sqrt(blur * blur + 1.0 / 12);  // with the pixel's aperture
  for (int y = 0; y < height; ++y) {
    for (int x = 0; x < width; ++x) {
      const double value = 20 + 50 * std::erfc(-inside(x, y) / (sigma * std::sqrt(2.0)));
      picture.pixels.push_back(static_cast<T>(std::is_integral_v<T> ? value + 0.5 : value));
    }
  }
  return picture;
}

double disc(double x, double y) { return 30.4 - std::hypot(x - 60.3, y - 48.8); }
double box(double x, double y) {
  return std::min(35 - std::abs(x - 60.2), 25 - std::abs(y - 50.4));
}

void check_disc(const ef::Edges& edges) {
  const ef::CircleFit circle = ef::fit_circle(edges);
  CHECK_NEAR(circle.x, 60.3, 0.03);
  CHECK_NEAR(circle.y, 48.8, 0.03);
  CHECK_NEAR(circle.radius, 30.4, 0.06);
}

template <class... Types>
void check_disc_as() {
  (check_disc(ef::detect(render<Types>(120, 100, disc).view())), ...);
}

}  // namespace

TEST_ON_EACH_ISA(library_measures_a_disc) {
  const ef::Edges edges = ef::detect(render(120, 100, disc).view());
  check_disc(edges);
  for (const ef::EdgePoint& p : edges.points) {
    CHECK_NEAR(disc(p.x, p.y), 0, 0.1);
    CHECK_NEAR(std::remainder(p.direction - std::atan2(p.y - 48.8, 60.3 - p.x), 2 * kPi), 0, 0.05);
    CHECK_NEAR(p.blur, 1, 0.15);
    CHECK_NEAR(p.contrast, 100, 5);
  }
  const auto contours = ef::contours(edges);
  CHECK(contours.size() == 1 && contours[0].closed);
  CHECK(contours[0].points.size() == edges.points.size());
  const auto mask = ef::to_mask(edges, 100, 120);
  CHECK(mask == ef::to_mask(contours[0], 100, 120));
  for (const ef::EdgePoint& p : edges.points)
    CHECK(mask[std::lround(p.y) * 120 + std::lround(p.x)]);
  CHECK_NEAR(std::count(mask.begin(), mask.end(), 1), edges.points.size(), 4);
  CHECK_THROWS(invalid_argument, "got 0 x 120", ef::to_mask(edges, 0, 120));

  const auto crossings = ef::caliper(edges, {10, 48.8}, {110, 48.8});
  CHECK(crossings.size() == 2 && crossings[0].polarity == 1 && crossings[1].polarity == -1);
  CHECK_NEAR(crossings[1].x - crossings[0].x, 60.8, 0.15);
  const auto last = ef::caliper(edges, {10, 48.8}, {110, 48.8}, {15, 0, ef::Pick::last});
  CHECK(last.size() == 1 && last[0].x == crossings[1].x);

  const ef::Edges in_mm = ef::transformed(edges, [](std::vector<ef::Position>& places) {
    for (ef::Position& p : places) p = {0.1 * p.x, 0.1 * p.y};
  });
  CHECK_NEAR(ef::fit_circle(in_mm).radius, 3.04, 0.01);
  const std::vector<ef::Position> square{{0, 0}, {6, 0}, {0, 8}, {6, 8}};
  CHECK_NEAR(ef::fit_circle(square, {ef::FitMethod::minimum_zone, {}, {}}).radius, 5, 1e-9);
}

TEST(library_reads_every_pixel_type) {
  check_disc_as<std::uint8_t, std::int8_t, std::uint16_t, std::int16_t, std::uint32_t, std::int32_t,
                std::uint64_t, std::int64_t, float, double>();
}

TEST(library_reads_padded_upside_down_and_bgr_pixels) {
  const auto grey = render<std::uint8_t>(120, 100, disc);
  constexpr int kRowBytes = 500;
  std::vector<std::uint8_t> bgra(100 * kRowBytes), rgb;
  for (int i = 0; i < 120 * 100; ++i) {
    bgra[(99 - i / 120) * kRowBytes + i % 120 * 4 + 2] = grey.pixels[i];
    rgb.insert(rgb.end(), {grey.pixels[i], 0, 0});
  }
  const ef::ImageView view =
      ef::ImageView(&bgra[99 * kRowBytes], 120, 100, 4, -kRowBytes).from_bgr();
  check_disc(ef::detect(view));
  CHECK(ef::orientation(view).energy == ef::orientation({rgb.data(), 120, 100, 3}).energy);
}

TEST(library_detector_takes_options_and_a_mask) {
  const auto picture = render(120, 100, disc);
  std::vector<std::uint8_t> present(120 * 100);
  std::fill_n(present.begin(), 120 * 50, 1);
  ef::DetectOptions options;
  options.mask = ef::ImageView(present.data(), 120, 100);
  options.noise = 0.5;
  ef::Detector detector(options);
  for (int frame = 0; frame < 2; ++frame) {
    const ef::Edges edges = detector(picture.view());
    CHECK(edges.points.size() > 60);
    CHECK_NEAR(edges.noise, 0.5, 1e-6);
    for (const ef::EdgePoint& p : edges.points) CHECK(p.y < 50);
  }
  options.min_contrast = 150;
  CHECK(ef::detect(picture.view(), options).points.empty());
}

TEST(library_undoes_the_srgb_curve) {
  auto picture = render(120, 100, disc);
  for (float& value : picture.pixels) value = 1.055f * std::pow(value / 120, 1 / 2.4f) - 0.055f;
  ef::DetectOptions options;
  options.transfer = ef::Transfer::srgb;
  check_disc(ef::detect(picture.view(), options));
}

TEST(library_gives_each_point_of_a_long_image_once) {
  constexpr int kLength = 33'000;  // more than the detector takes at once
  const auto wide = render<std::uint8_t>(kLength, 24, [](double, double y) { return y - 11.3; });
  ef::ImageView tall = wide.view();
  std::swap(tall.width, tall.height), std::swap(tall.row_stride, tall.column_stride);
  for (const bool is_tall : {false, true}) {
    const ef::ImageView view = is_tall ? tall : wide.view();
    std::vector<int> points_at(kLength);
    for (const ef::EdgePoint& p : ef::detect(view).points) {
      CHECK_NEAR(is_tall ? p.x : p.y, 11.3, 0.1);
      ++points_at.at(std::lround(is_tall ? p.y : p.x));
    }
    CHECK(std::all_of(points_at.begin() + 8, points_at.end() - 8, [](int n) { return n == 1; }));
    const ef::Field field = ef::orientation(view);
    const float angle = field.angle[is_tall ? 32'900 * 24 + 11 : 11 * kLength + 32'900];
    CHECK_NEAR(std::abs(angle), is_tall ? kPi / 2 : 0, 0.01);
  }
}

TEST(library_joins_the_sides_of_a_box_and_finds_its_corners) {
  const auto picture = render(120, 100, box);
  const auto check_corner = [](double x, double y, double tolerance) {
    CHECK_NEAR(std::abs(x - 60.2), 35, tolerance);
    CHECK_NEAR(std::abs(y - 50.4), 25, tolerance);
  };
  const auto shapes = ef::shapes(ef::detect(picture.view()));
  CHECK(shapes.size() == 4);
  for (const ef::Shape& shape : shapes) {
    const auto& side = std::get<ef::LineFit>(shape.fit);
    check_corner(side.start.x, side.start.y, 0.1), check_corner(side.end.x, side.end.y, 0.1);
  }
  for (const auto& found :
       {ef::segments(picture.view()), ef::segments(ef::detect(picture.view()))}) {
    CHECK(found.size() == 4 && found[0].length > found[3].length);
    for (const ef::Segment& side : found)
      check_corner(side.x0, side.y0, 0.1), check_corner(side.x1, side.y1, 0.1);
  }
  CHECK(ef::segments(ef::detect(picture.view()), 60).size() == 2);
  CHECK_THROWS(invalid_argument, "min_length", ef::segments(ef::Edges{}, -1));
  const auto corners = ef::corners(picture.view());
  CHECK(corners.size() == 4);
  for (const ef::Corner& corner : corners) check_corner(corner.x, corner.y, 0.5);
  const auto refined = ef::corners_near(picture.view(), {{60, 50}, {94, 76}});
  CHECK(refined.size() == 2 && std::isnan(refined[0].x));
  check_corner(refined[1].x, refined[1].y, 0.5);
}

TEST(library_fits_an_ellipse_and_measures_its_arc) {
  const double angle = 0.5, c = std::cos(angle), s = -std::sin(angle);
  ef::Edges edges;
  for (double t = 0.3; t < 5.3; t += 0.02) {
    const double u = 60 * std::cos(t), v = 35 * std::sin(t);
    const double turn = angle - std::atan2(v / (35 * 35), u / (60 * 60));
    const auto outwards = static_cast<float>(std::remainder(turn, 2 * kPi));
    edges.points.push_back({100 + u * c - v * s, 90 + u * s + v * c, outwards, 1, 1, 0, 0, 0.01f});
  }
  const auto shapes = ef::shapes(edges);
  CHECK(shapes.size() == 1);
  const auto& fit = std::get<ef::EllipseFit>(shapes[0].fit);
  CHECK_NEAR(fit.major, 60, 1e-6);
  CHECK_NEAR(fit.minor, 35, 1e-6);
  CHECK_NEAR(fit.angle, angle, 1e-6);
  CHECK_NEAR(std::remainder(shapes[0].arc_start - 0.3, kPi), 0, 0.03);
  CHECK_NEAR(shapes[0].arc_sweep, 5, 0.05);
}

TEST_ON_EACH_ISA(library_measures_orientation) {
  const auto stripes = render(90, 61, [](double x, double y) { return std::sin((x + y) / 2); });
  using Method = ef::OrientationMethod;
  for (const Method method : {Method::adaptive, Method::multiscale, Method::single}) {
    ef::OrientationOptions options;
    options.method = method, options.step = 2, options.p_values = true;
    const ef::Field field = ef::orientation(stripes.view(), options);
    CHECK(field.width == 45 && field.height == 31);
    const std::ptrdiff_t middle = 15 * field.width + 22;
    CHECK_NEAR(field.angle[middle], kPi / 4, 0.01);
    CHECK(field.coherence[middle] > 0.99 && field.p_value[middle] < 1e-3);
  }
}

TEST(library_measures_volumes_of_unequal_voxels) {
  constexpr int kSide = 30;
  std::vector<float> rods;  // along (1, 0, 1), with slices 2 apart
  for (int i = 0; i < kSide * kSide * kSide; ++i) {
    const int x = i % kSide, y = i / kSide % kSide, z = 2 * (i / kSide / kSide);
    rods.push_back(static_cast<float>(std::cos(0.3 * (x - z)) + std::cos(0.4 * y)));
  }
  const ef::VolumeView volume({rods.data(), kSide, kSide}, kSide);
  ef::Orientation3DOptions options;
  options.spacing = {2, 1, 1}, options.step = 4;
  const ef::Field3D field = ef::orientation3d(volume, options);
  CHECK(field.depth == 8 && field.vector.size() == 3 * 8 * 8 * 8);
  const std::size_t middle = (4 * 8 + 4) * 8 + 4;
  CHECK_NEAR(field.vector[3 * middle] * field.vector[3 * middle + 2], 0.5, 1e-3);
  CHECK(field.coherence[middle] > 0.8);
  options.spacing[1] = 0;
  CHECK_THROWS(invalid_argument, "spacing", ef::orientation3d(volume, options));
}

TEST(library_measures_sharpness) {
  for (const double blur : {0.8, 2.0, 5.0}) {
    const auto picture = render(400, 300, [](double x, double y) { return x - y / 7 - 180; }, blur);
    CHECK_NEAR(ef::sharpness(picture.view()).blur, blur, 0.08 * blur);
  }
  CHECK_NEAR(ef::Sharpness({0, 1}).mtf50(), 0.6034, 1e-4);  // where sinc is a half
  const ef::Sharpness blank =
      ef::sharpness(render(50, 50, [](double, double) { return 0; }).view());
  CHECK(blank.points == 0 && std::isnan(blank.blur) && std::isnan(blank.mtf50()));
}

TEST_ON_EACH_ISA(library_denoises) {
  const auto clean = render<std::int16_t>(120, 100, disc);
  auto noisy = clean;
  std::mt19937 random(0);
  for (auto& value : noisy.pixels) value += static_cast<int>(random() % 21) - 10;
  const auto squared_error = [&](const std::vector<std::int16_t>& pixels) {
    double sum = 0;
    for (std::size_t i = 0; i < pixels.size(); ++i) sum += std::pow(pixels[i] - clean.pixels[i], 2);
    return sum;
  };
  CHECK(squared_error(ef::denoise<std::int16_t>(noisy.view())) < squared_error(noisy.pixels) / 6);
  const auto smooth = ef::smooth_along<std::int16_t>(noisy.view(), {{}, 2});
  CHECK(smooth.size() == noisy.pixels.size() && smooth != noisy.pixels);
}

TEST(library_takes_the_smallest_images) {
  const float pixels[] = {0, 9, 3, 7, 1, 8};
  for (const ef::ImageView& view : {ef::ImageView(pixels, 1, 1), {pixels, 6, 1}, {pixels, 1, 6}}) {
    CHECK(ef::contours(ef::detect(view)).empty() && ef::corners(view).empty());
    CHECK(ef::sharpness(view).points == 0 && ef::shapes({}).empty());
    CHECK(ef::segments(view).empty());
    CHECK(ef::orientation(view).angle.size() == ef::denoise<float>(view).size());
  }
}

TEST(library_names_what_is_wrong) {
  const auto picture = render(120, 100, disc);
  const float* const data = picture.pixels.data();
  CHECK_THROWS(invalid_argument, "null", ef::detect({static_cast<float*>(nullptr), 9, 9}));
  CHECK_THROWS(invalid_argument, "got 0 x 9", ef::corners({data, 0, 9}));
  CHECK_THROWS(invalid_argument, "to 1048576 px", ef::orientation({data, 1 << 21, 1}));
  CHECK_THROWS(invalid_argument, "channels, got 2", ef::sharpness({data, 9, 9, 2}));
  CHECK_THROWS(invalid_argument, "rows overlap", ef::detect({data, 120, 100, 1, 120}));
  CHECK_THROWS(invalid_argument, "BGR", picture.view().from_bgr());
  CHECK_THROWS(invalid_argument, "type", ef::denoise<std::uint8_t>(picture.view()));
  CHECK_THROWS(invalid_argument, "length", ef::smooth_along<float>(picture.view(), {{}, 33}));

  const std::uint8_t bytes[4] = {};
  const auto detect_with = [&](auto change) {
    ef::DetectOptions options;
    change(options);
    ef::detect(picture.view(), options);
  };
  CHECK_THROWS(invalid_argument, "scale", detect_with([](auto& o) { o.scale = 3; }));
  CHECK_THROWS(invalid_argument, "noise", detect_with([](auto& o) { o.noise = NAN; }));
  CHECK_THROWS(invalid_argument, "threads", detect_with([](auto& o) { o.threads = -1; }));
  CHECK_THROWS(invalid_argument, "byte", detect_with([&](auto& o) { o.mask = picture.view(); }));
  CHECK_THROWS(invalid_argument, "size",
               detect_with([&](auto& o) { o.mask.emplace(bytes, 2, 2); }));
  ef::OrientationOptions options;
  options.window = 1;
  CHECK_THROWS(invalid_argument, "window", ef::orientation(picture.view(), options));

  ef::Edges edges = ef::detect(picture.view());
  CHECK_THROWS(invalid_argument, "differ", ef::caliper(edges, {1, 1}, {1, 1}));
  CHECK_THROWS(invalid_argument, "at least 3 points, got 0", ef::fit_circle(ef::Edges{}));
  edges.points[5].x = NAN;
  CHECK_THROWS(invalid_argument, "finite", ef::fit_line(edges));
  CHECK_THROWS(invalid_argument, "finite", ef::contours(edges));
}
