// Genotypes laid out for comparing one other with all of them.
#pragma once

#include <cstdint>
#include <utility>

#include "space.hpp"

namespace nasnoise::search {

// Values and the number of variables are below 2^15.
class PointSet {
 public:
  explicit PointSet(std::size_t variables) : columns_(variables), compared_(variables, -1) {}

  // Becomes some points of another set.
  void assign(const PointSet& all, std::span<const std::size_t> chosen) {
    const auto pick = [&](const std::vector<std::int16_t>& from, std::vector<std::int16_t>& to) {
      to.resize(chosen.size());
      for (std::size_t i = 0; i < chosen.size(); ++i) to[i] = from[chosen[i]];
    };
    for (std::size_t v = 0; v < columns_.size(); ++v) pick(all.columns_[v], columns_[v]);
    pick(all.matches_, matches_);
    compared_ = all.compared_;
  }

  void add(const Genotype& point) {
    matches_.push_back(0);
    for (std::size_t v = 0; v < point.size(); ++v) {
      columns_[v].push_back(static_cast<std::int16_t>(point[v]));
      matches_.back() += point[v] == compared_[v];
    }
  }

  // For each point, the number of variables in which it equals `genotype`. Mixing changes few
  // variables at a time, so only those that differ from the last call's are gone through.
  std::span<const std::int16_t> matches(const Genotype& genotype) const {
    for (std::size_t v = 0; v < genotype.size(); ++v) {
      if (genotype[v] == compared_[v]) continue;
      const auto now = static_cast<std::int16_t>(genotype[v]);
      const auto before = static_cast<std::int16_t>(std::exchange(compared_[v], now));
      const std::int16_t* const column = columns_[v].data();
      for (std::size_t i = 0; i < matches_.size(); ++i) {
        matches_[i] += (column[i] == now) - (column[i] == before);
      }
    }
    return matches_;
  }

 private:
  std::vector<std::vector<std::int16_t>> columns_;  // by variable, so that comparing vectorises
  mutable Genotype compared_;
  mutable std::vector<std::int16_t> matches_;
};

}  // namespace nasnoise::search
