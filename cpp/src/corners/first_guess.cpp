#include "corners/first_guess.hpp"

namespace edgefold::corners {

namespace {

using M = GradientMoments;

constexpr float kNoiseScatter = M::kSquareRadius / 4.0f;  // of tangents in all directions
// The sum of the inner weights, and the mean of |p|^2 under them.
constexpr float kInnerArea = 3.1416f * M::kSquareRadius / 3, kInnerSpread = M::kSquareRadius / 4.0f;

}  // namespace

FirstGuess::FirstGuess(const Plane& plane, Index x, Index y)
    : moments_(kernels<CornerCandidateKernels>().moments(plane.row(y) + x, plane.stride())) {
  const float* const sums = moments_.sums;
  noise_ = static_cast<float>(std::min(plane.noise(x, y, sums[M::kLevel] / sums[M::kCount]), 1e15));
  const Complex doubled = mean(M::kDoubled), pull = mean(M::kPull);
  centre_ = 2.0f * (pull - doubled * std::conj(pull)) / (1 - std::norm(doubled));

  constexpr float kSobelVariance = 24;
  const float noise_share = kSobelVariance * noise_ * noise_ * sums[M::kCount] / sums[M::kEnergy];
  scatter_ = sums[M::kOutward] / sums[M::kEnergy] - (pull * std::conj(centre_)).real() -
             kNoiseScatter * noise_share;
}

std::pair<float, float> FirstGuess::normals() const {
  const Complex first = mean(M::kDoubled), spread = std::sqrt(mean(M::kFourfold) - first * first);
  return {std::arg(first + spread) / 2, std::arg(first - spread) / 2};
}

// A saddle's gradients are conj(a (p - centre)), and this is their least-squares fit.
float FirstGuess::saddle_share() const {
  return std::norm(sum(M::kSaddle)) / (kInnerArea * kInnerSpread * moments_.sums[M::kInnerEnergy]);
}

Complex FirstGuess::saddle_centre() const {
  const Complex saddle = sum(M::kSaddle);
  return -kInnerSpread * std::conj(sum(M::kMean)) * saddle / std::norm(saddle);
}

std::pair<float, float> FirstGuess::saddle_normals() const {
  constexpr float kEighthTurn = 0.7853982f;
  const float diagonal = std::arg(sum(M::kSaddle)) / 2;
  return {diagonal - kEighthTurn, diagonal + kEighthTurn};
}

}  // namespace edgefold::corners
