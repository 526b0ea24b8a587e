// The weights of a dense convolution and its three products, on one group at a time.
#pragma once

#include "layer.hpp"

namespace nasnoise::train {

class Filter {
 public:
  // Channel counts are padded to whole vectors, except for the image's single one.
  Filter(Context& context, const Geometry& geometry, int inputs, int outputs);

  int outputs() const { return outputs_; }

  void forward(const float* x, float* y) const;
  void add_gradient(const float* x, const float* dy) const;
  // Once a step, before backward(): rearranges the weights for the opposite direction.
  void reverse();
  void backward(const float* dy, float* dx, bool accumulate) const;

 private:
  Context& context_;
  int inputs_, outputs_, taps_;
  Stencil stencil_;
  std::size_t offset_;
  Floats reversed_;
};

}  // namespace nasnoise::train
