// The trainings that `bayes` has seen, and their way into a model of bounded size.
#pragma once

#include <optional>
#include <unordered_map>

#include "forecast.hpp"
#include "posterior.hpp"

namespace nasnoise::search {

struct Result {
  std::size_t replicate;
  double fitness;
};

struct Architecture {
  Point point;
  std::vector<Result> results = {};
  std::uint64_t replicates = 0;  // a bit for each of those
  // Its first training at the checkpoint. That training is paused while there are no results.
  std::optional<Result> early_result = {};
  std::size_t last_wanted = 0;
  bool is_modelled = false;

  bool is_begun() const { return replicates || early_result; }
  bool is_paused() const { return !replicates && early_result; }
};

class Evidence {
 public:
  Evidence(const Space& space, std::size_t replicates);

  // The one that all equivalent genotypes share, or null if the space lacks it. It never moves.
  Architecture* find(Genotype genotype);
  // Of too many architectures, the model forgets those that were not wanted for longest.
  void want(Architecture& architecture);
  void record(Architecture& architecture, std::size_t replicate, double fitness);
  void record_early(Architecture& architecture, std::size_t replicate, double fitness);

  // Conditions on the results, and learns from them the scales that the next fit will use.
  Posterior fit();
  // Adds the architecture's last result to a posterior from the last fit.
  void tell(Posterior& posterior, const Architecture& architecture) const;
  // Adds the results of one that it forgot, which it must not judge by similar ones alone.
  void recall(Posterior& posterior, Architecture& architecture);
  // Whether its own results, taken together, lie clearly above the median.
  bool has_done_well(const Architecture& architecture) const;
  // Whether its paused training cannot do well, even if it beats the forecast by so many
  // deviations.
  bool is_hopeless(const Architecture& architecture, double margin) const;
  double noise_variance() const { return prior_.noise_variance(); }

 private:
  Result measured(std::size_t replicate, double fitness);
  void forget();
  void standardise();
  void fit_forecast();
  double without_offset(const Result& result) const {
    return result.fitness - offsets_[result.replicate];
  }
  double offset_in_units(const Result& result) const;
  double target(const Result& result) const;
  void observe(Posterior& posterior, const Architecture& architecture, const Result& result) const;
  void observe_forecast(Posterior& posterior, const Architecture& architecture) const;
  void observe_summary(Posterior& posterior, const Architecture& architecture) const;
  void observe_all(Posterior& posterior) const;

  const Space& space_;
  Prior prior_;
  std::unordered_map<std::string, Architecture> architectures_;
  std::vector<Architecture*> modelled_;
  std::string name_;
  std::size_t clock_ = 0;
  std::optional<double> zero_;  // the first fitness, from which all are measured
  std::vector<double> offsets_;
  Scale scale_;
  std::optional<Forecast> forecast_;
};

}  // namespace nasnoise::search
