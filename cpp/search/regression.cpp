#include "regression.hpp"

#include <stdexcept>

namespace nasnoise::search {

Regression::Regression(std::vector<double> weights, std::vector<std::int32_t> roots,
                       std::span<const std::int32_t> features, std::span<const std::int32_t> rights,
                       std::span<const double> values)
    : weights_(std::move(weights)), roots_(std::move(roots)) {
  const std::int64_t count = std::ssize(features);
  bool sound = !weights_.empty() && std::ssize(rights) == count && std::ssize(values) == count;
  for (std::int32_t root : roots_) sound = sound && 0 <= root && root < count;
  for (std::int64_t i = 0; sound && i < count; ++i) {
    sound = features[i] < 0 ||
            (features[i] + 1LL < std::ssize(weights_) && i + 1 < rights[i] && rights[i] < count);
    nodes_.push_back({features[i], rights[i], values[i]});
  }
  if (!sound) throw std::invalid_argument("its trees do not fit together");
}

double Regression::predict(std::span<const float> features) const {
  double sum = weights_[0];
  for (std::size_t i = 0; i < inputs(); ++i) sum += weights_[i + 1] * features[i];
  for (std::int32_t at : roots_) {
    while (nodes_[at].feature >= 0) {
      at = features[nodes_[at].feature] <= nodes_[at].value ? at + 1 : nodes_[at].right;
    }
    sum += nodes_[at].value;
  }
  return sum;
}

}  // namespace nasnoise::search
