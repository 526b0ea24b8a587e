#include "linkage.hpp"

#include <algorithm>
#include <numeric>
#include <stdexcept>

#include "portable_math.hpp"

namespace nasnoise::search {
namespace {

constexpr std::size_t kMaxCounts = 10'000'000;
constexpr double kNever = -1;  // below any similarity
constexpr double kTied = 1 - 1e-6;
// Sums are kept up to date one member at a time, so an entropy of 0 comes with rounding errors.
constexpr double kNoEntropy = 1e-3;

}  // namespace

Linkage::Linkage(const std::vector<int>& cardinalities) : cardinalities_(cardinalities) {
  std::size_t total = 0;
  for (std::size_t i = 0; i < cardinalities.size(); ++i) {
    for (std::size_t j = 0; j <= i; ++j) {
      count_starts_.push_back(total);
      total += static_cast<std::size_t>(cardinalities[i]) * (i == j ? 1 : cardinalities[j]);
      if (total > kMaxCounts) {
        throw std::length_error("its variables have over 10,000,000 pairs of values");
      }
    }
  }
  counts_.resize(total);
  count_log_sums_.resize(count_starts_.size());
}

void Linkage::add(const Genotype& member) {
  const auto members = static_cast<double>(count_logs_.size());
  count_logs_.push_back(members * portable_log(members));
  for (std::size_t i = 0, pair = 0; i < member.size(); ++i) {
    for (std::size_t j = 0; j <= i; ++j, ++pair) {
      const int values = i == j ? member[i] : member[i] * cardinalities_[j] + member[j];
      const int count = ++counts_[count_starts_[pair] + values];
      count_log_sums_[pair] += count_logs_[count] - count_logs_[count - 1];
    }
  }
}

double Linkage::similarity(std::size_t i, std::size_t j) const {
  // Entropies times the number of members, which cancels.
  const auto entropy = [&](std::size_t first, std::size_t second) {
    return count_logs_.back() - count_log_sums_[pair_index(first, second)];
  };
  const double joint = entropy(std::max(i, j), std::min(i, j));
  return joint < kNoEntropy ? 0 : (entropy(i, i) + entropy(j, j)) / joint - 1;
}

std::vector<Subset> Linkage::tree(Generator& generator) const {
  const std::size_t size = cardinalities_.size();
  std::vector<Subset> clusters(size);
  std::vector<double> similarities(size * size);
  for (std::size_t i = 0; i < size; ++i) {
    clusters[i] = {i};
    for (std::size_t j = 0; j < i; ++j) {
      similarities[i * size + j] = similarities[j * size + i] = similarity(i, j);
    }
  }
  // Shuffled, so that ties do not favour variables that stand side by side.
  std::vector<std::size_t> open(size);
  std::iota(open.begin(), open.end(), 0);
  generator.shuffle(open);

  // A nearest-neighbour chain finds the merges of average linkage in quadratic time.
  std::vector<Subset> subsets;
  subsets.reserve(2 * size);
  std::vector<std::size_t> chain;
  chain.reserve(size);
  while (open.size() > 1) {
    if (chain.empty()) chain.push_back(open.front());
    const std::size_t last = chain.back();
    const std::size_t previous = chain.size() > 1 ? chain[chain.size() - 2] : size;
    double* const row = &similarities[last * size];
    std::size_t nearest = previous;
    double most = previous < size ? row[previous] : kNever;
    row[last] = kNever;
    for (std::size_t other : open) {
      nearest = row[other] > most ? other : nearest;
      most = std::max(most, row[other]);
    }
    if (nearest != previous) {
      chain.push_back(nearest);
      continue;
    }
    chain.resize(chain.size() - 2);
    std::erase(open, previous);
    Subset &merged = clusters[last], &absorbed = clusters[previous];
    // A subset is listed when it becomes a child, which leaves out the root.
    const bool listed = row[previous] < kTied;
    const double share = static_cast<double>(absorbed.size()) / (merged.size() + absorbed.size());
    for (std::size_t other : open) {
      row[other] += share * (similarities[previous * size + other] - row[other]);
      similarities[other * size + last] = row[other];
    }
    Subset parent(merged.size() + absorbed.size());
    std::ranges::copy(absorbed, std::ranges::copy(merged, parent.begin()).out);
    if (listed) {
      subsets.push_back(std::move(merged));
      subsets.push_back(std::move(absorbed));
    }
    merged = std::move(parent);
  }
  generator.shuffle(subsets);
  std::ranges::stable_sort(subsets, {}, [](const Subset& subset) { return subset.size(); });
  return subsets;
}

}  // namespace nasnoise::search
