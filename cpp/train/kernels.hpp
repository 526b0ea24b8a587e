// The arithmetic of the engine, as a table of functions that is compiled once for each
// instruction set. The kernels use no standard templates: the linker could hand a copy built for
// a wide instruction set to code that must run anywhere.
//
// A tensor is stored as [group][pixel][sample][channel], with kGroup samples in a group. One
// pixel of one group is a "block": a small matrix that is either all inside the image or all
// padding, so no kernel pads or masks.
#pragma once

#include <cstddef>
#include <cstdint>

namespace nasnoise::train {

inline constexpr int kGroup = 8;
inline constexpr int kMaxClasses = 256;

enum class Activation { kNone, kRelu, kSilu, kSigmoid };

// For each pixel written, the pixels read and the filter tap that weighs each. Pixels with the
// same taps come as twins, which can share the loads of weights. A pixel left over is its own twin.
struct Gather {
  struct Link {
    int sources[2], tap;
  };
  struct Twins {
    int pixels[2];
    int begin, end;  // the range of their links
  };
  int count, taps;
  const Twins* twins;
  const Link* links;
};

// A convolution's links sorted by tap, in runs whose pixels stay in the first-level cache.
struct TapRuns {
  struct Pair {
    int input, output;
  };
  struct Run {
    int tap, begin, end;
  };
  int count, taps;
  const Run* runs;
  const Pair* pairs;
};

// Winograd's tiles are added to the filter's gradient in pairs. A wide filter does not stay in the
// cache, so more pairs are handled each time that it is loaded.
inline constexpr int kTilesSummed = 2;
static constexpr int tiles_at_once(int channels) {
  return kTilesSummed * (channels < 64 ? 1 : channels < 128 ? 2 : 6);
}

// The 4×4 patches of a Winograd convolution, each as 16 pixels with -1 for padding.
inline constexpr int kSpectrumPadding = 16;  // spreads the 16 planes over the cache sets
struct Tiling {
  int count, channels;
  const int* patches;
  const float* zeros;  // one block
  float* scratch;      // two spectra of tiles_at_once() tiles
};

struct Shape {
  int rows, columns, channels;
};

// y = activation((x - centre) * scale + shift + residual), with constants for each channel.
struct Affine {
  int blocks, channels;
  const float *centre, *scale, *shift;
  Activation activation;
};

// Bilinear upsampling of logits stored as [pixel][class][sample].
struct Upsampling {
  struct Blend {
    int low, high;
    float weight;  // the share of `high` in the blend
  };
  int classes, pixel_stride;
  int coarse_rows, coarse_columns, rows, columns;
  const Blend *row_blends, *column_blends;
  float* line;  // room for one coarse row
};

// Sums over the batch. The arrays have an entry for each class.
struct LossSums {
  double cross_entropy;
  double *overlap, *total;
};

struct SgdStep {
  float rate, momentum, weight_decay, gradient_scale;
};

struct Kernels {
  // Filters are stored as [panel][tap][input channel][output channel within the panel].
  int (*panel_width)(int output_channels);
  void (*convolve)(const Gather&, const float* x, int inputs, const float* filter, float* y,
                   int outputs, bool accumulate);
  void (*add_filter_gradient)(const TapRuns&, const float* x, int inputs, const float* dy,
                              int outputs, float* filter_gradient);

  // A transformed filter has 16 taps in place of 9.
  void (*transform_filter)(int channels, const float* filter, bool mirrored, float* transformed);
  // With a partner, also writes the transformed filter's gradient of the sum of partner * y, with
  // the partner's channels as the inputs.
  void (*convolve_tiles)(const Tiling&, const float* x, const float* transformed, float* y,
                         bool accumulate, const float* partner, float* transformed_gradient);
  // Adds the gradient of a mirrored, transformed filter to that of the filter.
  void (*fold_filter_gradient)(int channels, const float* transformed, float* filter_gradient);

  // Depthwise filters are stored as [tap][channel].
  void (*convolve_depthwise)(const Shape&, const float* x, const float* filter, bool mirrored,
                             float* y, bool accumulate);
  void (*add_depthwise_gradient)(const Shape&, const float* x, const float* dy,
                                 float* filter_gradient);

  // Sums of x - centre and of its square.
  void (*moments)(int blocks, int channels, const float* x, const float* centre, float* sums,
                  float* squares);
  // `slope` receives the derivative of SiLU or the sigmoid; it and `residual` may be null.
  void (*activate)(const Affine&, const float* x, const float* residual, float* y, float* slope);
  // Takes dy back through the activation, in place, and sums it and dy * (x - centre). `saved` is
  // the slope; for ReLU it is y, or null if there was no residual.
  void (*activate_backward)(const Affine&, const float* x, const float* saved, float* dy,
                            float* sums, float* products);
  // dx = dy * scale + (x - centre) * pull + shift
  void (*normalise_backward)(const Affine&, const float* pull, const float* x, const float* dy,
                             float* dx);

  // out = (a + b) * scale, where b may be null.
  void (*add)(std::size_t count, const float* a, const float* b, float scale, float* out);
  // Scales x in place, and copies or adds it to `copy`.
  void (*fork)(std::size_t count, float* x, float scale, float* copy, bool accumulate);
  // out = scale * sum over blocks of a * b, where b may be null. A block has `size` values.
  void (*pool)(int blocks, int size, const float* a, const float* b, float scale, float* out);
  // For each block, out = x * gate + shift, where shift may be null.
  void (*gate)(int blocks, int size, const float* x, const float* gate, const float* shift,
               float* out);
  void (*transpose)(int rows, int columns, const float* from, std::ptrdiff_t from_stride, float* to,
                    std::ptrdiff_t to_stride);
  // Transposes each of `count` matrices that lie one after the other.
  void (*transpose_each)(std::size_t count, int rows, int columns, const float* from, float* to);

  // Writes the softmax as [class][pixel][sample]. With labels, as [pixel][sample], adds to sums.
  void (*softmax)(const Upsampling&, const float* logits, const float* labels, float* softmax,
                  LossSums* sums);
  // The loss changes with the softmax of class k by slopes[2 * k + (label == k)], besides the
  // cross-entropy, which weighs each pixel by `pixel_weight`.
  void (*add_loss_gradient)(const Upsampling&, const float* softmax, const float* labels,
                            const float* slopes, float pixel_weight, float* logit_gradient);

  double (*squared_norm)(std::size_t count, const float* values);
  // Also clears the gradient.
  void (*nesterov)(const SgdStep&, std::size_t count, float* weights, float* velocity,
                   float* gradient);

  // Multiply-adds on registers alone, to measure the peak. Returns the operations done.
  double (*spin)(long rounds);
};

}  // namespace nasnoise::train
