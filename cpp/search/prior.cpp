#include "prior.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <map>
#include <numeric>
#include <stdexcept>

namespace nasnoise::search {
namespace {

constexpr std::size_t kUncounted = -1;
constexpr int kMostCountedValues = 32;
// Counts ignore order. An ordered variable with few values may still be a category written as
// numbers.
constexpr int kMostCountedNumbers = 8;
constexpr double kLevelVariance = 10;  // of what all scores share
constexpr double kMixtureDecay = 0.5;
constexpr double kLeastVariance = 1e-4, kMostVariance = 1e3;
// Imagined observations, which hold a variance to its peers or its usual value while data are few.
constexpr double kPartWeight = 4, kVariableWeight = 4, kReplicateWeight = 8, kScaleWeight = 2;

// MacKay's update: the squared size of the fitted effects over the number of them that the data
// determine. `weight` further effects are imagined, of the variance `usual`.
double updated(double variance, double size, double freedom, double usual, double weight) {
  return (variance * variance * size + weight * usual) / (variance * freedom + weight);
}

// How far two values of an ordered variable match, by their distance. A share of their effects
// follows a smooth trend, whose correlation is that of a periodic cubic spline over half a period.
std::vector<double> nearness_by_distance(int values) {
  // Many values are each seen too seldom to learn alone, so the share grows with their number. It
  // is 0 for two values, and a half for seven.
  const double share = (values - 2.0) / (values + 3);
  const double chance =
      1.0 / values;  // that two values match, which the covariance takes off again
  std::vector<double> nearness(values);
  for (int distance = 1; distance < values; ++distance) {
    const double t = distance / (2.0 * (values - 1));
    const double trend = 1 - 30 * t * t * (1 - t) * (1 - t);
    nearness[distance] = share * (chance + (1 - chance) * trend);
  }
  return nearness;
}

}  // namespace

Prior::Prior(const Space& space, std::size_t replicates)
    : cardinalities_(space.cardinalities()), replicate_noises_(replicates, 1) {
  if (replicates > 64) throw std::length_error("its setup has over 64 replicates");
  std::map<int, std::size_t> starts;
  double spread = 0;
  for (std::size_t v = 0; v < cardinalities_.size(); ++v) {
    const int values = cardinalities_[v];
    const bool is_ordered = space.ordered()[v];
    if (is_ordered && values > 2) orders_.push_back({v, nearness_by_distance(values)});
    if (values < 2 || values > (is_ordered ? kMostCountedNumbers : kMostCountedValues) ||
        std::ranges::count(cardinalities_, values) < 2) {
      count_starts_.push_back(kUncounted);
      continue;
    }
    const auto [entry, added] = starts.try_emplace(values, mean_counts_.size());
    if (added) mean_counts_.resize(mean_counts_.size() + values);
    count_starts_.push_back(entry->second);
    for (int value = 0; value < values; ++value)
      mean_counts_[entry->second + value] += 1.0 / values;
    spread += 1 - 1.0 / values;
  }
  if (spread > 0) count_scale_ = 1 / std::sqrt(spread);
  weigh(std::vector<double>(cardinalities_.size(), 1));
}

// Scales them so that a point's correlation with itself is 1.
void Prior::weigh(std::vector<double> relevances) {
  double total = 0;
  for (std::size_t v = 0; v < relevances.size(); ++v) {
    total += relevances[v] * (1 - 1.0 / cardinalities_[v]);
  }
  chance_ = 0;
  for (std::size_t v = 0; v < relevances.size(); ++v) {
    relevances[v] = total > 0 ? relevances[v] / total : 0;
    chance_ += relevances[v] / cardinalities_[v];
  }
  relevances_ = std::move(relevances);
}

Point Prior::locate(Genotype genotype) const {
  Point point{std::move(genotype), std::vector<double>(mean_counts_.size())};
  for (std::size_t v = 0; v < count_starts_.size(); ++v) {
    if (count_starts_[v] != kUncounted) ++point.counts[count_starts_[v] + point.genotype[v]];
  }
  for (std::size_t i = 0; i < mean_counts_.size(); ++i) {
    point.counts[i] = (point.counts[i] - mean_counts_[i]) * count_scale_;
    point.squared_counts += point.counts[i] * point.counts[i];
  }
  return point;
}

inline Prior::Parts Prior::correlations(const Site& a, const Site& b) const {
  const Point &x = *a.point, &y = *b.point;
  double values = -chance_;
  for (std::size_t v = 0; v < relevances_.size(); ++v) {
    values += relevances_[v] * (x.genotype[v] == y.genotype[v]);
  }
  for (const Order& order : orders_) {
    values += relevances_[order.variable] * order.nearness(x.genotype, y.genotype);
  }
  const double counts = std::inner_product(x.counts.begin(), x.counts.end(), y.counts.begin(), 0.0);
  const double pairs = values * values, same = &x == &y;
  const double mixture =
      1 / (1 + (x.squared_counts + y.squared_counts - 2 * counts) * kMixtureDecay);
  double replicate = 0, noise = 0;
  if (std::uint64_t common = a.replicates & b.replicates) {
    const double share = 1.0 / (std::popcount(a.replicates) * std::popcount(b.replicates));
    for (; common; common &= common - 1) {
      replicate += share;
      noise += share * same * replicate_noises_[std::countr_zero(common)];
    }
  }
  return {values,
          pairs,
          pairs * pairs,
          counts,
          mixture,
          same,
          replicate,
          replicate * values,
          replicate * counts,
          noise};
}

double Prior::covariance(const Site& a, const Site& b) const {
  const Parts parts = correlations(a, b);
  return std::inner_product(parts.begin(), parts.end(), variances_.begin(), kLevelVariance);
}

double Prior::noise_variance() const {
  const double factors = std::accumulate(replicate_noises_.begin(), replicate_noises_.end(), 0.0);
  return variances_[kReplicateValues] + variances_[kReplicateCounts] +
         variances_[kNoise] * factors / replicate_noises_.size();
}

void Prior::learn(std::span<const Site> sites, std::span<const double> weights,
                  const std::vector<std::vector<double>>& inverse) {
  std::vector<Fit> by_part(kParts), by_variable(relevances_.size()),
      by_replicate(replicate_noises_.size());
  Fit level;
  for (std::size_t i = 0; i < sites.size(); ++i) {
    for (std::size_t j = 0; j <= i; ++j) {
      const double times = i == j ? 1 : 2;
      const Fit pair{times * weights[i] * weights[j], times * inverse[i][j]};
      const auto add = [&pair](Fit& fit, double correlation) {
        fit.size += pair.size * correlation;
        fit.freedom += pair.freedom * correlation;
      };
      add(level, 1);
      const Parts parts = correlations(sites[i], sites[j]);
      for (std::size_t part = 0; part < kParts; ++part) add(by_part[part], parts[part]);
      const Genotype &x = sites[i].point->genotype, &y = sites[j].point->genotype;
      for (std::size_t v = 0; v < x.size(); ++v) add(by_variable[v], x[v] == y[v]);
      for (const Order& order : orders_) add(by_variable[order.variable], order.nearness(x, y));
      for (std::uint64_t replicates = i == j ? sites[i].replicates : 0; replicates;
           replicates &= replicates - 1) {
        const int count = std::popcount(sites[i].replicates);
        add(by_replicate[std::countr_zero(replicates)], 1.0 / (count * count));
      }
    }
  }
  learn_relevances(by_variable, level);
  learn_replicate_noises(by_replicate);
  learn_variances(by_part);
}

void Prior::learn_relevances(std::span<const Fit> fits, const Fit& level) {
  std::vector<double> variances = relevances_;
  for (double& variance : variances) variance *= variances_[kValues];
  const double mean = std::accumulate(variances.begin(), variances.end(), 0.0) / variances.size();
  for (std::size_t v = 0; v < variances.size(); ++v) {
    const double chance = 1.0 / cardinalities_[v];
    variances[v] = updated(variances[v], fits[v].size - chance * level.size,
                           fits[v].freedom - chance * level.freedom, mean, kVariableWeight);
  }
  weigh(std::move(variances));
}

void Prior::learn_replicate_noises(std::span<const Fit> fits) {
  const double usual = variances_[kNoise];
  for (std::size_t replicate = 0; replicate < fits.size(); ++replicate) {
    const auto [size, freedom] = fits[replicate];
    replicate_noises_[replicate] =
        updated(usual * replicate_noises_[replicate], size, freedom, usual, kReplicateWeight) /
        usual;
  }
}

// Merit, offsets and noise each have a scale of their own, of which a part keeps near its usual
// share.
void Prior::learn_variances(std::span<const Fit> fits) {
  for (const auto& [first, last] :
       {std::pair(kValues, kOffset), {kOffset, kReplicateValues}, {kReplicateValues, kParts}}) {
    double size = kScaleWeight, freedom = kScaleWeight;
    for (int part = first; part < last; ++part) {
      size += variances_[part] * variances_[part] * fits[part].size / kUsual[part];
      freedom += variances_[part] * fits[part].freedom;
    }
    for (int part = first; part < last; ++part) {
      const double variance = updated(variances_[part], fits[part].size, fits[part].freedom,
                                      kUsual[part] * size / freedom, kPartWeight);
      variances_[part] = std::clamp(variance, kLeastVariance, kMostVariance);
    }
  }
}

}  // namespace nasnoise::search
