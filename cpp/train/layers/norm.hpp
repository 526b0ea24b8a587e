// Batch normalisation, then an optional residual, then the activation.
#pragma once

#include <cmath>

#include "../layer.hpp"

namespace nasnoise::train {

class Norm : public Layer {
 public:
  // Without a residual, the backward pass can tell from the input which values ReLU let through.
  static bool saves_output(Activation activation, bool has_residual) {
    return has_residual && activation == Activation::kRelu;
  }

  Norm(Context& context, Activation activation, Tensor& x, Tensor* residual, Tensor& y)
      : context_(context),
        activation_(activation),
        x_(x),
        residual_(residual),
        y_(y),
        gain_(context.parameters.add_vector(x.channels)),
        bias_(context.parameters.add_vector(x.channels)),
        running_mean_(context.arena.floats(x.channels, 0)),
        running_variance_(context.arena.floats(x.channels, 1)),
        mean_(context.arena.floats(x.channels)),
        inverse_deviation_(context.arena.floats(x.channels)),
        scale_(context.arena.floats(x.channels)),
        sums_(context.arena.floats(x.channels)),
        products_(context.arena.floats(x.channels)) {
    context.statistics.emplace_back(running_mean_, x.channels);
    context.statistics.emplace_back(running_variance_, x.channels);
    if (activation == Activation::kSilu)
      slope_ = context.arena.unset_floats(context.batch_groups * x.group_size());
  }

  void forward() override {
    context_.training ? measure_batch() : recall_statistics();
    const float* gain = context_.weights(gain_);
    for (int c = 0; c < x_.channels; ++c) scale_[c] = gain[c] * inverse_deviation_[c];
    repeat();
  }

  void repeat() override {
    context_.kernels.activate(affine(context_.weights(bias_)), x_.value,
                              residual_ ? residual_->value : nullptr, y_.value,
                              context_.training ? slope_ : nullptr);
  }

  void backward(float* dy) override {
    const float* saved = saves_output(activation_, residual_) ? y_.value : slope_;
    context_.kernels.activate_backward(affine(context_.weights(bias_)), x_.value, saved, dy, sums_,
                                       products_);
    // The sums become the constants of the pass back through the batch's mean and variance.
    float *gain_gradient = context_.gradient(gain_), *bias_gradient = context_.gradient(bias_);
    const float share = -1.0f / (blocks() * kGroup);
    for (int c = 0; c < x_.channels; ++c) {
      bias_gradient[c] = sums_[c];
      gain_gradient[c] = products_[c] * inverse_deviation_[c];
      sums_[c] *= scale_[c] * share;
      products_[c] = gain_gradient[c] * inverse_deviation_[c] * scale_[c] * share;
    }
    float* dx = residual_ ? context_.pool.take() : dy;
    context_.kernels.normalise_backward(affine(sums_), products_, x_.value, dy, dx);
    context_.hand_over(dx, x_);
    if (residual_) context_.hand_over(dy, *residual_);
  }

 private:
  static constexpr float kMomentum = 0.1f, kEpsilon = 1e-5f;

  int blocks() const { return context_.groups() * x_.size.pixels(); }

  Affine affine(const float* shift) const {
    return {blocks(), x_.channels, mean_, scale_, shift, activation_};
  }

  void measure_batch() {
    // One pass is accurate enough if it sums about a value near the mean. The middle block's mean
    // serves as that value.
    const int middle = x_.size.rows / 2 * x_.size.columns + x_.size.columns / 2;
    const float* block = x_.value + std::size_t(middle) * kGroup * x_.channels;
    std::fill_n(mean_, x_.channels, 0.0f);
    for (int n = 0; n < kGroup; ++n, block += x_.channels) {
      for (int c = 0; c < x_.channels; ++c) mean_[c] += block[c] * (1.0f / kGroup);
    }
    context_.kernels.moments(blocks(), x_.channels, x_.value, mean_, sums_, products_);
    const float count = float(blocks() * kGroup), unbiased = count / (count - 1);
    for (int c = 0; c < x_.channels; ++c) {
      const float offset = sums_[c] / count;
      const float variance = std::abs(products_[c] / count - offset * offset);
      mean_[c] += offset;
      inverse_deviation_[c] = 1 / std::sqrt(variance + kEpsilon);
      running_mean_[c] += kMomentum * (mean_[c] - running_mean_[c]);
      running_variance_[c] += kMomentum * (variance * unbiased - running_variance_[c]);
    }
  }

  void recall_statistics() {
    for (int c = 0; c < x_.channels; ++c) {
      mean_[c] = running_mean_[c];
      inverse_deviation_[c] = 1 / std::sqrt(running_variance_[c] + kEpsilon);
    }
  }

  Context& context_;
  Activation activation_;
  Tensor &x_, *residual_, &y_;
  std::size_t gain_, bias_;
  float *running_mean_, *running_variance_, *mean_, *inverse_deviation_, *scale_, *sums_,
      *products_;
  float* slope_ = nullptr;
};

}  // namespace nasnoise::train
