// A Gaussian process's belief in the merits of some candidates, kept up to date as scores arrive.
#pragma once

#include "prior.hpp"

namespace nasnoise::search {

// All sums have a fixed order, which a linear algebra library would not promise.
class Posterior {
 public:
  explicit Posterior(const Prior& prior) : prior_(prior) {}

  // `error_variance` is the variance of the value's own error. Without it, a site is observed only
  // once.
  void observe(const Site& site, double value, double error_variance = 0);
  // Makes the point the next candidate.
  void follow(const Point& point);

  const std::vector<Site>& sites() const { return sites_; }
  std::size_t candidates() const { return candidates_.size(); }
  double mean(std::size_t candidate) const { return candidates_[candidate].mean; }
  double covariance(std::size_t a, std::size_t b) const {
    return candidates_[std::max(a, b)].covariances[std::min(a, b)];
  }
  // The standard deviation of one's merit minus the other's. It is never 0.
  double gap_deviation(std::size_t a, std::size_t b) const;

  // The lower triangle of the inverse covariance of the observations, and they times that inverse.
  std::vector<std::vector<double>> inverse() const;
  std::vector<double> weights() const;

 private:
  struct Candidate {
    Site site;
    double mean;
    std::vector<double> whitened;     // its covariances with the observations
    std::vector<double> covariances;  // with the candidates up to itself
  };

  std::vector<double> whiten(const Site& site) const;

  Prior prior_;
  std::vector<Site> sites_;
  std::vector<std::vector<double>> factor_;  // Cholesky's, by rows
  std::vector<double> whitened_;             // the observed values
  std::vector<Candidate> candidates_;
};

}  // namespace nasnoise::search
