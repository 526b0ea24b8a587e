// Matrix products with 8 columns, on registers of 16 lanes. A row would fill half a register, so
// each register holds two columns of all eight rows instead. Every sum is the same chain of
// multiply-adds as in a Tile, and so has the same bits.
//
// A quad is four neighbouring lanes. Shuffles within quads and loads of a repeated pair run beside
// the multiply-adds at no cost, so the inner loops use little else.
#pragma once

#include "simd.hpp"

#if NASNOISE_LANES == 16

namespace nasnoise::train::NASNOISE_SET {

inline constexpr int kSquare = 8 * 8;

// Quads 0 to 3 are a's, and 4 to 7 are b's.
template <int... kQuads>
NASNOISE_INLINE Wide pick_quads(Wide a, Wide b) {
  constexpr int q[] = {4 * kQuads...};
  return shuffle<q[0], q[0] + 1, q[0] + 2, q[0] + 3, q[1], q[1] + 1, q[1] + 2, q[1] + 3,  //
                 q[2], q[2] + 1, q[2] + 2, q[2] + 3, q[3], q[3] + 1, q[3] + 2, q[3] + 3>(a, b);
}

// Each quad takes lanes i and j of a's quad, and then those of b's.
template <int i, int j>
NASNOISE_INLINE Wide mix_quads(Wide a, Wide b) {
#ifdef __AVX512F__
  return _mm512_maskz_shuffle_ps(0xffff, a, b, (i + 4 * j) * 0x11);
#else
  return shuffle<i, j, i + 16, j + 16, i + 4, j + 4, i + 20, j + 20,  //
                 i + 8, j + 8, i + 24, j + 24, i + 12, j + 12, i + 28, j + 28>(a, b);
#endif
}

// Fills a register with copies of two neighbouring values.
NASNOISE_INLINE Wide repeat_pair(const float* values) {
  using Pairs = double __attribute__((vector_size(64)));
  double pair;
  __builtin_memcpy(&pair, values, sizeof pair);
  return (Wide)Pairs{pair, pair, pair, pair, pair, pair, pair, pair};
}

// The upper lanes of the result are undefined.
NASNOISE_INLINE Wide widen(Vec v) {
#ifdef __AVX512F__
  return _mm512_castps256_ps512(v);
#else
  return Wide{v[0], v[1], v[2], v[3], v[4], v[5], v[6], v[7]};
#endif
}

// The left factor of a product: an 8×8 matrix, four rows by four columns in each register.
struct Quads {
  Wide parts[4];  // upper left, upper right, lower left, lower right

  // Reads channels 8 * slice to 8 * slice + 7 of a block that has 8 or 16 channels.
  template <int kChannels>
  static NASNOISE_INLINE Quads read(const float* block, int slice = 0) {
    Wide rows[4];
    NASNOISE_UNROLL for (int i = 0; i < 4; ++i, block += 2 * kChannels) {
      rows[i] = load<Wide>(block);
      if constexpr (kChannels == 16) {
        const Wide next = load<Wide>(block + 16);
        rows[i] =
            slice ? pick_quads<2, 3, 6, 7>(rows[i], next) : pick_quads<0, 1, 4, 5>(rows[i], next);
      }
    }
    return {{pick_quads<0, 2, 4, 6>(rows[0], rows[1]), pick_quads<1, 3, 5, 7>(rows[0], rows[1]),
             pick_quads<0, 2, 4, 6>(rows[2], rows[3]), pick_quads<1, 3, 5, 7>(rows[2], rows[3])}};
  }

  // Each row's value twice, in the order of a Square's rows.
  template <int kColumn>
  NASNOISE_INLINE Wide column() const {
    return mix_quads<kColumn % 4, kColumn % 4>(parts[kColumn / 4], parts[kColumn / 4 + 2]);
  }

  NASNOISE_INLINE const float* at(int row, int column) const {
    return reinterpret_cast<const float*>(parts + row / 4 * 2 + column / 4) + row % 4 * 4 +
           column % 4;
  }
};

// Eight lanes from kFirst on, each twice, in the order of a Square's rows.
template <int kFirst>
NASNOISE_INLINE Wide as_column(Wide v) {
  constexpr int i = kFirst;
  return shuffle<i, i, i + 4, i + 4, i + 1, i + 1, i + 5, i + 5,  //
                 i + 2, i + 2, i + 6, i + 6, i + 3, i + 3, i + 7, i + 7>(v, v);
}

// An 8×8 matrix. Each register has two columns of the rows 0, 4, 1, 5, 2, 6, 3 and 7.
struct Square {
  Wide parts[4] = {};

  NASNOISE_INLINE void add_outer(Wide column, const float* row) {
    NASNOISE_UNROLL for (int p = 0; p < 4; ++p) {
      parts[p] = fma(column, repeat_pair(row + 2 * p), parts[p]);
    }
  }

  NASNOISE_INLINE void add_outer(Wide column, const Quads& rows, int row) {
    NASNOISE_UNROLL for (int p = 0; p < 4; ++p) {
      parts[p] = fma(column, repeat_pair(rows.at(row, 2 * p)), parts[p]);
    }
  }

  // this += x^T * dy, for two blocks with 8 channels
  NASNOISE_INLINE void add_transposed_product(const float* x, const float* dy) {
    NASNOISE_UNROLL for (int at = 0; at < kSquare; at += 16) {
      const Wide samples = load<Wide>(x + at);
      add_outer(as_column<0>(samples), dy + at);
      add_outer(as_column<8>(samples), dy + at + 8);
    }
  }

  // Rows 2 * pair and 2 * pair + 1, one after the other.
  NASNOISE_INLINE Wide two_rows(int pair) const {
    const auto half = [=, this](int p) __attribute__((always_inline)) {
      return pair < 2 ? mix_quads<0, 1>(parts[p], parts[p + 1])
                      : mix_quads<2, 3>(parts[p], parts[p + 1]);
    };
    return pair % 2 ? pick_quads<2, 6, 3, 7>(half(0), half(2))
                    : pick_quads<0, 4, 1, 5>(half(0), half(2));
  }

  NASNOISE_INLINE void write(float* to, bool accumulate) const {
    NASNOISE_UNROLL for (int pair = 0; pair < 4; ++pair) {
      store_or_add(to + 16 * pair, two_rows(pair), accumulate);
    }
  }
};

template <class M, class = decltype(M::parts)>
NASNOISE_INLINE M operator+(const M& a, const M& b) {
  return {{a.parts[0] + b.parts[0], a.parts[1] + b.parts[1], a.parts[2] + b.parts[2],
           a.parts[3] + b.parts[3]}};
}

template <class M, class = decltype(M::parts)>
NASNOISE_INLINE M operator-(const M& a, const M& b) {
  return {{a.parts[0] - b.parts[0], a.parts[1] - b.parts[1], a.parts[2] - b.parts[2],
           a.parts[3] - b.parts[3]}};
}

// Two products that advance together. One alone would wait for its own last multiply-adds.
struct TwoSquares {
  Square first, second;

  // Adds x * filter to the first and z * filter to the second, for blocks x and z and one tap.
  template <int kInputs>
  NASNOISE_INLINE void add_products(const float* x, const float* z, const float* filter) {
    if constexpr (kInputs == 1) {
      first.add_outer(as_column<0>(widen(load(x))), filter);
      second.add_outer(as_column<0>(widen(load(z))), filter);
    } else {
      NASNOISE_UNROLL for (int slice = 0; slice < kInputs / 8; ++slice) {
        add_products(Quads::read<kInputs>(x, slice), Quads::read<kInputs>(z, slice),
                     filter + slice * kSquare);
      }
    }
  }

  template <int kColumn = 0>
  NASNOISE_INLINE void add_products(const Quads& x, const Quads& z, const float* filter) {
    first.add_outer(x.column<kColumn>(), filter);
    second.add_outer(z.column<kColumn>(), filter);
    if constexpr (kColumn < 7) add_products<kColumn + 1>(x, z, filter + 8);
  }

  // Adds the upper and the lower half of x^T * dy, for a block x with 16 channels.
  NASNOISE_INLINE void add_transposed_product(const float* x, const float* dy) {
    NASNOISE_UNROLL for (int n = 0; n < kGroup; ++n) {
      const Wide sample = load<Wide>(x + 16 * n);
      first.add_outer(as_column<0>(sample), dy + 8 * n);
      second.add_outer(as_column<8>(sample), dy + 8 * n);
    }
  }
};

}  // namespace nasnoise::train::NASNOISE_SET

#endif
