#include "network.hpp"

#include <algorithm>
#include <cmath>
#include <stdexcept>
#include <utility>

#include "layers/convolution.hpp"
#include "layers/excite.hpp"
#include "layers/merge.hpp"
#include "layers/norm.hpp"
#include "layers/winograd.hpp"

namespace nasnoise::train {

namespace {

void require(bool condition, const char* message) {
  if (!condition) throw std::invalid_argument(message);
}

bool is_merge(Op op) { return op == Op::kAdd || op == Op::kMean; }

void check(const std::vector<LayerSpec>& specs, int batch) {
  require(batch > 0 && batch % kGroup == 0, "the batch must be a multiple of 8");
  require(specs.size() > 2 && specs.front().op == Op::kInput && specs.back().op == Op::kHead,
          "a network runs from an input to a head");
  require(specs.back().channels > 1 && specs.back().channels <= kMaxClasses,
          "a network has 2 to 256 classes");
  for (std::size_t i = 1; i < specs.size(); ++i) {
    const LayerSpec& spec = specs[i];
    require(spec.size.rows > 0 && spec.size.columns > 0, "a layer must have pixels");
    require(spec.op == Op::kHead || (spec.channels > 0 && spec.channels % 8 == 0),
            "channels must be a multiple of 8");
    require(spec.inputs.size() > is_merge(spec.op), "a layer lacks an input");
    for (const int input : spec.inputs) {
      require(input >= 0 && std::size_t(input) < i, "a layer reads a later one");
      require(input > 0 || spec.op == Op::kConv, "only a convolution can read the image");
    }
  }
}

// Whether one cheap pass over its only input gives a layer's output again. SiLU is not cheap.
bool is_repeated(const LayerSpec& spec) {
  return spec.op == Op::kExcite ||
         (spec.op == Op::kNorm && spec.inputs.size() == 1 && spec.activation != Activation::kSilu);
}

// For each layer but the head, whether the forward pass keeps its output for the backward pass.
std::vector<bool> outputs_to_keep(const std::vector<LayerSpec>& specs) {
  std::vector<bool> kept(specs.size() - 1);
  for (std::size_t i = 1; i < specs.size(); ++i) {
    const LayerSpec& spec = specs[i];
    const int input = spec.inputs[0];
    if (!is_merge(spec.op) && !is_repeated(specs[input])) kept[input] = true;
    if (spec.op == Op::kNorm && Norm::saves_output(spec.activation, spec.inputs.size() > 1))
      kept[i] = true;
  }
  return kept;
}

bool can_overwrite_inputs(Op op) { return op == Op::kNorm || op == Op::kExcite || is_merge(op); }

}  // namespace

Network::Network(const Kernels& kernels, std::vector<LayerSpec> specs,
                 std::span<const float> weights, const Optimiser& optimiser)
    : specs_(std::move(specs)), optimiser_(optimiser), context_{kernels, optimiser.batch / kGroup} {
  check(specs_, optimiser.batch);
  const std::size_t count = specs_.size() - 1;
  const std::vector<bool> kept = outputs_to_keep(specs_);
  for (std::size_t i = 0; i < count; ++i) {
    tensors_.push_back({.channels = specs_[i].channels, .size = specs_[i].size, .is_image = !i});
    const std::size_t size = context_.batch_groups * tensors_[i].group_size();
    kept_values_.push_back(kept[i] ? context_.arena.unset_floats(size) : nullptr);
    context_.pool.make_room_for(size);
  }
  tensors_[0].value = kept_values_[0];
  std::fill_n(tensors_[0].value, tensors_[0].group_size(), 0.0f);  // A prediction may load less.
  recalled_.resize(count);
  last_reader_.resize(count);
  for (std::size_t i = 1; i <= count; ++i) {
    for (const int input : specs_[i].inputs) last_reader_[input] = i;
  }
  require(std::ranges::count(last_reader_, 0) == 0, "a layer's output is never read");

  layers_.resize(count);
  for (std::size_t i = 1; i < count; ++i) layers_[i] = make_layer(i);
  head_ = std::make_unique<Head>(context_, tensors_[specs_.back().inputs[0]], classes(),
                                 specs_.front().size);
  require(weights.size() == context_.parameters.count(), "the weights do not fit the layers");
  context_.parameters.allocate(context_.arena, weights.data());
  context_.scratch = context_.arena.floats(context_.scratch_size);
  context_.reversed = context_.arena.floats(context_.reversed_size);
}

std::unique_ptr<Layer> Network::make_layer(std::size_t index) {
  const LayerSpec& spec = specs_[index];
  Tensor &x = tensors_[spec.inputs[0]], &y = tensors_[index];
  Tensor* second = spec.inputs.size() > 1 ? &tensors_[spec.inputs[1]] : nullptr;
  switch (spec.op) {
    case Op::kConv:
    case Op::kTransposed:
      if (Winograd::suits(spec, x)) return std::make_unique<Winograd>(context_, x, y);
      return std::make_unique<Convolution>(context_, spec, x, y);
    case Op::kDepthwise:
      return std::make_unique<Depthwise>(context_, x, y);
    case Op::kNorm:
      return std::make_unique<Norm>(context_, spec.activation, x, second, y);
    case Op::kAdd:
    case Op::kMean:
      return std::make_unique<Merge>(context_, spec.op == Op::kMean ? 0.5f : 1.0f, x, *second, y);
    case Op::kExcite:
      return std::make_unique<Excite>(context_, spec.hidden, x, y);
    default:
      throw std::invalid_argument("an input or a head stands inside the network");
  }
}

double Network::step(const float* images, const std::uint8_t* labels, float rate) {
  context_.training = true;
  for (int g = 0; g < context_.groups(); ++g) {
    load_group(images + g * tensors_[0].group_size(), kGroup, g);
  }
  forward();
  const double loss = head_->learn(labels);
  release_inputs(layers_.size());
  backward();
  update(rate);
  ++context_.steps;
  return loss;
}

void Network::predict(const float* images, std::size_t count, float* out) {
  context_.training = false;
  const std::size_t pixels = input().size.pixels();
  for (std::size_t first = 0; first < count; first += kGroup) {
    const int samples = int(std::min<std::size_t>(kGroup, count - first));
    load_group(images + first * input().channels * pixels, samples, 0);
    forward();
    head_->predict(samples, out + first * classes() * pixels);
    release_inputs(layers_.size());
  }
}

// Every output that is not kept goes to a pool buffer, which is likely in the cache. Where a layer
// can, it writes over an input that no later layer reads.
void Network::forward() {
  for (std::size_t i = 1; i < layers_.size(); ++i) {
    const bool in_place = can_overwrite_inputs(specs_[i].op);
    if (in_place) release_inputs(i);
    tensors_[i].value = is_kept(i) ? kept_values_[i] : context_.pool.take();
    layers_[i]->forward();
    if (!in_place) release_inputs(i);
  }
}

void Network::backward() {
  for (std::size_t i = layers_.size() - 1; i > 0; --i) {
    const LayerSpec& spec = specs_[i];
    if (recalled_[i]) context_.pool.give_back(tensors_[i].value);
    recalled_[i] = false;
    if (!is_merge(spec.op)) recall(spec.inputs[0]);
    layers_[i]->backward(std::exchange(tensors_[i].gradient, nullptr));
  }
}

// Makes sure that a tensor has the value that it had in the forward pass.
void Network::recall(std::size_t index) {
  if (is_kept(index) || recalled_[index]) return;
  recall(specs_[index].inputs[0]);
  tensors_[index].value = context_.pool.take();
  layers_[index]->repeat();
  recalled_[index] = true;
}

bool Network::is_kept(std::size_t index) const {
  return index == 0 || (context_.training && kept_values_[index]);
}

// A short group keeps earlier images in its spare places, since predictions do not mix samples.
void Network::load_group(const float* images, int samples, int group) {
  const Tensor& image = tensors_[0];
  const int values = image.channels * image.size.pixels();
  context_.kernels.transpose(samples, values, images, values,
                             image.value + group * image.group_size(), kGroup);
}

void Network::release_inputs(std::size_t index) {
  const std::vector<int>& inputs = specs_[index].inputs;
  for (auto input = inputs.begin(); input != inputs.end(); ++input) {
    const bool repeated = std::find(inputs.begin(), input, *input) != input;
    if (!repeated && !is_kept(*input) && last_reader_[*input] == index) {
      context_.pool.give_back(tensors_[*input].value);
    }
  }
}

void Network::update(float rate) {
  const Parameters& p = context_.parameters;
  const double norm = std::sqrt(context_.kernels.squared_norm(p.size(), p.gradient));
  // With its arguments in this order, min passes a NaN on, so a divergence shows in the next loss.
  const float scale = float(std::min(optimiser_.clip_norm / (norm + 1e-6), 1.0));
  context_.kernels.nesterov({rate, optimiser_.momentum, optimiser_.weight_decay, scale}, p.size(),
                            p.weights, p.velocity, p.gradient);
}

std::vector<float> Network::statistics() const {
  std::vector<float> values;
  for (const auto part : context_.statistics) values.insert(values.end(), part.begin(), part.end());
  return values;
}

void Network::restore(std::span<const float> weights, std::span<const float> statistics) {
  require(weights.size() == context_.parameters.count(), "the weights do not fit the layers");
  require(statistics.size() == this->statistics().size(), "the statistics do not fit the layers");
  context_.parameters.copy_in(weights.data());
  for (const auto part : context_.statistics) {
    std::ranges::copy(statistics.first(part.size()), part.begin());
    statistics = statistics.subspan(part.size());
  }
  ++context_.steps;  // Layers keep their transformed filters until this changes.
}

std::vector<float> Network::copy_out(const float* stored) const {
  std::vector<float> values(context_.parameters.count());
  context_.parameters.copy_out(stored, values.data());
  return values;
}

}  // namespace nasnoise::train
