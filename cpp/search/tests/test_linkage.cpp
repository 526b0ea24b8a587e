#include <algorithm>
#include <cmath>

#include "check.hpp"
#include "linkage.hpp"
#include "portable_math.hpp"

using namespace nasnoise::search;

namespace {

void portable_math_agrees_with_the_library() {
  for (double x = 1e-3; x < 600; x *= 1.37) {
    check(std::abs(portable_exp(-x) / std::exp(-x) - 1) < 1e-12);
    check(std::abs(portable_log(x) - std::log(x)) < 1e-14);
    check(std::abs(portable_tanh(x) - std::tanh(x)) < 1e-14);
  }
}

void the_tree_follows_the_dependencies() {
  // Variable 2 copies 0, and 3 is a function of 0. Variables 1 and 4 overlap in one of their bits.
  Linkage linkage({4, 4, 4, 2, 4});
  for (int a = 0; a < 4; ++a) {
    for (int b = 0; b < 8; ++b) linkage.add({a, b % 4, 3 - a, a % 2, b / 2});
  }
  check(std::abs(linkage.similarity(0, 2) - 1) < 1e-12);
  check(std::abs(linkage.similarity(3, 0) - 0.5) < 1e-12);
  check(std::abs(linkage.similarity(1, 4) - 1.0 / 3) < 1e-12);
  check(std::abs(linkage.similarity(0, 1)) < 1e-12);

  Generator generator(0, 0);
  for (int repeat = 0; repeat < 20; ++repeat) {
    std::vector<Subset> tree = linkage.tree(generator);
    check(std::ranges::is_sorted(tree, {}, [](const Subset& subset) { return subset.size(); }));
    for (Subset& subset : tree) std::ranges::sort(subset);
    std::ranges::sort(tree);
    check(tree == std::vector<Subset>{{0, 2}, {0, 2, 3}, {1}, {1, 4}, {3}, {4}});
  }
}

void constant_variables_are_not_linked() {
  Linkage linkage({3, 3});
  for (int member = 0; member < 1000; ++member) linkage.add({1, 2});
  check(linkage.similarity(0, 1) == 0);
}

}  // namespace

int main() {
  portable_math_agrees_with_the_library();
  the_tree_follows_the_dependencies();
  constant_variables_are_not_linked();
}
