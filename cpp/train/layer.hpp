// The description of a layer, and what all layers have in common.
#pragma once

#include <span>
#include <stdexcept>
#include <vector>

#include "kernels.hpp"
#include "memory.hpp"
#include "stencil.hpp"

namespace nasnoise::train {

enum class Op { kInput, kConv, kTransposed, kDepthwise, kNorm, kAdd, kMean, kExcite, kHead };

struct LayerSpec {
  Op op;
  std::vector<int> inputs;  // indices of earlier layers
  int channels;
  Size size;
  int kernel = 1, stride = 1;
  int hidden = 0;  // the squeezed channels of kExcite
  Activation activation = Activation::kNone;
};

struct Tensor {
  int channels;
  Size size;
  float* value = nullptr;
  float* gradient = nullptr;  // a pool buffer, from the first contribution until it is used
  bool is_image = false;      // An image is [group][channel][pixel][sample], with no gradient.

  std::size_t group_size() const { return std::size_t(size.pixels()) * kGroup * channels; }
};

// The state that the layers of one network share.
struct Context {
  const Kernels& kernels;
  const int batch_groups;
  Arena arena = {};
  Parameters parameters = {};
  std::vector<std::span<float>> statistics = {};  // each norm's running mean, then its variance
  Pool pool{arena};
  bool training = false;
  long steps = 0;
  // All layers share these buffers, so nothing lasts in them. Each layer raises the sizes to fit.
  float *scratch = nullptr, *reversed = nullptr;
  std::size_t scratch_size = 0, reversed_size = 0;

  // Prediction goes one group at a time.
  int groups() const { return training ? batch_groups : 1; }
  std::size_t size(const Tensor& tensor) const { return groups() * tensor.group_size(); }
  float* weights(std::size_t offset) const { return parameters.weights + offset; }
  float* gradient(std::size_t offset) const { return parameters.gradient + offset; }

  // Adds a pool buffer to a tensor's gradient, and takes it over.
  void hand_over(float* buffer, Tensor& tensor) {
    if (!tensor.gradient) {
      tensor.gradient = buffer;
      return;
    }
    kernels.add(size(tensor), tensor.gradient, buffer, 1, tensor.gradient);
    pool.give_back(buffer);
  }

  // Makes sure that a tensor has a gradient buffer, and says whether it holds a contribution.
  bool open_gradient(Tensor& tensor) {
    if (tensor.gradient) return true;
    tensor.gradient = pool.take();
    return false;
  }
};

class Layer {
 public:
  virtual ~Layer() = default;
  virtual void forward() = 0;
  // Writes the output of the last forward() again, for a layer whose output is not kept.
  virtual void repeat() { throw std::logic_error("this layer's output must be kept"); }
  // Takes over dy, the pool buffer with the gradient of the output.
  virtual void backward(float* dy) = 0;
};

}  // namespace nasnoise::train
