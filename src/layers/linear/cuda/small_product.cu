#include "backend/cuda/tensor_cores.cuh"
#include "layers/linear/cuda/small_product.h"

namespace wick::cuda {
namespace {

constexpr int tile = 16;
constexpr int chunk = 32;

/// Two neighbouring rows, at eight neighbouring places of the summed axis. A product does not care
/// which rows and places a lane holds as long as both operands agree, so loads can be wide.
struct Slab {
  std::uint32_t pairs[2][4];
};

/// `rows` by `depth`, with the summed axis either contiguous or strided.
template <bool Contiguous>
struct Operand {
  const BFloat16* data;
  int rows;
  int depth;

  __device__ bool is_aligned() const { return Contiguous ? depth % 8 == 0 : rows % 2 == 0; }

  __device__ Slab load_wide(int row, int k) const {
    Slab slab{};
    if constexpr (Contiguous) {
      each<2>([&](int r) {
        Packed<BFloat16, 8> eight{};
        if (row + r < rows && k < depth) eight = fetch<8>(data + (row + r) * depth + k);
        each<4>([&](int i) { slab.pairs[r][i] = eight.pairs[i]; });
      });
    } else {
      std::uint32_t both[8] = {};
      each<8>([&](int i) {
        if (row < rows && k + i < depth) both[i] = fetch<2>(data + (k + i) * rows + row).pairs[0];
      });
      each<4>([&](int i) {
        slab.pairs[0][i] = __byte_perm(both[2 * i], both[2 * i + 1], 0x5410);
        slab.pairs[1][i] = __byte_perm(both[2 * i], both[2 * i + 1], 0x7632);
      });
    }
    return slab;
  }

  __device__ Slab load_singly(int row, int k) const {
    std::uint32_t items[16] = {};
    each<16>([&](int i) {
      const int r = row + i / 8;
      const int place = k + i % 8;
      if (r < rows && place < depth)
        items[i] = data[Contiguous ? r * depth + place : place * rows + r].bits;
    });
    Slab slab;
    each<8>([&](int i) { slab.pairs[i / 4][i % 4] = items[2 * i] | items[2 * i + 1] << 16; });
    return slab;
  }
};

/// A warp makes a 16x16 tile. Warps along y share its summed axis; those along z take other tiles.
template <bool ContiguousA, bool ContiguousB>
struct SmallProduct : KernelTraits {
  static constexpr int max_threads = 512;

  Operand<ContiguousA> a;
  Operand<ContiguousB> b;
  const float* bias;
  bool rectifies;
  BFloat16* c;

  template <int Batch, class LoadA, class LoadB>
  __device__ __forceinline__ void multiply(float (&sums)[8], LoadA load_a, LoadB load_b) const {
    for (int first = threadIdx.y * chunk; first < a.depth; first += Batch * blockDim.y * chunk) {
      Slab left[Batch];
      Slab right[Batch];
      each<Batch>([&](int i) {
        const int k = first + i * blockDim.y * chunk + threadIdx.x % 4 * 8;
        left[i] = load_a(k);
        right[i] = load_b(k);
      });
      each<Batch * 4>([&](int i) {
        const auto& [upper, lower] = left[i / 4].pairs;
        const int at = i % 2 * 2;
        const std::uint32_t* column = right[i / 4].pairs[i / 2 % 2];
        warp_mma(&sums[i / 2 % 2 * 4], {upper[at], lower[at], upper[at + 1], lower[at + 1]},
                 column[at], column[at + 1]);
      });
    }
  }

  __device__ void operator()() const {
    const int tiles_across = ceil_div(b.rows, tile);
    const int own_tile = blockIdx.x * blockDim.z + threadIdx.z;
    const int row = own_tile / tiles_across * tile + threadIdx.x / 4 * 2;
    const int first_column = own_tile % tiles_across * tile;
    const int column = first_column + threadIdx.x / 4 * 2;
    const int own_columns = first_column + threadIdx.x % 4 * 4;
    float shifts[4] = {};
    each<4>([&](int i) {
      if (bias != nullptr && own_columns + i < b.rows) shifts[i] = bias[own_columns + i];
    });

    float sums[8] = {};
    if (a.is_aligned() && b.is_aligned()) {
      multiply<4>(
          sums, [&](int k) { return a.load_wide(row, k); },
          [&](int k) { return b.load_wide(column, k); });
    } else {
      multiply<1>(
          sums, [&](int k) { return a.load_singly(row, k); },
          [&](int k) { return b.load_singly(column, k); });
    }

    if (blockDim.y > 1) {
      __shared__ float shares[max_threads / warp_size][8][warp_size];
      const int first_warp = threadIdx.z * blockDim.y;
      each<8>([&](int i) { shares[first_warp + threadIdx.y][i][threadIdx.x] = sums[i]; });
      __syncthreads();
      if (threadIdx.y > 0) return;
      for (int warp = 1; warp < blockDim.y; ++warp) {
        each<8>([&](int i) { sums[i] += shares[first_warp + warp][i][threadIdx.x]; });
      }
    }

    // The two products hold the even and the odd columns.
    each<2>([&](int r) {
      if (row + r >= a.rows) return;
      Vec<4> values;
      each<4>([&](int i) {
        values[i] = sums[i % 2 * 4 + r * 2 + i / 2] + shifts[i];
        if (rectifies) values[i] = at_least(values[i], 0);
      });
      BFloat16* target = c + (row + r) * b.rows + own_columns;
      if (b.rows % 4 == 0 && own_columns < b.rows) return store<4>(target, values);
      each<4>([&](int i) {
        if (own_columns + i < b.rows) target[i] = BFloat16(values[i]);
      });
    });
  }
};

template <bool ContiguousA, bool ContiguousB>
Kernel make_kernel(const MatMul& op, int sharing_warps) {
  const auto m = static_cast<int>(op.m);
  const auto n = static_cast<int>(op.n);
  const auto k = static_cast<int>(op.k);
  const int tiles_per_block = std::max(1, 4 / sharing_warps);
  const Grid grid{dim3(ceil_div(ceil_div(m, tile) * ceil_div(n, tile), tiles_per_block)),
                  dim3(warp_size, sharing_warps, tiles_per_block)};
  return {[=, rectifies = op.rectifies](const Buffers& b) {
    launch(b, grid,
           SmallProduct<ContiguousA, ContiguousB>{{},
                                                  {b.in<BFloat16>(0), m, k},
                                                  {b.in<BFloat16>(1), n, k},
                                                  b.in<float>(2),
                                                  rectifies,
                                                  b.out<BFloat16>(0)});
  }};
}

}  // namespace

KernelFamily small_products(const MatMul& op, const KernelRequest& request) {
  constexpr double most_flops = 1 << 30;
  KernelMakers makers;
  if (gpu_of(request.device).architecture >= 80 && request.outputs[0].dtype == DType::bf16 &&
      op.flops(request.inputs) <= most_flops) {
    for (int warps = 1; warps <= 16 && (warps - 1) * chunk < op.k; warps *= 2) {
      makers[std::to_string(warps)] = [&op, warps] {
        if (op.a_transposed()) return make_kernel<false, false>(op, warps);
        return op.b_transposed() ? make_kernel<true, true>(op, warps)
                                 : make_kernel<true, false>(op, warps);
      };
    }
  }
  return family_of("small", makers);
}

}  // namespace wick::cuda
