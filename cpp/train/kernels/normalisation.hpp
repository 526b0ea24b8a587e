// The passes of batch normalisation, fused with the activation and the residual.
#pragma once

#include "channels.hpp"

namespace nasnoise::train::NASNOISE_SET {

// Visits a tensor in stretches that fit the first-level cache, one vector of channels at a time,
// so that its constants and sums stay in registers: work(channel, begin, end, row stride).
template <class Work>
NASNOISE_INLINE void for_each_stretch(int blocks, int channel_count, Work work) {
  with_channels(channel_count, [=](auto channels) {
    const std::ptrdiff_t block = kGroup * channels, size = blocks * block;
    const std::ptrdiff_t stretch = block < 2048 ? 2048 / block * block : block;
    for (std::ptrdiff_t begin = 0; begin < size; begin += stretch) {
      const std::ptrdiff_t end = begin + stretch < size ? begin + stretch : size;
      for (int c = 0; c < channels; c += kLanes) work(c, begin + c, end, channels);
    }
  });
}

// Sums a and a * b over the rows of a stretch, where term(index, a, b) sets both.
template <class Stride, class Term>
NASNOISE_INLINE void add_two_sums(std::ptrdiff_t begin, std::ptrdiff_t end, Stride stride,
                                  float* sum, float* product, Term term) {
  Vec sums[4] = {}, products[4] = {};
  for (std::ptrdiff_t i = begin; i < end; i += 4 * stride) {
    NASNOISE_UNROLL for (int n = 0; n < 4; ++n) {
      Vec a, b;
      term(i + n * stride, a, b);
      sums[n] += a;
      products[n] = fma(a, b, products[n]);
    }
  }
  add_to(sum, (sums[0] + sums[1]) + (sums[2] + sums[3]));
  add_to(product, (products[0] + products[1]) + (products[2] + products[3]));
}

inline void moments(int blocks, int channels, const float* x, const float* centres, float* sums,
                    float* squares) {
  for (int c = 0; c < channels; ++c) sums[c] = squares[c] = 0;
  for_each_stretch(blocks, channels, [=](int c, auto begin, auto end, auto stride) {
    const Vec centre = load(centres + c);
    add_two_sums(begin, end, stride, sums + c, squares + c,
                 [=](auto i, Vec& a, Vec& b) { a = b = load(x + i) - centre; });
  });
}

// Calls finish(index, row stride, values) with the inputs of the activation, kRows at a time.
template <int kRows, class Finish>
NASNOISE_INLINE void apply_affine(const Affine affine, const float* x, const float* residual,
                                  Finish finish) {
  for_each_stretch(affine.blocks, affine.channels, [=](int c, auto begin, auto end, auto stride) {
    const Vec centre = load(affine.centre + c), scale = load(affine.scale + c),
              shift = load(affine.shift + c);
    for (std::ptrdiff_t i = begin; i < end; i += kRows * stride) {
      Vec values[kRows];
      NASNOISE_UNROLL for (int n = 0; n < kRows; ++n) {
        values[n] = fma(load(x + i + n * stride) - centre, scale, shift);
        if (residual) values[n] += load(residual + i + n * stride);
      }
      finish(i, stride, values);
    }
  });
}

template <Activation kActivation>
void activate_as(const Affine& affine, const float* x, const float* residual, float* y,
                 float* slope) {
  constexpr int kRows = 4;
  apply_affine<kRows>(affine, x, residual, [=](auto first, auto stride, const Vec* values) {
    Vec odds[kRows];
    if constexpr (kActivation == Activation::kSilu || kActivation == Activation::kSigmoid) {
      NASNOISE_UNROLL for (int n = 0; n < kRows; ++n) odds[n] = -max(splat(-80.0f), values[n]);
      exponentiate<kRows>(odds);
    }
    NASNOISE_UNROLL for (int n = 0; n < kRows; ++n) {
      const std::ptrdiff_t i = first + n * stride;
      if constexpr (kActivation == Activation::kNone) {
        store(y + i, values[n]);
      } else if constexpr (kActivation == Activation::kRelu) {
        store(y + i, max(Vec{}, values[n]));
      } else {
        constexpr bool kSilu = kActivation == Activation::kSilu;
        const Vec sigmoid = 1.0f / (1.0f + odds[n]), out = kSilu ? values[n] * sigmoid : sigmoid;
        store(y + i, out);
        if (slope) store(slope + i, fma(out, 1.0f - sigmoid, kSilu ? sigmoid : Vec{}));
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
    for_each_stretch(affine.blocks, affine.channels, [=](int c, auto begin, auto end, auto stride) {
      const Vec centre = load(affine.centre + c), scale = load(affine.scale + c),
                shift = load(affine.shift + c);
      add_two_sums(begin, end, stride, sums + c, products + c, [=](auto i, Vec& a, Vec& b) {
        b = load(x + i) - centre;
        a = through(i, load(dy + i), fma(b, scale, shift));
      });
    });
  };
  const auto keep = [=](auto i, Vec gradient) { return store(dy + i, gradient), gradient; };
  if (affine.activation == Activation::kNone) {
    sum([](auto, Vec g, Vec) { return g; });
  } else if (affine.activation != Activation::kRelu) {
    sum([=](auto i, Vec g, Vec) { return keep(i, g * load(saved + i)); });
  } else if (saved) {
    sum([=](auto i, Vec g, Vec) { return keep(i, load(saved + i) > 0 ? g : Vec{}); });
  } else {
    sum([=](auto i, Vec g, Vec value) { return keep(i, value > 0 ? g : Vec{}); });
  }
}

inline void normalise_backward(const Affine& given, const float* pulls, const float* x,
                               const float* dy, float* dx) {
  const Affine affine = given;
  for_each_stretch(affine.blocks, affine.channels, [=](int c, auto begin, auto end, auto stride) {
    const Vec centre = load(affine.centre + c), scale = load(affine.scale + c),
              shift = load(affine.shift + c), pull = load(pulls + c);
    for (std::ptrdiff_t first = begin; first < end; first += 4 * stride) {
      NASNOISE_UNROLL for (int n = 0; n < 4; ++n) {
        const std::ptrdiff_t i = first + n * stride;
        store(dx + i, fma(load(dy + i), scale, fma(load(x + i) - centre, pull, shift)));
      }
    }
  });
}

}  // namespace nasnoise::train::NASNOISE_SET
