// Sums, gates, transposition and the optimiser's step.
#pragma once

#include "square.hpp"

namespace nasnoise::train::NASNOISE_SET {

inline void add(std::size_t count, const float* a, const float* b, float scale, float* out) {
  std::size_t i = 0;
  for (; i + 4 * kWideLanes <= count; i += 4 * kWideLanes) {
    NASNOISE_UNROLL for (int v = 0; v < 4 * kWideLanes; v += kWideLanes) {
      store(out + i + v,
            (b ? load<Wide>(a + i + v) + load<Wide>(b + i + v) : load<Wide>(a + i + v)) * scale);
    }
  }
  for (; i < count; ++i) out[i] = (b ? a[i] + b[i] : a[i]) * scale;
}

inline void fork(std::size_t count, float* x, float scale, float* copy, bool accumulate) {
  for (std::size_t i = 0; i < count; i += kWideLanes) {
    const Wide value = load<Wide>(x + i) * scale;
    if (scale != 1) store(x + i, value);
    store(copy + i, accumulate ? value + load<Wide>(copy + i) : value);
  }
}

// These vectors hold at most 64 values, and a block has a multiple of 64, so none is left over.
inline constexpr int kVectorsAtOnce = kWideLanes > 8 ? 4 : 8;

inline void pool(int blocks, int size, const float* a, const float* b, float scale, float* out) {
  for (int i = 0; i < size; ++i) out[i] = 0;
  constexpr int kStretch = 8;
  for (std::ptrdiff_t first = 0; first < blocks; first += kStretch) {
    const std::ptrdiff_t last = first + kStretch < blocks ? first + kStretch : blocks;
    for (int column = 0; column < size; column += kVectorsAtOnce * kWideLanes) {
      Wide sums[kVectorsAtOnce] = {};
      for (std::ptrdiff_t at = first * size + column; at < last * size; at += size) {
        NASNOISE_UNROLL for (int v = 0; v < kVectorsAtOnce; ++v) {
          const std::ptrdiff_t i = at + v * kWideLanes;
          sums[v] =
              b ? fma(load<Wide>(a + i), load<Wide>(b + i), sums[v]) : sums[v] + load<Wide>(a + i);
        }
      }
      NASNOISE_UNROLL for (int v = 0; v < kVectorsAtOnce; ++v)
          add_to(out + column + v * kWideLanes, sums[v]);
    }
  }
  add(size, out, nullptr, scale, out);
}

inline void gate(int blocks, int size, const float* x, const float* gate, const float* shift,
                 float* out) {
  for (int block = 0; block < blocks; ++block, x += size, out += size) {
    for (int first = 0; first < size; first += kVectorsAtOnce * kWideLanes) {
      NASNOISE_UNROLL for (int v = 0; v < kVectorsAtOnce; ++v) {
        const int i = first + v * kWideLanes;
        store(out + i, shift ? fma(load<Wide>(x + i), load<Wide>(gate + i), load<Wide>(shift + i))
                             : load<Wide>(x + i) * load<Wide>(gate + i));
      }
    }
  }
}

NASNOISE_INLINE void transpose_square(Vec (&v)[kLanes]) {
  // Interleaving twice transposes each 4×4 quarter.
  for (int round = 0; round < 2; ++round) {
    Vec mixed[kLanes];
    NASNOISE_UNROLL for (int i = 0; i < kLanes; i += 2) {
      const int source = i / 4 * 4 + i % 4 / 2;
#if NASNOISE_LANES == 4
      mixed[i] = shuffle<0, 4, 1, 5>(v[source], v[source + 2]);
      mixed[i + 1] = shuffle<2, 6, 3, 7>(v[source], v[source + 2]);
#else
      mixed[i] = shuffle<0, 8, 1, 9, 4, 12, 5, 13>(v[source], v[source + 2]);
      mixed[i + 1] = shuffle<2, 10, 3, 11, 6, 14, 7, 15>(v[source], v[source + 2]);
#endif
    }
    NASNOISE_UNROLL for (int i = 0; i < kLanes; ++i) v[i] = mixed[i];
  }
#if NASNOISE_LANES != 4
  NASNOISE_UNROLL for (int i = 0; i < 4; ++i) {
    const Vec top = v[i], bottom = v[i + 4];
    v[i] = shuffle<0, 1, 2, 3, 8, 9, 10, 11>(top, bottom);
    v[i + 4] = shuffle<4, 5, 6, 7, 12, 13, 14, 15>(top, bottom);
  }
#endif
}

inline void transpose(int rows, int columns, const float* from, std::ptrdiff_t from_stride,
                      float* to, std::ptrdiff_t to_stride) {
  const int whole_rows = rows / kLanes * kLanes, whole_columns = columns / kLanes * kLanes;
  for (int row = 0; row < whole_rows; row += kLanes) {
    for (int column = 0; column < whole_columns; column += kLanes) {
      Vec square[kLanes];
      NASNOISE_UNROLL for (int i = 0; i < kLanes; ++i) {
        square[i] = load(from + (row + i) * from_stride + column);
      }
      transpose_square(square);
      NASNOISE_UNROLL for (int i = 0; i < kLanes; ++i) {
        store(to + (column + i) * to_stride + row, square[i]);
      }
    }
  }
  for (int row = whole_columns == columns ? whole_rows : 0; row < rows; ++row) {
    for (int column = row < whole_rows ? whole_columns : 0; column < columns; ++column) {
      to[column * to_stride + row] = from[row * from_stride + column];
    }
  }
}

inline void transpose_each(std::size_t count, int rows, int columns, const float* from, float* to) {
  for (; count > 0; --count, from += rows * columns, to += rows * columns) {
#if NASNOISE_LANES == 16
    if (rows == 8 && columns == 8) {
      const Quads quads = Quads::read<8>(from);
      NASNOISE_UNROLL for (int half = 0; half < 2; ++half) {
        const Wide upper = quads.parts[half], lower = quads.parts[half + 2];
        store(to + 32 * half,
              shuffle<0, 4, 8, 12, 16, 20, 24, 28, 1, 5, 9, 13, 17, 21, 25, 29>(upper, lower));
        store(to + 32 * half + 16,
              shuffle<2, 6, 10, 14, 18, 22, 26, 30, 3, 7, 11, 15, 19, 23, 27, 31>(upper, lower));
      }
      continue;
    }
#endif
    transpose(rows, columns, from, columns, to, rows);
  }
}

inline double squared_norm(std::size_t count, const float* values) {
  constexpr std::size_t kStretch = 4096;  // short enough for single precision
  double total = 0;
  for (std::size_t first = 0; first < count; first += kStretch) {
    const std::size_t last = first + kStretch < count ? first + kStretch : count;
    Vec parts[kParts];
    for (int part = 0; part < kParts; ++part) {
      Vec sums[8] = {};
      for (std::size_t i = first + part * kLanes; i < last; i += 8 * kSummedLanes) {
        NASNOISE_UNROLL for (int v = 0; v < 8; ++v) {
          const Vec value = load(values + i + v * kSummedLanes);
          sums[v] = fma(value, value, sums[v]);
        }
      }
      parts[part] = sum_of_samples(sums);
    }
    total += sum_of_lanes(parts);
  }
  return total;
}

inline void nesterov(const SgdStep& step, std::size_t count, float* weights, float* velocity,
                     float* gradient) {
  const Wide descent = splat<Wide>(-step.rate), momentum = splat<Wide>(step.momentum),
             decay = splat<Wide>(step.weight_decay), scale = splat<Wide>(step.gradient_scale);
  for (std::size_t i = 0; i < count; i += kWideLanes) {
    const Wide weight = load<Wide>(weights + i);
    const Wide slope = fma(weight, decay, load<Wide>(gradient + i) * scale);
    const Wide speed = fma(load<Wide>(velocity + i), momentum, slope);
    store(velocity + i, speed);
    store(weights + i, fma(fma(speed, momentum, slope), descent, weight));
    store(gradient + i, Wide{});
  }
}

inline double spin(long rounds) {
  constexpr int kChains = kRegisters - 4;
  volatile float opaque = 0.5f;
  const Wide factor = splat<Wide>(opaque);
  Wide chains[kChains];
  for (Wide& chain : chains) chain = splat<Wide>(opaque);
  for (long round = 0; round < rounds; ++round) {
    // The chains stay in registers only if the loop is unrolled in full.
#pragma GCC unroll 32
    for (Wide& chain : chains) chain = fma(chain, factor, factor);
  }
  for (const Wide& chain : chains) {
    for (int lane = 0; lane < kWideLanes; ++lane) opaque = chain[lane];
  }
  return 2.0 * kWideLanes * kChains * rounds;
}

}  // namespace nasnoise::train::NASNOISE_SET
