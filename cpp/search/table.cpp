#include "table.hpp"

#include <mutex>
#include <stdexcept>

namespace nasnoise::search {

void Table::put(const std::string& name, std::size_t column, double value, double seconds) {
  if (column >= width_) throw std::invalid_argument("the table has no such column");
  const std::unique_lock lock(mutex_);
  const auto [row, added] = row_starts_.try_emplace(name, trainings_.size());
  if (added) trainings_.resize(trainings_.size() + width_);
  trainings_[row->second + column] = {value, seconds, Source::kTable};
}

void Table::read(const std::string& name, std::span<const std::size_t> columns,
                 std::span<Training> trainings) const {
  const std::shared_lock lock(mutex_);
  const auto row = row_starts_.find(name);
  if (row == row_starts_.end()) return;
  for (std::size_t cell = 0; cell < columns.size(); ++cell) {
    if (trainings[cell].source == Source::kMissing) {
      trainings[cell] = trainings_[row->second + columns[cell]];
    }
  }
}

TableOracle::TableOracle(std::shared_ptr<const Table> table, std::vector<std::size_t> columns)
    : table_(std::move(table)), columns_(std::move(columns)) {
  for (std::size_t column : columns_) {
    if (column >= table_->width()) throw std::invalid_argument("the table has no such column");
  }
}

void TableOracle::answer(const std::string& name, std::span<Training> trainings) const {
  if (trainings.size() != cells()) throw std::invalid_argument("the setup has other cells");
  table_->read(name, columns_, trainings);
}

}  // namespace nasnoise::search
