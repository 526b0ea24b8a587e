#include "filter.hpp"

namespace nasnoise::train {

Filter::Filter(Context& context, const Geometry& geometry, int inputs, int outputs)
    : context_(context),
      inputs_(geometry.reads_image() ? 1 : round_up(inputs, 8)),
      outputs_(round_up(outputs, 8)),
      taps_(geometry.taps()),
      stencil_(geometry, inputs_ + outputs_) {
  const std::size_t panel = context.kernels.panel_width(outputs_);
  const std::size_t stored = std::size_t(taps_) * inputs_ * outputs_;
  // PyTorch's order is [output][input][tap]; a transposed convolution swaps the first two.
  const auto place = [&](std::size_t index) {
    const std::size_t tap = index % taps_, pair = index / taps_;
    const std::size_t input = geometry.transposed ? pair / outputs : pair % inputs;
    const std::size_t output = geometry.transposed ? pair % outputs : pair / inputs;
    return ((output / panel * taps_ + tap) * inputs_ + input) * panel + output % panel;
  };
  offset_ = context.parameters.add(std::size_t(taps_) * inputs * outputs, stored, place);
  context.reversed_size = std::max(context.reversed_size, stored);
}

void Filter::forward(const float* x, float* y) const {
  context_.kernels.convolve(stencil_.forward(), x, inputs_, weights(), y, outputs_, false);
}

void Filter::add_gradient(const float* x, const float* dy) const {
  context_.kernels.add_filter_gradient(stencil_.runs(), x, inputs_, dy, outputs_, gradient());
}

const float* Filter::reverse() const {
  const Kernels& kernels = context_.kernels;
  const int across = kernels.panel_width(outputs_), down = kernels.panel_width(inputs_);
  for (std::size_t output = 0; output < std::size_t(outputs_); output += across) {
    for (int tap = 0; tap < taps_; ++tap) {
      if (!stencil_.uses(tap)) continue;
      for (std::size_t input = 0; input < std::size_t(inputs_); input += down) {
        const std::size_t from = output * taps_ * inputs_ + (tap * inputs_ + input) * across;
        const std::size_t to = input * taps_ * outputs_ + (tap * outputs_ + output) * down;
        kernels.transpose(down, across, weights() + from, across, &context_.reversed[to], down);
      }
    }
  }
  return context_.reversed;
}

void Filter::backward(const float* dy, float* dx, bool accumulate) const {
  context_.kernels.convolve(stencil_.backward(), dy, outputs_, context_.reversed, dx, inputs_,
                            accumulate);
}

}  // namespace nasnoise::train
