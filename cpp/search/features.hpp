// What the surrogate knows of an architecture. Stored surrogates index these lists, so entries may
// be appended, but never changed or moved.
#pragma once

#include <array>
#include <cstdint>
#include <string_view>
#include <vector>

namespace nasnoise::search {

enum Move { kNormal, kDown, kUp };
enum Block { kIdentity, kVgg, kResNet, kXception, kEfficientNet };

struct Cell {
  Move move;
  Block block;
  int level;  // of its input, where its block works
  int output_level() const { return level + (move == kDown) - (move == kUp); }
};

// False unless the name is a canonical architecture.
bool read_cells(std::string_view name, std::vector<Cell>& cells);

std::vector<float> features_of(const std::vector<Cell>& cells);

// Two architectures are kin of some kind if they have the same key for it. Kin share part of their
// luck on a replicate, since one seed gives them many of the same initial weights.
inline constexpr std::size_t kKinds = 11;
std::array<std::uint64_t, kKinds> kin_of(const std::vector<Cell>& cells);

}  // namespace nasnoise::search
