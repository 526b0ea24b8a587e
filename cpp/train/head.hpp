// The end of a network: class scores, upsampling, softmax and the loss.
#pragma once

#include <cstdint>
#include <vector>

#include "layers/pointwise.hpp"

namespace nasnoise::train {

class Head {
 public:
  Head(Context& context, Tensor& x, int classes, Size size);

  // Returns cross-entropy plus soft Dice, and sets the gradient of x.
  // Labels are [sample][pixel].
  double learn(const std::uint8_t* labels);

  // Adds the softmax of the group's first samples to `out`, as [sample][class][pixel].
  void predict(int samples, float* out);

 private:
  void compute_logits();
  void transpose_blocks(int rows, int columns, const float* from, float* to) const;
  Upsampling upsampling();

  Context& context_;
  Tensor& x_;
  int classes_;
  Size size_;
  Pointwise scores_;
  std::size_t logit_size_, plane_size_;  // in floats, for one group
  std::vector<Upsampling::Blend> row_blends_, column_blends_;
  float *logits_, *line_, *softmax_, *labels_, *planes_, *slopes_;
  std::vector<double> overlap_, total_;
};

}  // namespace nasnoise::train
