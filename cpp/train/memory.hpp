// Aligned arrays, the trainable parameters, and the buffers that layers pass around.
#pragma once

#include <algorithm>
#include <cstddef>
#include <memory>
#include <new>
#include <vector>

namespace nasnoise::train {

inline std::size_t round_up(std::size_t count, std::size_t multiple) {
  return (count + multiple - 1) / multiple * multiple;
}

// Floats that start on a cache line.
class Floats {
 public:
  Floats() = default;
  explicit Floats(std::size_t count, float value = 0) : Floats(uninitialised(count)) {
    std::fill_n(data(), count, value);
  }

  static Floats uninitialised(std::size_t count) {
    Floats floats;
    floats.data_.reset(static_cast<float*>(::operator new(count * sizeof(float), kAlignment)));
    return floats;
  }

  float* data() const { return data_.get(); }
  float& operator[](std::size_t index) const { return data()[index]; }

 private:
  static constexpr std::align_val_t kAlignment{64};
  struct Free {
    void operator()(float* data) const { ::operator delete(data, kAlignment); }
  };
  std::unique_ptr<float, Free> data_;
};

// All parameters in one array, in the order that the kernels like, with zeros as padding.
class Parameters {
 public:
  // Makes room for `stored` floats and returns their offset. The caller's next `count` values
  // go to offset + place(index).
  template <class Place>
  std::size_t add(std::size_t count, std::size_t stored, Place place) {
    const std::size_t offset = size_;
    for (std::size_t index = 0; index < count; ++index) places_.push_back(offset + place(index));
    size_ += round_up(stored, 16);
    return offset;
  }

  std::size_t add_vector(std::size_t count) {
    return add(count, count, [](std::size_t index) { return index; });
  }

  void allocate(const float* values) {
    size_ = round_up(size_, 64);
    weights = Floats(size_), gradient = Floats(size_), velocity = Floats(size_);
    for (const std::size_t place : places_) weights[place] = *values++;
  }

  void copy_out(const Floats& stored, float* values) const {
    for (const std::size_t place : places_) *values++ = stored[place];
  }

  std::size_t count() const { return places_.size(); }
  std::size_t size() const { return size_; }

  Floats weights, gradient, velocity;

 private:
  std::vector<std::size_t> places_;
  std::size_t size_ = 0;
};

// Equal buffers, handed out last in, first out, so that the next one is likely in the cache.
class Pool {
 public:
  void allocate(std::size_t buffers, std::size_t size) {
    // The odd step keeps buffers from competing for the same cache sets.
    const std::size_t stride = round_up(size, 1024) + 16 * 11;
    memory_ = Floats::uninitialised(buffers * stride);
    while (buffers > 0) free_.push_back(memory_.data() + --buffers * stride);
  }

  float* take() {
    float* buffer = free_.back();
    free_.pop_back();
    return buffer;
  }

  void give_back(float* buffer) { free_.push_back(buffer); }

 private:
  Floats memory_;
  std::vector<float*> free_;
};

}  // namespace nasnoise::train
