// The passes of batch normalisation, fused with the activation and the residual.
#pragma once

#include "channels.hpp"

namespace nasnoise::train::NASNOISE_SET {

// A stretch has so many values, which fit the first-level cache. Its sums then join the totals.
inline constexpr int kStretch = 2048;

// Visits a tensor in stretches, one column at a time, so that its constants and sums stay in
// registers: work(column, begin, end).
template <bool kSums, class Work>
NASNOISE_INLINE void for_each_stretch(int blocks, int channel_count, Work work) {
  with_channels(channel_count, [=](auto channels) {
    with_column(channels, [=]<class C>(C column) {
      const std::ptrdiff_t block = kGroup * channels, size = blocks * block;
      // Skipping whole cache lines halves the speed of the second-level cache. Where no sum fixes
      // the order, such columns take turns after every block.
      const bool by_block = !kSums && sizeof(typename C::V) == 64 && channels > C::kChannels;
      const std::ptrdiff_t stretch =
          block < kStretch && !by_block ? kStretch / block * block : block;
      for (std::ptrdiff_t begin = 0; begin < size; begin += stretch) {
        const std::ptrdiff_t end = begin + stretch < size ? begin + stretch : size;
        for (column.first = 0; column.first < channels; column.first += C::kChannels) {
          work(column, begin + column.first, end);
        }
      }
    });
  });
}

// Columns jump about too much for the processor to foresee the next stretch, so it is prefetched.
// Only vectors of a whole cache line do that, since narrower ones would fetch a line several times.
template <class V>
NASNOISE_INLINE void look_ahead(const float* place) {
  if constexpr (sizeof(V) == 64) prefetch(place + kStretch);
}

template <class V>
NASNOISE_INLINE V read(const float* from) {
  look_ahead<V>(from);
  return load<V>(from);
}

template <class V>
NASNOISE_INLINE void write(float* to, V value) {
  look_ahead<V>(to);
  store(to, value);
}

// Adds the sums of four rows to the column's totals.
template <class C>
NASNOISE_INLINE void add_rows(C column, const typename C::V* sums, float* totals) {
  if constexpr (C::kRows == 1) {
    add_to(totals + column.first, (sums[0] + sums[1]) + (sums[2] + sums[3]));
  } else {
    Vec rows[4];
    __builtin_memcpy(rows, sums, sizeof rows);
    add_to(totals, (rows[0] + rows[1]) + (rows[2] + rows[3]));
  }
}

// Sums a and a * b over the rows of a stretch, where term(index, a, b) sets both.
template <class C, class Term>
NASNOISE_INLINE void add_two_sums(C column, std::ptrdiff_t begin, std::ptrdiff_t end, float* sum,
                                  float* product, Term term) {
  constexpr int kCount = 4 / C::kRows;
  typename C::V sums[kCount] = {}, products[kCount] = {};
  for (std::ptrdiff_t i = begin; i < end; i += kCount * column.stride()) {
    NASNOISE_UNROLL for (int n = 0; n < kCount; ++n) {
      typename C::V a, b;
      term(i + n * column.stride(), a, b);
      sums[n] += a;
      products[n] = fma(a, b, products[n]);
    }
  }
  add_rows(column, sums, sum);
  add_rows(column, products, product);
}

inline void moments(int blocks, int channels, const float* x, const float* centres, float* sums,
                    float* squares) {
  for (int c = 0; c < channels; ++c) sums[c] = squares[c] = 0;
  for_each_stretch<true>(blocks, channels, [=]<class C>(C column, auto begin, auto end) {
    using V = typename C::V;
    const V centre = column.constants(centres);
    add_two_sums(column, begin, end, sums, squares,
                 [=](auto i, V& a, V& b) { a = b = read<V>(x + i) - centre; });
  });
}

template <Activation kActivation>
void activate_as(const Affine affine, const float* x, const float* residual, float* y,
                 float* slope) {
  constexpr int kCount = 4;
  for_each_stretch<false>(
      affine.blocks, affine.channels, [=]<class C>(C column, auto begin, auto end) {
        using V = typename C::V;
        const V centre = column.constants(affine.centre), scale = column.constants(affine.scale),
                shift = column.constants(affine.shift);
        for (std::ptrdiff_t first = begin; first < end; first += kCount * column.stride()) {
          V values[kCount], odds[kCount];
          NASNOISE_UNROLL for (int n = 0; n < kCount; ++n) {
            const std::ptrdiff_t i = first + n * column.stride();
            values[n] = fma(read<V>(x + i) - centre, scale, shift);
            if (residual) values[n] += read<V>(residual + i);
          }
          if constexpr (kActivation == Activation::kSilu || kActivation == Activation::kSigmoid) {
            NASNOISE_UNROLL for (int n = 0; n < kCount; ++n) odds[n] =
                -max(splat<V>(-80.0f), values[n]);
            exponentiate<kCount>(odds);
          }
          NASNOISE_UNROLL for (int n = 0; n < kCount; ++n) {
            const std::ptrdiff_t i = first + n * column.stride();
            if constexpr (kActivation == Activation::kNone) {
              write(y + i, values[n]);
            } else if constexpr (kActivation == Activation::kRelu) {
              write(y + i, max(V{}, values[n]));
            } else {
              constexpr bool kSilu = kActivation == Activation::kSilu;
              const V sigmoid = 1.0f / (1.0f + odds[n]),
                      out = kSilu ? values[n] * sigmoid : sigmoid;
              write(y + i, out);
              if (slope) write(slope + i, fma(out, 1.0f - sigmoid, kSilu ? sigmoid : V{}));
            }
          }
        }
      });
}

inline void activate(const Affine& affine, const float* x, const float* residual, float* y,
                     float* slope) {
  switch (affine.activation) {
    case Activation::kNone:
      return activate_as<Activation::kNone>(affine, x, residual, y, slope);
    case Activation::kRelu:
      return activate_as<Activation::kRelu>(affine, x, residual, y, slope);
    case Activation::kSilu:
      return activate_as<Activation::kSilu>(affine, x, residual, y, slope);
    case Activation::kSigmoid:
      return activate_as<Activation::kSigmoid>(affine, x, residual, y, slope);
  }
}

inline void activate_backward(const Affine& given, const float* x, const float* saved, float* dy,
                              float* sums, float* products) {
  const Affine affine = given;
  for (int c = 0; c < affine.channels; ++c) sums[c] = products[c] = 0;
  // through(index, gradient, value before the activation) gives the gradient before it.
  const auto sum = [=](auto through) {
    for_each_stretch<true>(
        affine.blocks, affine.channels, [=]<class C>(C column, auto begin, auto end) {
          using V = typename C::V;
          const V centre = column.constants(affine.centre), scale = column.constants(affine.scale),
                  shift = column.constants(affine.shift);
          add_two_sums(column, begin, end, sums, products, [=](auto i, V& a, V& b) {
            b = read<V>(x + i) - centre;
            a = through(i, read<V>(dy + i), fma(b, scale, shift));
          });
        });
  };
  const auto keep = [=](auto i, auto gradient) { return store(dy + i, gradient), gradient; };
  if (affine.activation == Activation::kNone) {
    sum([]<class V>(auto, V g, V) { return g; });
  } else if (affine.activation != Activation::kRelu) {
    sum([=]<class V>(auto i, V g, V) { return keep(i, g * read<V>(saved + i)); });
  } else if (saved) {
    sum([=]<class V>(auto i, V g, V) { return keep(i, read<V>(saved + i) > 0 ? g : V{}); });
  } else {
    sum([=]<class V>(auto i, V g, V value) { return keep(i, value > 0 ? g : V{}); });
  }
}

inline void normalise_backward(const Affine& given, const float* pulls, const float* x,
                               const float* dy, float* dx) {
  const Affine affine = given;
  for_each_stretch<false>(
      affine.blocks, affine.channels, [=]<class C>(C column, auto begin, auto end) {
        using V = typename C::V;
        const V centre = column.constants(affine.centre), scale = column.constants(affine.scale),
                shift = column.constants(affine.shift), pull = column.constants(pulls);
        for (std::ptrdiff_t first = begin; first < end; first += 4 * column.stride()) {
          NASNOISE_UNROLL for (int n = 0; n < 4; ++n) {
            const std::ptrdiff_t i = first + n * column.stride();
            write(dx + i, fma(read<V>(dy + i), scale, fma(read<V>(x + i) - centre, pull, shift)));
          }
        }
      });
}

}  // namespace nasnoise::train::NASNOISE_SET
