#include "layers/conv/cpu/ending.h"
#include "layers/conv/cpu/packed_weight.h"
#include "layers/conv/cpu/patches.h"

namespace wick::cpu {
namespace {

constexpr Index block_pixels = 10 * block_rows;
/// So much of a band stays in the first cache while a block's pixels pass.
constexpr Index piece_floats = 4096;

/// Makes a band after a band of filters, each with the filters' weights side by side.
void pack(Index filters, Index band, Index depth, const float* weight, float* packed) {
  split_among_threads(
      ceil_div(filters, panel_width), depth * panel_width, [&](Index begin, Index end) {
        for (Index first = begin * panel_width; first < end * panel_width; first += panel_width) {
          const Index count = std::min(panel_width, filters - first);
          float* panel = packed + (first - first % band) * depth + first % band;
          for (Index k = 0; k < depth; ++k) {
            for (Index i = 0; i < count; ++i) panel[k * band + i] = weight[(first + i) * depth + k];
          }
        }
      });
}

WICK_WIDE void finish(const Ending& ending, float* y, Index channels, Range pixels, Range block) {
  ending.apply(y, channels, pixels, block);
}

class Pass {
 public:
  explicit Pass(const Conv& conv)
      : conv_(conv),
        patches_(conv.geometry),
        filters_(conv.geometry.y.channels()),
        packed_(conv, "patches", round_up(filters_, patches_.band()) * patches_.depth(),
                std::bind_front(pack, filters_, patches_.band(), patches_.depth())),
        schedule_(conv.geometry.y.rows(), filters_, block_pixels, conv.flops({}) / 2),
        workers_(schedule_.tasks(), 0) {}

  std::size_t workspace() const {
    return (packed_.scratch_floats() + patches_.scratch_floats()) * sizeof(float);
  }

  void bind(const Buffers& buffers) { packed_.bind(buffers); }

  void run(const Buffers& buffers) const {
    auto* scratch = buffers.scratch<float>();
    const float* weight = packed_.ready(buffers, scratch);
    const float* x = patches_.pad(buffers.in<float>(0), scratch + packed_.scratch_floats());
    float* y = buffers.out<float>(0);
    const Ending ending = Ending::of(conv_, buffers);
    workers_.run(nullptr, [&](Index task, float* /*own*/) {
      const Range blocks = schedule_.blocks_of(task);
      const Range filters = schedule_.columns_of(task);
      for (Index index = blocks.begin; index < blocks.end; ++index) {
        const Range block = schedule_.rows_of(index);
        multiply_block(x, weight, y, block, filters);
        finish(ending, y, filters_, block, filters);
      }
    });
  }

 private:
  void multiply_block(const float* x, const float* weight, float* y, Range pixels,
                      Range filters) const {
    std::array<Index, block_pixels> corners;
    patches_.find_corners(pixels, corners.data());
    const Index depth = patches_.depth();
    const Index band = patches_.band();
    const Index pieces = ceil_div(depth * band, piece_floats);
    for (Index start = filters.begin - filters.begin % band; start < filters.end; start += band) {
      const Range columns{std::max(start, filters.begin), std::min(start + band, filters.end)};
      for (Index piece = 0; piece < pieces; ++piece) {
        const Range taps = share_of(depth, piece, pieces);
        const float* rows = weight + start * depth + taps.begin * band;
        multiply({.a = ListedMatrix{x, corners.data(), patches_.taps() + taps.begin},
                  .b = {rows + columns.begin - start, band},
                  .c = {y + pixels.begin * filters_ + columns.begin, filters_},
                  .rows = pixels.size(),
                  .columns = columns.size(),
                  .depth = taps.size(),
                  .accumulates = piece > 0,
                  .upcoming = rows + taps.size() * band});
      }
    }
  }

  Conv conv_;
  Patches patches_;
  Index filters_;
  PackedWeight packed_;
  Schedule schedule_;
  Workers workers_;
};

}  // namespace

Kernel patches_forward(const Conv& conv) { return kernel_of(Pass(conv)); }

}  // namespace wick::cpu
