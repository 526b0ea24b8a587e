// The weights of a dense convolution and its three products, on one group at a time.
#pragma once

#include "layer.hpp"

namespace nasnoise::train {

class Filter {
 public:
  // Channel counts are padded to whole vectors, except for the image's single one.
  Filter(Context& context, const Geometry& geometry, int inputs, int outputs);

  int outputs() const { return outputs_; }
  const float* weights() const { return context_.weights(offset_); }
  float* gradient() const { return context_.gradient(offset_); }

  void forward(const float* x, float* y) const;
  void add_gradient(const float* x, const float* dy) const;
  // Rearranges the weights for backward(), in a buffer that all filters share.
  const float* reverse() const;
  void backward(const float* dy, float* dx, bool accumulate) const;

 private:
  Context& context_;
  int inputs_, outputs_, taps_;
  Stencil stencil_;
  std::size_t offset_;
};

}  // namespace nasnoise::train
