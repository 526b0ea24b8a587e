// Upsampling, softmax and the loss, with one sample in each lane.
#pragma once

#include "square.hpp"

namespace nasnoise::train::NASNOISE_SET {

// With few classes, a pixel's values stay in registers. 0 stands for any number.
template <class Work>
NASNOISE_INLINE void with_classes(int classes, Work work) {
  switch (classes) {
    case 2:
      return work.template operator()<2>();
    case 3:
      return work.template operator()<3>();
    case 4:
      return work.template operator()<4>();
    default:
      return work.template operator()<0>();
  }
}

template <class V>
NASNOISE_INLINE V blend(V low, V high, V weight) {
  return fma(high - low, weight, low);
}

// A Wide can hold the samples of two pixels. This joins what of(pixel) gives for each.
template <class V, class Of>
NASNOISE_INLINE V join_pixels(Of of) {
#if NASNOISE_LANES == 16
  if constexpr (sizeof(V) > sizeof(Vec)) {
    return pick_quads<0, 1, 4, 5>(widen(of(0)), widen(of(1)));
  } else
#endif
    return of(0);
}

template <class V>
NASNOISE_INLINE Vec pixel_of(V pixels, int pixel) {
  if constexpr (sizeof(V) > sizeof(Vec)) {
    const V v = pixels;
    return pixel ? Vec{v[8], v[9], v[10], v[11], v[12], v[13], v[14], v[15]}
                 : Vec{v[0], v[1], v[2], v[3], v[4], v[5], v[6], v[7]};
  } else {
    return pixels;
  }
}

// A product of many factors of at least 1, so that one logarithm serves for all of them.
struct LongProduct {
  Vec mantissa = splat(1.0f);
  Ints exponent = {};

  NASNOISE_INLINE void multiply(Vec factor) {
    const Ints bits = (Ints)(mantissa * factor);
    exponent += (bits >> 23) - 127;
    mantissa = (Vec)((bits & 0x007fffff) | 0x3f800000);
  }

  double add_logarithms(double sum) const {
    for (int lane = 0; lane < kLanes; ++lane) {
      const double ratio = (mantissa[lane] - 1.0) / (mantissa[lane] + 1.0);
      double power = 2 * ratio;
      for (int odd = 1; odd < 20; odd += 2, power *= ratio * ratio) sum += power / odd;
      sum += exponent[lane] * 0.6931471805599453;
    }
    return sum;
  }
};

// Computes the softmax of one image row, for the kLanes samples that the pointers start at.
template <int kClasses, bool kLabelled>
struct SoftmaxRow {
  static constexpr int kRoom = kClasses ? kClasses : kMaxClasses;
  Vec margin, overlap[kRoom], total[kRoom];
  LongProduct denominators;  // the product over all rows so far

  NASNOISE_INLINE void compute(const Upsampling& up, int row, const float* logits,
                               const float* labels, float* out) {
    const int classes = kClasses ? kClasses : up.classes;
    const std::ptrdiff_t coarse_row = std::ptrdiff_t{up.coarse_columns} * up.pixel_stride;
    const auto vertical = up.row_blends[row];
    for (int column = 0; column < up.coarse_columns; ++column) {
      NASNOISE_UNROLL for (int k = 0; k < classes; ++k) {
        const float* top = logits + column * up.pixel_stride + k * kGroup;
        store(up.line + (column * classes + k) * kLanes,
              blend(load(top + vertical.low * coarse_row), load(top + vertical.high * coarse_row),
                    splat(vertical.weight)));
      }
    }
    margin = Vec{};
    NASNOISE_UNROLL for (int k = 0; k < classes; ++k) overlap[k] = total[k] = Vec{};
    constexpr int kPixels = kWideLanes / kLanes;
    int column = 0;
    for (; column + kPixels <= up.columns; column += kPixels) add<Wide>(up, column, labels, out);
    if (kPixels > 1 && column < up.columns) add<Vec>(up, column, labels, out);
  }

 private:
  // Takes the pixels from `column` on that fit into a V.
  template <class V>
  NASNOISE_INLINE void add(const Upsampling& up, int column, const float* labels, float* out) {
    const int classes = kClasses ? kClasses : up.classes;
    const std::ptrdiff_t plane = std::ptrdiff_t{up.rows} * up.columns * kGroup;
    const Upsampling::Blend* horizontal = up.column_blends + column;
    const V weight = join_pixels<V>([=](int p) { return splat(horizontal[p].weight); });
    V values[kRoom], top = splat<V>(-__builtin_inff()), sum = {}, label = {};
    if constexpr (kLabelled) label = load<V>(labels + column * kGroup);
    NASNOISE_UNROLL for (int k = 0; k < classes; ++k) {
      const auto coarse = [&](int at) { return load(up.line + (at * classes + k) * kLanes); };
      values[k] = blend(join_pixels<V>([&](int p) { return coarse(horizontal[p].low); }),
                        join_pixels<V>([&](int p) { return coarse(horizontal[p].high); }), weight);
      top = k ? max(top, values[k]) : values[k];
    }
    V shortfall = {};
    NASNOISE_UNROLL for (int k = 0; k < classes; ++k) {
      values[k] -= top;
      if constexpr (kLabelled) shortfall = label == float(k) ? values[k] : shortfall;
    }
    constexpr int kTogether = kClasses ? kClasses : 1;
    for (int k = 0; k < classes; k += kTogether) exponentiate<kTogether>(values + k);
    NASNOISE_UNROLL for (int k = 0; k < classes; ++k) sum = k ? sum + values[k] : values[k];
    const V share = 1.0f / sum;
    constexpr int kPixels = kLanesOf<V> / kLanes;
    NASNOISE_UNROLL for (int k = 0; k < classes; ++k) {
      const V probability = values[k] * share;
      store(out + k * plane + column * kGroup, probability);
      if (!kLabelled || k == 0) continue;
      const V hit = label == float(k) ? probability : V{};
      const V both = probability + (label == float(k) ? splat<V>(1.0f) : V{});
      NASNOISE_UNROLL for (int p = 0; p < kPixels; ++p) {
        overlap[k] += pixel_of(hit, p), total[k] += pixel_of(both, p);
      }
    }
    if constexpr (kLabelled) {
      NASNOISE_UNROLL for (int p = 0; p < kPixels; ++p) {
        denominators.multiply(pixel_of(sum, p)), margin += pixel_of(shortfall, p);
      }
    }
  }
};

// Handles the kSummedLanes samples that the pointers start at.
template <int kClasses, bool kLabelled>
void softmax_of_lanes(const Upsampling up, const float* logits, const float* labels, float* out,
                      LossSums* sums) {
  const int classes = kClasses ? kClasses : up.classes;
  SoftmaxRow<kClasses, kLabelled> parts[kParts];
  const auto sum = [&](auto field) __attribute__((always_inline)) {
    Vec values[kParts];
    NASNOISE_UNROLL for (int p = 0; p < kParts; ++p) values[p] = field(parts[p]);
    return sum_of_lanes(values);
  };
  for (int row = 0; row < up.rows; ++row) {
    NASNOISE_UNROLL for (int p = 0; p < kParts; ++p) {
      const std::ptrdiff_t at = std::ptrdiff_t{row} * up.columns * kGroup + p * kLanes;
      parts[p].compute(up, row, logits + p * kLanes, kLabelled ? labels + at : nullptr, out + at);
    }
    if constexpr (kLabelled) {
      sums->cross_entropy -= sum([](auto& part) { return part.margin; });
      for (int k = 1; k < classes; ++k) {
        sums->overlap[k] += sum([=](auto& part) { return part.overlap[k]; });
        sums->total[k] += sum([=](auto& part) { return part.total[k]; });
      }
    }
  }
  if constexpr (kLabelled) {
    double logarithm = 0;
    for (const auto& part : parts) logarithm = part.denominators.add_logarithms(logarithm);
    sums->cross_entropy += logarithm;
  }
}

inline void softmax(const Upsampling& up, const float* logits, const float* labels, float* out,
                    LossSums* sums) {
  with_classes(up.classes, [&]<int kClasses>() {
    for (int n = 0; n < kGroup; n += kSummedLanes) {
      labels ? softmax_of_lanes<kClasses, true>(up, logits + n, labels + n, out + n, sums)
             : softmax_of_lanes<kClasses, false>(up, logits + n, nullptr, out + n, nullptr);
    }
  });
}

NASNOISE_INLINE void spread(Vec value, float* low, float* high, float weight) {
  store(low, fma(value, splat(1 - weight), load(low)));
  store(high, fma(value, splat(weight), load(high)));
}

template <int kClasses>
void add_loss_gradient_of_lanes(const Upsampling up, const float* softmax, const float* labels,
                                const float* slopes, float pixel_weight, float* gradient) {
  constexpr int kRoom = kClasses ? kClasses : kMaxClasses;
  const int classes = kClasses ? kClasses : up.classes;
  const std::ptrdiff_t plane = std::ptrdiff_t{up.rows} * up.columns * kGroup;
  const std::ptrdiff_t coarse_row = std::ptrdiff_t{up.coarse_columns} * up.pixel_stride;
  for (int row = 0; row < up.rows; ++row) {
    for (int i = 0; i < up.coarse_columns * classes; ++i) store(up.line + i * kLanes, Vec{});
    for (int column = 0; column < up.columns; ++column, softmax += kGroup, labels += kGroup) {
      const Vec label = load(labels);
      Vec slope[kRoom], mean_slope = {};
      NASNOISE_UNROLL for (int k = 0; k < classes; ++k) {
        slope[k] = Vec{};
        if (k == 0) continue;
        slope[k] = label == float(k) ? splat(slopes[2 * k + 1]) : splat(slopes[2 * k]);
        mean_slope = fma(slope[k], load(softmax + k * plane), mean_slope);
      }
      const auto horizontal = up.column_blends[column];
      NASNOISE_UNROLL for (int k = 0; k < classes; ++k) {
        const Vec probability = load(softmax + k * plane);
        const Vec error = probability - (label == float(k) ? splat(1.0f) : Vec{});
        spread(fma(probability, slope[k] - mean_slope, error * pixel_weight),
               up.line + (horizontal.low * classes + k) * kLanes,
               up.line + (horizontal.high * classes + k) * kLanes, horizontal.weight);
      }
    }
    const auto vertical = up.row_blends[row];
    for (int column = 0; column < up.coarse_columns; ++column) {
      NASNOISE_UNROLL for (int k = 0; k < classes; ++k) {
        float* top = gradient + column * up.pixel_stride + k * kGroup;
        spread(load(up.line + (column * classes + k) * kLanes), top + vertical.low * coarse_row,
               top + vertical.high * coarse_row, vertical.weight);
      }
    }
  }
}

inline void add_loss_gradient(const Upsampling& up, const float* softmax, const float* labels,
                              const float* slopes, float pixel_weight, float* gradient) {
  with_classes(up.classes, [&]<int kClasses>() {
    for (int n = 0; n < kGroup; n += kLanes) {
      add_loss_gradient_of_lanes<kClasses>(up, softmax + n, labels + n, slopes, pixel_weight,
                                           gradient + n);
    }
  });
}

}  // namespace nasnoise::train::NASNOISE_SET
