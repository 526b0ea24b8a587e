// A network under training, on one thread. Nothing allocates after the first step and prediction.
//
// A step is bound by memory as much as by arithmetic. So the forward pass keeps only the values
// that are costly to compute, and the backward pass computes the others again.
#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <vector>

#include "head.hpp"
#include "layer.hpp"

namespace nasnoise::train {

struct Optimiser {
  int batch;
  float momentum, weight_decay, clip_norm;
};

class Network {
 public:
  // The first layer is the input and the last the head. Weights are in layer order, each with
  // PyTorch's order of axes.
  Network(const Kernels& kernels, std::vector<LayerSpec> specs, std::span<const float> weights,
          const Optimiser& optimiser);
  Network(const Network&) = delete;

  // One step of SGD, on images [sample][modality][pixel] and labels [sample][pixel].
  // Returns the loss before it.
  double step(const float* images, const std::uint8_t* labels, float rate);

  // Adds the softmax of each image to `out`, as [sample][class][pixel].
  void predict(const float* images, std::size_t count, float* out);

  std::vector<float> weights() const { return copy_out(context_.parameters.weights); }
  std::vector<float> velocity() const { return copy_out(context_.parameters.velocity); }

  // What prediction needs besides the weights: each norm's running mean, then its variance.
  std::vector<float> statistics() const;

  // Takes on the weights and statistics of a network with the same layers.
  void restore(std::span<const float> weights, std::span<const float> statistics);

  const LayerSpec& input() const { return specs_.front(); }
  int classes() const { return specs_.back().channels; }
  int batch() const { return optimiser_.batch; }

 private:
  std::unique_ptr<Layer> make_layer(std::size_t index);
  void load_group(const float* images, int samples, int group);
  void forward();
  void backward();
  bool is_kept(std::size_t index) const;
  void release_inputs(std::size_t index);
  void recall(std::size_t index);
  void update(float rate);
  std::vector<float> copy_out(const float* stored) const;

  std::vector<LayerSpec> specs_;
  Optimiser optimiser_;
  Context context_;
  // Each of these vectors has one entry for each layer but the head.
  std::vector<Tensor> tensors_;
  std::vector<float*> kept_values_;  // null for a value that lives in the pool
  std::vector<bool> recalled_;
  std::vector<std::size_t> last_reader_;
  std::vector<std::unique_ptr<Layer>> layers_;
  std::unique_ptr<Head> head_;
};

}  // namespace nasnoise::train
