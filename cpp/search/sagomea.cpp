#include "sagomea.hpp"

#include <algorithm>
#include <cmath>

#include "pyramid.hpp"
#include "searchers.hpp"

namespace nasnoise::search {
namespace {

constexpr std::size_t kLeastStarts = 10;
constexpr double kRelaxation = 0.999;
// Idle iterations are how the threshold comes down, so it gets more of them than others do.
constexpr int kIdleIterations = 100;

class ModelJudge : public Judge {
 public:
  ModelJudge(Evaluator& evaluator, Refits& refits)
      : evaluator_(evaluator),
        refits_(refits),
        model_(evaluator.space().cardinalities(), Kernel::kRbf) {}

  Solution evaluate(Genotype genotype) {
    Solution solution{std::move(genotype)};
    solution.fitness = evaluator_.fitness(solution.genotype);
    points_.push_back(solution.genotype);
    fitnesses_.push_back(*solution.fitness);
    offer(solution);
    return solution;
  }

  Solution assess(Genotype genotype) override {
    Solution solution{std::move(genotype)};
    solution.fitness = evaluator_.known_fitness(solution.genotype);
    if (solution.fitness || (!flat_ && predict(solution) <= threshold_)) return solution;
    return evaluate(std::move(solution.genotype));
  }

  double advantage(Solution& challenger, Solution& holder) override {
    if (challenger.fitness == kOutside) return kOutside;
    if (challenger.fitness && holder.fitness) return *challenger.fitness - *holder.fitness;
    return predict(challenger) - predict(holder);
  }

  // Predictions are of scaled fitness, so neither its sign nor its unit matters.
  void prepare(double lambda) {
    if (refits_.sizes.empty() || points_.size() > refits_.sizes.back()) refit();
    const double best = model_.predict(elitist().genotype);
    threshold_ = best - (1 - lambda) * std::abs(best);
  }

 private:
  double predict(Solution& solution) const {
    if (!solution.prediction) solution.prediction = model_.predict(solution.genotype);
    return *solution.prediction;
  }

  void refit() {
    // Halved, so that the range of any finite values is finite.
    const auto [low, high] = std::ranges::minmax(fitnesses_);
    const double half_range = high / 2 - low / 2;
    flat_ = half_range == 0;
    std::vector<double> targets = fitnesses_;
    for (double& target : targets) target = flat_ ? 0 : (target / 2 - low / 2) / half_range;

    const std::size_t fitted = refits_.sizes.empty() ? 0 : refits_.sizes.back();
    if (fitted == 0) {
      const std::vector<int>& cardinalities = evaluator_.space().cardinalities();
      refits_.kernel = choose_kernel(cardinalities, points_, targets);
      model_ = Svr(cardinalities, refits_.kernel);
    }
    for (std::size_t i = fitted; i < points_.size(); ++i) model_.add(points_[i]);
    model_.fit(targets);
    refits_.sizes.push_back(points_.size());
  }

  Evaluator& evaluator_;
  Refits& refits_;
  Svr model_;
  std::vector<Genotype> points_;
  std::vector<double> fitnesses_;
  double threshold_ = 0;
  bool flat_ = true;  // then the model knows nothing, and screens out nothing
};

}  // namespace

void sagomea_with_log(Evaluator& evaluator, Generator generator, Refits& refits) {
  const Space& space = evaluator.space();
  Pyramid pyramid(space.cardinalities());
  ModelJudge judge(evaluator, refits);
  for (std::size_t start = 0; start < std::max(space.cardinalities().size(), kLeastStarts);
       ++start) {
    judge.evaluate(*evaluator.begin_round(generator, 0));
  }
  for (double lambda = 1;;) {
    const std::optional<Genotype> unseen = evaluator.begin_round(generator, kIdleIterations);
    judge.prepare(lambda);
    const auto best = judge.elitist().fitness;
    pyramid.climb(unseen ? judge.evaluate(*unseen) : judge.assess(space.sample(generator)), judge,
                  generator);
    lambda = judge.elitist().fitness > best ? 1 : lambda * kRelaxation;
  }
}

void sagomea(Evaluator& evaluator, Generator generator) {
  Refits refits;
  sagomea_with_log(evaluator, generator, refits);
}

}  // namespace nasnoise::search
