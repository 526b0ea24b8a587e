// A network's memory: its arrays, the trainable parameters, and the buffers that layers pass
// around.
#pragma once

#include <sys/mman.h>

#include <algorithm>
#include <cstddef>
#include <memory>
#include <new>
#include <vector>

namespace nasnoise::train {

inline std::size_t round_up(std::size_t count, std::size_t multiple) {
  return (count + multiple - 1) / multiple * multiple;
}

// Owns all arrays of a network. They lie together on huge pages, where the system has them,
// because a step walks through far more small pages than the processor can keep track of.
class Arena {
 public:
  // The array starts on a cache line. Its values must be written before they are read.
  float* unset_floats(std::size_t count) {
    const std::size_t room = round_up(count, 16);
    if (kOneArrayAChunk || room > left_) add_chunk(room);
    float* array = next_;
    next_ += room, left_ -= room;
    return array;
  }

  float* floats(std::size_t count, float value = 0) {
    float* array = unset_floats(count);
    std::fill_n(array, count, value);
    return array;
  }

 private:
  static constexpr std::size_t kHugePage = 2 << 20, kChunk = 4 * kHugePage / sizeof(float);
#ifdef __SANITIZE_ADDRESS__
  static constexpr bool kOneArrayAChunk = true;  // so that the sanitiser sees each array's ends
#else
  static constexpr bool kOneArrayAChunk = false;
#endif
  static constexpr std::align_val_t kAlignment{kOneArrayAChunk ? 64 : kHugePage};

  void add_chunk(std::size_t room) {
    left_ = kOneArrayAChunk ? room : round_up(room, kChunk);
    next_ = static_cast<float*>(::operator new(left_ * sizeof(float), kAlignment));
    chunks_.emplace_back(next_);
#ifdef MADV_HUGEPAGE
    madvise(next_, left_ * sizeof(float), MADV_HUGEPAGE);
#endif
  }

  struct Free {
    void operator()(float* chunk) const { ::operator delete(chunk, kAlignment); }
  };
  std::vector<std::unique_ptr<float, Free>> chunks_;
  float* next_ = nullptr;
  std::size_t left_ = 0;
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

  void allocate(Arena& arena, const float* values) {
    size_ = round_up(size_, 64);
    // The spare lines keep the three arrays from competing for the same cache sets.
    for (float** array : {&weights, &gradient, &velocity}) *array = arena.floats(size_ + 80);
    copy_in(values);
  }

  void copy_in(const float* values) {
    for (const std::size_t place : places_) weights[place] = *values++;
  }

  void copy_out(const float* stored, float* values) const {
    for (const std::size_t place : places_) *values++ = stored[place];
  }

  std::size_t count() const { return places_.size(); }
  std::size_t size() const { return size_; }

  float *weights = nullptr, *gradient = nullptr, *velocity = nullptr;

 private:
  std::vector<std::size_t> places_;
  std::size_t size_ = 0;
};

// Buffers of one size. The last one given back is the next taken, since it is likely in the cache.
class Pool {
 public:
  explicit Pool(Arena& arena) : arena_(arena) {}

  // Call this before the first take().
  void make_room_for(std::size_t size) { size_ = std::max(size_, size); }

  float* take() {
    // The odd length keeps buffers from competing for the same cache sets.
    if (free_.empty()) return arena_.unset_floats(round_up(size_, 1024) + 16 * 11);
    float* buffer = free_.back();
    free_.pop_back();
    return buffer;
  }

  void give_back(float* buffer) { free_.push_back(buffer); }

 private:
  Arena& arena_;
  std::size_t size_ = 0;
  std::vector<float*> free_;
};

}  // namespace nasnoise::train
