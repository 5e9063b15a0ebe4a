#include "layers/conv/cuda/add_splits.cuh"
#include "layers/conv/cuda/staging.cuh"

namespace wick::cuda {
namespace {

/// Sums over positions: rows are the filter's (tap, channel) axis and columns are N filters. Each
/// warp keeps `Depth` steps of that axis in registers while the block streams its share of the
/// tiles through a ring of stages. A stage holds dy, the positions' offsets and the patch of x.
template <int N, bool Gathered, int Depth>
struct DirectWeightGradient : KernelTraits {
  static constexpr int max_threads = WeightGradientPlan::max_warpgroups * warpgroup_size;
  static constexpr int min_blocks = Depth == 1 ? 2 : 1;
  static constexpr bool awaits_itself = true;
  /// Steps of 16 positions that are multiplied together.
  static constexpr int batch = N * Depth > 128 ? 2 : 4;
  using Gradient = SharedOperand<N, true>;

  WeightGradientPlan plan;
  const BFloat16* x;
  const BFloat16* dy;
  /// [split][slice of N filters][step][8 filters][lane], as the accumulators lie in registers.
  float4* partials;

  __device__ void operator()() const {
    const Tiling& tiling = plan.tiling;
    const int shared = aligned_shared_memory();
    const int warp = uniform(threadIdx.x / warp_size);
    const int lane = threadIdx.x % warp_size;
    const int first_step = (blockIdx.y * blockDim.x / warp_size + warp) * Depth;
    int2 taps[Depth];
    each<Depth>([&](int i) {
      const int k = 16 * (first_step + i);
      taps[i] = Gathered
                    ? int2{tiling.tap_offset(k + lane / 4), tiling.tap_offset(k + lane / 4 + 8)}
                    : int2{tiling.tap_offset(k) + (lane & 8) * 2, 0};
    });
    clear_padding(tiling.filter, shared, plan.stages * plan.stage_bytes());
    await_inputs();

    // The loop starts early, to fill the ring. With a stage to spare, the warpgroups start their
    // copies at different times, so that the tensor cores always have work.
    const int batches = tiling.positions / 16 / batch;
    const int copy_turn = plan.stages > 2 ? warp / 4 * batches / plan.warpgroups : 0;
    const int lead = (plan.stages - 1) * gridDim.x;
    Accumulators<N> sums[Depth] = {};
    int filling = 0;
    for (int next = blockIdx.x; next - lead < tiling.tiles; next += gridDim.x) {
      plan.stages == 2 ? await_copies<0>() : await_copies<1>();
      __syncthreads();
      const int full = filling + 1 == plan.stages ? 0 : filling + 1;
      const int stage = uniform(shared + full * plan.stage_bytes());
      const bool filled = next >= lead;
#pragma unroll 1
      for (int part = 0; part < 2; ++part) {
        if (filled)
          multiply(sums, stage, taps, part == 0 ? 0 : copy_turn, part == 0 ? copy_turn : batches);
        if (part == 0 && next < tiling.tiles)
          stage_tile(shared + filling * plan.stage_bytes(), next, warp);
      }
      close_copy_group();
      filling = full;
    }

    const int steps = tiling.filter.steps;
    each<Depth>([&](int i) {
      if (first_step + i >= steps) return;
      float4* target = partials + ((blockIdx.x * gridDim.z + blockIdx.z) * steps + first_step + i) *
                                      (N / 8) * warp_size;
      each<N / 8>([&](int j) {
        target[j * warp_size + lane] = {sums[i][4 * j], sums[i][4 * j + 1], sums[i][4 * j + 2],
                                        sums[i][4 * j + 3]};
      });
    });
  }

  __device__ __forceinline__ void stage_tile(int stage, int tile, int warp) const {
    const Tiling& tiling = plan.tiling;
    const int table = stage + plan.gradient_bytes();
    const int patch = table + 4 * tiling.positions;
    const int filters = tiling.output.channels;
    const int lane = threadIdx.x % warp_size;
    const Tiling::Lines lines = tiling.lines_of(tile);
    const int n = lane % (N / 8) * 8;
    const int left = filters - static_cast<int>(blockIdx.z * N + n);
    const BFloat16* own_columns = dy + blockIdx.z * N + n;
    // Each lane locates one of 32 positions, then the warp copies their rows together.
#pragma unroll 1
    for (int first = warp * warp_size; first < tiling.positions; first += blockDim.x) {
      const Tiling::Position own = tiling.locate(tile * tiling.positions + first + lane);
      shared_at<int>(table + 4 * (first + (Gathered ? fragment_order(lane) : lane))) =
          patch + tiling.position_offset(own, lines.first);
      const auto copy_rows = [&](int turn, auto copy) {
        const int row = turn * (warp_size / (N / 8)) + lane / (N / 8);
        const int pixel = __shfl_sync(all_lanes, own.pixel, row);
        copy(stage + first * Gradient::row_bytes + Gradient::offset(row, n),
             own_columns + Index{pixel} * filters, pixel >= 0 && left > 0);
      };
      if (filters % 8 == 0) {
        each<N / 8>([&](int turn) {
          copy_rows(turn, [](int target, const BFloat16* source, bool real) {
            copy_async<16>(target, source, real);
          });
        });
        continue;
      }
#pragma unroll 2
      for (int turn = 0; turn < N / 8; ++turn) {
        copy_rows(turn, [&](int target, const BFloat16* source, bool real) {
          shared_at<Packed<BFloat16, 8>>(target) = fetch_some(source, real ? left : 0);
        });
      }
    }
    stage_patch(tiling, patch, x, lines, threadIdx.x, blockDim.x);
  }

  __device__ __forceinline__ void multiply(Accumulators<N> (&sums)[Depth], int stage,
                                           const int2 (&taps)[Depth], int first_batch,
                                           int end_batch) const {
    const int lane = threadIdx.x % warp_size;
    int table = stage + plan.gradient_bytes() + first_batch * batch * 64 +
                (Gathered ? lane % 4 * 16 : (lane % 8 + lane / 16 * 8) * 4);
    Gradient operand = Gradient::at(stage).after(first_batch * batch);
#pragma unroll 1
    for (int done = first_batch; done < end_batch; ++done) {
      using Origins = std::conditional_t<Gathered, int4, int>;
      Origins origins[batch];
      each<batch>([&](int s) { origins[s] = shared_at<Origins>(table + s * 64); });
      Fragment windows[batch * Depth];
      each<batch * Depth>([&](int i) {
        if constexpr (Gathered) {
          windows[i] = gather(taps[i % Depth], origins[i / Depth]);
        } else {
          windows[i] = load_matrices<true>(origins[i / Depth] + taps[i % Depth].x);
        }
      });
      multiply_all(sums, windows, operand);
      operand = operand.after(batch);
      table += batch * 64;
    }
  }
};

/// From the order of the accumulators to that of the weights.
struct StoreFromFragments {
  WeightGradientPlan plan;
  BFloat16* dweight;

  __device__ void operator()(int index, const Vec<4>& sums) const {
    const FilterWalk& filter = plan.tiling.filter;
    const int lane = index % warp_size;
    const int piece = index / warp_size;
    const int octets = plan.width / 8;
    const int step = piece / octets % filter.steps;
    const int first_filter =
        piece / octets / filter.steps * plan.width + piece % octets * 8 + lane % 4 * 2;
    each<4>([&](int i) {
      const FilterWalk::Tap tap = filter.at(16 * step + lane / 4 + i / 2 * 8);
      const int n = first_filter + i % 2;
      if (!tap.real || n >= plan.tiling.output.channels) return;
      dweight[((n * filter.rows + tap.row) * filter.columns + tap.column) * filter.channels +
              tap.channel] = BFloat16(sums[i]);
    });
  }
};

template <int N, bool Gathered, int Depth>
Kernel make_kernel(const WeightGradientPlan& plan) {
  const int slices = ceil_div(plan.tiling.output.channels, N);
  const int pieces = slices * plan.tiling.filter.steps * (N / 8);
  const auto run = [=](const Buffers& b) {
    launch(b,
           {dim3(plan.splits, plan.row_groups(), slices), dim3(plan.warpgroups * warpgroup_size),
            static_cast<std::size_t>(plan.shared_bytes())},
           DirectWeightGradient<N, Gathered, Depth>{
               {}, plan, b.in<BFloat16>(0), b.in<BFloat16>(1), b.scratch<float4>()});
    add_splits(b, plan.splits, pieces * warp_size, StoreFromFragments{plan, b.out<BFloat16>(0)});
  };
  return {run, sizeof(float4) * warp_size * pieces * plan.splits};
}

}  // namespace

Kernel direct_weight_gradient(const WeightGradientPlan& plan) {
  return with_width(plan.width, [&]<int N>(std::integral_constant<int, N>) {
    if (plan.tiling.filter.gathered) return make_kernel<N, true, 1>(plan);
    if (plan.depth == 1) return make_kernel<N, false, 1>(plan);
    return plan.depth == 2 ? make_kernel<N, false, 2>(plan) : make_kernel<N, false, 3>(plan);
  });
}

}  // namespace wick::cuda
