// The scaled sum of two tensors: a residual, or the mean with a skip.
#pragma once

#include "../layer.hpp"

namespace nasnoise::train {

class Merge : public Layer {
 public:
  Merge(Context& context, float scale, Tensor& a, Tensor& b, Tensor& y)
      : context_(context), scale_(scale), a_(a), b_(b), y_(y) {}

  void forward() override {
    context_.kernels.add(context_.size(y_), a_.value, b_.value, scale_, y_.value);
  }

  void backward(float* dy) override {
    const bool accumulate = context_.open_gradient(b_);
    context_.kernels.fork(context_.size(y_), dy, scale_, b_.gradient, accumulate);
    context_.hand_over(dy, a_);
  }

 private:
  Context& context_;
  float scale_;
  Tensor &a_, &b_, &y_;
};

}  // namespace nasnoise::train
