// A linear model plus a sum of regression trees, as plain arrays.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

namespace nasnoise::search {

class Regression {
 public:
  // `weights` holds the intercept, then one weight for each feature. Each tree is stored depth
  // first: a node's left child is the next node, and `rights` gives its right child. A leaf has the
  // feature -1 and its output in `values`; other nodes have their threshold there.
  // Throws unless every walk through the arrays ends inside them.
  Regression(std::vector<double> weights, std::vector<std::int32_t> roots,
             std::span<const std::int32_t> features, std::span<const std::int32_t> rights,
             std::span<const double> values);

  std::size_t inputs() const { return weights_.size() - 1; }
  // There must be at least `inputs()` features.
  double predict(std::span<const float> features) const;

 private:
  struct Node {
    std::int32_t feature, right;
    double value;
  };

  std::vector<double> weights_;
  std::vector<std::int32_t> roots_;
  std::vector<Node> nodes_;
};

}  // namespace nasnoise::search
