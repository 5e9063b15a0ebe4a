#include "layers/conv/cpu/winograd.h"

namespace wick::cpu {
namespace {

Winograd tile(const Conv& conv, const Transforms& transforms) {
  const ConvGeometry& geometry = conv.geometry;
  const auto [filters, depth, rows, columns] = geometry.weight.nchw();
  const bool flips = conv.pass == Conv::Pass::data_gradient;
  const Shape& from = flips ? geometry.y : geometry.x;
  const Shape& to = flips ? geometry.x : geometry.y;
  const Pair padding = geometry.options.padding;

  // Along a sheared tile's slope, the taps that a sheared filter has left form a square.
  const Index shear = geometry.sheared ? 1 : 0;
  const Index step = transforms.step;
  const TileGrid output{
      to[2], to[3], to[1], ceil_div(to[2], step), ceil_div(to[3] + shear * (step - 1), step),
      step,  shear};
  const TileGrid input{from[2],
                       from[3],
                       from[1],
                       output.rows,
                       output.columns,
                       step,
                       shear,
                       flips ? padding[0] - (rows - 1) : -padding[0],
                       (flips ? padding[1] - (columns - 1) : -padding[1]) + shear * (rows - 1)};

  const Index size = rows * columns * depth;
  FilterLayout filter{{}, flips ? size : 1, flips ? 1 : size};
  for (Index i = 0; i < rows * rows; ++i) {
    const Index tap = i / rows * columns + i % rows + shear * (rows - 1 - i / rows);
    filter.taps[i] = (flips ? rows * columns - 1 - tap : tap) * depth;
  }
  return {conv, &transforms, input, output, filter, to[0] * output.rows * output.columns};
}

/// An odd number of cache lines, so that strides of it spread over all of a cache's sets.
Index staggered(Index floats) { return round_up(floats, panel_width) | panel_width; }

}  // namespace

std::vector<Winograd> Winograd::all_for(const Conv& conv) {
  const ConvGeometry& geometry = conv.geometry;
  const auto [filters, depth, rows, columns] = geometry.weight.nchw();
  const auto [stride, padding, dilation, groups] = geometry.options;
  const bool is_square = columns == (geometry.sheared ? 2 * rows - 1 : rows);
  if (!has_wide_vectors() || !is_square || stride != Pair{1, 1} || dilation != Pair{1, 1} ||
      groups != 1 || filters % wide_lanes != 0 || depth % wide_lanes != 0) {
    return {};
  }
  std::vector<Winograd> plans;
  for (const Transforms& transforms : transforms_of(depth, filters)) {
    if (transforms.taps == rows) plans.push_back(tile(conv, transforms));
  }
  return plans;
}

std::string Winograd::name() const { return "winograd" + std::to_string(transforms->step); }

double Winograd::cost() const {
  // For each point: transforming one channel of a tile, and making or only fetching one weight.
  constexpr double per_channel = 14;
  const double per_weight = conv.fixed_weight ? 8 : 24;
  const auto weights = static_cast<double>(input.channels * output.channels);
  const double per_tile =
      weights + per_channel * static_cast<double>(input.channels + output.channels);
  // Winograd rounds more than a direct sum does, which a few microseconds are not worth.
  constexpr double least_saving = 5e5;
  return least_saving + static_cast<double>(transforms->points()) *
                            (static_cast<double>(tiles) * per_tile + per_weight * weights);
}

Kernel Winograd::kernel() const {
  return conv.pass == Conv::Pass::weight_gradient ? winograd_weight_gradient(*this)
                                                  : winograd_images(*this);
}

BlockLayout::BlockLayout(const Transforms& transforms, Index tiles, Index channels)
    : tile(channels % 256 == 0 ? staggered(channels) : channels),
      point(staggered(tiles * tile)),
      floats(point * transforms.points()) {}

}  // namespace wick::cpu
