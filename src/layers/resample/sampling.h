#pragma once

// Average pooling and upsampling, forwards and backwards, all make each output pixel a weighted sum
// of a rectangle of input pixels, with one list of weights for each axis.

#include <functional>
#include <vector>

#include "layers/pool/window.h"

namespace wick {

/// The neighbouring inputs of one output along one axis.
struct Taps {
  int first = 0;
  std::vector<float> weights;
};

/// A linear map along one axis. Its taps are listed only when a kernel is made.
struct Sampling {
  enum class Kind : std::uint8_t { nearest, linear, linear_aligned, mean, mean_with_padding };

  Kind kind = Kind::nearest;
  int input = 1;
  int output = 1;
  /// Later outputs never read earlier than earlier ones do.
  std::function<Taps(int output)> taps_of;
  /// Of a mean.
  WindowAxis window = {};

  static Sampling nearest(int input, int output);
  static Sampling linear(int input, int output, bool align_corners);
  static Sampling mean(const WindowAxis& window, bool count_padding);

  bool is_identity() const { return kind == Kind::nearest && input == output; }

  /// One for each output.
  std::vector<Taps> taps() const;
  /// One for each input: the map that the gradient takes.
  std::vector<Taps> transposed_taps() const;
};

}  // namespace wick
