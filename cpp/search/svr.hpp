// Epsilon support vector regression on one-hot genotypes, made to be refitted as points arrive.
#pragma once

#include <cstdint>

#include "space.hpp"

namespace nasnoise::search {

enum class Kernel { kRbf, kSigmoid };

// C = 1, epsilon = 0.1, gamma = 1 / (features x variance of the inputs), as scikit-learn's
// defaults.
class Svr {
 public:
  Svr(const std::vector<int>& cardinalities, Kernel kernel);

  void add(const Genotype& point);
  // One target for each point added. Starts from the last solution, also if the targets changed.
  void fit(std::span<const double> targets);
  double predict(const Genotype& genotype) const;

 private:
  // Points by variable, so that comparing one genotype with all of them vectorises.
  using Columns = std::vector<std::vector<std::uint16_t>>;

  void count_matches(const Genotype& genotype, const Columns& columns, std::size_t first) const;
  const std::vector<float>& kernel_row(std::size_t point);
  void set_weight(std::size_t point, double weight);
  bool improve_a_pair();
  void keep_solution();

  // On one-hot inputs a kernel depends only on the number of variables that match.
  std::vector<float> kernel_by_matches_;
  Columns points_, supports_;
  std::vector<std::vector<float>> kernel_rows_;  // filled on demand
  std::size_t cached_ = 0;
  std::vector<double> targets_, weights_, support_weights_;
  std::vector<double> residuals_;  // target minus prediction without the bias
  // Added to a residual, the slope of the dual objective as that weight rises or falls.
  std::vector<double> rise_offsets_, fall_offsets_;
  double bias_ = 0;
  mutable std::vector<std::uint16_t> matches_;
};

// The kernel with the better mean R^2 over three consecutive folds; RBF on a tie.
Kernel choose_kernel(const std::vector<int>& cardinalities, const std::vector<Genotype>& points,
                     std::span<const double> targets);

}  // namespace nasnoise::search
