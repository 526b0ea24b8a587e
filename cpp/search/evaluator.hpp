// One run's archive, budget and trajectory. Searchers only call it.
#pragma once

#include <chrono>
#include <exception>
#include <functional>
#include <limits>
#include <memory>
#include <optional>
#include <unordered_map>

#include "oracle.hpp"
#include "space.hpp"

namespace nasnoise::search {

// Ends a run from any depth of a searcher: the budget is spent or the space exhausted.
struct Finished : std::exception {
  const char* what() const noexcept override { return "The budget pays for no more evaluations."; }
};

// The fitness of a genotype that a listed space lacks. It costs nothing and is never logged.
inline constexpr double kOutside = -std::numeric_limits<double>::infinity();

// Rounds in a row without a new evaluation, after which a searcher takes an unseen genotype.
inline constexpr int kPatience = 20;

struct Trajectory {
  std::vector<std::string> names;
  std::vector<double> scores;
  std::vector<Training> trainings;  // evaluations x width
  // Where the searcher names its answer: after each evaluation, the last one of that genotype.
  std::vector<std::size_t> answers;
};

class Evaluator {
 public:
  // An evaluation costs one training for each of `cells`. The oracles are asked in order.
  Evaluator(std::shared_ptr<const Space> space, std::vector<std::shared_ptr<const Oracle>> chain,
            std::size_t cells, std::size_t budget, bool minimize);

  // The mean over the cells. A repeat is free.
  double score(const std::string& name);
  // What searchers maximise: the score, negated where lower is better.
  double fitness(const Genotype& genotype);
  // The fitness, if it can be had without paying.
  std::optional<double> known_fitness(const Genotype& genotype);

  // From now on each evaluation is one training, whose score is the genotype's mean so far, and
  // the searcher names the answer. Throws if whole setups were paid for.
  void charge_by_training();
  // The fitness of one training. Each is to be asked for once.
  double training(const Genotype& genotype, std::size_t cell);
  // Makes this evaluated genotype the answer, as of the last training.
  void recommend(const Genotype& genotype);

  // Searchers call this at each proposal, restart or iteration. After `patience` idle rounds it
  // gives a random unseen genotype to go on from.
  std::optional<Genotype> begin_round(Generator& generator, int patience = kPatience);
  Genotype unseen(Generator& generator);
  std::optional<Genotype> find_unseen(Generator& generator);
  // Whether it is in the space, and neither it nor an equivalent was evaluated.
  bool is_new(const Genotype& genotype);
  [[noreturn]] void end_exhausted();

  // Called some ten times a second during a search, which it may stop by throwing.
  void set_poll(std::function<void()> poll) { poll_ = std::move(poll); }

  const Space& space() const { return *space_; }
  const Trajectory& trajectory() const { return trajectory_; }
  std::size_t cells() const { return cells_; }
  std::size_t width() const { return width_; }  // trainings in an evaluation
  std::size_t spent() const { return trajectory_.trainings.size(); }
  bool can_pay() const { return spent() + width_ <= budget_; }
  bool exhausted() const { return exhausted_; }
  std::size_t outside() const { return outside_; }

 private:
  double evaluate(std::string name);
  void ask_oracles(const std::string& name, std::span<Training> trainings);
  void log(std::string name, double score, std::span<const Training> trainings);
  void poll_if_due();
  bool is_seen(const Genotype& genotype);

  std::shared_ptr<const Space> space_;
  std::vector<std::shared_ptr<const Oracle>> chain_;
  std::size_t cells_, width_, budget_;
  double sign_;
  std::unordered_map<std::string, double> archive_;
  struct Tally {
    double sum = 0, count = 0;
    std::size_t last = 0;
  };
  std::unordered_map<std::string, Tally> tallies_;  // when charging by training
  Trajectory trajectory_;
  std::string name_;
  int idle_rounds_ = 0;
  std::size_t outside_ = 0;
  bool exhausted_ = false;
  std::function<void()> poll_;
  std::chrono::steady_clock::time_point next_poll_;
};

}  // namespace nasnoise::search
