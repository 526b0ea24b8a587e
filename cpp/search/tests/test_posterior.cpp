// The Gaussian process of `bayes` against its definition, and its prior against a known truth.
#include <cmath>

#include "check.hpp"
#include "posterior.hpp"

using namespace nasnoise::search;

namespace {

constexpr std::size_t kReplicateCount = 3;

bool near(double a, double b) { return std::abs(a - b) < 1e-8; }

// Every third score has an error of its own.
double error_variance_of(std::size_t score) { return score % 3 ? 0 : 0.4; }

// Half of the scores arrive after the candidates, so both ways to update them are taken.
void check_against_the_definition(const Prior& prior, const std::vector<Point>& points) {
  Generator generator(0, 0);
  Posterior posterior(prior);
  std::vector<double> values;
  for (std::size_t i = 0; i < 20; ++i) {
    if (i == 10) {
      for (std::size_t candidate : {3, 30}) posterior.follow(points[candidate]);
    }
    values.push_back(generator.uniform());
    posterior.observe({&points[i / 2], i % 2 ? 1u : 6u}, values.back(), error_variance_of(i));
  }
  const std::vector<Site>& sites = posterior.sites();
  const auto weights = posterior.weights();
  const auto lower = posterior.inverse();
  const auto inverse = [&](std::size_t i, std::size_t j) {
    return lower[std::max(i, j)][std::min(i, j)];
  };
  const auto of_scores = [&](std::size_t i, std::size_t j) {
    return prior.covariance(sites[i], sites[j]) + (i == j) * error_variance_of(i);
  };
  const Site first{&points[3]}, second{&points[30]};
  double mean = 0, covariance = prior.covariance(first, second);
  for (std::size_t i = 0; i < sites.size(); ++i) {
    double value = 0;
    for (std::size_t j = 0; j < sites.size(); ++j) {
      double product = 0;
      for (std::size_t k = 0; k < sites.size(); ++k) product += of_scores(i, k) * inverse(k, j);
      check(near(product, i == j));
      value += of_scores(i, j) * weights[j];
      covariance -=
          prior.covariance(first, sites[i]) * inverse(i, j) * prior.covariance(sites[j], second);
    }
    check(near(value, values[i]));
    mean += prior.covariance(second, sites[i]) * weights[i];
  }
  check(near(posterior.mean(1), mean) && near(posterior.covariance(0, 1), covariance));
}

void check_that_it_learns(Prior prior, const std::vector<Point>& points, double noise) {
  for (int step = 0; step < 8; ++step) {
    Generator generator(0, 0);
    Posterior posterior(prior);
    for (const Point& point : points) {
      for (std::size_t replicate = 0; replicate < kReplicateCount; ++replicate) {
        const double error = std::sqrt(12 * noise) * (generator.uniform() - 0.5);
        posterior.observe({&point, 1u << replicate}, point.genotype[0] + 2.0 * replicate + error);
      }
    }
    prior.learn(posterior.sites(), posterior.weights(), posterior.inverse());
  }
  check(noise / 2 < prior.noise_variance() && prior.noise_variance() < noise * 2);
}

}  // namespace

int main() {
  Space space = Space::product({3, 3, 4, 2});
  space.set_ordered({false, false, true, true});
  const Prior prior(space, kReplicateCount);
  Generator generator(1, 0);
  std::vector<Point> points;
  for (int i = 0; i < 31; ++i) points.push_back(prior.locate(space.sample(generator)));
  check_against_the_definition(prior, points);
  for (double noise : {0.02, 3.0}) check_that_it_learns(prior, points, noise);
}
