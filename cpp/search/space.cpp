#include "space.hpp"

#include <algorithm>
#include <array>
#include <charconv>
#include <stdexcept>

namespace nasnoise::search {

void name_architecture(std::span<const std::int64_t, 2 * kCells> positions, std::string& name) {
  constexpr unsigned kDeepestLevel = 5;
  constexpr int kLevelChange[] = {0, 1, -1};
  char text[3 * kCells];
  std::size_t length = 0;
  unsigned level = 0;
  for (std::size_t cell = 0; cell < kCells; ++cell) {
    std::uint64_t move = positions[cell];
    const std::uint64_t block = positions[kCells + cell];
    if (move > 2 || block > 4) throw std::invalid_argument("a move is 0 to 2, a block 0 to 4");
    // Going up from level 0 wraps around, so one comparison repairs both ends.
    move *= level + kLevelChange[move] <= kDeepestLevel;
    level += kLevelChange[move];
    text[length] = "ndu"[move];
    text[length + 1] = "IVRXE"[block];
    text[length + 2] = '-';
    length += 3 * ((move | block) != 0);
  }
  length ? name.assign(text, length - 1) : name.assign("stem");
}

Space::Space(std::vector<int> cardinalities) : cardinalities_(std::move(cardinalities)) {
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

Space Space::architectures(std::vector<std::vector<int>> choices) {
  if (choices.size() != 2 * kCells) throw std::invalid_argument("a genotype has 24 positions");
  std::vector<int> cardinalities;
  for (const auto& values : choices) {
    if (values.size() != 1) cardinalities.push_back(static_cast<int>(values.size()));
  }
  Space space(std::move(cardinalities));
  space.choices_ = std::move(choices);
  return space;
}

void Space::name(const Genotype& genotype, std::string& name) const {
  // Without branches, so that it vectorises: mixing names far more genotypes than it pays for.
  unsigned invalid = genotype.size() != cardinalities_.size(), over_nine = 0;
  for (std::size_t i = 0; i < std::min(genotype.size(), cardinalities_.size()); ++i) {
    invalid |= static_cast<unsigned>(genotype[i]) >= static_cast<unsigned>(cardinalities_[i]);
    over_nine |= genotype[i] > 9;
  }
  if (invalid) throw std::invalid_argument("the genotype is not a point of the space");

  if (choices_.empty() && !over_nine) {
    name.resize(2 * genotype.size());
    char* end = name.data();
    for (int value : genotype) *end++ = static_cast<char>('0' + value), *end++ = ',';
    return name.pop_back();
  }
  if (choices_.empty()) {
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
  auto variable = genotype.begin();
  for (std::size_t i = 0; i < positions.size(); ++i) {
    positions[i] = choices_[i][choices_[i].size() > 1 ? *variable++ : 0];
  }
  name_architecture(positions, name);
}

Genotype Space::sample(Generator& generator) const {
  if (!members_.empty()) return members_[generator.below(members_.size())];
  Genotype genotype = cardinalities_;
  for (int& value : genotype) value = static_cast<int>(generator.below(value));
  return genotype;
}

std::vector<std::size_t> one_hot_offsets(const std::vector<int>& cardinalities) {
  std::vector<std::size_t> offsets{0};
  for (int cardinality : cardinalities) offsets.push_back(offsets.back() + cardinality);
  return offsets;
}

}  // namespace nasnoise::search
