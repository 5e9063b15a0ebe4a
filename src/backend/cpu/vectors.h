#pragma once

#include <algorithm>

#include "backend/builtin_op.h"
#include "backend/cpu/parallel.h"
#include "backend/cpu/vector_plan.h"

namespace wick::cpu {

/// A body whose rows are costly to find does that once for all of a row's vectors.
template <class Body>
auto locate(const Body& body, Index row) {
  if constexpr (requires { body.locate(row); }) {
    return body.locate(row);
  } else {
    return row;
  }
}

/// Only these are also built for AVX-512. The others wait for memory.
template <class Body>
concept computes_much = Body::computes_much;

struct MapTile {
  template <int V, class Body>
  static void run(const Body body, const Tile& tile) {
    const int vectors = tile.vectors;
    const auto channels = tile.channels;
    std::array<decltype(body.constants(0)), tile_vectors(V)> constants;
    for (int v = 0; v < vectors; ++v) constants[v] = body.constants(channels[v]);
    for (Index row = tile.first_row, end = tile.end_row; row < end; ++row) {
      const auto place = locate(body, row);
      for (int v = 0; v < vectors; ++v) {
        body(constants[v], body.fetch_row(place, channels[v]), row, channels[v]);
      }
    }
  }
};

struct SumTile {
  template <int V, class Body>
  static void run(const Body body, const Tile& tile) {
    const int vectors = tile.vectors;
    const auto channels = tile.channels;
    for (Index top = tile.first_row; top < tile.end_row; top += run_rows) {
      const Index rows = std::min(run_rows, tile.end_row - top);
      std::array<decltype(body.constants(0, 0)), tile_vectors(V)> constants;
      std::array<Sums<V>, tile_vectors(V)> sums;
      for (int v = 0; v < vectors; ++v) constants[v] = body.constants(channels[v], top);
      for (Index row = top; row < top + rows; ++row) {
        const auto place = locate(body, row);
        for (int v = 0; v < vectors; ++v) {
          body(constants[v], body.fetch_row(place, channels[v]), row, channels[v], sums[v]);
        }
      }
      for (int v = 0; v < vectors; ++v) {
        for (int i = tile.repeated[v]; i < V; ++i) {
          const Index c = channels[v] + i;
          tile.totals[c] += body.widen({sums[v].first[i], sums[v].second[i]}, rows, top, c);
        }
      }
    }
  }
};

/// Runs the bodies of backend/vector.h. `make_body(Lanes<T, V>, buffers)` returns the body, and
/// `extent` gives the dtype and the rows and channels to visit. A vector stays within a stretch of
/// channels that divides `run`. A body may see an element twice, so it must not work in place.
template <bool Wide>
class VectorLoops {
 public:
  template <class MakeBody>
  static Kernel map(const KernelRequest& /*request*/, const TensorType& extent,
                    const MakeBody& make_body, Index run = 0) {
    return plan_map(job<MapTile>(extent, make_body, run));
  }

  /// For a body that exists for one type and width only.
  template <class T, int V, class MakeBody>
    requires(V == register_lanes)
  static Kernel map_as(const KernelRequest& /*request*/, Index rows, Index channels,
                       const MakeBody& make_body) {
    return plan_map({std::make_shared<MakeBody>(make_body), narrow_loops<MapTile, T, MakeBody>(),
                     rows, channels, 0});
  }

  template <class MakeBody>
  static Kernel sum(const KernelRequest& /*request*/, const TensorType& extent,
                    const MakeBody& make_body, Index run = 0) {
    return plan_sum(job<SumTile>(extent, make_body, run),
                    [](const void* maker, const Buffers& buffers, std::span<const Totals> totals) {
                      const auto body = make<float, 1, MakeBody>(maker, buffers);
                      for (Index c = 0; c < std::ssize(totals); ++c) body.finish(c, totals[c]);
                    });
  }

 private:
  template <class T, int V, class MakeBody>
  static auto make(const void* make_body, const Buffers& buffers) {
    return (*static_cast<const MakeBody*>(make_body))(Lanes<T, V>{}, buffers);
  }

  template <class Loop, class T, int V, class MakeBody>
  static void plain(const void* make_body, const Buffers& buffers, const Tile& tile) {
    Loop::template run<V>(make<T, V, MakeBody>(make_body, buffers), tile);
  }

#ifdef __x86_64__
  template <class Loop, class T, int V, class MakeBody>
  [[gnu::target("avx2,fma"), gnu::flatten]] static void with_avx2(const void* make_body,
                                                                  const Buffers& buffers,
                                                                  const Tile& tile) {
    Loop::template run<V>(make<T, V, MakeBody>(make_body, buffers), tile);
  }

  template <class Loop, class MakeBody>
  WICK_AVX512 [[gnu::flatten]] static void with_avx512(const void* make_body,
                                                       const Buffers& buffers, const Tile& tile) {
    Loop::template run<avx512_lanes>(make<float, avx512_lanes, MakeBody>(make_body, buffers), tile);
  }
#endif

  template <class Loop, class T, class MakeBody>
  static TileLoops narrow_loops() {
    TileLoops loops{.narrow = plain<Loop, T, register_lanes, MakeBody>};
#ifdef __x86_64__
    loops.narrow_avx2 = with_avx2<Loop, T, register_lanes, MakeBody>;
#endif
    return loops;
  }

  template <class Loop, class MakeBody>
  static VectorJob job(const TensorType& extent, const MakeBody& make_body, Index run) {
    require_dtype(extent.dtype, {DType::f32});
    TileLoops loops;
    // A body that ignores the width is for single items.
    if constexpr (!std::is_same_v<decltype(make<float, 1, MakeBody>({}, {})),
                                  decltype(make<float, register_lanes, MakeBody>({}, {}))>) {
      loops = narrow_loops<Loop, float, MakeBody>();
#ifdef __x86_64__
      if constexpr (Wide) loops.wide_avx2 = with_avx2<Loop, float, avx2_lanes, MakeBody>;
      if constexpr (computes_much<decltype(make<float, 1, MakeBody>({}, {}))>) {
        loops.avx512 = with_avx512<Loop, MakeBody>;
      }
#endif
    }
    loops.scalar = plain<Loop, float, 1, MakeBody>;
    return {std::make_shared<MakeBody>(make_body), loops, extent.shape.rows(),
            extent.shape.channels(), run};
  }
};

using Vectors = VectorLoops<true>;
/// Less code, for ops that gain too little from wide vectors or are too rare.
using NarrowVectors = VectorLoops<false>;

}  // namespace wick::cpu
