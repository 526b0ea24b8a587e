// One run's budget and its log of trainings. Searchers only call it.
#pragma once

#include <chrono>
#include <exception>
#include <functional>
#include <limits>
#include <memory>
#include <optional>
#include <unordered_map>

#include "log.hpp"
#include "space.hpp"

namespace nasnoise::search {

// Ends a run from any depth of a searcher: the budget is spent or the space exhausted.
struct Finished : std::exception {
  const char* what() const noexcept override { return "The budget pays for no more evaluations."; }
};

// The fitness of a genotype that the space lacks. It costs nothing and is never logged.
inline constexpr double kOutside = -std::numeric_limits<double>::infinity();

// Rounds in a row without a new evaluation, after which a searcher takes an unseen genotype.
inline constexpr int kPatience = 20;

// What the trainings cost, and which of them make an evaluation.
struct Pricing {
  // The epochs at which any training can stop. They rise, and the last is a whole training's.
  std::vector<std::size_t> checkpoints = {1};
  bool reshuffled = false;  // an evaluation is one training, on the next replicate in turn
};

// A training's score after some epochs, given its name, its replicate and the whole training.
using EarlyScore = std::function<double(const std::string& name, std::size_t epochs,
                                        std::size_t replicate, const Training& whole)>;

// A replicate here is a position among those of the run's setup.
class Evaluator {
 public:
  struct Trained {
    std::size_t replicate;
    Training training;  // its value and seconds at the checkpoint
    bool paid;
  };

  // An evaluation costs one training for each of `replicates`. The oracles are asked in order.
  // While one of them works, it may let other threads use this evaluator.
  Evaluator(std::shared_ptr<const Space> space, std::vector<std::shared_ptr<const Oracle>> chain,
            std::size_t replicates, std::size_t budget, bool minimize, Pricing pricing = {},
            EarlyScore early = {});

  Evaluator(const Evaluator&) = delete;  // its index points into its own log

  // The mean over the replicates. Trainings that were paid for are free.
  double score(const std::string& name);
  // What searchers maximise: the score, negated where lower is better.
  double fitness(const Genotype& genotype);
  // The fitness, if it can be had without paying.
  std::optional<double> known_fitness(const Genotype& genotype);

  // From now on the run goes on while its budget pays for any stretch, and the trajectory has an
  // entry for each training, also for the earlier ones.
  void allow_single_trainings() { single_trainings_ = true; }
  // Pays for the epochs that this training still lacks. Without a replicate, it takes the next on
  // which the genotype has had fewer, or else repeats the last.
  Trained train(const std::string& name, std::optional<std::size_t> replicate, std::size_t epochs);
  // The fitness of one training, by default a whole one.
  double training(const Genotype& genotype, std::size_t replicate,
                  std::optional<std::size_t> epochs = {});
  // Makes a member of the space the answer, as of the last training.
  void recommend(const std::string& name);
  void recommend(const Genotype& genotype);

  // Searchers call this at each proposal, restart or iteration. After `patience` idle rounds it
  // gives a random unseen genotype to go on from.
  std::optional<Genotype> begin_round(Generator& generator, int patience = kPatience);
  Genotype unseen(Generator& generator);
  std::optional<Genotype> find_unseen(Generator& generator);
  // Whether it is in the space, and neither it nor an equivalent was evaluated.
  bool is_new(const Genotype& genotype);
  // Counts a proposal that the space lacks.
  void skip() { ++outside_; }
  [[noreturn]] void end_exhausted();
  // Marks the run as exhausted if it has budget left, and nothing left to spend it on.
  void check_exhausted();

  // Called some ten times a second during a search, which it may stop by throwing.
  void set_poll(std::function<void()> poll) { poll_ = std::move(poll); }

  const Space& space() const { return *space_; }
  const Log& log() const { return log_; }
  std::size_t replicates() const { return replicates_; }
  const std::vector<std::size_t>& checkpoints() const { return pricing_.checkpoints; }
  double sign() const { return sign_; }
  // Stretches in an entry of the trajectory.
  std::size_t width() const { return single_trainings_ ? 1 : evaluation_size(); }
  bool single_trainings() const { return single_trainings_; }
  std::size_t spent_epochs() const { return spent_epochs_; }
  bool can_pay() const {
    return affords(single_trainings_ ? least_epochs_ : evaluation_size() * whole_epochs_);
  }
  bool exhausted() const { return exhausted_; }
  std::size_t outside() const { return outside_; }

 private:
  // The rest of the private state indexes the log, so that no call has to read through it.
  struct Progress {
    Training whole;
    std::size_t epochs = 0;
  };
  struct Account {
    std::optional<std::size_t> last_stretch;  // none if it was only recommended
    std::size_t first_replicate = 0;
  };
  using Id = std::optional<std::size_t>;  // of a configuration that is in the log

  std::size_t evaluation_size() const { return pricing_.reshuffled ? 1 : replicates_; }
  bool affords(std::size_t epochs) const {
    return spent_epochs_ + epochs <= budget_ * whole_epochs_;
  }
  Id find_trained(const std::string& name) const;
  std::size_t enter(const std::string& name);
  Progress progress(Id id, std::size_t replicate) const;
  std::size_t first_replicate(Id id) const;
  std::optional<double> known_score(Id id) const;
  double complete(const std::string& name);
  void fetch(const std::string& name, std::size_t first, std::size_t count,
             std::vector<Training>& trainings);
  void pay(std::size_t id, std::size_t replicate, const Training& whole, std::size_t epochs,
           double value);
  void poll_if_due();
  bool is_seen(const Genotype& genotype);

  std::shared_ptr<const Space> space_;
  std::vector<std::shared_ptr<const Oracle>> chain_;
  std::size_t replicates_, budget_;
  Pricing pricing_;
  std::size_t whole_epochs_ = 0;
  std::size_t least_epochs_ = -1;  // the shortest stretch between two checkpoints
  EarlyScore early_;
  double sign_;
  bool single_trainings_ = false;
  Log log_;
  std::unordered_map<std::string_view, std::size_t> ids_;
  std::vector<Account> accounts_;
  std::vector<Progress> progress_;  // configurations x replicates
  std::size_t spent_epochs_ = 0, trained_ = 0;
  std::vector<double> final_means_;  // made when a run that is over first needs them
  std::string name_;
  int idle_rounds_ = 0;
  std::size_t outside_ = 0;
  bool exhausted_ = false;
  std::function<void()> poll_;
  std::chrono::steady_clock::time_point next_poll_;
};

}  // namespace nasnoise::search
