// The searcher that chooses how many trainings each genotype gets.
#pragma once

#include "evaluator.hpp"

namespace nasnoise::search {

struct RaceDesign {
  bool rotate = true;      // newcomers take the cells in turn, and not all the same one
  double gain = 0.5;       // scales the regression's targets; 0 for no regression
  std::size_t brood = 16;  // offspring from which the regression picks a newcomer; 0 for TPE
  std::size_t parents = 20;
  double optimism = 2;     // standard deviations by which an entrant may still be the best
  double newcomers = 0.5;  // the least share of the trainings that they get
  double forget = 0;       // the share of an entrant's own part in the regression that is taken out
};

void race_with_design(Evaluator& evaluator, Generator generator, const RaceDesign& design);

}  // namespace nasnoise::search
