#include "filtering/refit.hpp"

#include <vector>

namespace edgefold {
namespace {

constexpr double kNan = std::numeric_limits<double>::quiet_NaN();
constexpr double kPi = 3.141592653589793;
constexpr double kLargestAngle = 3.1415925;  // the float nearest pi lies above pi
constexpr double kFarthest = 3;              // px; a fit that moves more has found another edge
constexpr int kRounds = 3;                   // of centring the window on the fit

enum Column { kX, kY, kDirection, kBlur, kContrast, kResidual, kColumns };

class Sampler {
 public:
  Sampler(const Tile& image, const Rows<bool>& window, const Transfer& transfer)
      : image_(image),
        transfer_(transfer),
        dx_(window.count()),
        dy_(window.count()),
        middle_((window.cols() - 1) / 2.0, (window.rows() - 1) / 2.0),
        stored_(window.count(), image.pixels.colours()) {
    for (Index i = 0, next = 0; i < window.size(); ++i) {
      if (!window.data()[i]) continue;
      dx_[next] = i % window.cols() - middle_.x();
      dy_[next++] = i / window.cols() - middle_.y();
    }
  }

  // The nearest place for the window's centre, which lies between pixels if a side is even.
  Eigen::Array2d centre_near(double x, double y) const {
    return (Eigen::Array2d(x, y) - middle_ + 0.5).floor() + middle_;
  }

  // Writes the patch at unit norm, and returns its norm in stored units. Channels are mixed along
  // the colour of the step that faces `direction`.
  double gather(const Eigen::Array2d& centre, double direction, float* patch) {
    const ImageView& view = image_.pixels;
    with_pixel_type(view.type, [&](auto type) {
      for (Index i = 0; i < dx_.size(); ++i) {
        const auto x = static_cast<Index>(centre.x() + dx_[i]);
        const auto y = static_cast<Index>(centre.y() + dy_[i]);
        const bool present =
            x >= 0 && y >= 0 && x < view.width && y < view.height && !image_.masked(y, x);
        for (int c = 0; c < view.colours(); ++c) {
          stored_(i, c) =
              present ? read_value<decltype(type)>(view.at(y, x, c), view.swapped) : kNan;
        }
      }
    });
    const double norm = mix(stored_, direction);
    if (!transfer_.is_linear())
      mix(stored_.unaryExpr([&](double value) { return transfer_.to_light(value); }), direction);
    for (Index i = 0; i < dx_.size(); ++i) patch[i] = static_cast<float>(mixed_[i]);
    return norm;
  }

  // Normalising forgets the contrast, so a Gaussian step of contrast 1 gives the scale.
  double unit_norm(double direction, double position, double blur) const {
    const double scale = 1 / std::sqrt(2 * (blur * blur + 1.0 / 12));
    const Eigen::ArrayXd step = ((across(direction) - position) * scale).unaryExpr([](double t) {
      return std::erf(t) / 2;
    });
    return std::sqrt((step - step.mean()).square().sum());
  }

 private:
  Eigen::ArrayXd across(double direction) const {
    return dx_ * std::cos(direction) - dy_ * std::sin(direction);
  }

  double mix(Eigen::ArrayXXd channels, double direction) {
    const Eigen::ArrayXd ramp = across(direction);
    mixed_.setZero(dx_.size());
    double squares = 0;
    for (Index c = 0; c < channels.cols(); ++c) {
      channels.col(c) -= channels.col(c).mean();
      const double rise = (channels.col(c) * ramp).sum();
      mixed_ += rise * channels.col(c);
      squares += rise * rise;
    }
    mixed_ /= std::sqrt(squares * channels.cols());
    const double norm = std::sqrt(mixed_.square().sum());
    mixed_ /= norm;
    return norm;
  }

  const Tile& image_;
  const Transfer& transfer_;
  Eigen::ArrayXd dx_, dy_, mixed_;
  Eigen::Array2d middle_;
  Eigen::ArrayXXd stored_;
};

}  // namespace

Rows<double> refit(const Tile& image, const Manifold& manifold, const Rows<bool>& window,
                   const RowsView<double>& points, const RefitOptions& options) {
  const Index pixels = window.count();
  Rows<double> fits = Rows<double>::Constant(points.rows(), kColumns, kNan);
  for_each_block(points.rows(), options.threads, [&](Index first, Index count) {
    Sampler sampler(image, window, options.transfer);
    struct Attempt {
      Index point;
      Eigen::Array2d centre;
      double norm = 0;
    };
    std::vector<Attempt> attempts, next;
    for (Index i = first; i < first + count; ++i) {
      attempts.push_back({i, sampler.centre_near(points(i, kX), points(i, kY))});
    }
    for (int round = 0; round < kRounds && !attempts.empty(); ++round) {
      Rows<float> patches(attempts.size(), pixels);
      for (Index k = 0; k < patches.rows(); ++k) {
        Attempt& at = attempts[k];
        at.norm = sampler.gather(at.centre, points(at.point, kDirection), &patches(k, 0));
      }
      const Projection found = manifold.project(patches, 1);
      for (Index k = 0; k < patches.rows(); ++k) {
        const auto& [i, centre, norm] = attempts[k];
        const double direction = found.parameters(k, options.labels[0]);
        const double position = found.parameters(k, options.labels[1]);
        const double blur = std::max(found.parameters(k, options.labels[2]), 0.0);

        // The point moves along the normal only, and so keeps its spacing along the edge.
        const Eigen::Array2d normal(std::cos(direction), -std::sin(direction));
        const Eigen::Array2d start(points(i, kX), points(i, kY));
        const double shift = position - ((start - centre) * normal).sum();
        if (!(std::abs(shift) <= kFarthest)) continue;
        const Eigen::Array2d place = start + shift * normal;
        const double distance = found.distance[k];
        const double explained = std::sqrt(std::max(1 - distance * distance, 0.0));
        fits.row(i) << place.x(), place.y(),
            std::clamp(std::remainder(direction, 2 * kPi), -kLargestAngle, kLargestAngle), blur,
            norm * explained / sampler.unit_norm(direction, position, blur),
            norm * distance / std::sqrt(pixels);
        const Eigen::Array2d nearest = sampler.centre_near(place.x(), place.y());
        if ((nearest != centre).any()) next.push_back({i, nearest});
      }
      attempts.swap(next);
      next.clear();
    }
  });
  return fits;
}

}  // namespace edgefold
