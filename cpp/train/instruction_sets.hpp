// Chooses the kernels at run time.
#pragma once

#include <string>
#include <vector>

#include "kernels.hpp"

namespace nasnoise::train {

// The instruction sets that this build and this processor both have, fastest first.
std::vector<std::string> instruction_sets();

const Kernels& kernels_for(const std::string& instruction_set);

// The best rate of multiply-adds on registers over a few short trials.
double peak_gflops(const Kernels& kernels);

}  // namespace nasnoise::train
