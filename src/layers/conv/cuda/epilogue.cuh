#pragma once

#include "layers/batch_norm/moments.h"
#include "layers/conv/cuda/staging.cuh"

namespace wick::cuda {

/// A warp's 16-by-N results in bf16. `pairs[half * N / 8 + j]` holds row lane / 4 + 8 * half, at
/// columns 8j + 2 (lane % 4) and the next.
template <int N>
struct RoundedTile {
  static constexpr int octets = N / 8;
  std::uint32_t pairs[2 * octets];
  /// The output pixels of the lane's two rows; negative where there is none.
  int pixels[2];

  __device__ RoundedTile(const Accumulators<N>& sums, int upper_pixel, int lower_pixel)
      : pixels{upper_pixel, lower_pixel} {
    each<2 * octets>([&](int i) {
      const int at = i % octets * 4 + i / octets * 2;
      pairs[i] = BFloat16::round_pair(sums[at], sums[at + 1]);
    });
  }

  /// Four lanes trade pairs until each holds eight neighbouring channels, and store those at once.
  __device__ void store(BFloat16* output, const BFloat16* addend, int channels,
                        int first_channel) const {
    const int lane = threadIdx.x % 4;
    each<octets / 2>([&](int group) {
      Packed<BFloat16, 8> eight;
      each<4>([&](int i) { eight.pairs[i] = pairs[4 * group + i]; });
      trade<1>(eight.pairs[0], eight.pairs[1]);
      trade<1>(eight.pairs[2], eight.pairs[3]);
      trade<2>(eight.pairs[0], eight.pairs[2]);
      trade<2>(eight.pairs[1], eight.pairs[3]);

      const int held = 4 * group + lane;
      const int pixel = held < octets ? pixels[0] : pixels[1];
      const int channel = first_channel + held % octets * 8;
      if (pixel < 0 || channel >= channels) return;
      const int at = pixel * channels + channel;
      if (channels % 8 != 0) {
        store_some(output + at, addend != nullptr ? addend + at : nullptr, eight.unpack(),
                   channels - channel);
        return;
      }
      if (addend != nullptr) {
        Vec<8> sum = load<8>(addend + at);
        const Vec<8> own = eight.unpack();
        each<8>([&](int i) { sum[i] += own[i]; });
        eight.pack(sum);
      }
      *reinterpret_cast<Packed<BFloat16, 8>*>(output + at) = eight;
    });
  }

 private:
  /// One round of a transpose, with the lane whose number differs in `Bit`.
  template <int Bit>
  __device__ static void trade(std::uint32_t& low, std::uint32_t& high) {
    const bool upper = (threadIdx.x & Bit) != 0;
    const std::uint32_t received = __shfl_xor_sync(all_lanes, upper ? low : high, Bit);
    low = upper ? received : low;
    high = upper ? high : received;
  }

  __device__ static void store_some(BFloat16* target, const BFloat16* addend, const Vec<8>& values,
                                    int count) {
    each<8>([&](int i) {
      if (i < count)
        target[i] = BFloat16(values[i] + (addend != nullptr ? static_cast<float>(addend[i]) : 0));
    });
  }
};

/// Batch norm's sums over the values as they are stored, about each warp's first pixel.
template <int N>
class TileMoments {
 public:
  __device__ void add(const RoundedTile<N>& tile) {
    const unsigned upper = __ballot_sync(all_lanes, tile.pixels[0] >= 0);
    const unsigned lower = __ballot_sync(all_lanes, tile.pixels[1] >= 0);
    if (count_ == 0 && (upper | lower) != 0) {
      const int source = __ffs(upper != 0 ? upper : lower) - 1 + threadIdx.x % 4;
      each<octets>([&](int j) {
        origins_[j] =
            __shfl_sync(all_lanes, upper != 0 ? tile.pairs[j] : tile.pairs[octets + j], source);
      });
    }
    count_ += (__popc(upper) + __popc(lower)) / 4;
    each<2>([&](int half) {
      if (tile.pixels[half] < 0) return;
      each<octets>([&](int j) {
        const std::uint32_t pair = tile.pairs[half * octets + j];
        accumulate(sums_[2 * j], BFloat16::low_of(pair) - BFloat16::low_of(origins_[j]));
        accumulate(sums_[2 * j + 1], BFloat16::high_of(pair) - BFloat16::high_of(origins_[j]));
      });
    });
  }

  /// The whole block calls this once, when the shared memory at `scratch` is free. Threads below N
  /// get the block's totals for the column of their number.
  __device__ Totals block_totals(const Shared& shared, int scratch) {
    const int lane = threadIdx.x % warp_size;
    float4* const cells = &shared.at<float4>(scratch);
    float4* const own = cells + threadIdx.x / warp_size * N + lane % 4 * 2;
    if (lane < 4) {
      each<2 * octets>([&](int i) {
        float4& cell = own[i / 2 * 8 + i % 2];
        cell.z =
            i % 2 == 0 ? BFloat16::low_of(origins_[i / 2]) : BFloat16::high_of(origins_[i / 2]);
        cell.w = __int_as_float(count_);
      });
    }
    const int first = fold<2 * octets, 16>();
    each<std::max(1, octets / 4)>([&](int i) {
      float4& cell = own[(first + i) / 2 * 8 + (first + i) % 2];
      if (octets >= 4 || (lane & 4) == 0) reinterpret_cast<float2&>(cell) = sums_[i];
    });
    __syncthreads();

    Totals totals;
    for (int warp = 0; threadIdx.x < N && warp < blockDim.x / warp_size; ++warp) {
      const float4 cell = cells[warp * N + threadIdx.x];
      totals += without_origin({cell.x, cell.y}, cell.z, __float_as_int(cell.w));
    }
    return totals;
  }

 private:
  static constexpr int octets = N / 8;

  __device__ static void accumulate(float2& sums, float value) {
    sums = {sums.x + value, sums.y + value * value};
  }

  /// Sums over the warp's eight rows. Each round halves the columns that a lane keeps, which takes
  /// a third of the shuffles. Returns the first that it is left with.
  template <int Count, int Bit>
  __device__ int fold() {
    if constexpr (Bit < 4) {
      return 0;
    } else {
      constexpr int half = Count / 2;
      const bool upper = (threadIdx.x & Bit) != 0;
      each<std::max(half, 1)>([&](int i) {
        const float2 kept = upper ? sums_[half + i] : sums_[i];
        const float2 sent = upper ? sums_[i] : sums_[half + i];
        sums_[i] = {kept.x + __shfl_xor_sync(all_lanes, sent.x, Bit),
                    kept.y + __shfl_xor_sync(all_lanes, sent.y, Bit)};
      });
      return (upper ? half : 0) + fold<std::max(half, 1), Bit / 2>();
    }
  }

  float2 sums_[2 * octets] = {};
  std::uint32_t origins_[octets] = {};
  int count_ = 0;
};

}  // namespace wick::cuda
