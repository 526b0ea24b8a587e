#pragma once

#include "evaluator.hpp"

namespace nasnoise::search {

// Climbs from `genotype` until no change of one variable is strictly better.
Genotype climb(Genotype genotype, Evaluator& evaluator, Generator& generator);

}  // namespace nasnoise::search
