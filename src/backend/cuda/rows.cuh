#pragma once

#include <cuda_fp16.h>
#include <cuda_pipeline_primitives.h>

#include <algorithm>
#include <bit>

#include "backend/cuda/teams.cuh"
#include "backend/cuda/totals.cuh"

namespace wick::cuda {

template <class Body>
struct RowKernel : KernelTraits {
  static constexpr int max_threads = 1024;

  Body body;
  Index rows;
  Index channels;
  int lanes;
  Totals* partials;

  template <class Team, class Fetched>
  __device__ __forceinline__ void run_row(const Team& team, Index row, Fetched fetched,
                                          Totals& total) const {
    if constexpr (Body::stages > 0) {
      each<Body::stages>([&](int stage) { body.refine(stage, team, fetched); });
    }
    if constexpr (Body::sums) {
      const auto result = body(team, row, fetched);
      if (team.leads()) add_row(total, result);
    } else {
      body(team, row, fetched);
    }
  }

  __device__ __forceinline__ void finish(Totals total) const {
    if constexpr (Body::sums) {
      const auto add = [](double a, double b) { return a + b; };
      total.first = fold_lanes(total.first, blockDim.x, 0.0, add);
      if constexpr (Body::sums_pairs) total.second = fold_lanes(total.second, blockDim.x, 0.0, add);
      if (threadIdx.x != 0) return;
      if (gridDim.x == 1) return body.finish(0, total);
      partials[blockIdx.x] = total;
    }
  }
};

/// A block copies a run of whole rows into shared memory as flat 16-byte pieces, all in flight at
/// once, works on them in place and copies them out the same way. So any number of channels gets
/// full-width accesses, and memory is read once.
template <class Body>
struct StagedRows : RowKernel<Body> {
  using T = typename Body::Element;
  static constexpr int width = Piece<T>::size;

  /// With room for a first row that starts within a piece.
  WICK_INLINE static Index stage_elements(Index tile_rows, Index channels) {
    return round_up<Index>(tile_rows * channels, width) + width;
  }

  __device__ void operator()() const {
    const RowData<T>& data = this->body.data;
    const auto channels = static_cast<int>(this->channels);
    const int tile_rows = blockDim.x / this->lanes;
    const int own_row = threadIdx.x / this->lanes;
    const int lane = threadIdx.x % this->lanes;
    T* first = shared_memory<T>();
    T* second = first + stage_elements(tile_rows, channels);
    Totals total;
    for (Index top = Index{blockIdx.x} * tile_rows; top < this->rows;
         top += Index{gridDim.x} * tile_rows) {
      const auto count = static_cast<int>(min(Index{tile_rows}, this->rows - top));
      const int begin = static_cast<int>(top * channels) & (width - 1);
      const int end = begin + count * channels;
      const Index base = top * channels - begin;
      for (int at = threadIdx.x * width; at < end; at += blockDim.x * width) {
        __pipeline_memcpy_async(first + at, data.first + base + at, 16);
        if (Body::inputs > 1) __pipeline_memcpy_async(second + at, data.second + base + at, 16);
      }
      __pipeline_commit();
      const Index row = top + min(own_row, count - 1);
      const auto fetched = this->body.fetch_row(row);
      __pipeline_wait_prior(0);
      __syncthreads();

      const int start = begin + own_row * channels;
      const StridingTeam<Body, int> team{{first + start, second + start, first + start},
                                         own_row < count ? channels : 0,
                                         lane,
                                         this->lanes};
      this->run_row(team, row, fetched, total);
      __syncthreads();
      // A thread copies out the pieces that it fills next, so the next tile needs no barrier.
      if (data.output != nullptr) copy_out(first, data.output + base, begin, end);
    }
    this->finish(total);
  }

  __device__ static void copy_out(const T* stage, T* target, int begin, int end) {
    for (int at = threadIdx.x * width; at < end; at += blockDim.x * width) {
      if (at >= begin && at + width <= end) {
        *reinterpret_cast<uint4*>(target + at) = *reinterpret_cast<const uint4*>(stage + at);
      } else {
#pragma unroll 1
        for (int i = max(at, begin); i < min(at + width, end); ++i) target[i] = stage[i];
      }
    }
  }
};

template <class Body, bool Short>
struct RegisterRows : RowKernel<Body> {
  static constexpr int max_threads = 128;
  static constexpr int min_blocks = 4;

  __device__ void operator()() const {
    const int lane_bits = Short ? __ffs(this->lanes) - 1 : 5;
    const int teams = max_threads >> lane_bits;
    const int team_in_warp = threadIdx.x % warp_size >> lane_bits;
    Totals total;
    for (Index turn = Index{blockIdx.x} * teams + (threadIdx.x >> lane_bits);
         turn - team_in_warp < this->rows; turn += Index{gridDim.x} * teams) {
      const Index real_turn = Short ? min(turn, this->rows - 1) : turn;
      // A gradient runs backwards, to start on what the forward pass left in L2.
      const Index row = Body::inputs > 1 ? this->rows - 1 - real_turn : real_turn;
      const auto fetched = this->body.fetch_row(row);
      const RegisterTeam<Body, Short> team(this->body.data.from(row * this->channels),
                                           turn == real_turn ? this->channels : 0, this->lanes);
      this->run_row(team, row, fetched, total);
    }
    this->finish(total);
  }
};

/// A block to each row that is too long for shared memory. Later passes find it in L2.
template <class Body>
struct LongRows : RowKernel<Body> {
  __device__ void operator()() const {
    Totals total;
    for (Index row = blockIdx.x; row < this->rows; row += gridDim.x) {
      const StridingTeam<Body, Index> team{this->body.data.from(row * this->channels),
                                           this->channels, static_cast<int>(threadIdx.x),
                                           this->lanes};
      this->run_row(team, row, this->body.fetch_row(row), total);
    }
    this->finish(total);
  }
};

/// The GPU's counterpart of `cpu::Rows`.
class Rows {
 public:
  template <class MakeBody>
  static Kernel map(const KernelRequest& request, const TensorType& extent, MakeBody make_body) {
    return with_activation_type(
        extent.dtype, [&]<class T>(T) { return typed<T>(request, extent.shape, make_body); });
  }

  template <class MakeBody>
  static Kernel map_any_float(const KernelRequest& request, const TensorType& extent,
                              MakeBody make_body) {
    if (extent.dtype == DType::f64) return typed<double>(request, extent.shape, make_body);
    if (extent.dtype == DType::f16) return typed<__half>(request, extent.shape, make_body);
    return map(request, extent, make_body);
  }

 private:
  static constexpr Index usual_threads = 128;
  static constexpr Index most_threads = 1024;

  struct Layout {
    Index lanes;
    Index threads;
    Index shared_bytes = 0;
  };

  /// At most 32 channels to a lane, and enough lanes that no more than two meet in a bank.
  static Index lanes_for(Index channels) {
    const auto for_length =
        std::bit_ceil(static_cast<std::uint64_t>(ceil_div<Index>(channels, 32)));
    const Index for_banks = std::min<Index>((channels & -channels) / 2, warp_size);
    return std::min(std::max(static_cast<Index>(for_length), for_banks), most_threads);
  }

  template <class T, class MakeBody>
  static Kernel typed(const KernelRequest& request, const Shape& shape, MakeBody make_body) {
    using Body = std::invoke_result_t<MakeBody, T, const Buffers&>;
    const Gpu& gpu = gpu_of(request.device);
    const Index channels = shape.channels();
    const bool is_short = channels <= RegisterTeam<Body, true>::most_channels;
    if (channels % Piece<T>::size == 0 && channels <= RegisterTeam<Body, false>::most_channels) {
      if (!is_short) {
        return kernel<RegisterRows<Body, false>, T>(gpu, shape, {warp_size, usual_threads},
                                                    make_body);
      }
      // Few short rows are better staged, by a single block that also finishes their sum.
      if constexpr (sizeof(T) <= sizeof(float)) {
        const auto pairs =
            static_cast<std::uint64_t>(ceil_div<Index>(channels, 2 * Piece<T>::size));
        const Layout layout{static_cast<Index>(std::bit_ceil(pairs)), usual_threads};
        if (shape.elements() >= 1 << 16)
          return kernel<RegisterRows<Body, true>, T>(gpu, shape, layout, make_body);
      }
    }

    const Index lanes = lanes_for(channels);
    const auto staged = [&](Index threads) {
      const Index elements = StagedRows<Body>::stage_elements(threads / lanes, channels);
      return Layout{lanes, threads, elements * Body::inputs * Index{sizeof(T)}};
    };
    Layout layout = staged(lanes > warp_size ? lanes : usual_threads);
    // One block needs no second launch to finish its sum.
    const Layout whole = staged(round_up<Index>(shape.rows() * lanes, warp_size));
    if (Body::sums && lanes <= warp_size && whole.threads <= most_threads &&
        whole.shared_bytes <= 44 * 1024) {
      layout = whole;
    }
    constexpr int static_shared_bytes = 1024;
    return layout.shared_bytes + static_shared_bytes <= gpu.shared_memory
               ? kernel<StagedRows<Body>, T>(gpu, shape, layout, make_body)
               : kernel<LongRows<Body>, T>(gpu, shape, {most_threads, most_threads}, make_body);
  }

  template <class Functor, class T, class MakeBody>
  static Kernel kernel(const Gpu& gpu, const Shape& shape, Layout layout, MakeBody make_body) {
    constexpr bool sums = decltype(Functor::body)::sums;
    const Index rows = shape.rows();
    // Sums take one wave of blocks, which leaves few parts to add up.
    const Index most_blocks =
        sums ? resident_blocks<Functor>(gpu, layout.threads, layout.shared_bytes) : 1 << 30;
    const Index blocks = std::min(ceil_div(rows, layout.threads / layout.lanes), most_blocks);
    const Grid grid{dim3(blocks), dim3(layout.threads),
                    static_cast<std::size_t>(layout.shared_bytes)};
    const auto run = [=, channels = shape.channels()](const Buffers& buffers) {
      const auto body = make_body(T{}, buffers);
      auto* partials = buffers.scratch<Totals>();
      launch(buffers, grid,
             Functor{{{}, body, rows, channels, static_cast<int>(layout.lanes), partials}});
      if constexpr (sums) {
        if (grid.blocks.x > 1) finish_totals(buffers, partials, grid.blocks.x, 1, body.finish);
      }
    };
    return {run, sums && blocks > 1 ? blocks * sizeof(Totals) : 0};
  }
};

}  // namespace wick::cuda
