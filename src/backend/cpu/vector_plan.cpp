#include "backend/cpu/vector_plan.h"

#include <algorithm>
#include <numeric>

#include "backend/cpu/parallel.h"

namespace wick::cpu {
namespace {

/// Covers the channels with vectors. Where their width does not divide a stretch of channels, its
/// last vector overlaps the one before.
class Cover {
 public:
  explicit Cover(const VectorJob& job)
      : stretch_(std::gcd(job.channels, job.run)), loop_(job.loops.scalar) {
    const auto prefer = [&](TileLoop loop, int lanes, bool suits) {
      if (loop == nullptr || stretch_ < lanes || !suits) return;
      loop_ = loop;
      lanes_ = lanes;
    };
    const auto overlaps_little = [&](Index lanes) {
      return 4 * round_up(stretch_, lanes) <= 5 * stretch_;
    };
    prefer(job.loops.narrow, register_lanes, true);
    prefer(job.loops.narrow_avx2, register_lanes, has_avx2());
    prefer(job.loops.wide_avx2, avx2_lanes, has_avx2() && overlaps_little(avx2_lanes));
    prefer(job.loops.avx512, avx512_lanes, has_avx512() && overlaps_little(avx512_lanes));
    per_stretch_ = ceil_div<Index>(stretch_, lanes_);
    vectors_ = job.channels / stretch_ * per_stretch_;
  }

  Index tiles() const { return ceil_div<Index>(vectors_, tile_vectors(lanes_)); }

  void run(const VectorJob& job, const Buffers& buffers, Index number, Tile& tile) const {
    const Index first = number * tile_vectors(lanes_);
    tile.vectors = static_cast<int>(std::min<Index>(tile_vectors(lanes_), vectors_ - first));
    Index start = first / per_stretch_ * stretch_;
    Index offset = first % per_stretch_ * lanes_;
    for (int v = 0; v < tile.vectors; ++v) {
      tile.repeated[v] = static_cast<int>(std::max(Index{0}, offset + lanes_ - stretch_));
      tile.channels[v] = start + offset - tile.repeated[v];
      offset += lanes_;
      if (offset < stretch_) continue;
      start += stretch_;
      offset = 0;
    }
    loop_(job.make_body.get(), buffers, tile);
  }

 private:
  Index stretch_;
  TileLoop loop_;
  int lanes_ = 1;
  Index per_stretch_ = 0;
  Index vectors_ = 0;
};

}  // namespace

Kernel plan_map(const VectorJob& job) {
  return {[job, cover = Cover(job)](const Buffers& buffers) {
    split_among_threads(job.rows, job.channels, [&](Index begin, Index end) {
      Tile tile{.first_row = begin, .end_row = end};
      for (Index number = 0; number < cover.tiles(); ++number)
        cover.run(job, buffers, number, tile);
    });
  }};
}

Kernel plan_sum(const VectorJob& job, FinishSums finish) {
  constexpr Index most_tasks = 64;
  const Cover cover(job);
  const Index tiles = cover.tiles();
  // The parts do not depend on the number of threads, and so neither do the bits.
  const Index parts = std::min(ceil_div(most_tasks, tiles), ceil_div(job.rows, run_rows / 2));
  const auto both_stages = [=](const Buffers& buffers) {
    auto* const totals = buffers.scratch<Totals>();
    std::fill_n(totals, parts * job.channels, Totals{});
    const Index tasks = parts * tiles;
    split_among_threads(tasks, job.rows * job.channels / tasks, [&](Index begin, Index end) {
      Tile tile;
      for (Index task = begin; task < end; ++task) {
        const Index part = task / tiles;
        tile.first_row = job.rows * part / parts;
        tile.end_row = job.rows * (part + 1) / parts;
        tile.totals = totals + part * job.channels;
        cover.run(job, buffers, task % tiles, tile);
      }
    });
    for (Index part = 1; part < parts; ++part) {
      for (Index c = 0; c < job.channels; ++c) totals[c] += totals[part * job.channels + c];
    }
    finish(job.make_body.get(), buffers, std::span(totals, job.channels));
  };
  return {both_stages, static_cast<std::size_t>(parts * job.channels) * sizeof(Totals)};
}

}  // namespace wick::cpu
