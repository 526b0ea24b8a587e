// The searcher that models merit and noise, and buys the training that best tells the good apart.
#include <algorithm>
#include <cmath>
#include <numeric>
#include <ranges>

#include "evidence.hpp"
#include "portable_math.hpp"
#include "searchers.hpp"

namespace nasnoise::search {
namespace {

constexpr std::size_t kFirstDraws = 8;  // all on one replicate, so that they compare
constexpr std::size_t kTurn = 4;        // trainings, until the next replicate takes over
// A round adds an eighth to the trainings, within these bounds.
constexpr std::size_t kRoundsPerGrowth = 8, kShortestRound = 4, kLongestRound = 64;
// The candidates of a round: so many of the last by optimism and by mean, random ones, offspring.
constexpr std::size_t kRivals = 24, kFavourites = 12, kStrangers = 8;
constexpr std::size_t kGenerations = 4, kParentsKept = 6, kOffspring = 12;
constexpr std::size_t kAttempts = 8;  // for each offspring wanted, since many are not new
constexpr double kOptimism = 1.5, kPauseMargin = 2;  // standard deviations
constexpr double kPauseAt = 0.25;                    // of the epochs

// The first checkpoint from that share of the epochs on, unless it ends the training. Where only
// the networks differ, early scores say too little to be worth a pause.
std::optional<std::size_t> pause_of(const Evaluator& evaluator, const Options& options) {
  const double share =
      options.get("pause_at", evaluator.space().varies_hyperparameters() ? kPauseAt : 1);
  const std::vector<std::size_t>& checkpoints = evaluator.checkpoints();
  const auto last = checkpoints.end() - 1;
  const auto first =
      std::lower_bound(checkpoints.begin(), last, share * static_cast<double>(*last));
  return first == last ? std::nullopt : std::optional(*first);
}

class Bayes {
 public:
  Bayes(Evaluator& evaluator, Generator generator, const Options& options)
      : evaluator_(evaluator),
        generator_(generator),
        first_draws_(options.get("random_starts", kFirstDraws)),
        turn_length_(options.get("turn", kTurn)),
        optimism_(options.get("optimism", kOptimism)),
        pause_margin_(options.get("pause_margin", kPauseMargin)),
        pause_(pause_of(evaluator, options)),
        evidence_(evaluator.space(), evaluator.replicates()),
        replicates_(evaluator.replicates()) {
    std::iota(replicates_.begin(), replicates_.end(), 0);
    generator_.shuffle(replicates_);
  }

  void start() {
    for (double best = kOutside; trainings_ < first_draws_;) {
      Architecture& architecture = any_with_a_replicate_left();
      if (const double fitness = *train(architecture); fitness > best) {
        best = fitness;
        recommend(architecture);
      }
      kept_.push_back(&architecture);
    }
  }

  // One fit of the model and one set of candidates serve several trainings.
  void round() {
    for (Architecture* architecture : kept_) evidence_.want(*architecture);
    posterior_ = evidence_.fit();
    gather_candidates();
    const std::size_t length =
        std::clamp(trainings_ / kRoundsPerGrowth, kShortestRound, kLongestRound);
    for (std::size_t step = 0; step < length; ++step) {
      Architecture* architecture = most_telling();
      if (!architecture) {
        architecture = &any_with_a_replicate_left();
        consider(architecture);
      }
      train(*architecture);
      evidence_.tell(*posterior_, *architecture);
      recommend(*candidates_[answer()]);
    }
    kept_ = {candidates_[answer()]};
    for (std::size_t i : ranked(kRivals, optimism_)) kept_.push_back(candidates_[i]);
    for (std::size_t i : ranked(kFavourites, 0)) kept_.push_back(candidates_[i]);
  }

 private:
  bool has_a_replicate_left(const Architecture& architecture) const {
    return architecture.results.size() < replicates_.size();
  }

  Architecture& any_with_a_replicate_left() {
    if (newcomers_left_) {
      if (auto genotype = evaluator_.find_unseen(generator_))
        return *evidence_.find(std::move(*genotype));
      newcomers_left_ = false;
    }
    while (!begun_.empty() && !has_a_replicate_left(*begun_.back())) begun_.pop_back();
    if (begun_.empty()) evaluator_.end_exhausted();
    return *begun_.back();
  }

  // The replicates take turns of a few trainings: enough to learn a replicate's offset, and too few
  // for the noise that similar architectures share on it to steer the search. An architecture that
  // has had this turn's replicate takes an earlier one, whose offset is known.
  std::size_t next_replicate(const Architecture& architecture) const {
    if (architecture.is_paused()) return architecture.early_result->replicate;
    const std::size_t turn =
        trainings_ < first_draws_ ? 0 : 1 + (trainings_ - first_draws_) / turn_length_;
    const auto replicate_before = [&](std::size_t turns) {
      return replicates_[turns <= turn ? (turn - turns) % replicates_.size() : turns];
    };
    std::size_t turns = 0;
    while (architecture.replicates >> replicate_before(turns) & 1) ++turns;
    return replicate_before(turns);
  }

  // The fitness, unless the training stays paused. It goes on if the architecture is chosen again.
  std::optional<double> train(Architecture& architecture) {
    const Genotype& genotype = architecture.point.genotype;
    const std::size_t replicate = next_replicate(architecture);
    ++trainings_;
    if (!architecture.is_begun()) {
      begun_.push_back(&architecture);
      if (pause_) {
        evidence_.record_early(architecture, replicate,
                               evaluator_.training(genotype, replicate, pause_));
        if (evidence_.is_hopeless(architecture, pause_margin_)) return std::nullopt;
      }
    }
    const double fitness = evaluator_.training(genotype, replicate);
    evidence_.record(architecture, replicate, fitness);
    return fitness;
  }

  // One replicate cannot tell noise from merit, and a function may have none. So there the answer
  // is the best score, as for other searchers.
  void recommend(const Architecture& architecture) {
    if (replicates_.size() > 1) evaluator_.recommend(architecture.point.genotype);
  }

  // Whether it is a new candidate that can be trained.
  bool consider(Architecture* architecture) {
    if (!architecture || std::ranges::count(candidates_, architecture)) return false;
    evidence_.recall(*posterior_, *architecture);
    candidates_.push_back(architecture);
    posterior_->follow(architecture->point);
    return has_a_replicate_left(*architecture);
  }

  // The best of the last round, random ones, and offspring of the best among them.
  void gather_candidates() {
    candidates_.clear();
    for (Architecture* architecture : kept_) consider(architecture);
    for (std::size_t i = 0; i < kStrangers; ++i) {
      consider(evidence_.find(evaluator_.space().sample(generator_)));
    }
    for (std::size_t generation = 0; generation < kGenerations; ++generation) {
      const std::vector<std::size_t> parents = ranked(kParentsKept, generation % 2 ? 0 : optimism_);
      for (std::size_t born = 0, tries = 0; born < kOffspring && tries < kAttempts * kOffspring;
           ++tries) {
        // The changes grow while nothing new turns up.
        born += consider(evidence_.find(offspring(parents, 1 + (tries - born) / (2 * kOffspring))));
      }
    }
  }

  Genotype offspring(const std::vector<std::size_t>& parents, std::size_t changes) {
    const auto parent = [&]() -> const Genotype& {
      return candidates_[parents[generator_.below(parents.size())]]->point.genotype;
    };
    Genotype child = parent();
    if (generator_.below(2)) {
      const Genotype& donor = parent();
      for (std::size_t v = 0; v < child.size(); ++v) {
        if (generator_.below(2)) child[v] = donor[v];
      }
    }
    for (; changes > 0; --changes) {
      const std::size_t v = generator_.below(child.size());
      child[v] = static_cast<int>(generator_.below(evaluator_.space().cardinalities()[v]));
    }
    return child;
  }

  std::size_t leader() const {
    return std::ranges::max(std::views::iota(std::size_t{0}, candidates_.size()), {},
                            [&](std::size_t i) { return posterior_->mean(i); });
  }

  // The best of those that have done well, or failing that were trained. The model alone would
  // excuse a collapse: it squeezes it, and may take it for the offset of a new replicate.
  std::size_t answer() const {
    return std::ranges::max(std::views::iota(std::size_t{0}, candidates_.size()), {},
                            [&](std::size_t i) {
                              const Architecture& candidate = *candidates_[i];
                              return std::tuple(evidence_.has_done_well(candidate),
                                                candidate.replicates != 0, posterior_->mean(i));
                            });
  }

  // The leader, and those whose gap to it may be smallest, by so many standard deviations.
  std::vector<std::size_t> ranked(std::size_t count, double optimism) const {
    const std::size_t first = leader();
    std::vector<std::pair<double, std::size_t>> order;
    for (std::size_t i = 0; i < candidates_.size(); ++i) {
      const double hope = posterior_->mean(i) + optimism * posterior_->gap_deviation(i, first);
      order.emplace_back(i == first ? kOutside : -hope, i);
    }
    std::vector<std::size_t> best(std::min(count, order.size()));
    std::ranges::partial_sort(order, order.begin() + best.size());
    for (std::size_t i = 0; i < best.size(); ++i) best[i] = order[i].second;
    return best;
  }

  // A training shrinks the variance of each rival's gap to the leader. Each shrinkage counts by how
  // much it lowers the expected loss from preferring the leader to that rival.
  Architecture* most_telling() const {
    const Posterior& posterior = *posterior_;
    const std::vector<std::size_t> rivals = ranked(kRivals, optimism_);
    const std::size_t first = rivals.front(), count = candidates_.size();
    const double share = 1 / static_cast<double>(rivals.size());
    std::vector<double> gains(count), with_rivals(count);
    for (std::size_t rival : rivals) {
      const double deviation = posterior.gap_deviation(rival, first);
      const double lag = (posterior.mean(first) - posterior.mean(rival)) / deviation;
      const double weight = portable_exp(-lag * lag / 2) / deviation;
      for (std::size_t i = 0; i < count; ++i) {
        const double with_gap = posterior.covariance(i, rival) - posterior.covariance(i, first);
        gains[i] += weight * with_gap * with_gap;
        with_rivals[i] += share * posterior.covariance(i, rival);
      }
    }
    // A score's variance is taken about the rivals' mean, since the level of all does not matter.
    double common = evidence_.noise_variance();
    for (std::size_t rival : rivals) common += share * with_rivals[rival];
    Architecture* chosen = nullptr;
    double highest = kOutside;
    for (std::size_t i = 0; i < count; ++i) {
      const double gain = gains[i] / (posterior.covariance(i, i) - 2 * with_rivals[i] + common);
      if (gain > highest && has_a_replicate_left(*candidates_[i])) {
        highest = gain;
        chosen = candidates_[i];
      }
    }
    return chosen;
  }

  Evaluator& evaluator_;
  Generator generator_;
  std::size_t first_draws_, turn_length_;
  double optimism_, pause_margin_;
  std::optional<std::size_t> pause_;  // the epochs after which a first training is judged
  Evidence evidence_;
  std::optional<Posterior> posterior_;
  std::vector<std::size_t> replicates_;
  std::vector<Architecture*> candidates_;    // in the posterior's order
  std::vector<Architecture*> kept_, begun_;  // for the next round; that may have a replicate left
  std::size_t trainings_ = 0;
  bool newcomers_left_ = true;
};

}  // namespace

void bayes(Evaluator& evaluator, Generator generator, const Options& options) {
  evaluator.allow_single_trainings();
  Bayes bayes(evaluator, generator, options);
  bayes.start();
  while (evaluator.can_pay()) bayes.round();
  throw Finished();
}

}  // namespace nasnoise::search
