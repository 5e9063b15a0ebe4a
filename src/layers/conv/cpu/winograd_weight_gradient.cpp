#include <bit>

#include "layers/conv/cpu/winograd.h"

namespace wick::cpu {
namespace {

/// A task sums one part of the tiles, for a slice of the input and of the output channels. The
/// parts do not depend on the number of threads, and so neither do the bits.
class Pass {
 public:
  explicit Pass(const Winograd& plan)
      : plan_(plan),
        input_slices_(ceil_div(plan.input.channels, most_channels)),
        output_slices_(ceil_div(plan.output.channels, most_channels)),
        parts_(std::bit_floor(static_cast<std::size_t>(
            std::clamp(plan.tiles / least_tiles, Index{1}, ceil_div(most_tasks, slices()))))),
        block_(std::min(plan.tiles, block_tiles)),
        most_inputs_(widest_share(plan.input.channels, input_slices_, panel_width)),
        most_outputs_(widest_share(plan.output.channels, output_slices_, panel_width)),
        inputs_(*plan.transforms, block_, most_inputs_),
        gradients_(*plan.transforms, block_, most_outputs_),
        point_(most_inputs_ * most_outputs_ + panel_width),
        weights_(plan.conv.geometry.weight.elements()),
        workers_(parts_ * slices(),
                 inputs_.floats + gradients_.floats + point_ * plan.transforms->points()),
        zeros_(std::max(most_inputs_, most_outputs_)) {}

  std::size_t workspace() const {
    return (workers_.scratch_floats() + (parts_ - 1) * weights_) * sizeof(float);
  }

  void operator()(const Buffers& buffers) const {
    float* result = buffers.out<float>(0);
    float* others = buffers.scratch<float>() + workers_.scratch_floats();
    if (plan_.conv.geometry.sheared) {
      std::fill_n(result, weights_, 0.0F);
      std::fill_n(others, (parts_ - 1) * weights_, 0.0F);
    }
    workers_.run(buffers.scratch<float>(), [&](Index task, float* own) {
      const Index part = task / slices();
      const Index slice = task % slices();
      const Range inputs =
          share_of(plan_.input.channels, slice % input_slices_, input_slices_, panel_width);
      const Range outputs =
          share_of(plan_.output.channels, slice / input_slices_, output_slices_, panel_width);
      sum_tiles(buffers, share_of(plan_.tiles, part, parts_), inputs, outputs, own);
      write_filters(own, inputs, outputs, part == 0 ? result : others + (part - 1) * weights_);
    });
    if (parts_ == 1) return;
    parallel_for(weights_, parts_, [&](Index begin, Index end) {
      for (Index part = 0; part < parts_ - 1; ++part) {
        for (Index i = begin; i < end; ++i) result[i] += others[part * weights_ + i];
      }
    });
  }

 private:
  static constexpr Index most_tasks = 32;
  static constexpr Index most_channels = 128;
  /// Transforming a part's sums takes as long as about eight of its tiles.
  static constexpr Index least_tiles = 256;
  static constexpr Index block_tiles = 48;

  Index slices() const { return input_slices_ * output_slices_; }

  /// Leaves a matrix of outputs by inputs for each point at the start of `own`.
  void sum_tiles(const Buffers& buffers, Range tiles, Range inputs, Range outputs,
                 float* own) const {
    const Transforms& transforms = *plan_.transforms;
    const TilePoints x = inputs_.at(own + point_ * transforms.points());
    const TilePoints dy = gradients_.at(x.data + inputs_.floats);
    const Index blocks = ceil_div(tiles.size(), block_);
    for (Index index = 0; index < blocks; ++index) {
      const Range block = tiles.share(index, blocks);
      transforms.from_input(plan_.input, buffers.in<float>(0), zeros_.data(), block, inputs, x);
      transforms.from_output_gradient(plan_.output, buffers.in<float>(1), zeros_.data(), block,
                                      outputs, dy);
      for (Index p = 0; p < transforms.points(); ++p) {
        multiply({.a = StridedMatrix{dy.data + p * dy.point, 1, dy.tile},
                  .b = {x.data + p * x.point, x.tile},
                  .c = {own + p * point_, panel_width, outputs.size() * panel_width},
                  .rows = outputs.size(),
                  .columns = inputs.size(),
                  .depth = block.size(),
                  .accumulates = index > 0,
                  .upcoming = x.data + (p + 1) * x.point});
      }
    }
  }

  void write_filters(const float* sums, Range inputs, Range outputs, float* weights) const {
    for (Index first = inputs.begin; first < inputs.end; first += panel_width) {
      for (Index k = outputs.begin; k < outputs.end; ++k, sums += panel_width) {
        for (Index c = 0; c < std::min(panel_width, inputs.end - first);
             c += plan_.transforms->lanes) {
          plan_.transforms->to_filter_gradient(plan_.filter, sums + c, point_,
                                               weights + k * plan_.filter.output + first + c);
        }
      }
    }
  }

  Winograd plan_;
  Index input_slices_;
  Index output_slices_;
  Index parts_;
  Index block_;
  Index most_inputs_;
  Index most_outputs_;
  BlockLayout inputs_;
  BlockLayout gradients_;
  /// The floats from one point's sums to the next.
  Index point_;
  Index weights_;
  Workers workers_;
  std::vector<float> zeros_;
};

}  // namespace

Kernel winograd_weight_gradient(const Winograd& plan) {
  const Pass pass(plan);
  return {pass, pass.workspace()};
}

}  // namespace wick::cpu
