#include "race.hpp"

#include <algorithm>
#include <numeric>

#include "searchers.hpp"
#include "standings.hpp"
#include "tpe.hpp"

namespace nasnoise::search {
namespace {

constexpr std::size_t kRandomStarts = 30;
constexpr std::size_t kTries = 8;  // for each offspring wanted, since many are not new

class Race {
 public:
  Race(Evaluator& evaluator, Generator generator, const RaceDesign& design)
      : evaluator_(evaluator),
        generator_(generator),
        design_(design),
        standings_(evaluator.space().cardinalities(), evaluator.cells(), design.gain,
                   design.forget),
        parzen_(evaluator.space().cardinalities()),
        cells_(evaluator.cells()) {
    std::iota(cells_.begin(), cells_.end(), 0);
    generator_.shuffle(cells_);
  }

  void step() {
    const auto entered = static_cast<double>(standings_.entrants().size());
    const bool newcomers_turn = entered < kRandomStarts || entered < design_.newcomers * trainings_;
    if (!newcomers_turn || !newcomers_left_) {
      if (const auto contender = find_contender()) return train(*contender);
    }
    if (!newcomers_left_) evaluator_.end_exhausted();
    if (auto newcomer = find_newcomer()) return train(standings_.enter(std::move(*newcomer)));
    newcomers_left_ = false;
  }

 private:
  // Later trainings take the cells in one order, so that rivals share as many as they can.
  void train(std::size_t number) {
    const Entrant& entrant = standings_.entrants()[number];
    const auto is_new = [&](std::size_t cell) {
      return std::ranges::find(entrant.results, cell, &std::pair<std::size_t, double>::first) ==
             entrant.results.end();
    };
    const bool first = entrant.results.empty();
    const std::size_t cell = first && design_.rotate ? cells_[number % cells_.size()]
                                                     : *std::ranges::find_if(cells_, is_new);
    standings_.record(number, cell, evaluator_.training(entrant.genotype, cell));
    ++trainings_;
    if (first && !design_.brood) parzen_.add(entrant.genotype, entrant.estimate);
    evaluator_.recommend(standings_.entrants()[standings_.leader()].genotype);
  }

  // The entrant with the highest hopes that has a cell left, if it may still be the best.
  std::optional<std::size_t> find_contender() const {
    const std::vector<Entrant>& entrants = standings_.entrants();
    std::optional<std::size_t> contender;
    double highest = newcomers_left_ && standings_.knows_noise()
                         ? entrants[standings_.leader()].estimate
                         : kOutside;
    for (std::size_t i = 0; i < entrants.size(); ++i) {
      const double hope = entrants[i].estimate + design_.optimism * entrants[i].doubt;
      if (hope > highest && entrants[i].results.size() < cells_.size()) {
        highest = hope;
        contender = i;
      }
    }
    return contender;
  }

  std::optional<Genotype> find_newcomer() {
    std::optional<Genotype> chosen;
    if (standings_.entrants().size() >= kRandomStarts) {
      chosen = design_.brood ? best_offspring() : parzen_proposal();
    }
    return chosen ? chosen : evaluator_.find_unseen(generator_);
  }

  std::optional<Genotype> parzen_proposal() {
    for (int attempt = 0; attempt < kPatience; ++attempt) {
      Genotype trial = parzen_.propose(generator_);
      if (attempt) mutate(trial);
      if (evaluator_.is_new(trial)) return trial;
    }
    return std::nullopt;
  }

  std::optional<Genotype> best_offspring() {
    const std::vector<std::size_t> parents = standings_.best(design_.parents);
    const auto parent = [&]() -> const Genotype& {
      return standings_.entrants()[parents[generator_.below(parents.size())]].genotype;
    };
    std::optional<Genotype> best;
    double highest = kOutside;
    Genotype child;
    for (std::size_t born = 0, tries = 0; born < design_.brood && tries < kTries * design_.brood;
         ++tries) {
      // One stretch from a second parent, and changes that grow while nothing new turns up.
      child = parent();
      const Genotype& donor = parent();
      const std::size_t from = generator_.below(child.size()), to = generator_.below(child.size());
      for (std::size_t v = from; v != to; v = (v + 1) % child.size()) child[v] = donor[v];
      for (std::size_t n = 0; n <= (tries - born) / (2 * design_.brood); ++n) mutate(child);
      if (!evaluator_.is_new(child)) continue;
      ++born;
      if (const double expected = standings_.expect(child); expected > highest) {
        highest = expected;
        best = child;
      }
    }
    return best;
  }

  void mutate(Genotype& genotype) {
    const std::size_t variable = generator_.below(genotype.size());
    const int values = evaluator_.space().cardinalities()[variable];
    genotype[variable] = (genotype[variable] + 1 + generator_.below(values - 1)) % values;
  }

  Evaluator& evaluator_;
  Generator generator_;
  RaceDesign design_;
  Standings standings_;
  ParzenModel parzen_;
  std::vector<std::size_t> cells_;
  double trainings_ = 0;
  bool newcomers_left_ = true;
};

}  // namespace

void race_with_design(Evaluator& evaluator, Generator generator, const RaceDesign& design) {
  evaluator.charge_by_training();
  Race race(evaluator, generator, design);
  while (evaluator.can_pay()) race.step();
  throw Finished();
}

void race(Evaluator& evaluator, Generator generator) {
  race_with_design(evaluator, generator, RaceDesign());
}

}  // namespace nasnoise::search
