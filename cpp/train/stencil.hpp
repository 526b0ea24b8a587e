// Which pixels a convolution connects, through which filter taps.
#pragma once

#include <vector>

#include "kernels.hpp"

namespace nasnoise::train {

struct Size {
  int rows, columns;
  int pixels() const { return rows * columns; }
  // A pixel's index, or -1 outside the image.
  int pixel(int row, int column) const {
    return row < 0 || row >= rows || column < 0 || column >= columns ? -1 : row * columns + column;
  }
};

struct Geometry {
  Size input, output;
  int kernel = 1, stride = 1;
  bool transposed = false;
  int modalities = 0;  // An image's modalities are read as more pixels and taps of one channel.

  bool reads_image() const { return modalities > 0; }
  int planes() const { return reads_image() ? modalities : 1; }

  int taps() const { return planes() * kernel * kernel; }
};

class Stencil {
 public:
  // `channels` counts inputs and outputs together, to size the runs.
  Stencil(const Geometry& geometry, int channels);

  Gather forward() const { return forward_.view(taps_); }
  Gather backward() const { return backward_.view(taps_); }
  TapRuns runs() const { return {int(runs_.size()), taps_, runs_.data(), pairs_.data()}; }

  // On the smallest levels some taps only ever see padding.
  bool uses(int tap) const { return used_[tap]; }

 private:
  struct Source {
    int pixel, tap;
  };
  struct Links {
    std::vector<Gather::Twins> twins;
    std::vector<Gather::Link> links;

    Links() = default;
    explicit Links(const std::vector<std::vector<Source>>& by_pixel);
    Gather view(int taps) const { return {int(twins.size()), taps, twins.data(), links.data()}; }
  };

  int taps_;
  Links forward_, backward_;
  std::vector<TapRuns::Run> runs_;
  std::vector<TapRuns::Pair> pairs_;
  std::vector<bool> used_;
};

}  // namespace nasnoise::train
