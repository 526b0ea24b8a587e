#include "evaluator.hpp"

#include <algorithm>
#include <cmath>
#include <stdexcept>
#include <utility>

namespace nasnoise::search {
namespace {

// Steps to the next genotype of the product, and from the last to the first.
void advance(Genotype& genotype, const std::vector<int>& cardinalities) {
  for (std::size_t i = 0; i < genotype.size() && ++genotype[i] == cardinalities[i]; ++i) {
    genotype[i] = 0;
  }
}

void check_finite(const std::string& name, double score) {
  if (!std::isfinite(score)) throw std::invalid_argument("the score of " + name + " is not finite");
}

}  // namespace

Evaluator::Evaluator(std::shared_ptr<const Space> space,
                     std::vector<std::shared_ptr<const Oracle>> chain, std::size_t replicates,
                     std::size_t budget, bool minimize, Pricing pricing, EarlyScore early)
    : space_(std::move(space)),
      chain_(std::move(chain)),
      replicates_(replicates),
      budget_(budget),
      pricing_(std::move(pricing)),
      early_(std::move(early)),
      sign_(minimize ? -1 : 1) {
  for (std::size_t checkpoint : pricing_.checkpoints) {
    if (checkpoint <= whole_epochs_) throw std::invalid_argument("checkpoints must rise");
    least_epochs_ = std::min(least_epochs_, checkpoint - whole_epochs_);
    whole_epochs_ = checkpoint;
  }
  if (!replicates || !whole_epochs_) throw std::invalid_argument("an evaluation needs a training");
  ids_.max_load_factor(0.25);  // Most lookups miss, and an empty bucket ends one at once.
}

Evaluator::Id Evaluator::find_trained(const std::string& name) const {
  const auto found = ids_.find(name);
  return found != ids_.end() && accounts_[found->second].last_stretch ? Id(found->second) : Id();
}

std::size_t Evaluator::enter(const std::string& name) {
  if (const auto found = ids_.find(name); found != ids_.end()) return found->second;
  ids_.emplace(log_.names.emplace_back(name), accounts_.size());
  accounts_.emplace_back();
  progress_.resize(progress_.size() + replicates_);
  return accounts_.size() - 1;
}

Evaluator::Progress Evaluator::progress(Id id, std::size_t replicate) const {
  return id ? progress_[*id * replicates_ + replicate] : Progress();
}

std::size_t Evaluator::first_replicate(Id id) const {
  if (!pricing_.reshuffled) return 0;
  return id ? accounts_[*id].first_replicate : trained_ % replicates_;
}

std::optional<double> Evaluator::known_score(Id id) const {
  if (!id) return std::nullopt;
  const auto own = std::span(progress_).subspan(*id * replicates_ + first_replicate(id));
  double sum = 0;  // in the order of mean_value
  for (const auto& [whole, epochs] : own.first(evaluation_size())) {
    if (epochs < whole_epochs_) return std::nullopt;
    sum += whole.value;
  }
  return sum / static_cast<double>(evaluation_size());
}

double Evaluator::score(const std::string& name) {
  const Id id = find_trained(name);
  if (const auto known = known_score(id)) return *known;
  if (!id || can_pay()) return complete(name);
  // A run that is over still gives the mean so far of what it trained in part.
  if (final_means_.size() != log_.stretches.size()) final_means_ = running_means(log_);
  return final_means_[*accounts_[*id].last_stretch];
}

// Pays for all that an evaluation still lacks, or for nothing: the log changes only when all is
// known, so an oracle that throws leaves the run as it was.
double Evaluator::complete(const std::string& name) {
  const std::size_t count = evaluation_size(), first = first_replicate(find_trained(name));
  std::vector<Training> trainings;
  // The budget is checked again after the oracles, since other threads may have paid meanwhile.
  for (const bool fetched : {false, true}) {
    const Id id = find_trained(name);
    if (const auto known = known_score(id)) return *known;
    std::size_t cost = count * whole_epochs_;
    for (std::size_t r = first; r < first + count; ++r) cost -= progress(id, r).epochs;
    if (!affords(cost)) throw Finished();
    if (!fetched) fetch(name, first, count, trainings);
  }
  const double score = mean_value(std::span(trainings).subspan(first, count));
  check_finite(name, score);
  const std::size_t id = enter(name);
  for (std::size_t r = first; r < first + count; ++r) {
    if (progress(id, r).epochs < whole_epochs_) {
      pay(id, r, trainings[r], whole_epochs_, trainings[r].value);
    }
  }
  return score;
}

// Gives `trainings` an entry for every replicate, and fills in `count` of them from `first` on.
void Evaluator::fetch(const std::string& name, std::size_t first, std::size_t count,
                      std::vector<Training>& trainings) {
  poll_if_due();
  // The oracles pass over the other replicates, which seem to be known.
  trainings.assign(replicates_, {.source = Source::kTable});
  const Id id = find_trained(name);
  for (std::size_t r = first; r < first + count; ++r) trainings[r] = progress(id, r).whole;
  for (const auto& oracle : chain_) {
    if (!is_complete(trainings)) oracle->answer(name, trainings);
  }
  if (!is_complete(trainings)) throw std::invalid_argument("there is no answer for " + name);
}

void Evaluator::pay(std::size_t id, std::size_t replicate, const Training& whole,
                    std::size_t epochs, double value) {
  Account& account = accounts_[id];
  if (!account.last_stretch) {
    account.first_replicate = replicate;
    ++trained_;
  }
  account.last_stretch = log_.stretches.size();
  const std::size_t from =
      std::exchange(progress_[id * replicates_ + replicate], {whole, epochs}).epochs;
  const double share = static_cast<double>(epochs - from) / static_cast<double>(whole_epochs_);
  log_.stretches.push_back(
      {id, replicate, from, epochs, {value, share * whole.seconds, whole.source}});
  spent_epochs_ += epochs - from;
  idle_rounds_ = 0;
}

Evaluator::Trained Evaluator::train(const std::string& name, std::optional<std::size_t> chosen,
                                    std::size_t epochs) {
  if (chosen.value_or(0) >= replicates_ || epochs == 0 || epochs > whole_epochs_) {
    throw std::invalid_argument("the setup has no such training");
  }
  allow_single_trainings();
  std::vector<Training> fetched;
  std::optional<std::size_t> fetched_for;
  // It chooses again after the oracles, since other threads may have paid meanwhile.
  for (;;) {
    const Id id = find_trained(name);
    std::size_t replicate = chosen.value_or(first_replicate(id));
    if (!id && fetched_for) replicate = *fetched_for;
    for (std::size_t left = replicates_ - 1; !chosen && left > 0; --left) {
      if (progress(id, replicate).epochs < epochs) break;
      replicate = (replicate + 1) % replicates_;
    }
    const Progress had = progress(id, replicate);
    const bool pays = had.epochs < epochs;
    if (pays && !affords(epochs - had.epochs)) throw Finished();
    if (!had.epochs && fetched_for != replicate) {
      fetch(name, *(fetched_for = replicate), 1, fetched);
      continue;
    }
    const Training whole = had.epochs ? had.whole : fetched[replicate];
    const double value =
        epochs < whole_epochs_ ? early_(name, epochs, replicate, whole) : whole.value;
    check_finite(name, value);
    if (pays) pay(id ? *id : enter(name), replicate, whole, epochs, value);
    const double share = static_cast<double>(epochs) / static_cast<double>(whole_epochs_);
    return {replicate, {value, share * whole.seconds, whole.source}, pays};
  }
}

double Evaluator::training(const Genotype& genotype, std::size_t replicate,
                           std::optional<std::size_t> epochs) {
  std::string name;  // not the member, which another thread may use while an oracle works
  space_->name(genotype, name);
  return sign_ * train(name, replicate, epochs.value_or(whole_epochs_)).training.value;
}

void Evaluator::recommend(const std::string& name) {
  if (!space_->contains(name)) return skip();
  std::vector<Recommendation>& made = log_.recommendations;
  const std::size_t now = log_.stretches.size(), id = enter(name);
  if (!made.empty() && made.back().stretches == now) made.pop_back();
  if (made.empty() || made.back().configuration != id) made.push_back({now, id});
}

void Evaluator::recommend(const Genotype& genotype) {
  space_->name(genotype, name_);
  recommend(name_);
}

double Evaluator::fitness(const Genotype& genotype) {
  const std::optional<double> known = known_fitness(genotype);
  return known ? *known : sign_ * complete(std::string(name_));
}

std::optional<double> Evaluator::known_fitness(const Genotype& genotype) {
  space_->name(genotype, name_);
  if (const auto known = known_score(find_trained(name_))) return sign_ * *known;
  if (space_->contains(name_)) return std::nullopt;
  skip();
  return kOutside;
}

std::optional<Genotype> Evaluator::begin_round(Generator& generator, int patience) {
  if (!can_pay()) throw Finished();
  poll_if_due();
  if (idle_rounds_++ < patience) return std::nullopt;
  return unseen(generator);
}

void Evaluator::poll_if_due() {
  if (!poll_) return;
  if (const auto now = std::chrono::steady_clock::now(); now >= next_poll_) {
    next_poll_ = now + std::chrono::milliseconds(100);
    poll_();
  }
}

bool Evaluator::is_seen(const Genotype& genotype) {
  space_->name(genotype, name_);
  return find_trained(name_).has_value();
}

bool Evaluator::is_new(const Genotype& genotype) {
  return !is_seen(genotype) && space_->contains(name_);
}

void Evaluator::end_exhausted() {
  exhausted_ = true;
  throw Finished();
}

void Evaluator::check_exhausted() {
  Generator generator(0, 0);
  const std::size_t each = (single_trainings_ ? replicates_ : evaluation_size()) * whole_epochs_;
  if (can_pay() && spent_epochs_ == trained_ * each && !find_unseen(generator)) {
    exhausted_ = true;
  }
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
  // Nearly all is seen, so the space is about as small as the log: go through it.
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
      if (is_new(genotype)) return genotype;
    } while (genotype != start);
  }
  return std::nullopt;
}

}  // namespace nasnoise::search
