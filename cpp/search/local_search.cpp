#include "local_search.hpp"

#include <numeric>

#include "searchers.hpp"

namespace nasnoise::search {

Genotype climb(Genotype genotype, Evaluator& evaluator, Generator& generator) {
  const std::vector<int>& cardinalities = evaluator.space().cardinalities();
  std::vector<std::size_t> order(genotype.size());
  std::iota(order.begin(), order.end(), 0);
  double fitness = evaluator.fitness(genotype);
  for (bool improved = true; improved;) {
    improved = false;
    generator.shuffle(order);
    for (std::size_t variable : order) {
      const int original = genotype[variable];
      int kept = original;
      for (int value = 0; value < cardinalities[variable]; ++value) {
        if (value == original) continue;
        genotype[variable] = value;
        if (const double tried = evaluator.fitness(genotype); tried > fitness) {
          fitness = tried;
          kept = value;
          improved = true;
        }
      }
      genotype[variable] = kept;
    }
  }
  return genotype;
}

void local_search(Evaluator& evaluator, Generator generator) {
  for (;;) {
    const std::optional<Genotype> unseen = evaluator.begin_round(generator);
    climb(unseen ? *unseen : evaluator.space().sample(generator), evaluator, generator);
  }
}

}  // namespace nasnoise::search
