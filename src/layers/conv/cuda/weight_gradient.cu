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
  using Gradient = SharedOperand<N, true>;

  WeightGradientPlan plan;
  const BFloat16* x;
  const BFloat16* dy;
  /// [split][slice of N filters][step][8 filters][lane], as the accumulators lie in registers.
  float4* partials;

  __device__ void operator()() const {
    const Tiling& tiling = plan.tiling;
    const Shared shared;
    const int lane = threadIdx.x % warp_size;
    const int first_step = (blockIdx.y * blockDim.x / warp_size + warp_index()) * Depth;
    int2 taps[Depth];
    each<Depth>([&](int i) {
      const int k = 16 * (first_step + i);
      taps[i] = Gathered
                    ? int2{tiling.tap_offset(k + lane / 4), tiling.tap_offset(k + lane / 4 + 8)}
                    : int2{tiling.tap_offset(k) + (lane & 8) * 2, 0};
    });
    if (has_padded_channels(tiling.filter)) {
      shared.clear(0, plan.stages * plan.stage_bytes());
      __syncthreads();
    }
    await_inputs();

    int filling = 0;
    int next_tile = blockIdx.x;
    const auto next_stage = [&](int stage) { return stage + 1 == plan.stages ? 0 : stage + 1; };
    const auto start_next = [&] {
      if (next_tile < tiling.tiles) stage_tile(shared, filling * plan.stage_bytes(), next_tile);
      close_copy_group();
      next_tile += gridDim.x;
      filling = next_stage(filling);
    };
#pragma unroll 1
    for (int ahead = 1; ahead < plan.stages; ++ahead) start_next();

    Accumulators<N> sums[Depth] = {};
    for (int tile = blockIdx.x, stage = 0; tile < tiling.tiles;
         tile += gridDim.x, stage = next_stage(stage)) {
      plan.stages == 2 ? await_copies<0>() : await_copies<1>();
      __syncthreads();
      start_next();
      multiply(sums, shared, stage * plan.stage_bytes(), taps);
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

  __device__ void stage_tile(const Shared& shared, int stage, int tile) const {
    const Tiling& tiling = plan.tiling;
    const int table = stage + plan.gradient_bytes();
    const int patch = table + 4 * tiling.positions;
    const int filters = tiling.output.channels;
    const int lane = threadIdx.x % warp_size;
    const int warp = warp_index();
    const Tiling::Lines lines = tiling.lines_of(tile);
    // Each lane locates one of 32 positions, then the warp copies their rows together.
    for (int first = warp * warp_size; first < tiling.positions; first += blockDim.x) {
      const Tiling::Position own = tiling.locate(tile * tiling.positions + first + lane);
      shared.at<int>(table + 4 * (first + (Gathered ? fragment_order(lane) : lane))) =
          patch + tiling.position_offset(own, lines.first);
      const int n = lane % (N / 8) * 8;
      const int channel = blockIdx.z * N + n;
      each<N / 8>([&](int i) {
        const int row = (i * warp_size + lane) / (N / 8);
        const int pixel = __shfl_sync(all_lanes, own.pixel, row);
        const bool real = pixel >= 0 && channel < filters;
        shared.stage_eight(stage + Gradient::offset(first + row, n),
                           dy + (real ? pixel * filters + channel : 0),
                           real ? filters - channel : 0, filters % 8 == 0);
      });
    }
    stage_patch(tiling, shared, patch, x, lines, warp, blockDim.x / warp_size);
  }

  __device__ __forceinline__ void multiply(Accumulators<N> (&sums)[Depth], const Shared& shared,
                                           int stage, const int2 (&taps)[Depth]) const {
    constexpr int batch = N * Depth > 128 ? 2 : 4;
    const int lane = threadIdx.x % warp_size;
    const int table =
        stage + plan.gradient_bytes() + (Gathered ? lane % 4 * 16 : (lane % 8 + lane / 16 * 8) * 4);
    for (int first = 0; first < plan.tiling.positions / 16; first += batch) {
      using Origins = std::conditional_t<Gathered, int4, int>;
      Origins origins[batch];
      each<batch>([&](int s) { origins[s] = shared.at<Origins>(table + (first + s) * 64); });
      Fragment windows[batch * Depth];
      each<batch * Depth>([&](int i) {
        if constexpr (Gathered) {
          windows[i] = shared.gather(taps[i % Depth], origins[i / Depth]);
        } else {
          windows[i] = load_matrices<true>(shared.address(origins[i / Depth] + taps[i % Depth].x));
        }
      });
      each<batch * Depth>([&](int i) { pin(windows[i]); });
      each<Depth>([&](int i) { pin(sums[i]); });
      begin_products();
      each<batch * Depth>([&](int i) {
        warpgroup_mma<N, true>(sums[i % Depth], windows[i],
                               shared.address(stage + (first + i / Depth) * Gradient::step_bytes));
      });
      finish_products();
      each<Depth>([&](int i) { pin(sums[i]); });
    }
  }
};

/// Adds the splits in a fixed order. A block takes one warp's 16-by-8 piece, with a share of the
/// splits for each of its warps.
struct AddSplits : KernelTraits {
  static constexpr int max_threads = 1024;
  static constexpr int batch = 8;

  WeightGradientPlan plan;
  const float4* partials;
  BFloat16* dweight;

  __device__ void operator()() const {
    const auto add = [](float4& sum, const float4& part) {
      sum = {sum.x + part.x, sum.y + part.y, sum.z + part.z, sum.w + part.w};
    };
    float4 sum{};
    for (int first = threadIdx.y; first < plan.splits; first += batch * blockDim.y) {
      float4 parts[batch] = {};
      each<batch>([&](int i) {
        const int split = first + i * blockDim.y;
        if (split < plan.splits)
          parts[i] = partials[(split * gridDim.x + blockIdx.x) * warp_size + threadIdx.x];
      });
      each<batch>([&](int i) { add(sum, parts[i]); });
    }
    float4* shares = shared_memory<float4>();
    shares[threadIdx.y * warp_size + threadIdx.x] = sum;
    __syncthreads();
    if (threadIdx.y > 0) return;
    for (int share = 1; share < blockDim.y; ++share)
      add(sum, shares[share * warp_size + threadIdx.x]);

    const FilterWalk& filter = plan.tiling.filter;
    const int octets = plan.width / 8;
    const int step = blockIdx.x / octets % filter.steps;
    const int first_filter = blockIdx.x / octets / filter.steps * plan.width +
                             blockIdx.x % octets * 8 + threadIdx.x % 4 * 2;
    const float values[] = {sum.x, sum.y, sum.z, sum.w};
    each<4>([&](int i) {
      const FilterWalk::Tap tap = filter.at(16 * step + threadIdx.x / 4 + i / 2 * 8);
      const int n = first_filter + i % 2;
      if (!tap.real || n >= plan.tiling.output.channels) return;
      dweight[((n * filter.rows + tap.row) * filter.columns + tap.column) * filter.channels +
              tap.channel] = BFloat16(values[i]);
    });
  }
};

template <int N, bool Gathered, int Depth>
Kernel make_kernel(const WeightGradientPlan& plan) {
  const int slices = ceil_div(plan.tiling.output.channels, N);
  const int pieces = slices * plan.tiling.filter.steps * (N / 8);
  const int shares = std::min(warp_size, ceil_div(plan.splits, AddSplits::batch));
  const auto run = [=](const Buffers& b) {
    launch(b,
           {dim3(plan.splits, plan.row_groups(), slices), dim3(plan.warpgroups * warpgroup_size),
            static_cast<std::size_t>(plan.shared_bytes())},
           DirectWeightGradient<N, Gathered, Depth>{
               {}, plan, b.in<BFloat16>(0), b.in<BFloat16>(1), b.scratch<float4>()});
    launch(b, {dim3(pieces), dim3(warp_size, shares), sizeof(float4) * warp_size * shares},
           AddSplits{{}, plan, b.scratch<float4>(), b.out<BFloat16>(0)});
  };
  return {run, sizeof(float4) * warp_size * pieces * plan.splits};
}

}  // namespace

Kernel direct_weight_gradient(const WeightGradientPlan& plan) {
  return with_width_and_loader(
      plan.width, plan.tiling.filter.gathered, [&](auto width, auto gathered) {
        constexpr int n = decltype(width)::value;
        if constexpr (decltype(gathered)::value) {
          return make_kernel<n, true, 1>(plan);
        } else {
          if (plan.depth == 1) return make_kernel<n, false, 1>(plan);
          return plan.depth == 2 ? make_kernel<n, false, 2>(plan) : make_kernel<n, false, 3>(plan);
        }
      });
}

}  // namespace wick::cuda
