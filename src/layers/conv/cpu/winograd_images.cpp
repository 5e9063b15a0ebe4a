#include "layers/conv/cpu/packed_weight.h"
#include "layers/conv/cpu/winograd.h"

namespace wick::cpu {
namespace {

/// The transformed filters: for each point, a panel after a panel of output channels.
struct FilterPoints {
  explicit FilterPoints(const Winograd& plan)
      : panel(plan.input.channels * panel_width),
        point((ceil_div(plan.output.channels, panel_width) * panel) | panel_width),
        floats(point * plan.transforms->points()) {}

  void fill(const Winograd& plan, const float* weights, float* points) const {
    const FilterLayout& layout = plan.filter;
    const Index inputs = plan.input.channels;
    const Index outputs = plan.output.channels;
    const Index count = ceil_div(outputs, panel_width) * inputs;
    split_among_threads(count, floats / count, [&](Index begin, Index end) {
      for (Index at = begin; at < end; ++at) {
        const Index first = at / inputs * panel_width;
        const float* source = weights + at % inputs * layout.input + first * layout.output;
        for (Index k = 0; k < std::min(panel_width, outputs - first); k += plan.transforms->lanes) {
          plan.transforms->from_filter(layout, source + k * layout.output,
                                       points + at * panel_width + k, point);
        }
      }
    });
  }

  Index panel;
  Index point;
  Index floats;
};

constexpr Index piece_floats = 16384;

Index block_tiles(const Winograd& plan) {
  const Index weights = plan.input.channels * plan.output.channels;
  // Filters that no cache holds are worth fetching for more tiles at once.
  if (weights > 256 * 256) return 12 * block_rows;
  if (weights > 64 * 64) return 5 * block_rows;
  // Here the transforms count, and threads that shared the tiles would each repeat the first.
  return std::clamp(ceil_div(plan.tiles, Workers::worthwhile(plan.cost())), block_rows,
                    5 * block_rows);
}

/// A block of tiles goes through all three stages while it is in the cache.
class Pass {
 public:
  explicit Pass(const Winograd& plan)
      : plan_(plan),
        filters_(plan),
        packed_(plan.conv, plan.name(), filters_.floats,
                std::bind_front(&FilterPoints::fill, filters_, plan)),
        schedule_(plan.tiles, plan.output.channels, block_tiles(plan), plan.cost()),
        inputs_(*plan.transforms, schedule_.most_rows(), plan.input.channels),
        sums_(*plan.transforms, schedule_.most_rows(), schedule_.most_columns()),
        workers_(schedule_.tasks(), inputs_.floats + sums_.floats),
        zeros_(plan.input.channels) {}

  std::size_t workspace() const {
    return (workers_.scratch_floats() + packed_.scratch_floats()) * sizeof(float);
  }

  void bind(const Buffers& buffers) { packed_.bind(buffers); }

  void run(const Buffers& buffers) const {
    auto* scratch = buffers.scratch<float>();
    const float* filters = packed_.ready(buffers, scratch + workers_.scratch_floats());
    const Ending ending = Ending::of(plan_.conv, buffers);
    workers_.run(scratch, [&](Index task, float* own) {
      const Range blocks = schedule_.blocks_of(task);
      const Range outputs = schedule_.columns_of(task);
      for (Index block = blocks.begin; block < blocks.end; ++block) {
        run_block({buffers.in<float>(0), filters + outputs.begin * plan_.input.channels,
                   buffers.out<float>(0), own},
                  schedule_.rows_of(block),
                  block + 1 < blocks.end ? schedule_.rows_of(block + 1) : Range{}, outputs, ending);
      }
    });
  }

 private:
  struct Addresses {
    const float* from;
    const float* filters;
    float* to;
    float* scratch;
  };

  void run_block(const Addresses& at, Range tiles, Range next_tiles, Range outputs,
                 const Ending& ending) const {
    const Transforms& transforms = *plan_.transforms;
    const Index points = transforms.points();
    const TilePoints inputs = inputs_.at(at.scratch);
    const TilePoints sums = sums_.at(at.scratch + inputs_.floats);
    transforms.from_input(plan_.input, at.from, zeros_.data(), tiles, {0, plan_.input.channels},
                          inputs);
    // Each piece of the filters is fetched during the one before, and must not be evicted by then.
    const Index depth = plan_.input.channels;
    const Index piece = round_up(ceil_div(piece_floats, depth), panel_width);
    TilePrefetcher reads(plan_.input, at.from, transforms.side, next_tiles, points);
    TilePrefetcher writes(plan_.output, at.to, transforms.step, tiles, points);
    for (Index p = 0; p < points; ++p) {
      reads.fetch_portion();
      writes.fetch_portion();
      const float* filters = at.filters + p * filters_.point;
      for (Index first = 0; first < outputs.size(); first += piece) {
        const bool is_last = first + piece >= outputs.size();
        multiply({.a = StridedMatrix{inputs.data + p * inputs.point, inputs.tile, 1},
                  .b = {filters + first * depth, panel_width, filters_.panel},
                  .c = {sums.data + p * sums.point + first, sums.tile},
                  .rows = tiles.size(),
                  .columns = std::min(piece, outputs.size() - first),
                  .depth = depth,
                  .upcoming = is_last ? at.filters + (p + 1 < points ? p + 1 : 0) * filters_.point
                                      : filters + (first + piece) * depth});
      }
    }
    transforms.to_output(plan_.output, sums, tiles, outputs, ending, at.to);
  }

  Winograd plan_;
  FilterPoints filters_;
  PackedWeight packed_;
  Schedule schedule_;
  BlockLayout inputs_;
  BlockLayout sums_;
  Workers workers_;
  std::vector<float> zeros_;
};

}  // namespace

Kernel winograd_images(const Winograd& plan) { return kernel_of(Pass(plan)); }

}  // namespace wick::cpu
