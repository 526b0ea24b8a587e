#include "evaluator.hpp"

#include <algorithm>
#include <cmath>
#include <stdexcept>

namespace nasnoise::search {
namespace {

// Steps to the next genotype of the product, and from the last to the first.
void advance(Genotype& genotype, const std::vector<int>& cardinalities) {
  for (std::size_t i = 0; i < genotype.size() && ++genotype[i] == cardinalities[i]; ++i) {
    genotype[i] = 0;
  }
}

}  // namespace

Evaluator::Evaluator(std::shared_ptr<const Space> space,
                     std::vector<std::shared_ptr<const Oracle>> chain, std::size_t cells,
                     std::size_t budget, bool minimize)
    : space_(std::move(space)),
      chain_(std::move(chain)),
      cells_(cells),
      width_(cells),
      budget_(budget),
      sign_(minimize ? -1 : 1) {
  if (cells == 0) throw std::invalid_argument("an evaluation needs a training");
  archive_.max_load_factor(0.25);  // Most lookups miss, and an empty bucket ends one at once.
}

double Evaluator::score(const std::string& name) {
  const auto found = archive_.find(name);
  return found != archive_.end() ? found->second : evaluate(name);
}

double Evaluator::evaluate(std::string name) {
  if (width_ != cells_) throw Finished();
  std::vector<Training> trainings(cells_);
  ask_oracles(name, trainings);
  const double score = mean_value(trainings);
  log(std::move(name), score, trainings);
  return score;
}

// Nothing is logged until all is known, so an oracle that throws leaves the run as it was.
void Evaluator::ask_oracles(const std::string& name, std::span<Training> trainings) {
  if (!can_pay()) throw Finished();
  poll_if_due();
  const auto complete = [&] {
    return std::ranges::find(trainings, Source::kMissing, &Training::source) == trainings.end();
  };
  for (const auto& oracle : chain_) {
    if (!complete()) oracle->answer(name, trainings);
  }
  if (!complete()) throw std::invalid_argument("there is no answer for " + name);
}

void Evaluator::log(std::string name, double score, std::span<const Training> trainings) {
  if (!std::isfinite(score)) throw std::invalid_argument("the score of " + name + " is not finite");
  idle_rounds_ = 0;
  archive_[name] = score;
  trajectory_.names.push_back(std::move(name));
  trajectory_.scores.push_back(score);
  trajectory_.trainings.insert(trajectory_.trainings.end(), trainings.begin(), trainings.end());
}

void Evaluator::charge_by_training() {
  if (spent() > 0) throw std::invalid_argument("a race needs an evaluator that has spent nothing");
  width_ = 1;
}

double Evaluator::training(const Genotype& genotype, std::size_t cell) {
  space_->name(genotype, name_);
  // The oracles pass over the other cells, which seem to be known.
  std::vector<Training> trainings(cells_, {.source = Source::kTable});
  trainings.at(cell) = {};
  ask_oracles(name_, trainings);
  Tally& tally = tallies_[name_];
  const Tally grown{tally.sum + trainings[cell].value, tally.count + 1, spent()};
  log(name_, grown.sum / grown.count, std::span(trainings).subspan(cell, 1));
  tally = grown;
  trajectory_.answers.push_back(tally.last);
  return sign_ * trainings[cell].value;
}

void Evaluator::recommend(const Genotype& genotype) {
  space_->name(genotype, name_);
  const std::size_t last = tallies_.at(name_).last;
  trajectory_.answers.back() = last;
}

double Evaluator::fitness(const Genotype& genotype) {
  const std::optional<double> known = known_fitness(genotype);
  return known ? *known : sign_ * evaluate(name_);
}

std::optional<double> Evaluator::known_fitness(const Genotype& genotype) {
  space_->name(genotype, name_);
  if (const auto found = archive_.find(name_); found != archive_.end()) {
    return sign_ * found->second;
  }
  if (space_->contains(name_)) return std::nullopt;
  ++outside_;
  return kOutside;
}

std::optional<Genotype> Evaluator::begin_round(Generator& generator, int patience) {
  if (!can_pay()) throw Finished();
  poll_if_due();
  if (idle_rounds_++ < patience) return std::nullopt;
  return unseen(generator);
}

void Evaluator::poll_if_due() {
  if (const auto now = std::chrono::steady_clock::now(); poll_ && now >= next_poll_) {
    next_poll_ = now + std::chrono::milliseconds(100);
    poll_();
  }
}

bool Evaluator::is_seen(const Genotype& genotype) {
  space_->name(genotype, name_);
  return archive_.contains(name_);
}

bool Evaluator::is_new(const Genotype& genotype) {
  return !is_seen(genotype) && space_->contains(name_);
}

void Evaluator::end_exhausted() {
  exhausted_ = true;
  throw Finished();
}

Genotype Evaluator::unseen(Generator& generator) {
  if (auto genotype = find_unseen(generator)) return std::move(*genotype);
  end_exhausted();
}

std::optional<Genotype> Evaluator::find_unseen(Generator& generator) {
  constexpr int kDraws = 1000;
  Genotype genotype;
  for (int draw = 0; draw < kDraws; ++draw) {
    genotype = space_->sample(generator);
    if (!is_seen(genotype)) return genotype;
  }
  // Nearly all is seen, so the space is about as small as the archive: go through it.
  if (const auto& members = space_->members(); !members.empty()) {
    const std::size_t start = generator.below(members.size());
    for (std::size_t step = 0; step < members.size(); ++step) {
      const Genotype& member = members[(start + step) % members.size()];
      if (!is_seen(member)) return member;
    }
  } else {
    const Genotype start = genotype;
    do {
      advance(genotype, space_->cardinalities());
      if (!is_seen(genotype)) return genotype;
    } while (genotype != start);
  }
  return std::nullopt;
}

}  // namespace nasnoise::search
