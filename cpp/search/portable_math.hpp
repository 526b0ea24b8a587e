// exp, log and tanh from exactly rounded operations. Maths libraries differ in the last bit, and
// one bit can turn a tie and with it a whole trajectory.
#pragma once

#include <cmath>
#include <numbers>

namespace nasnoise::search {

inline double portable_exp(double x) {
  if (x < -700) return 0;
  const double doublings = std::round(x / std::numbers::ln2);
  const double rest = x - doublings * std::numbers::ln2;
  double sum = 1;
  for (int term = 14; term > 0; --term) sum = 1 + sum * rest / term;
  return std::ldexp(sum, static_cast<int>(doublings));
}

// For x > 0, by the series of 2 atanh((m - 1) / (m + 1)) on the mantissa m.
inline double portable_log(double x) {
  int exponent = 0;
  const double mantissa = 2 * std::frexp(x, &exponent);
  const double ratio = (mantissa - 1) / (mantissa + 1);
  double sum = 0;
  for (int odd = 35; odd > 0; odd -= 2) sum = sum * ratio * ratio + 1.0 / odd;
  return 2 * ratio * sum + (exponent - 1) * std::numbers::ln2;
}

// For x >= 0.
inline double portable_tanh(double x) {
  const double decay = portable_exp(-2 * x);
  return (1 - decay) / (1 + decay);
}

}  // namespace nasnoise::search
