// The units in which `bayes` models scores. Collapsed trainings cannot distort them.
#pragma once

#include <algorithm>
#include <vector>

#include "quantile.hpp"

namespace nasnoise::search {

// In standard deviations about the median: the target of a collapse, and the highest one.
inline constexpr double kDepth = 2.5, kHeight = 30;

struct Scale {
  double centre = 0, unit = 1;

  // The unit is measured above the median, where collapses cannot reach it.
  static Scale of(std::vector<double> scores) {
    const double centre = quantile(scores, 0.5);
    const auto [lowest, highest] = std::ranges::minmax(scores);
    // Of a standard normal value, the 90th percentile is 1.28.
    double unit = std::max((quantile(scores, 0.9) - centre) / 1.28, (highest - centre) / kHeight);
    if (unit == 0) unit = lowest < centre ? (centre - lowest) / kDepth : 1;
    return {centre, unit};
  }

  double lead(double score) const { return (score - centre) / unit; }

  // Scores below the median are squeezed, since how bad the bad are says little about the best.
  double squeezed(double score) const {
    const double gap = lead(score);
    return gap < 0 ? kDepth / (1 - gap / kDepth) - kDepth : std::min(gap, kHeight);
  }
};

}  // namespace nasnoise::search
