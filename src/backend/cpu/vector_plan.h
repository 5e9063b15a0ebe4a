#pragma once

// The part of cpu::Vectors that is the same for all bodies, and so is compiled only once: the
// choice of a width, and how the work is cut up among threads.

#include <memory>
#include <span>

#include "backend/vector.h"
#include "wick/kernel.h"

namespace wick::cpu {

/// Four registers, which share each turn's addresses and branches.
constexpr int avx2_lanes = 4 * register_lanes;

/// This many vectors' constants stay in the first cache while rows stream by.
constexpr int tile_vectors(int lanes) { return lanes > 1 ? 256 / lanes : 32; }

/// One call's work: some vectors of each of some rows.
struct Tile {
  Index first_row = 0;
  Index end_row = 0;
  int vectors = 0;
  /// Each vector's first channel, and how many of its lanes also belong to the vector before.
  std::array<Index, tile_vectors(1)> channels{};
  std::array<int, tile_vectors(1)> repeated{};
  /// For sums: the totals of all channels.
  Totals* totals = nullptr;
};

using TileLoop = void (*)(const void* make_body, const Buffers&, const Tile&);
using FinishSums = void (*)(const void* make_body, const Buffers&, std::span<const Totals>);

/// One body's loops. The widest that suits the channels is taken.
struct TileLoops {
  TileLoop avx512 = nullptr;
  TileLoop wide_avx2 = nullptr;
  TileLoop narrow_avx2 = nullptr;
  TileLoop narrow = nullptr;
  TileLoop scalar = nullptr;
};

struct VectorJob {
  std::shared_ptr<const void> make_body;
  TileLoops loops;
  Index rows;
  Index channels;
  /// As for `Vectors::map`.
  Index run;
};

Kernel plan_map(const VectorJob& job);
Kernel plan_sum(const VectorJob& job, FinishSums finish);

/// Rows that are summed in fp32 before moving to fp64.
constexpr Index run_rows = 128;

}  // namespace wick::cpu
