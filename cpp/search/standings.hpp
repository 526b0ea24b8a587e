// What a race has seen, and what it concludes about each entrant.
#pragma once

#include <optional>
#include <set>

#include "svr.hpp"

namespace nasnoise::search {

struct Entrant {
  Genotype genotype;
  std::vector<std::pair<std::size_t, double>> results;  // replicate and fitness
  double expected = 0;                                  // by the regression
  double estimate = 0, error_variance = 0;  // the mean and standard deviation of its true fitness

  // How good it may still be.
  double hope() const { return estimate + 2 * error_variance; }
};

// A fitness is the entrant's merit, plus the replicate's shift, plus noise. Merits scatter about
// what a regression on the genotypes expects.
class Standings {
 public:
  Standings(const std::vector<int>& cardinalities, std::size_t replicates);

  const std::vector<Entrant>& entrants() const { return entrants_; }
  std::size_t enter(Genotype genotype);
  void record(std::size_t entrant, std::size_t replicate, double fitness);
  // The first with the best estimate.
  std::size_t leader() const { return by_estimate_.begin()->second; }
  // The leader, once its estimate deserves trust. Until entrants have run again, a replicate's
  // shift swallows the few results on it and a collapse looks average, so then the best plain mean.
  std::size_t answer() const;
  // The first with the highest hope among those that have a replicate left.
  std::optional<std::size_t> most_hopeful() const;
  // The entrants with the best estimates, best first.
  std::vector<std::size_t> best(std::size_t count) const;
  double expect(const Genotype& genotype) const;
  // Whether enough entrants have run again to tell how noisy results are.
  bool knows_noise() const { return knows_noise_; }

 private:
  double mean_of(const Entrant& entrant) const;
  void estimate(std::size_t number);
  void refit();
  void fit_shifts();
  void fit_regression();
  void fit_variances();

  bool knows_noise_ = false;
  std::vector<Entrant> entrants_;
  std::set<std::pair<double, std::size_t>> by_estimate_, by_hope_;  // best first, with the number
  std::vector<double> shifts_;
  std::vector<int> cardinalities_;
  Svr regression_;
  std::size_t stride_ = 1;  // between the entrants that the regression learns from
  std::size_t regressed_ = 0, results_ = 0, next_refit_ = 0;
  double centre_ = 0, unit_ = 0;    // of the regression's targets
  double noise_ = 0, scatter_ = 0;  // variances: of a result, and of merit about its expectation
};

}  // namespace nasnoise::search
