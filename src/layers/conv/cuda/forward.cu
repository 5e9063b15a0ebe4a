#include <utility>

#include "backend/cuda/totals.cuh"
#include "layers/conv/cuda/epilogue.cuh"

namespace wick::cuda {
namespace {

/// A block keeps the weights of N output channels in shared memory. Its warpgroups work through
/// tiles on their own, each with its own patch, so that one multiplies while another copies or
/// stores. `Mirrored` makes it the data gradient, whose weights lie the other way round.
template <int N, bool Gathered, bool Mirrored>
struct DirectForward : KernelTraits {
  static constexpr int max_threads = ForwardPlan::max_warpgroups * warpgroup_size;
  static constexpr bool awaits_itself = true;
  using Weights = SharedOperand<N, Mirrored>;

  ForwardPlan plan;
  const BFloat16* input;
  const BFloat16* weights;
  const BFloat16* addend;
  BFloat16* output;
  /// [channel][block], or null where the moments are not wanted.
  Totals* partials;

  __device__ void operator()() const {
    const Tiling& tiling = plan.tiling;
    const Shared shared;
    const int warp = warp_index();
    const int warpgroup = warp / 4;
    const int patches = plan.weight_bytes() + plan.table_bytes();
    const int patch = patches + warpgroup * tiling.patch.bytes;
    fill_tap_table(shared);
    if (has_padded_channels(tiling.filter)) {
      shared.clear(patches, plan.warpgroups * tiling.patch.bytes);
      __syncthreads();
    }
    await_inputs();

    int tile = warpgroup * gridDim.x + blockIdx.x;
    Tiling::Lines lines{};
    const auto start_patch = [&] {
      if (tile >= tiling.tiles) return;
      lines = tiling.lines_of(tile);
      stage_patch(tiling, shared, patch, input, lines, warp % 4, 4);
    };
    const auto finish_copies = [] {
      close_copy_group();
      await_copies<0>();
    };
    start_patch();
    stage_weights(shared);
    finish_copies();
    __syncthreads();

    TileMoments<N> moments;
    while (tile < tiling.tiles) {
      const int first_line = lines.first;
      const int end = min((tile + 1) * tiling.positions, tiling.total_positions);
      for (int first = tile * tiling.positions; first < end; first += 64) {
        const Tiling::Position own = tiling.locate(first + warp % 4 * 16 + threadIdx.x % 16);
        const Accumulators<N> sums =
            multiply(shared, patch + tiling.position_offset(own, first_line));
        if (first + 64 >= end) {
          tile += plan.warpgroups * gridDim.x;
          sync_warpgroup(warpgroup);
          start_patch();
        }
        const int2 pixels = of_own_rows(own.pixel);
        const RoundedTile<N> rounded(sums, pixels.x, pixels.y);
        rounded.store(output, Mirrored ? addend : nullptr, tiling.output.channels, blockIdx.y * N);
        if (!Mirrored && partials != nullptr) moments.add(rounded);
      }
      finish_copies();
      sync_warpgroup(warpgroup);
    }

    if (Mirrored || partials == nullptr) return;
    __syncthreads();
    const Totals totals = moments.block_totals(shared, patches);
    const int channel = blockIdx.y * N + threadIdx.x;
    if (threadIdx.x < N && channel < tiling.output.channels) {
      partials[channel * gridDim.x + blockIdx.x] = totals;
    }
  }

  /// Lane i holds a value for row i % 16; a lane's accumulators belong to two other rows.
  __device__ static int2 of_own_rows(int value) {
    const int row = threadIdx.x % warp_size / 4;
    return {__shfl_sync(all_lanes, value, row), __shfl_sync(all_lanes, value, row + 8)};
  }

  __device__ void fill_tap_table(const Shared& shared) const {
    int* table = &shared.at<int>(plan.weight_bytes());
    for (int i = threadIdx.x; i < plan.tiling.filter.table_entries(); i += blockDim.x) {
      table[Gathered ? fragment_order(i) : i] = plan.tiling.tap_offset(Gathered ? i : 16 * i);
    }
  }

  __device__ void stage_weights(const Shared& shared) const {
    const FilterWalk& filter = plan.tiling.filter;
    const int filters = plan.tiling.output.channels;
    const int taps = filter.rows * filter.columns;
    // Eight elements at a time along the contiguous axis, except across the taps of few channels.
    constexpr int run = Gathered && !Mirrored ? 1 : 8;
    for (int i = threadIdx.x * run; i < filter.steps * 16 * N; i += blockDim.x * run) {
      const int k = Mirrored ? i / N : i / (16 * N) * 16 + i % 16;
      const int n = Mirrored ? i % N : i / 16 % N;
      const FilterWalk::Tap tap = filter.at(k);
      const int channel = blockIdx.y * N + n;
      const bool real = tap.real && channel < filters;
      const int cell = tap.row * filter.columns + tap.column;
      const int at = Mirrored ? (tap.channel * taps + cell) * filters + channel
                              : (channel * taps + cell) * filter.channels + tap.channel;
      if constexpr (run == 1) {
        shared.at<std::uint16_t>(Weights::offset(k, n)) = real ? weights[at].bits : 0;
      } else {
        const int contiguous = Mirrored ? filters : filter.channels;
        const int left = contiguous - (Mirrored ? channel : tap.channel);
        shared.stage_eight(Weights::offset(k, n), weights + (real ? at : 0), real ? left : 0,
                           contiguous % 8 == 0);
      }
    }
  }

  /// `origin` is where the window of row lane % 16 starts in shared memory.
  __device__ __forceinline__ Accumulators<N> multiply(const Shared& shared, int origin) const {
    const int2 rows =
        Gathered ? of_own_rows(origin) : int2{origin + static_cast<int>(threadIdx.x & 16), 0};
    const int steps = plan.tiling.filter.steps;
    Accumulators<N> sums{};
    int step = 0;
    constexpr int batch = Gathered || (N == 64 && !Mirrored) ? 4 : 8;
    for (; step + batch <= steps; step += batch) multiply_steps<batch>(sums, shared, rows, step);
    if (batch > 4 && (steps & 4) != 0)
      multiply_steps<4>(sums, shared, rows, std::exchange(step, step + 4));
    if ((steps & 2) != 0) multiply_steps<2>(sums, shared, rows, std::exchange(step, step + 2));
    if ((steps & 1) != 0) multiply_steps<1>(sums, shared, rows, step);
    return sums;
  }

  template <int Count>
  __device__ __forceinline__ void multiply_steps(Accumulators<N>& sums, const Shared& shared,
                                                 int2 rows, int first) const {
    const int table = plan.weight_bytes();
    Fragment windows[Count];
    if constexpr (Gathered) {
      each<Count>([&](int i) {
        windows[i] =
            shared.gather(rows, shared.at<int4>(table + (first + i) * 64 + threadIdx.x % 4 * 16));
      });
    } else {
      constexpr int together = std::min(Count, 4);
      Packed<int, together> taps[Count / together];
      each<Count / together>([&](int i) {
        taps[i] = shared.at<Packed<int, together>>(table + (first + i * together) * 4);
      });
      each<Count>([&](int i) {
        windows[i] =
            load_matrices<false>(shared.address(rows.x + taps[i / together].items[i % together]));
      });
    }
    each<Count>([&](int i) { pin(windows[i]); });
    pin(sums);
    begin_products();
    each<Count>([&](int i) {
      warpgroup_mma<N, Mirrored>(sums, windows[i],
                                 shared.address((first + i) * Weights::step_bytes));
    });
    finish_products();
    pin(sums);
  }
};

template <bool Mirrored>
Kernel direct_kernel(const ForwardPlan& plan, const KernelRequest& request) {
  const Tiling& tiling = plan.tiling;
  return with_width_and_loader(plan.width, tiling.filter.gathered, [&](auto width, auto gathered) {
    using Functor = DirectForward<decltype(width)::value, decltype(gathered)::value, Mirrored>;
    const int threads = plan.warpgroups * warpgroup_size;
    const int channels = tiling.output.channels;
    const int slices = ceil_div(channels, plan.width);
    const int blocks = std::clamp(gpu_of(request.device).multiprocessors / slices, 1, tiling.tiles);
    const Grid grid{dim3(blocks, slices), dim3(threads),
                    static_cast<std::size_t>(plan.shared_bytes())};
    const bool wants_moments = !Mirrored && request.outputs[1];
    const double per_row = 1 / static_cast<double>(request.outputs[0].shape.rows());
    const auto run = [=](const Buffers& b) {
      Totals* partials = wants_moments ? b.scratch<Totals>() : nullptr;
      launch(b, grid,
             Functor{{},
                     plan,
                     b.in<BFloat16>(0),
                     b.in<BFloat16>(1),
                     Mirrored ? b.in<BFloat16>(2) : nullptr,
                     b.out<BFloat16>(0),
                     partials});
      if (!wants_moments) return;
      finish_totals(b, partials, blocks, channels,
                    StoreMoments{b.out<float>(1), b.out<float>(2), per_row});
    };
    return Kernel{run, wants_moments ? sizeof(Totals) * blocks * channels : 0};
  });
}

}  // namespace

Kernel direct_forward(const ForwardPlan& plan, const KernelRequest& request) {
  return direct_kernel<false>(plan, request);
}

Kernel direct_data_gradient(const ForwardPlan& plan, const KernelRequest& request) {
  return direct_kernel<true>(plan, request);
}

}  // namespace wick::cuda
