// Dense convolutions of every stride and direction, as sums of small matrix products.
#pragma once

#include "simd.hpp"

namespace nasnoise::train::NASNOISE_SET {

// A panel of output channels is kVectors vectors wide. A tile of it is as high as keeps eight
// sums in flight, which hides the latency of a multiply-add.
template <class Vector, int kVectorCount>
struct Panel {
  using V = Vector;
  static constexpr int kVectors = kVectorCount;
  static constexpr int kStep = kLanesOf<V>;
  static constexpr int kWidth = kVectors * kStep;
  static constexpr int kHeight = 8 / kVectors;
  using Tile = V[kHeight][kVectors];

  // sums[row] += a[row * stride] * b
  static NASNOISE_INLINE void add_outer(Tile& sums, const float* a, std::ptrdiff_t stride,
                                        const float* b) {
    V right[kVectors];
    NASNOISE_UNROLL for (int v = 0; v < kVectors; ++v) right[v] = load<V>(b + v * kStep);
    NASNOISE_UNROLL for (int row = 0; row < kHeight; ++row) {
      const V left = splat<V>(a[row * stride]);
      NASNOISE_UNROLL for (int v = 0; v < kVectors; ++v) {
        sums[row][v] = fma(left, right[v], sums[row][v]);
      }
    }
  }

  // sums += x * filter, for kHeight samples of x and one tap of one panel
  template <int kInputs>
  static NASNOISE_INLINE void add_product(Tile& sums, const float* x, int inputs,
                                          const float* filter) {
    constexpr int kRun = kInputs == 1 ? 1 : 8;
    for (int first = 0; first < inputs; first += kRun, x += kRun, filter += kRun * kWidth) {
      NASNOISE_UNROLL for (int i = 0; i < kRun; ++i) {
        add_outer(sums, x + i, inputs, filter + i * kWidth);
      }
    }
  }

  // sums += x^T * dy, over the samples of one block, for kHeight channels of x
  static NASNOISE_INLINE void add_transposed_product(Tile& sums, const float* x, int inputs,
                                                     const float* dy, int outputs) {
    NASNOISE_UNROLL for (int sample = 0; sample < kGroup; ++sample) {
      add_outer(sums, x + sample * inputs, 1, dy + sample * outputs);
    }
  }

  static NASNOISE_INLINE void write(const Tile& sums, float* to, std::ptrdiff_t stride,
                                    bool accumulate) {
    NASNOISE_UNROLL for (int row = 0; row < kHeight; ++row) {
      NASNOISE_UNROLL for (int v = 0; v < kVectors; ++v) {
        float* place = to + row * stride + v * kStep;
        store(place, accumulate ? sums[row][v] + load<V>(place) : sums[row][v]);
      }
    }
  }
};

template <class Work>
NASNOISE_INLINE void with_panel(int outputs, Work work) {
  if (outputs % Panel<Wide, 2>::kWidth == 0) {
    work(Panel<Wide, 2>{});
  } else if (outputs % Panel<Wide, 1>::kWidth == 0) {
    work(Panel<Wide, 1>{});
  } else {
    work(Panel<Vec, 1>{});
  }
}

// The common channel counts become constants, and so immediate offsets. 0 stands for the others.
template <class Work>
NASNOISE_INLINE void with_shape(int inputs, int outputs, Work work) {
  with_panel(outputs, [&]<class P>(P) {
    switch (inputs) {
      case 1:
        return work.template operator()<P, 1>();
      case 8:
        return work.template operator()<P, 8>();
      case 16:
        return work.template operator()<P, 16>();
      case 32:
        return work.template operator()<P, 32>();
      case 64:
        return work.template operator()<P, 64>();
      default:
        return work.template operator()<P, 0>();
    }
  });
}

inline int panel_width(int outputs) {
  int width = 0;
  with_panel(outputs, [&]<class P>(P) { width = P::kWidth; });
  return width;
}

template <class P, int kInputs>
__attribute__((noinline)) void convolve_panel(const Gather gather, const float* x, int inputs,
                                              const float* filter, float* y, int outputs,
                                              bool accumulate) {
  if constexpr (kInputs > 0) inputs = kInputs;
  const std::ptrdiff_t block = kGroup * inputs, tap = inputs * P::kWidth;
  for (int pixel = 0; pixel < gather.pixels; ++pixel, y += kGroup * outputs) {
    const auto* const end = gather.links + gather.starts[pixel + 1];
    for (int sample = 0; sample < kGroup; sample += P::kHeight) {
      typename P::Tile sums = {};
      for (const auto* link = gather.links + gather.starts[pixel]; link != end; ++link) {
        P::template add_product<kInputs>(sums, x + link->source * block + sample * inputs, inputs,
                                         filter + link->tap * tap);
      }
      P::write(sums, y + sample * outputs, outputs, accumulate);
    }
  }
}

inline void convolve(const Gather& gather, const float* x, int inputs, const float* filter,
                     float* y, int outputs, bool accumulate) {
  with_shape(inputs, outputs, [&]<class P, int kInputs>() {
    for (std::ptrdiff_t first = 0; first < outputs; first += P::kWidth) {
      convolve_panel<P, kInputs>(gather, x, inputs, filter + first * gather.taps * inputs,
                                 y + first, outputs, accumulate);
    }
  });
}

template <class P, int kInputs>
__attribute__((noinline)) void add_tap_gradient(const TapRuns::Pair* begin,
                                                const TapRuns::Pair* end, const float* x,
                                                int inputs, const float* dy, int outputs,
                                                float* gradient) {
  if constexpr (kInputs > 0) inputs = kInputs;
  const std::ptrdiff_t x_block = kGroup * inputs, y_block = kGroup * outputs;
  if constexpr (kInputs == 1) {
    for (int first = 0; first < P::kWidth; first += kLanes) {
      Vec sums[kGroup] = {};
      for (const auto* pair = begin; pair != end; ++pair) {
        NASNOISE_UNROLL for (int n = 0; n < kGroup; ++n) {
          sums[n] = fma(splat(x[pair->input * x_block + n]),
                        load(dy + pair->output * y_block + n * outputs + first), sums[n]);
        }
      }
      add_to(gradient + first, sum_of_samples(sums));
    }
  } else {
    for (int first = 0; first < inputs; first += P::kHeight) {
      typename P::Tile sums = {};
      for (const auto* pair = begin; pair != end; ++pair) {
        P::add_transposed_product(sums, x + pair->input * x_block + first, inputs,
                                  dy + pair->output * y_block, outputs);
      }
      P::write(sums, gradient + first * P::kWidth, P::kWidth, true);
    }
  }
}

inline void add_filter_gradient(const TapRuns& runs, const float* x, int inputs, const float* dy,
                                int outputs, float* gradient) {
  with_shape(inputs, outputs, [&]<class P, int kInputs>() {
    for (const auto* run = runs.runs; run != runs.runs + runs.count; ++run) {
      for (std::ptrdiff_t first = 0; first < outputs; first += P::kWidth) {
        add_tap_gradient<P, kInputs>(
            runs.pairs + run->begin, runs.pairs + run->end, x, inputs, dy + first, outputs,
            gradient + (first * runs.taps + run->tap * P::kWidth) * inputs);
      }
    }
  });
}

}  // namespace nasnoise::train::NASNOISE_SET
