// What a training's score at a checkpoint says about its final score.
#pragma once

#include <span>

#include "scale.hpp"

namespace nasnoise::search {

// A straight line through the trainings that were seen at the checkpoint and at their end.
class Forecast {
 public:
  static constexpr std::size_t kLeastTrainings = 3;

  // The final scores are squeezed ones, and so is the forecast.
  Forecast(const std::vector<double>& early, std::span<const double> finals);

  double final_of(double early) const { return intercept_ + slope_ * scale_.squeezed(early); }
  // Of a final score about its forecast.
  double variance() const { return variance_; }

 private:
  Scale scale_;
  double intercept_, slope_, variance_;
};

}  // namespace nasnoise::search
