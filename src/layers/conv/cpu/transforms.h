#pragma once

// Moves tiles of images, and filters, to and from the points at which Winograd's convolution is a
// matrix product. Channels come in whole vectors.

#include <array>
#include <span>

#include "layers/conv/cpu/ending.h"
#include "layers/conv/cpu/tiles.h"

namespace wick::cpu {

/// A block of tiles: channel c of its tile t at point p is data[t * tile + p * point + c].
struct TilePoints {
  float* data;
  Index tile;
  Index point;
};

constexpr int most_taps = 5;

/// Where the weights lie that join one input channel to one output channel of a pass.
struct FilterLayout {
  std::array<Index, std::size_t{most_taps} * most_taps> taps;
  Index input;
  Index output;
};

/// The steps for one size of vector, filter and tile.
struct Transforms {
  Index lanes;
  /// The sides of a filter, of a tile of the output, and of a tile of the input.
  int taps;
  int step;
  int side;

  /// `zeros` stands in for the channels of a pixel outside the image.
  using FromImages = void(const TileGrid& grid, const float* images, const float* zeros,
                          Range tiles, Range channels, const TilePoints& points);
  FromImages* from_input;
  FromImages* from_output_gradient;
  void (*to_output)(const TileGrid& grid, const TilePoints& points, Range tiles, Range channels,
                    const Ending& ending, float* images);
  /// These two take a vector of channels, side by side at each point and `point` floats from one
  /// point to the next. They are output channels in the first, and input channels in the second.
  void (*from_filter)(const FilterLayout& layout, const float* weights, float* points, Index point);
  void (*to_filter_gradient)(const FilterLayout& layout, const float* points, Index point,
                             float* weights);

  Index points() const { return Index{side} * side; }
};

/// F(4x4, 3x3), F(2x2, 3x3) and F(4x4, 5x5), in the widest vectors that these channels fill.
std::span<const Transforms> transforms_of(Index inputs, Index outputs);

}  // namespace wick::cpu
