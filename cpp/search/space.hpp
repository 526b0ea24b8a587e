// Spaces of categorical variables, and the name that equivalent genotypes share.
#pragma once

#include <span>
#include <string>
#include <unordered_set>
#include <vector>

#include "generator.hpp"

namespace nasnoise::search {

// One index for each variable, below its cardinality.
using Genotype = std::vector<int>;

inline constexpr std::size_t kCells = 12;

// The canonical string of 12 moves and 12 blocks. Throws on other values.
void name_architecture(std::span<const std::int64_t, 2 * kCells> positions, std::string& name);

class Space {
 public:
  // Every genotype is a point of its own, named by its values as in "0,2,1".
  static Space product(std::vector<int> cardinalities);
  // The same, but only these genotypes exist.
  static Space listed(std::vector<int> cardinalities, std::vector<Genotype> members);
  // The values allowed at each of the 24 positions. Those with several are the variables.
  static Space architectures(std::vector<std::vector<int>> choices);

  const std::vector<int>& cardinalities() const { return cardinalities_; }
  const std::vector<Genotype>& members() const { return members_; }
  bool contains(const std::string& name) const { return members_.empty() || names_.contains(name); }

  // Writes into the caller's string, so that a lookup allocates nothing.
  void name(const Genotype& genotype, std::string& name) const;
  Genotype sample(Generator& generator) const;

 private:
  explicit Space(std::vector<int> cardinalities);

  std::vector<int> cardinalities_;
  std::vector<std::vector<int>> choices_;
  std::vector<Genotype> members_;
  std::unordered_set<std::string> names_;
};

// Where each variable starts in a one-hot vector, and at the end that vector's length.
std::vector<std::size_t> one_hot_offsets(const std::vector<int>& cardinalities);

}  // namespace nasnoise::search
