// A junction's geometry in closed form, from the moments of the gradients around a pixel.
#pragma once

#include <complex>

#include "corners/candidate_kernels.hpp"
#include "corners/plane.hpp"

namespace edgefold::corners {

using Complex = std::complex<float>;

class FirstGuess {
 public:
  FirstGuess(const Plane& plane, Index x, Index y);

  // The point nearest all the tangents (Foerstner), from the pixel. NaN if they are parallel.
  Complex centre() const { return centre_; }
  // The mean square distance of the tangents from it, in px^2, beyond what noise explains. A
  // junction's is about half of its blur squared, and texture's is 6.
  float scatter() const { return scatter_; }

  // From the first two moments of the gradients' doubled angle: exact for two equal edges.
  std::pair<float, float> normals() const;

  // The share of the gradients' energy that a saddle explains, its centre, and its axes' normals.
  float saddle_share() const;
  Complex saddle_centre() const;
  std::pair<float, float> saddle_normals() const;

  float mean_normal() const { return std::arg(sum(GradientMoments::kMean)); }
  float noise() const { return noise_; }

 private:
  Complex sum(int which) const { return {moments_.sums[which], moments_.sums[which + 1]}; }
  Complex mean(int which) const { return sum(which) / moments_.sums[GradientMoments::kEnergy]; }

  GradientMoments moments_;
  Complex centre_;
  float noise_, scatter_;
};

}  // namespace edgefold::corners
