#include "searchers.hpp"

namespace nasnoise::search {

void random_search(Evaluator& evaluator, Generator generator) {
  // Repeats are free, so drawing only unseen genotypes is the same search.
  for (;;) evaluator.fitness(*evaluator.begin_round(generator, 0));
}

}  // namespace nasnoise::search
