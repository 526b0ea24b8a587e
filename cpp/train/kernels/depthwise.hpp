// Depthwise convolution.
#pragma once

#include "channels.hpp"

namespace nasnoise::train::NASNOISE_SET {

inline void convolve_depthwise(const Gather& gather, const float* x, const float* filter, float* y,
                               int channel_count, bool accumulate) {
  with_channels(channel_count, [=](auto channels) {
    for (int pixel = 0; pixel < gather.pixels; ++pixel) {
      const auto* const end = gather.links + gather.starts[pixel + 1];
      for (int c = 0; c < channels; c += kLanes) {
        Vec sums[kGroup] = {};
        for (const auto* link = gather.links + gather.starts[pixel]; link != end; ++link) {
          const Vec weight = load(filter + link->tap * channels + c);
          const float* block = x + link->source * channels * kGroup + c;
          NASNOISE_UNROLL for (int n = 0; n < kGroup; ++n) {
            sums[n] = fma(load(block + n * channels), weight, sums[n]);
          }
        }
        NASNOISE_UNROLL for (int n = 0; n < kGroup; ++n) {
          float* to = y + (pixel * kGroup + n) * channels + c;
          store(to, accumulate ? sums[n] + load(to) : sums[n]);
        }
      }
    }
  });
}

inline void add_depthwise_gradient(const TapRuns& runs, const float* x, const float* dy,
                                   int channel_count, float* gradient) {
  with_channels(channel_count, [=](auto channels) {
    for (const auto* run = runs.runs; run != runs.runs + runs.count; ++run) {
      for (int c = 0; c < channels; c += kLanes) {
        Vec sums[kGroup] = {};
        for (const auto* pair = runs.pairs + run->begin; pair != runs.pairs + run->end; ++pair) {
          const float* left = x + pair->input * channels * kGroup + c;
          const float* right = dy + pair->output * channels * kGroup + c;
          NASNOISE_UNROLL for (int n = 0; n < kGroup; ++n) {
            sums[n] = fma(load(left + n * channels), load(right + n * channels), sums[n]);
          }
        }
        add_to(gradient + run->tap * channels + c, sum_of_samples(sums));
      }
    }
  });
}

}  // namespace nasnoise::train::NASNOISE_SET
