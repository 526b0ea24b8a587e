#include "forecast.hpp"

namespace nasnoise::search {
namespace {

// Added to the squared errors, so that a few trainings that happen to line up earn little trust.
constexpr double kImaginedErrors = 4;
constexpr double kLeastEarlySpread = 1e-9;

}  // namespace

Forecast::Forecast(const std::vector<double>& early, std::span<const double> finals)
    : scale_(Scale::of(early)) {
  const double count = static_cast<double>(early.size());
  double early_mean = 0, final_mean = 0;
  for (std::size_t i = 0; i < early.size(); ++i) {
    early_mean += scale_.squeezed(early[i]) / count;
    final_mean += finals[i] / count;
  }
  double early_squares = kLeastEarlySpread, final_squares = 0, products = 0;
  for (std::size_t i = 0; i < early.size(); ++i) {
    const double x = scale_.squeezed(early[i]) - early_mean, y = finals[i] - final_mean;
    early_squares += x * x;
    final_squares += y * y;
    products += x * y;
  }
  slope_ = products / early_squares;
  intercept_ = final_mean - slope_ * early_mean;
  variance_ = (final_squares - slope_ * products + kImaginedErrors) / (count - 2);
}

}  // namespace nasnoise::search
