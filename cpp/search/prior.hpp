// What `bayes` believes about scores before it sees them: a covariance, whose scales it learns.
#pragma once

#include <array>
#include <cstdint>
#include <cstdlib>
#include <span>

#include "space.hpp"

namespace nasnoise::search {

// A genotype, and how often each value occurs among variables with equally many values.
struct Point {
  Genotype genotype;
  std::vector<double> counts;  // centred and scaled
  double squared_counts = 0;
};

// The mean of a point's trainings on some replicates, one bit for each. Without replicates it is
// the point's merit: the mean of endlessly many trainings.
struct Site {
  const Point* point;
  std::uint64_t replicates = 0;
};

class Prior {
 public:
  // Throws where the replicates are too many for a site's bits.
  Prior(const Space& space, std::size_t replicates);

  Point locate(Genotype genotype) const;
  double covariance(const Site& a, const Site& b) const;
  double offset_variance() const { return variances_[kOffset]; }
  // Of one training on an average replicate, besides that replicate's offset.
  double noise_variance() const;

  // One step towards the most probable scales. `weights` are the observations times `inverse`, the
  // lower triangle of the inverse of their covariance.
  void learn(std::span<const Site> sites, std::span<const double> weights,
             const std::vector<std::vector<double>>& inverse);

 private:
  // A score is a sum of independent parts. The first six make up the merit.
  enum Part {
    kValues,           // an effect for each value of each variable
    kPairs,            // of pairs of values
    kCombinations,     // of up to four values
    kCounts,           // an effect for each value, wherever it stands
    kMixture,          // any smooth function of those counts
    kOwn,              // what the point shares with no other
    kOffset,           // of the replicate
    kReplicateValues,  // noise that similar points share on a replicate
    kReplicateCounts,
    kNoise,
    kParts
  };
  using Parts = std::array<double, kParts>;

  // Of one part, variable or replicate: how well its covariance lines up with the weights, and with
  // the inverse. Where the first is larger, more of its variance would explain the data better.
  struct Fit {
    double size = 0, freedom = 0;
  };

  // An ordered variable, whose values match in part where they are near each other.
  struct Order {
    std::size_t variable;
    std::vector<double> by_distance;  // 0 for equal values, which match anyway

    double nearness(const Genotype& x, const Genotype& y) const {
      return by_distance[std::abs(x[variable] - y[variable])];
    }
  };

  // What a typical task gives, in the units of `Evidence`. Only a run's first steps depend much on
  // it.
  static constexpr Parts kUsual = {0.2, 0.12, 0.06, 0.25, 0.25, 0.02, 2, 0.05, 0.03, 0.2};

  Parts correlations(const Site& a, const Site& b) const;
  void weigh(std::vector<double> relevances);
  void learn_relevances(std::span<const Fit> fits, const Fit& level);
  void learn_replicate_noises(std::span<const Fit> fits);
  void learn_variances(std::span<const Fit> fits);

  std::vector<int> cardinalities_;
  std::vector<Order> orders_;
  std::vector<std::size_t> count_starts_;  // by variable; kUncounted if it has no counts
  std::vector<double> mean_counts_;
  double count_scale_ = 0;
  std::vector<double> relevances_;  // by variable: its share of the variance of kValues
  double chance_ = 0;               // the mean of the summed relevances of matching variables
  Parts variances_ = kUsual;
  std::vector<double> replicate_noises_;  // factors on the variance of kNoise
};

}  // namespace nasnoise::search
