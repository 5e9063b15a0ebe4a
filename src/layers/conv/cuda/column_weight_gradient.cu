#include "backend/cuda/hopper.cuh"
#include "backend/cuda/tensor_map.h"
#include "layers/conv/cuda/add_splits.cuh"
#include "layers/conv/cuda/columns.h"
#include "layers/conv/cuda/staging.cuh"

namespace wick::cuda {
namespace {

/// A block sums 64 filters by 64 channels over its share of the pieces, two rows of a piece at a
/// time. Each warpgroup takes one row of the filter, whose three taps read neighbouring pixels and
/// so make one product of 192 columns. One more thread keeps the ring of pieces full.
struct ColumnWeightGradient : KernelTraits {
  static constexpr int taps = ColumnGradientPlan::taps;
  static constexpr int max_threads = taps * warpgroup_size + warp_size;
  static constexpr bool awaits_itself = true;

  CUtensorMap x;
  CUtensorMap dy;
  ColumnGradientPlan plan;
  /// One whole weight gradient for each split.
  float* partials;

#ifndef __CUDA_ARCH_FEAT_SM90_ALL
  __device__ void operator()() const {}
#else
  static constexpr int group = Columns::group;

  __device__ void operator()() const {
    const int shared = aligned_shared_memory();
    const int warpgroup = uniform(threadIdx.x / warpgroup_size);
    if (const int slot = threadIdx.x; slot < plan.slots) RingCursor{shared, 0, slot}.init(4 * taps);
    __syncthreads();
    await_inputs();

    const RingCursor ring{shared, plan.slots};
    if (warpgroup < taps) {
      work(ring, warpgroup);
    } else if (threadIdx.x % warp_size == 0) {
      copy_pieces(ring);
    }
  }

  /// A slot holds dy, then the patch of x.
  __device__ int start_of(const RingCursor& ring) const {
    return ring.barriers + Columns::barrier_bytes + ring.slot * plan.slot_bytes();
  }

  __device__ __forceinline__ void copy_pieces(RingCursor ring) const {
    for (int piece = blockIdx.z; piece < plan.total_pieces; piece += gridDim.z, ring.advance()) {
      const Columns::Corner at = plan.corner_of(piece);
      ring.start_filling(plan.gradient_bytes() + plan.patch_bytes());
      copy_box(start_of(ring), dy, {static_cast<int>(blockIdx.y) * group, at.x, at.y, at.image},
               ring.full());
      copy_box(start_of(ring) + plan.gradient_bytes(), x,
               {static_cast<int>(blockIdx.x) * group, at.x - plan.view.padding_x,
                at.y - plan.view.padding_y, at.image},
               ring.full());
    }
  }

  __device__ __forceinline__ void work(RingCursor ring, int row) const {
    const FilterWalk& filter = plan.view.filter;
    const int line_bytes = plan.patch_width() * Columns::pixel_bytes;
    const int window =
        plan.gradient_bytes() + row * line_bytes + filter.first_column(row) * Columns::pixel_bytes;
    Accumulators<taps * group> sums;
    Barrier spent{};
    int keep = 0;
    for (int piece = blockIdx.z; piece < plan.total_pieces; piece += gridDim.z, ring.advance()) {
      std::uint64_t a = swizzled_rows(start_of(ring), Columns::row_bytes);
      std::uint64_t b = swizzled_rows(start_of(ring) + window, line_bytes);
      ring.full().wait(ring.parity);
#pragma unroll 1
      for (int y = 0; y < plan.piece_rows; y += 2) {
        begin_products();
        start_wide_product<taps * group, true, true>(sums, a, b, keep);
        finish_products<1>();
        spent.release();
        spent = {};
        keep = 1;
        a += 2 * Columns::row_bytes / 16;
        b += 2 * line_bytes / 16;
      }
      spent = ring.empty();
    }
    finish_products<0>();
    pin(sums);

    const int filters = plan.view.output.channels;
    const int channels = plan.view.input.channels;
    const int lane = threadIdx.x % warp_size;
    each<2>([&](int half) {
      const int own =
          blockIdx.y * group + threadIdx.x % warpgroup_size / warp_size * 16 + half * 8 + lane / 4;
      const int first = blockIdx.x * group + lane % 4 * 2;
      float* target = partials + first +
                      (((Index{blockIdx.z} * filters + own) * filter.rows + row) * filter.columns +
                       filter.first_column(row)) *
                          channels;
      each<taps * 8>([&](int i) {
        if (own >= filters || first + i % 8 * 8 >= channels) return;
        store<2>(target + i / 8 * channels + i % 8 * 8,
                 Vec<2>{sums[4 * i + 2 * half], sums[4 * i + 2 * half + 1]});
      });
    });
  }
#endif
};

struct StoreInOrder {
  BFloat16* dweight;
  __device__ void operator()(int index, const Vec<4>& sums) const {
    store<4>(dweight + 4 * index, sums);
  }
};

}  // namespace

Kernel column_weight_gradient(const ColumnGradientPlan& plan) {
  const ImageSize input = plan.view.input;
  const ImageSize output = plan.view.output;
  const int elements =
      output.channels * plan.view.filter.rows * plan.view.filter.columns * input.channels;
  const Grid grid{dim3(plan.chunks(), plan.slices(), plan.splits),
                  dim3(ColumnWeightGradient::max_threads),
                  static_cast<std::size_t>(plan.shared_bytes())};
  const auto run = [=](const Buffers& b) {
    launch(b, grid,
           ColumnWeightGradient{{},
                                describe_boxes(b.inputs[0], plan.sizes_of(input),
                                               plan.patch_width(), plan.patch_height()),
                                describe_boxes(b.inputs[1], plan.sizes_of(output),
                                               Columns::piece_width, plan.piece_rows),
                                plan,
                                b.scratch<float>()});
    add_splits(b, plan.splits, elements / 4, StoreInOrder{b.out<BFloat16>(0)});
  };
  return {run, sizeof(float) * elements * plan.splits};
}

}  // namespace wick::cuda
