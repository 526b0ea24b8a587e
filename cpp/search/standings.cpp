#include "standings.hpp"

#include <algorithm>
#include <cmath>

#include "quantile.hpp"

namespace nasnoise::search {
namespace {

constexpr std::size_t kRefitsPerGrowth = 16;  // a refit whenever the results have grown by 1/16
constexpr std::size_t kLeastRepeats = 10;
constexpr double kGoodTarget = 0.5;  // the regression's target at the 95th percentile
constexpr double kFloor = -1;  // of the regression's targets: how bad the bad are does not matter
constexpr double kLeastScatter = 0.05;  // as a share of the noise
// Past kExactResults, the regression learns from so many entrants at most: time then grows
// linearly.
constexpr std::size_t kExactResults = 3000, kMostRegressed = 1200;

// An entry of a ranking. Sums of huge scores can give NaN, which no order holds.
std::pair<double, std::size_t> place(double value, std::size_t number) {
  return {std::isnan(value) ? INFINITY : -value, number};
}

}  // namespace

Standings::Standings(const std::vector<int>& cardinalities, std::size_t replicates)
    : shifts_(replicates),
      cardinalities_(cardinalities),
      regression_(cardinalities, Kernel::kRbf) {}

std::size_t Standings::enter(Genotype genotype) {
  const double expected = expect(genotype);
  entrants_.push_back({std::move(genotype), {}, expected});
  return entrants_.size() - 1;
}

void Standings::record(std::size_t entrant, std::size_t replicate, double fitness) {
  entrants_[entrant].results.emplace_back(replicate, fitness);
  estimate(entrant);
  if (++results_ >= next_refit_) refit();
}

std::size_t Standings::answer() const {
  if (knows_noise_ || shifts_.size() == 1) return leader();
  const auto plain_mean = [](const Entrant& entrant) {
    double sum = 0;
    for (const auto& [replicate, fitness] : entrant.results) sum += fitness;
    return sum / static_cast<double>(entrant.results.size());
  };
  return std::ranges::max_element(entrants_, {}, plain_mean) - entrants_.begin();
}

std::optional<std::size_t> Standings::most_hopeful() const {
  if (by_hope_.empty()) return std::nullopt;
  return by_hope_.begin()->second;
}

std::vector<std::size_t> Standings::best(std::size_t count) const {
  std::vector<std::size_t> order;
  for (auto at = by_estimate_.begin(); at != by_estimate_.end() && order.size() < count; ++at) {
    order.push_back(at->second);
  }
  return order;
}

double Standings::expect(const Genotype& genotype) const {
  return centre_ + (regressed_ ? unit_ * regression_.predict(genotype) : 0);
}

double Standings::mean_of(const Entrant& entrant) const {
  double sum = 0;
  for (const auto& [replicate, fitness] : entrant.results) sum += fitness - shifts_[replicate];
  return sum / static_cast<double>(entrant.results.size());
}

void Standings::estimate(std::size_t number) {
  Entrant& entrant = entrants_[number];
  by_estimate_.erase(place(entrant.estimate, number));
  by_hope_.erase(place(entrant.hope(), number));
  const double error = noise_ / static_cast<double>(entrant.results.size());
  const double pull = error > 0 ? error / (error + scatter_) : 0, mean = mean_of(entrant);
  // A poor result is no reason to expect more than the entrant has shown and the noise explains.
  entrant.estimate =
      mean + pull * std::min(entrant.expected - mean, 3 * std::sqrt(error + scatter_));
  entrant.error_variance = std::sqrt(pull * scatter_);
  by_estimate_.insert(place(entrant.estimate, number));
  if (entrant.results.size() < shifts_.size()) by_hope_.insert(place(entrant.hope(), number));
}

void Standings::refit() {
  next_refit_ = results_ + 1 + results_ / kRefitsPerGrowth;
  if (shifts_.size() > 1) fit_shifts();
  fit_regression();
  fit_variances();
  for (std::size_t number = 0; number < entrants_.size(); ++number) estimate(number);
}

// Each result is set against the same entrant's others, which pairs the comparisons, or for want of
// those against what was expected of it.
void Standings::fit_shifts() {
  std::vector<std::vector<double>> gaps(shifts_.size());
  for (const Entrant& entrant : entrants_) {
    const auto count = static_cast<double>(entrant.results.size());
    const double total = count * mean_of(entrant) + entrant.expected;
    for (const auto& [replicate, fitness] : entrant.results) {
      gaps[replicate].push_back(fitness - (total - (fitness - shifts_[replicate])) / count);
    }
  }
  double sum = 0, seen = 0;
  for (std::size_t replicate = 0; replicate < gaps.size(); ++replicate) {
    if (gaps[replicate].empty()) continue;
    sum += shifts_[replicate] = quantile(gaps[replicate], 0.5);
    ++seen;
  }
  for (std::size_t replicate = 0; replicate < gaps.size(); ++replicate) {
    if (!gaps[replicate].empty()) shifts_[replicate] -= sum / seen;
  }
}

void Standings::fit_regression() {
  std::vector<double> means;
  for (const Entrant& entrant : entrants_) means.push_back(mean_of(entrant));
  std::vector<double> sorted = means;
  centre_ = quantile(sorted, 0.5);
  unit_ = (quantile(sorted, 0.95) - centre_) / kGoodTarget;
  if (unit_ > 0 && std::isfinite(unit_)) {
    while (results_ > kExactResults && entrants_.size() > kMostRegressed * stride_) {
      stride_ *= 2;
      regression_ = Svr(cardinalities_, Kernel::kRbf);
      regressed_ = 0;
    }
    for (; regressed_ < entrants_.size(); regressed_ += stride_) {
      regression_.add(entrants_[regressed_].genotype);
    }
    std::vector<double> targets;
    for (std::size_t i = 0; i < means.size(); i += stride_) {
      targets.push_back(std::max((means[i] - centre_) / unit_, kFloor));
    }
    regression_.fit(targets);
  } else {
    unit_ = 0;
  }
  for (Entrant& entrant : entrants_) entrant.expected = expect(entrant.genotype);
}

// Both are measured on the entrants that ran again, since only the good ones matter.
void Standings::fit_variances() {
  std::vector<double> squares;
  double products = 0, count = 0;
  for (const Entrant& entrant : entrants_) {
    const auto results = static_cast<double>(entrant.results.size());
    if (results < 2) continue;
    const double mean = mean_of(entrant);
    double within = 0;
    for (const auto& [replicate, fitness] : entrant.results) {
      const double gap = fitness - shifts_[replicate] - mean;
      within += gap * gap / (results - 1);
      squares.push_back(gap * gap * results / (results - 1));
    }
    if (mean < centre_) continue;
    products += (mean - entrant.expected) * (mean - entrant.expected) - within / results;
    ++count;
  }
  if (squares.empty()) return;
  knows_noise_ = squares.size() >= kLeastRepeats;
  // Of a squared standard normal value, the upper quartile is 1.323.
  noise_ = quantile(squares, 0.75) / 1.323;
  scatter_ = std::max(count ? products / count : noise_, kLeastScatter * noise_);
}

}  // namespace nasnoise::search
