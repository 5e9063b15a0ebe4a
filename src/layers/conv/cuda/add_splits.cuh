#pragma once

#include "backend/cuda/launch.cuh"
#include "backend/vector.h"

namespace wick::cuda {

/// Adds a weight gradient's partial results in a fixed order, and calls `store(index, four sums)`.
/// A block takes 32 of them, with a share of the splits for each of its warps.
template <class Store>
struct AddSplits : KernelTraits {
  static constexpr int max_threads = 1024;
  static constexpr int batch = 8;

  /// [split][count]
  const Packed<float, 4>* partials;
  int splits;
  int count;
  Store store;

  __device__ void operator()() const {
    const int index = (blockIdx.x * blockDim.z + threadIdx.z) * warp_size + threadIdx.x;
    Vec<4> sum{};
    const auto add = [&](const Packed<float, 4>& part) {
      each<4>([&](int i) { sum[i] += part.items[i]; });
    };
    for (int first = threadIdx.y; first < splits && index < count; first += batch * blockDim.y) {
      Packed<float, 4> parts[batch] = {};
      each<batch>([&](int i) {
        const int split = first + i * blockDim.y;
        if (split < splits) parts[i] = partials[Index{split} * count + index];
      });
      each<batch>([&](int i) { add(parts[i]); });
    }
    auto* shares =
        shared_memory<Packed<float, 4>>() + threadIdx.z * blockDim.y * warp_size + threadIdx.x;
    shares[threadIdx.y * warp_size].pack(sum);
    __syncthreads();
    if (threadIdx.y > 0 || index >= count) return;
    for (int share = 1; share < blockDim.y; ++share) add(shares[share * warp_size]);
    store(index, sum);
  }
};

/// The partial results are in the workspace.
template <class Store>
void add_splits(const Buffers& buffers, int splits, int count, const Store& store) {
  const int shares = std::min(warp_size, ceil_div(splits, AddSplits<Store>::batch));
  const int sets = std::max(1, 8 / shares);
  launch(buffers,
         {dim3(ceil_div(count, warp_size * sets)), dim3(warp_size, shares, sets),
          sizeof(float4) * warp_size * shares * sets},
         AddSplits<Store>{{}, buffers.scratch<Packed<float, 4>>(), splits, count, store});
}

}  // namespace wick::cuda
