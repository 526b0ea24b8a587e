#include "svr.hpp"

#include <algorithm>
#include <limits>
#include <stdexcept>

#include "portable_math.hpp"

namespace nasnoise::search {
namespace {

constexpr double kC = 1, kEpsilon = 0.1, kTolerance = 1e-3;
constexpr double kInfinity = std::numeric_limits<double>::infinity();
// The sigmoid kernel is not positive definite, and equal points have no curvature.
constexpr double kLeastCurvature = 1e-12;
constexpr std::size_t kMaxCached = 64'000'000;  // 256 MB
constexpr std::size_t kMaxValues = 65'535;

}  // namespace

Svr::Svr(const std::vector<int>& cardinalities, Kernel kernel)
    : points_(cardinalities.size()), supports_(cardinalities.size()) {
  const std::size_t features = one_hot_offsets(cardinalities).back();
  if (features > kMaxValues) throw std::length_error("its variables have over 65,535 values");
  const auto ones = static_cast<double>(cardinalities.size());
  const double spread = ones * (1 - ones / static_cast<double>(features));
  const double gamma = spread > 0 ? 1 / spread : 1;
  for (double matches = 0; matches <= ones; ++matches) {
    kernel_by_matches_.push_back(
        static_cast<float>(kernel == Kernel::kRbf ? portable_exp(-2 * gamma * (ones - matches))
                                                  : portable_tanh(gamma * matches)));
  }
}

void Svr::count_matches(const Genotype& genotype, const Columns& columns, std::size_t first) const {
  matches_.assign(columns.front().size() - first, 0);
  for (std::size_t variable = 0; variable < columns.size(); ++variable) {
    const auto value = static_cast<std::uint16_t>(genotype[variable]);
    const std::uint16_t* column = columns[variable].data() + first;
    for (std::size_t i = 0; i < matches_.size(); ++i) matches_[i] += column[i] == value;
  }
}

double Svr::predict(const Genotype& genotype) const {
  count_matches(genotype, supports_, 0);
  // Four sums, since one would wait on its own additions.
  double sums[4] = {};
  const auto term = [&](std::size_t i) {
    return support_weights_[i] * kernel_by_matches_[matches_[i]];
  };
  std::size_t i = 0;
  for (; i + 4 <= matches_.size(); i += 4) {
    for (std::size_t lane = 0; lane < 4; ++lane) sums[lane] += term(i + lane);
  }
  for (; i < matches_.size(); ++i) sums[0] += term(i);
  return sums[0] + sums[1] + sums[2] + sums[3] + bias_;
}

void Svr::add(const Genotype& point) {
  residuals_.push_back(bias_ - predict(point));
  for (std::size_t variable = 0; variable < point.size(); ++variable) {
    points_[variable].push_back(static_cast<std::uint16_t>(point[variable]));
  }
  kernel_rows_.emplace_back();
  for (auto* values : {&targets_, &weights_, &rise_offsets_, &fall_offsets_}) values->push_back(0);
  set_weight(weights_.size() - 1, 0);
}

const std::vector<float>& Svr::kernel_row(std::size_t point) {
  std::vector<float>& row = kernel_rows_[point];
  if (row.size() < weights_.size()) {
    Genotype genotype;
    for (const auto& column : points_) genotype.push_back(column[point]);
    count_matches(genotype, points_, row.size());
    for (std::uint16_t matches : matches_) row.push_back(kernel_by_matches_[matches]);
    cached_ += matches_.size();
  }
  return row;
}

void Svr::set_weight(std::size_t point, double weight) {
  weights_[point] = weight;
  rise_offsets_[point] = weight >= kC ? -kInfinity : weight >= 0 ? -kEpsilon : kEpsilon;
  fall_offsets_[point] = weight <= -kC ? kInfinity : weight <= 0 ? kEpsilon : -kEpsilon;
}

// One step of sequential minimal optimisation, with second-order choice of the pair. A point has
// one signed weight in [-C, C], and the weights sum to 0.
bool Svr::improve_a_pair() {
  if (cached_ > kMaxCached) {
    for (auto& row : kernel_rows_) row = std::vector<float>();
    cached_ = 0;
  }
  const std::size_t count = weights_.size();
  std::size_t riser = 0, faller = 0;
  double highest = -kInfinity, lowest = kInfinity;
  for (std::size_t i = 0; i < count; ++i) {
    if (const double slope = residuals_[i] + rise_offsets_[i]; slope > highest) {
      highest = slope;
      riser = i;
    }
    lowest = std::min(lowest, residuals_[i] + fall_offsets_[i]);
  }
  bias_ = (highest + lowest) / 2;
  if (highest - lowest < kTolerance) return false;

  const std::vector<float>& riser_row = kernel_row(riser);
  const double diagonal = kernel_by_matches_.back();
  double best_gain = 0, step = 0;
  for (std::size_t i = 0; i < count; ++i) {
    const double slope = std::max(highest - residuals_[i] - fall_offsets_[i], 0.0);
    const double curvature = std::max(2 * (diagonal - riser_row[i]), kLeastCurvature);
    if (slope * slope > best_gain * curvature) {
      step = slope / curvature;
      best_gain = slope * step;
      faller = i;
    }
  }
  // The slope changes at 0, so a step ends there at the latest.
  const double ceiling = weights_[riser] < 0 ? 0 : kC, floor = weights_[faller] > 0 ? 0 : -kC;
  const double headroom = ceiling - weights_[riser], legroom = weights_[faller] - floor;
  step = std::min({step, headroom, legroom});
  set_weight(riser, step == headroom ? ceiling : weights_[riser] + step);
  set_weight(faller, step == legroom ? floor : weights_[faller] - step);
  const std::vector<float>& faller_row = kernel_row(faller);
  for (std::size_t i = 0; i < count; ++i) {
    residuals_[i] -= step * (static_cast<double>(riser_row[i]) - faller_row[i]);
  }
  return true;
}

void Svr::keep_solution() {
  support_weights_.clear();
  for (auto& column : supports_) column.clear();
  for (std::size_t i = 0; i < weights_.size(); ++i) {
    if (weights_[i] == 0) continue;
    support_weights_.push_back(weights_[i]);
    for (std::size_t v = 0; v < points_.size(); ++v) supports_[v].push_back(points_[v][i]);
  }
}

void Svr::fit(std::span<const double> targets) {
  if (targets.empty() || targets.size() != targets_.size()) {
    throw std::invalid_argument("each point needs one target");
  }
  for (std::size_t i = 0; i < targets.size(); ++i) {
    residuals_[i] += targets[i] - targets_[i];
    targets_[i] = targets[i];
  }
  while (improve_a_pair()) {
  }
  keep_solution();
}

Kernel choose_kernel(const std::vector<int>& cardinalities, const std::vector<Genotype>& points,
                     std::span<const double> targets) {
  constexpr std::size_t kFolds = 3;
  const auto unexplained = [&](Kernel kernel) {
    double total = 0;
    for (std::size_t fold = 0, first = 0, last = 0; fold < kFolds; ++fold, first = last) {
      last = first + points.size() / kFolds + (fold < points.size() % kFolds);
      Svr model(cardinalities, kernel);
      std::vector<double> kept;
      double mean = 0, error = 0, spread = 0;
      for (std::size_t i = 0; i < points.size(); ++i) {
        if (first <= i && i < last) {
          mean += targets[i] / static_cast<double>(last - first);
        } else {
          model.add(points[i]);
          kept.push_back(targets[i]);
        }
      }
      model.fit(kept);
      for (std::size_t i = first; i < last; ++i) {
        const double miss = model.predict(points[i]) - targets[i];
        error += miss * miss;
        spread += (targets[i] - mean) * (targets[i] - mean);
      }
      if (spread > 1e-20) total += error / spread;
    }
    return total;
  };
  return unexplained(Kernel::kSigmoid) < unexplained(Kernel::kRbf) ? Kernel::kSigmoid
                                                                   : Kernel::kRbf;
}

}  // namespace nasnoise::search
