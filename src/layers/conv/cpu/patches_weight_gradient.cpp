#include <bit>

#include "layers/conv/cpu/patches.h"

namespace wick::cpu {
namespace {

constexpr Index block_pixels = 128;
constexpr Index least_pixels = 1024;
constexpr Index most_parts = 32;
/// The floats that the parts' sums may take together, if there are several.
constexpr Index most_sums = Index{1} << 20;
constexpr Index most_taps = 40 * block_rows;

/// Rows of dy that lie a power of two apart would push each other out of the cache.
WICK_WIDE void copy_band(const float* dy, Index row, Index rows, Index columns, float* copy) {
  for (Index i = 0; i < rows; ++i, dy += row, copy += columns) {
    for (Index c = 0; c < columns; c += wide_lanes) wide_at(copy + c).value = wide_at(dy + c).value;
  }
}

/// A task sums one part of the pixels, for a slice of the taps, into panels of filters. The parts
/// do not depend on the number of threads, and so neither do the bits.
class Pass {
 public:
  explicit Pass(const Conv& conv)
      : patches_(conv.geometry),
        pixels_(conv.geometry.y.rows()),
        filters_(conv.geometry.y.channels()),
        sums_(round_up(filters_, panel_width) * patches_.depth()),
        parts_(std::bit_floor<std::size_t>(
            std::clamp(std::min(pixels_ / least_pixels, most_sums / sums_), Index{1}, most_parts))),
        slices_(std::min(round_up(ceil_div(patches_.depth(), most_taps),
                                  ceil_div(Workers::worthwhile(conv.flops({}) / 2), parts_)),
                         ceil_div(patches_.depth(), block_rows))),
        workers_(parts_ * slices_, 0) {}

  std::size_t workspace() const {
    return (parts_ * sums_ + patches_.scratch_floats()) * sizeof(float);
  }

  void operator()(const Buffers& buffers) const {
    auto* sums = buffers.scratch<float>();
    const float* x = patches_.pad(buffers.in<float>(0), sums + parts_ * sums_);
    workers_.run(nullptr, [&](Index task, float* /*own*/) {
      const Index part = task / slices_;
      sum_pixels(x, buffers.in<float>(1), share_of(pixels_, part, parts_),
                 share_of(patches_.depth(), task % slices_, slices_, block_rows),
                 sums + part * sums_);
    });
    add_parts(sums, buffers.out<float>(0));
  }

 private:
  void sum_pixels(const float* x, const float* dy, Range pixels, Range taps, float* sums) const {
    std::array<Index, block_pixels> corners;
    alignas(64) std::array<float, block_pixels * widest_block> copy;
    const Index band = patches_.band();
    const Index blocks = ceil_div(pixels.size(), block_pixels);
    for (Index index = 0; index < blocks; ++index) {
      const Range block = pixels.share(index, blocks);
      patches_.find_corners(block, corners.data());
      for (Index first = 0; first < filters_; first += band) {
        const Index columns = std::min(band, filters_ - first);
        copy_band(dy + block.begin * filters_ + first, filters_, block.size(), columns,
                  copy.data());
        multiply({.a = ListedMatrix{x, patches_.taps() + taps.begin, corners.data()},
                  .b = {copy.data(), columns},
                  .c = {sums + first * patches_.depth() + taps.begin * panel_width, panel_width,
                        patches_.depth() * panel_width},
                  .rows = taps.size(),
                  .columns = columns,
                  .depth = block.size(),
                  .accumulates = index > 0,
                  .upcoming = index + 1 < blocks
                                  ? dy + block.end * filters_ + first * (block.size() - 1)
                                  : nullptr});
      }
    }
  }

  void add_parts(const float* sums, float* result) const {
    const Index depth = patches_.depth();
    parallel_for(filters_ / wide_lanes, parts_ * depth * wide_lanes, [&](Index begin, Index end) {
      for (Index first = begin * wide_lanes; first < end * wide_lanes; first += wide_lanes) {
        const float* column = sums + (first - first % panel_width) * depth + first % panel_width;
        for (Index k = 0; k < depth; ++k) {
          Wide total = {};
          for (Index part = 0; part < parts_; ++part) {
            total += wide_at(column + part * sums_ + k * panel_width).value;
          }
          for (Index i = 0; i < wide_lanes; ++i) result[(first + i) * depth + k] = total[i];
        }
      }
    });
  }

  Patches patches_;
  Index pixels_;
  Index filters_;
  /// The floats of one part.
  Index sums_;
  Index parts_;
  Index slices_;
  Workers workers_;
};

}  // namespace

Kernel patches_weight_gradient(const Conv& conv) {
  const Pass pass(conv);
  return {pass, pass.workspace()};
}

}  // namespace wick::cpu
