// The part of a matrix product that stays in registers. Each sum is one chain of multiply-adds, so
// the shape of a tile changes the speed and no bit.
#pragma once

#include "channels.hpp"
#include "square.hpp"

namespace nasnoise::train::NASNOISE_SET {

// The gradient's norm is summed in stored order, so instruction sets that must give the same bits
// need panels of the same width.
inline constexpr int kWidestPanel = 2 * kSummedLanes;

constexpr int panel_width(int outputs) { return outputs % kWidestPanel == 0 ? kWidestPanel : 8; }

// kWidth output channels, of one panel or several, for as many rows as the registers hold.
template <int kColumns>
struct Tile {
  using V = VectorFor<kColumns>;
  static constexpr int kWidth = kColumns, kPanel = panel_width(kWidth);
  static constexpr int kStep = kLanesOf<V>, kVectors = kWidth / kStep;
  static constexpr int kHeight =
      kRegisters / 2 / kVectors < kGroup ? kRegisters / 2 / kVectors : kGroup;

  V sums[kHeight][kVectors] = {};

  // Where a vector lies in a row whose panels are `next_panel` apart.
  static constexpr std::ptrdiff_t column(int v, std::ptrdiff_t next_panel) {
    return v * kStep / kPanel * next_panel + v * kStep % kPanel;
  }

  // sums[row] += a[row * stride] * b
  NASNOISE_INLINE void add_outer(const float* a, std::ptrdiff_t stride, const float* b,
                                 std::ptrdiff_t next_panel) {
    V right[kVectors];
    NASNOISE_UNROLL for (int v = 0; v < kVectors; ++v) right[v] =
        load<V>(b + column(v, next_panel));
    NASNOISE_UNROLL for (int row = 0; row < kHeight; ++row) {
      const V left = splat<V>(a[row * stride]);
      NASNOISE_UNROLL for (int v = 0; v < kVectors; ++v) {
        sums[row][v] = fma(left, right[v], sums[row][v]);
      }
    }
  }

#if NASNOISE_LANES == 16
  // With one vector in a row, a load for each multiply-add would be the limit. So every other row
  // loads two of its values at once, and shuffles them apart.
  NASNOISE_INLINE void add_two_outers(const float* a, std::ptrdiff_t stride, const float* b) {
    Wide left[kHeight][2];
    NASNOISE_UNROLL for (int row = 0; row < kHeight; row += 2, a += 2 * stride) {
      const Wide pair = repeat_pair(a);
      left[row][0] = mix_quads<0, 0>(pair, pair), left[row][1] = mix_quads<1, 1>(pair, pair);
      left[row + 1][0] = splat<Wide>(a[stride]), left[row + 1][1] = splat<Wide>(a[stride + 1]);
    }
    NASNOISE_UNROLL for (int i = 0; i < 2; ++i) {
      NASNOISE_UNROLL for (int row = 0; row < kHeight; ++row) {
        sums[row][0] = fma(left[row][i], load<Wide>(b + i * kPanel), sums[row][0]);
      }
    }
  }
#endif

  // sums += x * filter, for kHeight samples of x and one tap
  template <int kInputs>
  NASNOISE_INLINE void add_product(const float* x, int inputs, const float* filter,
                                   std::ptrdiff_t next_panel) {
    constexpr int kRun = kInputs == 1 ? 1 : 8;
    for (int first = 0; first < inputs; first += kRun, x += kRun, filter += kRun * kPanel) {
#if NASNOISE_LANES == 16
      if constexpr (kWidth == 16 && kRun > 1) {
        NASNOISE_UNROLL for (int i = 0; i < kRun; i += 2) {
          add_two_outers(x + i, inputs, filter + i * kPanel);
        }
        continue;
      }
#endif
      NASNOISE_UNROLL for (int i = 0; i < kRun; ++i) {
        add_outer(x + i, inputs, filter + i * kPanel, next_panel);
      }
    }
  }

  // sums += x^T * dy, over the samples of one block, for kHeight channels of x
  NASNOISE_INLINE void add_transposed_product(const float* x, int inputs, const float* dy,
                                              int outputs) {
    NASNOISE_UNROLL for (int sample = 0; sample < kGroup; ++sample) {
      add_outer(x + sample * inputs, 1, dy + sample * outputs, kPanel);
    }
  }

  NASNOISE_INLINE void write(float* to, std::ptrdiff_t stride, std::ptrdiff_t next_panel,
                             bool accumulate) const {
    NASNOISE_UNROLL for (int row = 0; row < kHeight; ++row) {
      NASNOISE_UNROLL for (int v = 0; v < kVectors; ++v) {
        store_or_add(to + row * stride + column(v, next_panel), sums[row][v], accumulate);
      }
    }
  }
};

// A tile for add_transposed_product() alone.
template <class P>
struct GradientTile : P {};

#if NASNOISE_LANES == 16
// Each register holds half of the columns of two rows, which halves the loads of x.
template <>
struct GradientTile<Tile<16>> {
  Wide even[4] = {}, odd[4] = {};

  NASNOISE_INLINE void add_transposed_product(const float* x, int inputs, const float* dy,
                                              int outputs) {
    NASNOISE_UNROLL for (int sample = 0; sample < kGroup; ++sample, x += inputs, dy += outputs) {
      const Wide row = load<Wide>(dy);
      const Wide evens = shuffle<0, 0, 2, 2, 4, 4, 6, 6, 8, 8, 10, 10, 12, 12, 14, 14>(row, row);
      const Wide odds = shuffle<1, 1, 3, 3, 5, 5, 7, 7, 9, 9, 11, 11, 13, 13, 15, 15>(row, row);
      NASNOISE_UNROLL for (int p = 0; p < 4; ++p) {
        const Wide pair = repeat_pair(x + 2 * p);
        even[p] = fma(pair, evens, even[p]), odd[p] = fma(pair, odds, odd[p]);
      }
    }
  }

  NASNOISE_INLINE void write(float* to, std::ptrdiff_t stride, std::ptrdiff_t,
                             bool accumulate) const {
    NASNOISE_UNROLL for (int p = 0; p < 4; ++p, to += 2 * stride) {
      const Wide a = even[p], b = odd[p];
      store_or_add(to, shuffle<0, 16, 2, 18, 4, 20, 6, 22, 8, 24, 10, 26, 12, 28, 14, 30>(a, b),
                   accumulate);
      store_or_add(to + stride,
                   shuffle<1, 17, 3, 19, 5, 21, 7, 23, 9, 25, 11, 27, 13, 29, 15, 31>(a, b),
                   accumulate);
    }
  }
};
#endif

// Calls work<the widest tile that divides the outputs>().
template <int kWidth = (kWideLanes > 8 ? 32 : kWidestPanel), class Count, class Work>
NASNOISE_INLINE void with_tile(Count outputs, Work work) {
  if constexpr (kWidth == 8 || (kConstantOf<Count> > 0 && kConstantOf<Count> % kWidth == 0)) {
    work.template operator()<Tile<kWidth>>();
  } else if constexpr (kConstantOf<Count> > 0) {
    with_tile<kWidth / 2>(outputs, work);
  } else {
    outputs % kWidth == 0 ? work.template operator()<Tile<kWidth>>()
                          : with_tile<kWidth / 2>(outputs, work);
  }
}

}  // namespace nasnoise::train::NASNOISE_SET
