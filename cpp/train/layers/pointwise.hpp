// A 1×1 convolution with a bias and an activation, for squeeze-and-excitation and the head.
#pragma once

#include "../filter.hpp"

namespace nasnoise::train {

class Pointwise {
 public:
  Pointwise(Context& context, Size size, int inputs, int outputs, Activation activation)
      : context_(context),
        pixels_(size.pixels()),
        activation_(activation),
        filter_(context, {size, size}, inputs, outputs),
        bias_(context.parameters.add_vector(outputs)),
        input_size_(pixels_ * kGroup * round_up(inputs, 8)),
        output_size_(pixels_ * kGroup * channels()),
        zeros_(context.arena.floats(channels(), 0)),
        ones_(context.arena.floats(channels(), 1)),
        unused_sums_(context.arena.floats(channels())),
        output_(context.arena.floats(context.batch_groups * output_size_)),
        slope_(context.arena.floats(
            activation == Activation::kNone ? 0 : context.batch_groups * output_size_)) {}

  int channels() const { return filter_.outputs(); }
  float* output() const { return output_; }

  void forward(const float* x) {
    for (int g = 0; g < context_.groups(); ++g) {
      filter_.forward(x + g * input_size_, output() + g * output_size_);
    }
    context_.kernels.activate(affine(), output(), nullptr, output(), slope_);
  }

  // Overwrites dy.
  void backward(const float* x, float* dy, float* dx, bool accumulate) {
    context_.kernels.activate_backward(affine(), dy, slope_, dy, context_.gradient(bias_),
                                       unused_sums_);
    filter_.reverse();
    for (int g = 0; g < context_.groups(); ++g) {
      filter_.add_gradient(x + g * input_size_, dy + g * output_size_);
      filter_.backward(dy + g * output_size_, dx + g * input_size_, accumulate);
    }
  }

 private:
  Affine affine() const {
    return {context_.groups() * int(pixels_), channels(), zeros_, ones_,
            context_.weights(bias_),          activation_};
  }

  Context& context_;
  std::size_t pixels_;
  Activation activation_;
  Filter filter_;
  std::size_t bias_, input_size_, output_size_;
  float *zeros_, *ones_, *unused_sums_, *output_, *slope_;
};

}  // namespace nasnoise::train
