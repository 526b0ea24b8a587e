#include "posterior.hpp"

#include <algorithm>
#include <cmath>

namespace nasnoise::search {
namespace {

constexpr double kVarianceFloor = 1e-9;

// In eight lanes, so that it vectorises without the compiler's leave to reorder.
double dot(const double* a, const double* b, std::size_t size) {
  constexpr std::size_t kLanes = 8;
  double lanes[kLanes] = {}, rest = 0;
  for (; size >= kLanes; size -= kLanes, a += kLanes, b += kLanes) {
    for (std::size_t lane = 0; lane < kLanes; ++lane) lanes[lane] += a[lane] * b[lane];
  }
  for (std::size_t i = 0; i < size; ++i) rest += a[i] * b[i];
  return ((lanes[0] + lanes[4]) + (lanes[2] + lanes[6])) +
         ((lanes[1] + lanes[5]) + (lanes[3] + lanes[7])) + rest;
}

double dot(const std::vector<double>& a, const std::vector<double>& b) {
  return dot(a.data(), b.data(), a.size());
}

}  // namespace

std::vector<double> Posterior::whiten(const Site& site) const {
  std::vector<double> row(sites_.size());
  for (std::size_t i = 0; i < row.size(); ++i) row[i] = prior_.covariance(site, sites_[i]);
  for (std::size_t i = 0; i < row.size(); ++i) {
    row[i] = (row[i] - dot(factor_[i].data(), row.data(), i)) / factor_[i][i];
  }
  return row;
}

void Posterior::observe(const Site& site, double value, double error_variance) {
  std::vector<double> row = whiten(site);
  const double deviation = std::sqrt(
      std::max(prior_.covariance(site, site) + error_variance - dot(row, row), kVarianceFloor));
  const double surprise = (value - dot(row, whitened_)) / deviation;
  std::vector<double> gains;
  for (Candidate& candidate : candidates_) {
    const double gain =
        (prior_.covariance(site, candidate.site) - dot(row, candidate.whitened)) / deviation;
    gains.push_back(gain);
    candidate.whitened.push_back(gain);
    candidate.mean += gain * surprise;
    for (std::size_t i = 0; i < gains.size(); ++i) candidate.covariances[i] -= gain * gains[i];
  }
  row.push_back(deviation);
  factor_.push_back(std::move(row));
  whitened_.push_back(surprise);
  sites_.push_back(site);
}

void Posterior::follow(const Point& point) {
  const Site site{&point};
  std::vector<double> row = whiten(site);
  const double mean = dot(row, whitened_);
  Candidate& added = candidates_.emplace_back(Candidate{site, mean, std::move(row), {}});
  added.covariances.reserve(candidates_.size());
  for (const Candidate& other : candidates_) {
    added.covariances.push_back(prior_.covariance(site, other.site) -
                                dot(added.whitened, other.whitened));
  }
}

double Posterior::gap_deviation(std::size_t a, std::size_t b) const {
  return std::sqrt(
      std::max(covariance(a, a) + covariance(b, b) - 2 * covariance(a, b), kVarianceFloor));
}

std::vector<std::vector<double>> Posterior::inverse() const {
  const std::size_t size = sites_.size();
  // The columns of the factor's inverse, each from the diagonal down.
  std::vector<std::vector<double>> columns(size), rows(size);
  for (std::size_t j = 0; j < size; ++j) {
    columns[j].resize(size - j);
    for (std::size_t i = j; i < size; ++i) {
      columns[j][i - j] =
          ((i == j) - dot(&factor_[i][j], columns[j].data(), i - j)) / factor_[i][i];
    }
  }
  for (std::size_t i = 0; i < size; ++i) {
    rows[i].resize(i + 1);
    for (std::size_t j = 0; j <= i; ++j)
      rows[i][j] = dot(columns[i].data(), &columns[j][i - j], size - i);
  }
  return rows;
}

std::vector<double> Posterior::weights() const {
  std::vector<double> weights = whitened_;
  for (std::size_t i = weights.size(); i-- > 0;) {
    const double weight = weights[i] /= factor_[i][i];
    for (std::size_t j = 0; j < i; ++j) weights[j] -= weight * factor_[i][j];
  }
  return weights;
}

}  // namespace nasnoise::search
