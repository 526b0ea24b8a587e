// Which variables of a population vary together.
#pragma once

#include "space.hpp"

namespace nasnoise::search {

using Subset = std::vector<std::size_t>;

class Linkage {
 public:
  // Throws where the pairs of values are too many to count.
  explicit Linkage(const std::vector<int>& cardinalities);

  void add(const Genotype& member);
  bool is_unanimous(std::size_t variable, int value) const {
    const int count = counts_[count_starts_[pair_index(variable, variable)] + value];
    return static_cast<std::size_t>(count) + 1 == count_logs_.size();
  }
  // (H(i) + H(j)) / H(i, j) - 1, from 0 for independent variables to 1 for tied ones.
  double similarity(std::size_t i, std::size_t j) const;
  // The filtered tree of average linkage, smallest subsets first.
  std::vector<Subset> tree(Generator& generator) const;

 private:
  static std::size_t pair_index(std::size_t i, std::size_t j) { return i * (i + 1) / 2 + j; }

  std::vector<int> cardinalities_;
  std::vector<int> counts_;
  // By pair (i, j <= i), where (i, i) stands for variable i alone.
  std::vector<std::size_t> count_starts_;
  std::vector<double> count_log_sums_;
  // n log n, for n up to the number of members.
  std::vector<double> count_logs_{0};
};

}  // namespace nasnoise::search
