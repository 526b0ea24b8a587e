// Turns the common channel counts into constants, so that a block's rows have immediate offsets.
#pragma once

#include "simd.hpp"

namespace nasnoise::train::NASNOISE_SET {

template <int kCount>
struct Channels {
  constexpr operator std::ptrdiff_t() const { return kCount; }
};

// 0 for a count that is known only at run time.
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

}  // namespace nasnoise::train::NASNOISE_SET
