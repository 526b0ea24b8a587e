// Every searcher on awkward spaces, for the sanitizers. The full contract is tested from Python.
#include <set>

#include "check.hpp"
#include "searchers.hpp"
#include "table.hpp"

using namespace nasnoise::search;

namespace {

struct Noise : Oracle {
  void answer(const std::string& name, std::span<Training> trainings) const override {
    Generator generator(std::hash<std::string>()(name), 0);
    for (Training& training : trainings) {
      const double value = generator.uniform() - 0.5;
      if (training.source == Source::kMissing) training = {value, 1, Source::kFunction};
    }
  }
};

void check_run(const char* algorithm, Space space, std::size_t budget, std::size_t evaluations,
               const Options& options = {}) {
  const auto table = std::make_shared<Table>(4);
  table->put("0", 3, 7, 1);
  const auto stored = std::make_shared<TableOracle>(table, std::vector<std::size_t>{1, 3});
  Evaluator evaluator(std::make_shared<Space>(std::move(space)),
                      {stored, std::make_shared<Noise>()}, 2, budget, false);
  search(algorithm, evaluator, Generator(1, 2), options);
  const auto& [names, stretches, recommendations] = evaluator.log();
  check(names.size() == evaluations && stretches.size() == 2 * evaluations);
  check(std::set(names.begin(), names.end()).size() == evaluations);
  check(evaluator.exhausted() == evaluator.can_pay());
  for (std::size_t i = 0; i < evaluations; ++i) {
    check(evaluator.space().contains(names[i]));
    check(stretches[2 * i].training.source == Source::kFunction);
    check((stretches[2 * i + 1].training.source == Source::kTable) == (names[i] == "0"));
  }
  const std::vector<double> means = running_means(evaluator.log());
  check(incumbents(evaluator.log(), means, 2, 1).size() == evaluations);
}

void check_single_trainings(const char* algorithm, Space space, std::size_t budget,
                            std::size_t spent, const Options& options = {}) {
  Evaluator evaluator(std::make_shared<Space>(std::move(space)), {std::make_shared<Noise>()}, 3,
                      budget, false);
  search(algorithm, evaluator, Generator(1, 2), options);
  const auto& [names, stretches, recommendations] = evaluator.log();
  check(stretches.size() == spent);
  check(evaluator.exhausted() == (spent < budget));
  check(!recommendations.empty() && recommendations.front().stretches == 1);
}

// Without a margin, some trainings stay paused.
void check_pauses(Space space, std::size_t budget) {
  const auto early = [](const std::string&, std::size_t, std::size_t, const Training& whole) {
    return whole.value / 2;
  };
  Evaluator evaluator(std::make_shared<Space>(std::move(space)), {std::make_shared<Noise>()}, 3,
                      budget, false, {.checkpoints = {1, 4}}, early);
  search("bayes", evaluator, Generator(1, 2), {{{"random_starts", 2}, {"pause_margin", 0}}});
  check(4 * (budget - 1) < evaluator.spent_epochs() && evaluator.spent_epochs() <= 4 * budget);
  const auto& stretches = evaluator.log().stretches;
  check(std::ranges::count(stretches, 1u, &Stretch::to) >
        std::ranges::count(stretches, 1u, &Stretch::from));
}

Space networks_with_a_rate() {
  std::vector<int> cardinalities;
  std::vector<Position> positions;
  for (std::size_t i = 0; i < 2 * kCells; ++i) {
    positions.emplace_back(i, i < kCells ? std::vector{0, 1, 2} : std::vector{0, 1, 2, 3, 4});
    cardinalities.push_back(static_cast<int>(positions.back().second.size()));
  }
  cardinalities.push_back(2);
  return Space::configurations(cardinalities, positions, {{2 * kCells, {"+rate=1", "+rate=2"}}});
}

}  // namespace

int main() {
  const Space full = networks_with_a_rate();
  const Space narrow = full.within({{10, 12}, {0, 3}, {0, 1}, {1, 1}});
  for (const char* algorithm : {"random", "ls", "gomea", "sagomea", "tpe"}) {
    check_run(algorithm, full, 301, 150);
    check_run(algorithm, narrow, 101, 50);
    check_run(algorithm, Space::product({1}), 100, 1);
    check_run(algorithm, Space::product({17}), 100, 17);
    check_run(algorithm, Space::product({2, 1, 3, 4}), 100, 24);
    std::vector<Genotype> members;
    for (int i = 0; i < 30; ++i) members.push_back({i % 5, i % 7, i});
    check_run(algorithm, Space::listed({5, 7, 30}, members), 100, 30);
  }
  for (const char* algorithm : {"race", "bayes"}) {
    check_single_trainings(algorithm, full, 61, 61);
    check_single_trainings(algorithm, narrow, 31, 31);
    check_single_trainings(algorithm, Space::product({1}), 100, 3);
    check_single_trainings(algorithm, Space::product({2, 1, 5, 4}), 200, 120);
  }
  check_single_trainings("race", full, 301, 301);
  check_pauses(full, 60);

  // The least values that search/registry.py allows.
  check_run("tpe", full, 101, 50, {{{"random_starts", 1}, {"candidates", 1}, {"gamma", 0.01}}});
  check_run("sagomea", full, 101, 50, {{{"random_starts", 3}, {"relaxation", 0}}});
  check_single_trainings("race", full, 61, 61,
                         {{{"random_starts", 1}, {"parents", 1}, {"offspring", 1}}});
  check_single_trainings("bayes", full, 31, 31,
                         {{{"random_starts", 2}, {"turn", 1}, {"optimism", 0}}});
}
