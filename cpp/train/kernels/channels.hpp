// Turns the common channel counts into constants, so that a block's rows have immediate offsets.
#pragma once

#include "simd.hpp"

namespace nasnoise::train::NASNOISE_SET {

template <int kCount>
struct Channels {
  constexpr operator std::ptrdiff_t() const { return kCount; }
};

// The value of a constant count, or 0 for a count that is known only at run time.
template <class Count>
inline constexpr int kConstantOf = 0;
template <int kCount>
inline constexpr int kConstantOf<Channels<kCount>> = kCount;

template <class Work>
NASNOISE_INLINE void with_channels(int channels, Work work) {
  switch (channels) {
    case 8:
      return work(Channels<8>{});
    case 16:
      return work(Channels<16>{});
    case 32:
      return work(Channels<32>{});
    default:
      return work(std::ptrdiff_t{channels});
  }
}

// Calls work<the widest vector that divides the channels>().
template <class Count, class Work>
NASNOISE_INLINE void with_vector(Count channels, Work work) {
  if constexpr (kConstantOf<Count> > 0 || kWideLanes == kLanes) {
    work.template operator()<VectorFor<kConstantOf<Count>>>();
  } else {
    channels % kWideLanes == 0 ? work.template operator()<Wide>() : work.template operator()<Vec>();
  }
}

// A vector of channels from `first` on, in kRows rows of a block.
template <class Vector, class Count, int kRowCount = 1>
struct Column {
  using V = Vector;
  static constexpr int kRows = kRowCount, kChannels = kLanesOf<V> / kRows;
  Count channels;
  int first = 0;

  NASNOISE_INLINE std::ptrdiff_t stride() const { return kRows * channels; }

  // Loads this column's values from an array that has one for each channel.
  NASNOISE_INLINE V constants(const float* values) const {
    if constexpr (kRows == 1) {
      return load<V>(values + first);
    } else {
      V both;
      for (int lane = 0; lane < kLanesOf<V>; ++lane) both[lane] = values[lane % kChannels];
      return both;
    }
  }
};

// Calls work(the first column). If a row fills only half a register, two rows share one.
template <class Count, class Work>
NASNOISE_INLINE void with_column(Count channels, Work work) {
  if constexpr (2 * kConstantOf<Count> == kWideLanes) {
    work(Column<Wide, Count, 2>{channels});
  } else {
    with_vector(channels, [&]<class V>() { work(Column<V, Count>{channels}); });
  }
}

}  // namespace nasnoise::train::NASNOISE_SET
