// A table's scores in memory.
#pragma once

#include <memory>
#include <shared_mutex>
#include <unordered_map>
#include <vector>

#include "oracle.hpp"

namespace nasnoise::search {

// A row for each name and a column for each replicate. It may grow while other threads read.
class Table {
 public:
  explicit Table(std::size_t width) : width_(width) {}

  std::size_t width() const { return width_; }
  void put(const std::string& name, std::size_t column, double value, double seconds);
  void read(const std::string& name, std::span<const std::size_t> columns,
            std::span<Training> trainings) const;

 private:
  std::size_t width_;
  std::unordered_map<std::string, std::size_t> row_starts_;
  std::vector<Training> trainings_;
  mutable std::shared_mutex mutex_;
};

class TableOracle : public Oracle {
 public:
  TableOracle(std::shared_ptr<const Table> table, std::vector<std::size_t> columns);

  std::size_t cells() const { return columns_.size(); }
  void answer(const std::string& name, std::span<Training> trainings) const override;

 private:
  std::shared_ptr<const Table> table_;
  std::vector<std::size_t> columns_;
};

}  // namespace nasnoise::search
