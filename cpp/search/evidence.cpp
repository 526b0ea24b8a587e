#include "evidence.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <limits>
#include <ranges>

namespace nasnoise::search {
namespace {

constexpr std::size_t kMostSites = 250;  // of a fit, whose time grows with their cube
constexpr double kClearLead = 0.5;       // standard deviations above the median
constexpr double kLargestOffset = std::numeric_limits<double>::max() / 8;

}  // namespace

Evidence::Evidence(const Space& space, std::size_t replicates)
    : space_(space), prior_(space, replicates), offsets_(replicates) {}

Architecture* Evidence::find(Genotype genotype) {
  space_.name(genotype, name_);
  if (!space_.contains(name_)) return nullptr;
  const auto [entry, added] = architectures_.try_emplace(name_);
  if (added) entry->second.point = prior_.locate(std::move(genotype));
  return &entry->second;
}

void Evidence::want(Architecture& architecture) {
  architecture.last_wanted = ++clock_;
  if (architecture.is_modelled || !architecture.is_begun()) return;
  architecture.is_modelled = true;
  modelled_.push_back(&architecture);
}

Result Evidence::measured(std::size_t replicate, double fitness) {
  if (!zero_) zero_ = fitness;
  // In eighths, so that the differences of any finite scores are finite.
  return {replicate, fitness / 8 - *zero_ / 8};
}

void Evidence::record(Architecture& architecture, std::size_t replicate, double fitness) {
  architecture.results.push_back(measured(replicate, fitness));
  architecture.replicates |= std::uint64_t{1} << replicate;
  want(architecture);
}

void Evidence::record_early(Architecture& architecture, std::size_t replicate, double fitness) {
  architecture.early_result = measured(replicate, fitness);
  want(architecture);
}

Posterior Evidence::fit() {
  forget();
  standardise();
  fit_forecast();
  Posterior posterior(prior_);
  observe_all(posterior);
  const std::vector<double> weights = posterior.weights();
  for (std::size_t replicate = 0; replicate < offsets_.size(); ++replicate) {
    double sum = 0;
    for (std::size_t i = 0; i < weights.size(); ++i) {
      const std::uint64_t replicates = posterior.sites()[i].replicates;
      if (replicates >> replicate & 1) sum += weights[i] / std::popcount(replicates);
    }
    const double offset = scale_.unit * (prior_.offset_variance() * sum);
    offsets_[replicate] = std::clamp(offset, -kLargestOffset, kLargestOffset);
  }
  prior_.learn(posterior.sites(), weights, posterior.inverse());
  return posterior;
}

void Evidence::tell(Posterior& posterior, const Architecture& architecture) const {
  if (architecture.is_paused()) return observe_forecast(posterior, architecture);
  observe(posterior, architecture, architecture.results.back());
}

void Evidence::recall(Posterior& posterior, Architecture& architecture) {
  if (architecture.is_begun() && !architecture.is_modelled)
    observe_summary(posterior, architecture);
  want(architecture);
}

bool Evidence::has_done_well(const Architecture& architecture) const {
  double sum = 0;
  for (const Result& result : architecture.results) sum += scale_.lead(without_offset(result));
  return sum > kClearLead;
}

bool Evidence::is_hopeless(const Architecture& architecture, double margin) const {
  if (!forecast_) return false;
  const double expected = forecast_->final_of(without_offset(*architecture.early_result));
  return expected + margin * std::sqrt(forecast_->variance()) < kClearLead;
}

void Evidence::forget() {
  std::ranges::sort(modelled_, std::greater(), &Architecture::last_wanted);
  for (; modelled_.size() > kMostSites; modelled_.pop_back()) modelled_.back()->is_modelled = false;
}

void Evidence::standardise() {
  std::vector<double> scores;
  for (const Architecture* architecture : modelled_) {
    for (const Result& result : architecture->results) scores.push_back(without_offset(result));
  }
  scale_ = Scale::of(std::move(scores));
  for (double offset : offsets_) scale_.unit = std::max(scale_.unit, std::abs(offset) / kHeight);
}

// If the model holds too few finished trainings, the last forecast stays. Paused ones need it.
void Evidence::fit_forecast() {
  std::vector<double> early, finals;
  for (const Architecture* architecture : modelled_) {
    if (!architecture->early_result || architecture->is_paused()) continue;
    early.push_back(without_offset(*architecture->early_result));
    finals.push_back(scale_.squeezed(without_offset(architecture->results.front())));
  }
  if (early.size() >= Forecast::kLeastTrainings) forecast_.emplace(early, finals);
}

double Evidence::offset_in_units(const Result& result) const {
  return std::clamp(offsets_[result.replicate] / scale_.unit, -kHeight, kHeight);
}

double Evidence::target(const Result& result) const {
  return scale_.squeezed(without_offset(result)) + offset_in_units(result);
}

void Evidence::observe(Posterior& posterior, const Architecture& architecture,
                       const Result& result) const {
  posterior.observe({&architecture.point, std::uint64_t{1} << result.replicate}, target(result));
}

void Evidence::observe_forecast(Posterior& posterior, const Architecture& architecture) const {
  const Result& early_result = *architecture.early_result;
  posterior.observe(
      {&architecture.point, std::uint64_t{1} << early_result.replicate},
      forecast_->final_of(without_offset(early_result)) + offset_in_units(early_result),
      forecast_->variance());
}

// One observation stands for the architecture: the mean of its results, or its forecast.
void Evidence::observe_summary(Posterior& posterior, const Architecture& architecture) const {
  if (architecture.is_paused()) return observe_forecast(posterior, architecture);
  double sum = 0;
  for (const Result& result : architecture.results) sum += target(result);
  posterior.observe({&architecture.point, architecture.replicates},
                    sum / std::popcount(architecture.replicates));
}

// While there are too many results, those of one architecture count as their mean.
void Evidence::observe_all(Posterior& posterior) const {
  const auto sites_of = [](const Architecture* architecture) {
    return architecture->results.size() + architecture->is_paused();
  };
  std::size_t sites = 0;
  for (const Architecture* architecture : modelled_) sites += sites_of(architecture);
  for (const Architecture* architecture : modelled_ | std::views::reverse) {
    if (sites > kMostSites || architecture->is_paused()) {
      observe_summary(posterior, *architecture);
      sites -= sites_of(architecture) - 1;
      continue;
    }
    for (const Result& result : architecture->results) observe(posterior, *architecture, result);
  }
}

}  // namespace nasnoise::search
