#include "space.hpp"

#include <algorithm>
#include <array>
#include <charconv>
#include <stdexcept>
#include <utility>

namespace nasnoise::search {

Space::Space(std::vector<int> cardinalities)
    : cardinalities_(std::move(cardinalities)), ordered_(cardinalities_.size()) {
  if (cardinalities_.empty()) throw std::invalid_argument("a space needs a variable");
  for (int cardinality : cardinalities_) {
    if (cardinality < 1) throw std::invalid_argument("a variable needs a value");
  }
}

Space Space::product(std::vector<int> cardinalities) { return Space(std::move(cardinalities)); }

Space Space::listed(std::vector<int> cardinalities, std::vector<Genotype> members) {
  if (members.empty()) throw std::invalid_argument("a listed space needs a member");
  Space space(std::move(cardinalities));
  std::string name;
  for (const Genotype& member : members) {
    space.name(member, name);
    space.names_.insert(name);
  }
  space.members_ = std::move(members);
  return space;
}

Space Space::configurations(std::vector<int> cardinalities, std::vector<Position> positions,
                            std::vector<NamePart> parts) {
  Space space(std::move(cardinalities));
  const auto fits = [&](std::size_t variable, std::size_t values) {
    return std::cmp_equal(space.cardinalities_.at(variable), values);
  };
  bool sound = positions.size() == 2 * kCells;
  for (const auto& [variable, values] : positions) {
    sound = sound && (variable ? fits(*variable, values.size()) : values.size() == 1);
  }
  for (const auto& [variable, texts] : parts) sound = sound && fits(variable, texts.size());
  if (!sound) throw std::invalid_argument("the positions and parts do not fit the variables");
  space.positions_ = std::move(positions);
  space.parts_ = std::move(parts);
  return space;
}

Space Space::within(std::vector<Range> ranges) const {
  Space space = *this;
  space.ranges_ = std::move(ranges);
  return space;
}

void Space::set_ordered(std::vector<bool> ordered) {
  if (ordered.size() != ordered_.size()) throw std::invalid_argument("each variable needs a flag");
  ordered_ = std::move(ordered);
}

bool Space::varies_hyperparameters() const {
  return std::ranges::any_of(parts_, [](const NamePart& part) { return part.second.size() > 1; });
}

bool Space::is_within_ranges(const std::string& name) const {
  Configuration configuration;
  if (!read_name(name, parts_, configuration)) return false;
  const std::vector<int> traits = traits_of(configuration);
  return std::ranges::equal(traits, ranges_, [](int trait, const Range& range) {
    return range.first <= trait && trait <= range.second;
  });
}

void Space::name(const Genotype& genotype, std::string& name) const {
  // Without branches, so that it vectorises: mixing names far more genotypes than it pays for.
  unsigned invalid = genotype.size() != cardinalities_.size(), over_nine = 0;
  for (std::size_t i = 0; i < std::min(genotype.size(), cardinalities_.size()); ++i) {
    invalid |= static_cast<unsigned>(genotype[i]) >= static_cast<unsigned>(cardinalities_[i]);
    over_nine |= genotype[i] > 9;
  }
  if (invalid) throw std::invalid_argument("the genotype is not a point of the space");

  if (positions_.empty() && !over_nine) {
    name.resize(2 * genotype.size());
    char* end = name.data();
    for (int value : genotype) *end++ = static_cast<char>('0' + value), *end++ = ',';
    return name.pop_back();
  }
  if (positions_.empty()) {
    constexpr std::size_t kMostDigits = 10;
    name.resize(genotype.size() * (kMostDigits + 1));
    char* end = name.data();
    for (int value : genotype) {
      end = std::to_chars(end, end + kMostDigits, value).ptr;
      *end++ = ',';
    }
    name.resize(end - name.data() - 1);
    return;
  }
  std::array<std::int64_t, 2 * kCells> positions;
  for (std::size_t i = 0; i < positions.size(); ++i) {
    const auto& [variable, values] = positions_[i];
    positions[i] = values[variable ? genotype[*variable] : 0];
  }
  name_network(positions, name);
  for (const auto& [variable, texts] : parts_) name += texts[genotype[variable]];
}

Genotype Space::sample(Generator& generator) const {
  if (!members_.empty()) return members_[generator.below(members_.size())];
  constexpr int kMostDraws = 1'000'000;
  std::string drawn;
  for (int draw = 0; draw < kMostDraws; ++draw) {
    Genotype genotype = cardinalities_;
    for (int& value : genotype) value = static_cast<int>(generator.below(value));
    if (ranges_.empty()) return genotype;
    name(genotype, drawn);
    if (is_within_ranges(drawn)) return genotype;
  }
  throw TooNarrow();
}

std::vector<std::size_t> one_hot_offsets(const std::vector<int>& cardinalities) {
  std::vector<std::size_t> offsets{0};
  for (int cardinality : cardinalities) offsets.push_back(offsets.back() + cardinality);
  return offsets;
}

}  // namespace nasnoise::search
