// Spaces of categorical variables, and the name that equivalent genotypes share.
#pragma once

#include <optional>
#include <string>
#include <unordered_set>
#include <vector>

#include "generator.hpp"
#include "names.hpp"

namespace nasnoise::search {

// One index for each variable, below its cardinality.
using Genotype = std::vector<int>;

// One of a network's 24 integers: the variable that sets it, if any, and its value for each index.
using Position = std::pair<std::optional<std::size_t>, std::vector<int>>;
// The lowest and the highest value of a trait.
using Range = std::pair<int, int>;

struct TooNarrow : std::exception {
  const char* what() const noexcept override {
    return "The surrogate learnt from too small a part of the space for a search to find it. Fit "
           "it on a random sample of the space, or use the fallback train.";
  }
};

class Space {
 public:
  // Every genotype is a point of its own, named by its values as in "0,2,1".
  static Space product(std::vector<int> cardinalities);
  // The same, but only these genotypes exist.
  static Space listed(std::vector<int> cardinalities, std::vector<Genotype> members);
  // Networks with their hyperparameters. Genotypes that make the same one share its name.
  static Space configurations(std::vector<int> cardinalities, std::vector<Position> positions,
                              std::vector<NamePart> parts);
  // Only those of its configurations whose traits each lie in a range.
  Space within(std::vector<Range> ranges) const;
  // For each variable, whether neighbouring values are alike. A new space has no ordered variable.
  void set_ordered(std::vector<bool> ordered);

  const std::vector<int>& cardinalities() const { return cardinalities_; }
  const std::vector<bool>& ordered() const { return ordered_; }
  bool varies_hyperparameters() const;
  const std::vector<Genotype>& members() const { return members_; }
  bool contains(const std::string& name) const {
    return ranges_.empty() ? members_.empty() || names_.contains(name) : is_within_ranges(name);
  }

  // Writes into the caller's string, so that a lookup allocates nothing.
  void name(const Genotype& genotype, std::string& name) const;
  Genotype sample(Generator& generator) const;

 private:
  explicit Space(std::vector<int> cardinalities);
  bool is_within_ranges(const std::string& name) const;

  std::vector<int> cardinalities_;
  std::vector<bool> ordered_;
  std::vector<Position> positions_;
  std::vector<NamePart> parts_;
  std::vector<Range> ranges_;
  std::vector<Genotype> members_;
  std::unordered_set<std::string> names_;
};

// Where each variable starts in a one-hot vector, and at the end that vector's length.
std::vector<std::size_t> one_hot_offsets(const std::vector<int>& cardinalities);

}  // namespace nasnoise::search
