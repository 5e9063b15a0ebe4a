#pragma once

#include <algorithm>
#include <numeric>

#include "backend/cuda/totals.cuh"

namespace wick::cuda {

/// Threads lie along x over one tile of channels and along y over rows, and blocks along x over
/// tiles and along y over rows. A thread keeps its channels, so their constants stay in registers.
template <class Body, int V>
struct RowSweep : KernelTraits {
  static constexpr int min_blocks = 2;

  Body body;
  Index rows;
  Index channels;

  __device__ Index channel() const { return (Index{blockIdx.x} * blockDim.x + threadIdx.x) * V; }

  /// Visits `count` rows, `stride` apart. The first loads are started before `make_constants`.
  template <class MakeConstants, class Use>
  __device__ __forceinline__ void sweep(Index c, Index first, Index stride, int count,
                                        MakeConstants make_constants, Use use) const {
    decltype(body.fetch_row(0, 0)) fetched[Body::in_flight];
    const auto each_row = [&](auto visit) {
      each<Body::in_flight>([&](int i) {
        if (i == 0 || i < count) visit(fetched[i], first + i * stride);
      });
    };
    const auto fetch_rows = [&] {
      each_row([&](auto& got, Index row) { got = body.fetch_row(row, c); });
    };
    if (count <= 0) return;
    fetch_rows();
    asm volatile("" ::: "memory");
    const auto constants = make_constants();
    while (true) {
      each_row([&](const auto& got, Index row) { use(constants, got, row); });
      count -= Body::in_flight;
      if (count <= 0) return;
      first += Body::in_flight * stride;
      fetch_rows();
    }
  }
};

/// A block takes one short run of rows; many such blocks keep DRAM busier than one wave of long
/// ones. They go from the last row to the first: sums and convolutions run forwards, so each pass
/// starts on what the pass before it left in L2.
template <class Body, int V>
struct MapRows : RowSweep<Body, V> {
  int rows_per_thread;

  __device__ void operator()() const {
    const Index c = this->channel();
    if (c >= this->channels) return;
    const Index last =
        this->rows - 1 - Index{blockIdx.y} * blockDim.y * rows_per_thread - threadIdx.y;
    int count = rows_per_thread;
    if (last < Index{blockDim.y} * rows_per_thread)
      count = static_cast<int>(last + blockDim.y) / blockDim.y;
    this->sweep(
        c, last, -Index{blockDim.y}, count, [&] { return this->body.constants(c); },
        [&](const auto& constants, const auto& fetched, Index row) {
          this->body(constants, fetched, row, c);
        });
  }
};

template <class Body, int V>
struct SumRows : RowSweep<Body, V> {
  Totals* partials;
  /// The rows are this many strides of the whole grid, and some left over.
  int sweeps;

  __device__ Index block_row() const { return Index{blockIdx.y} * blockDim.y; }
  __device__ Index row_stride() const { return Index{gridDim.y} * blockDim.y; }
  __device__ Index rows_left() const { return this->rows - sweeps * row_stride() - block_row(); }

  __device__ void operator()() const {
    const Body& body = this->body;
    const Index c = this->channel();
    Sums<V> sums;
    if (c < this->channels) {
      this->sweep(
          c, block_row() + threadIdx.y, row_stride(), sweeps + (threadIdx.y < rows_left() ? 1 : 0),
          [&] { return body.constants(c, block_row()); },
          [&](const auto& constants, const auto& fetched, Index row) {
            body(constants, fetched, row, c, sums);
          });
    }

    __shared__ Packed<float, V> stage[2][KernelTraits::max_threads];
    const int thread = threadIdx.y * blockDim.x + threadIdx.x;
    stage[0][thread].pack(sums.first);
    stage[1][thread].pack(sums.second);
    __syncthreads();

    // Twice over the columns: first each thread adds a share of a column, then one adds the shares.
    const int threads = blockDim.x * blockDim.y;
    const int columns = blockDim.x * V;
    const int shares = max(1, min(threads / columns, 16));
    float* first = stage[0][0].items;
    float* second = stage[1][0].items;
    for (int at = thread; at < shares * columns; at += threads) {
      float2 sum{};
      for (int from = at; from < threads * V; from += shares * columns) {
        sum = {sum.x + first[from], sum.y + second[from]};
      }
      first[at] = sum.x;
      second[at] = sum.y;
    }
    __syncthreads();
    for (int column = thread; column < columns; column += threads) {
      const Index channel = Index{blockIdx.x} * columns + column;
      if (channel >= this->channels) return;
      float2 sum{};
      for (int from = column; from < shares * columns; from += columns) {
        sum = {sum.x + first[from], sum.y + second[from]};
      }
      const Totals totals = body.widen({sum.x, sum.y}, block_rows(), block_row(), channel);
      if (gridDim.y == 1) {
        body.finish(channel, totals);
      } else {
        partials[channel * gridDim.y + blockIdx.y] = totals;
      }
    }
  }

  __device__ Index block_rows() const {
    return Index{sweeps} * blockDim.y + max(Index{0}, min(rows_left(), Index{blockDim.y}));
  }
};

/// The GPU's counterpart of `cpu::Vectors`. Accesses are 16 bytes wide where channels allow.
class Vectors {
 public:
  template <class MakeBody>
  static Kernel map(const KernelRequest& request, const TensorType& extent, MakeBody make_body,
                    Index run = 0) {
    return with_lanes(extent, run, [&]<class T, int V>(Lanes<T, V>) {
      return map_as<T, V>(request, extent.shape.rows(), extent.shape.channels(), make_body);
    });
  }

  /// For a body that exists for one type and width only.
  template <class T, int V, class MakeBody>
  static Kernel map_as(const KernelRequest& request, Index rows, Index channels,
                       MakeBody make_body) {
    using Functor = MapRows<std::invoke_result_t<MakeBody, Lanes<T, V>, const Buffers&>, V>;
    Grid grid = cover<Functor>(request, rows, channels / V, 1);
    const Index groups = ceil_div<Index>(rows, grid.threads.y);
    using Body = decltype(Functor::body);
    constexpr bool has_constants = !std::is_empty_v<decltype(std::declval<Body>().constants(0))>;
    constexpr Index short_run = std::max(4, Body::in_flight * (has_constants ? 2 : 1));
    constexpr Index most_blocks = 65535;
    const Index one_wave = ceil_div<Index>(groups, grid.blocks.y);
    // With only a few waves, a last one that is partly empty would cost more than they gain.
    const Index run =
        one_wave <= 2 * short_run ? one_wave : std::max(short_run, ceil_div(groups, most_blocks));
    grid.blocks.y = ceil_div(groups, run);
    return Kernel{[=](const Buffers& buffers) {
      launch(
          buffers, grid,
          Functor{{{}, make_body(Lanes<T, V>{}, buffers), rows, channels}, static_cast<int>(run)});
    }};
  }

  template <class MakeBody>
  static Kernel sum(const KernelRequest& request, const TensorType& extent, MakeBody make_body,
                    Index run = 0) {
    return with_lanes(extent, run, [&]<class T, int V>(Lanes<T, V> lanes) {
      using Body = std::invoke_result_t<MakeBody, Lanes<T, V>, const Buffers&>;
      using Functor = SumRows<Body, V>;
      const Index rows = extent.shape.rows();
      const Index channels = extent.shape.channels();
      // A few rows are cheaper in narrow tiles of one block each than with a second launch.
      const bool few_rows =
          rows <= KernelTraits::max_threads * Body::in_flight && channels <= 1024 * V;
      const Grid grid =
          cover<Functor>(request, rows, channels / V, Body::in_flight, few_rows ? 1 : 32);
      const int parts = static_cast<int>(grid.blocks.y);
      const auto both_stages = [=](const Buffers& buffers) {
        const Body body = make_body(lanes, buffers);
        auto* partials = buffers.scratch<Totals>();
        launch(buffers, grid,
               Functor{{{}, body, rows, channels},
                       partials,
                       static_cast<int>(rows / (Index{parts} * grid.threads.y))});
        if (parts > 1) finish_totals(buffers, partials, parts, channels, body.finish);
      };
      return Kernel{both_stages, parts > 1 ? parts * channels * sizeof(Totals) : 0};
    });
  }

 private:
  template <class Make>
  static Kernel with_lanes(const TensorType& extent, Index run, Make make) {
    return with_activation_type(extent.dtype, [&]<class T>(T) {
      constexpr int widest = 16 / sizeof(T);
      return std::gcd(extent.shape.channels(), run) % widest == 0 ? make(Lanes<T, widest>{})
                                                                  : make(Lanes<T, 1>{});
    });
  }

  /// At most one wave of blocks.
  template <class Functor>
  static Grid cover(const KernelRequest& request, Index rows, Index vectors, Index rows_per_thread,
                    Index widest_tile = 32) {
    const Index tiles = ceil_div(vectors, widest_tile);
    const Index tile = ceil_div(vectors, tiles);
    const Index block_rows = KernelTraits::max_threads / tile;
    const Index resident = resident_blocks<Functor>(gpu_of(request.device), tile * block_rows);
    const Index wanted = ceil_div(rows, block_rows * rows_per_thread);
    return {dim3(tiles, std::min(wanted, std::max(Index{1}, resident / tiles))),
            dim3(tile, block_rows)};
  }
};

}  // namespace wick::cuda
