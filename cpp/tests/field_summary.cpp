// The summaries of a field against plain loops.
#include "output/field_summary.hpp"

#include "tests/check.hpp"
#include "tests/planes.hpp"

namespace edgefold::tests {

TEST_ON_EACH_ISA(a_fields_summaries_match_their_twin) {
  constexpr int kBins = 7;
  std::mt19937 random;
  for (Index count = 1; count <= kSmallWidths; ++count) {
    std::vector<float> angle = draw(random, count), coherence = angle, energy = angle;
    std::vector<std::uint8_t> support(count);
    output::Voters voters{
        {{}, 0.1f, 0.3f}, {coherence.data(), energy.data(), support.data(), nullptr}, count};
    for (int k = 0; k < 256; ++k) voters.franchise.least_coherence[k] = 0.8f - k / 400.0f;
    output::Resultant plain;
    double bins[kBins] = {};
    for (Index i = 0; i < count; ++i) {
      angle[i] = i % 9 == 8 ? NAN : 1.57f * angle[i];
      coherence[i] = std::abs(draw(random)), energy[i] = std::abs(draw(random));
      support[i] = count % 2 ? 255 : static_cast<std::uint8_t>(random());
      if (coherence[i] < voters.franchise.least_coherence[support[i]] || energy[i] < 0.1f ||
          std::isnan(angle[i]))
        continue;
      const double share = std::min(coherence[i] * energy[i] / 0.3, 1.0);
      const double vote = (1 + kFaintShare) * share * share / (share + kFaintShare);
      plain.cosine += vote * std::cos(2 * angle[i]), plain.sine += vote * std::sin(2 * angle[i]);
      plain.votes += vote, ++plain.counted;
      bins[static_cast<int>((angle[i] / kHalfTurn + 0.5) * kBins)] += vote;
    }
    const output::Resultant found = resultant(voters, angle.data());
    CHECK_NEAR(std::hypot(found.cosine - plain.cosine, found.sine - plain.sine), 0, 1e-5);
    CHECK_NEAR(found.votes, plain.votes, 1e-5);
    CHECK(found.counted == plain.counted && found.all == count);
    const std::vector<double> histogram = angle_histogram(voters, angle.data(), kBins);
    for (int k = 0; k < kBins; ++k) CHECK_NEAR(histogram[k], bins[k], 1e-5);
  }
}

}  // namespace edgefold::tests
