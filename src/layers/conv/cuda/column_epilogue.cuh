#pragma once

#include "backend/cuda/hopper.cuh"
#include "layers/batch_norm/moments.h"
#include "layers/conv/cuda/columns.h"
#include "layers/conv/cuda/staging.cuh"

namespace wick::cuda {

/// A product holds channels as rows, so a piece is turned round in shared memory on its way out.
/// There each thread takes eight channels of one column, in every other row.
template <int Rows>
class ColumnEpilogue {
 public:
  static constexpr int columns = Rows * ColumnPlan::piece_width;
  static constexpr int row_bytes = Columns::row_bytes;

  __device__ static void stage(const Accumulators<columns>& sums, int target) {
    const int lane = threadIdx.x % warp_size;
    const int octet = threadIdx.x % warpgroup_size / warp_size * 2 + lane / 8 % 2;
    target += lane / 16 * row_bytes + place(lane % 8, octet);
    each<Rows / 2>([&](int j) {
      Fragment pairs;
      each<4>([&](int i) {
        pairs[i] = BFloat16::round_pair(sums[8 * j + 2 * i], sums[8 * j + 2 * i + 1]);
      });
      store_transposed(target + 2 * j * row_bytes, pairs);
    });
  }

  /// `addend` may be null.
  __device__ __forceinline__ void store(const ColumnPlan& plan, int piece, int staged,
                                        const BFloat16* addend, BFloat16* output,
                                        bool wants_moments) {
    constexpr int turns = Rows / 2;
    const ImageSize& size = plan.view.output;
    const Columns::Corner corner = plan.corner_of(piece);
    const int octet = threadIdx.x % 8;
    const int x = threadIdx.x / 8 % 8;
    const int y = threadIdx.x / 64 % 2;
    const int channel = blockIdx.y * Columns::group + octet * 8;
    if (corner.image >= plan.view.images || corner.x + x >= size.width || channel >= size.channels)
      return;
    const int valid = min(turns, (size.height - corner.y - y + 1) / 2);
    const Index first =
        ((Index{corner.image} * size.height + corner.y + y) * size.width + corner.x + x) *
            size.channels +
        channel;
    const int step = 2 * size.width * size.channels;

    Eight values[turns];
    each<turns>([&](int i) {
      values[i] = shared_at<Eight>(staged + (2 * i + y) * row_bytes + place(x, octet));
    });
    if (addend != nullptr) {
      Eight others[turns] = {};
      each<turns>([&](int i) {
        if (i < valid) others[i] = fetch<8>(addend + first + i * step);
      });
      each<turns>([&](int i) {
        Vec<8> sum = values[i].unpack();
        const Vec<8> other = others[i].unpack();
        each<8>([&](int c) { sum[c] += other[c]; });
        values[i].pack(sum);
      });
    }
    each<turns>([&](int i) {
      if (i < valid) store_whole(output + first + i * step, values[i]);
    });

    if (!wants_moments || valid <= 0) return;
    if (count_ == 0) origin_ = values[0].unpack();
    count_ += valid;
    each<turns>([&](int i) {
      if (i < valid) add_shifted<8>(sums_, values[i].unpack(), origin_);
    });
  }

  /// Both warpgroups call this once, with 8 KiB of free shared memory. Thread i below 64 gets the
  /// block's totals for channel i.
  __device__ Totals block_totals(int scratch) const {
    constexpr int warps = 2 * warpgroup_size / warp_size;
    Totals* const cells = &shared_at<Totals>(scratch);
    const int lane = threadIdx.x % warp_size;
    const auto meet = [] { asm volatile("bar.sync 3, %0;" ::"n"(2 * warpgroup_size) : "memory"); };
    meet();
    each<8>([&](int c) {
      const Totals own = without_origin({sums_.first[c], sums_.second[c]}, origin_[c], count_);
      const Totals sum{warp_sum<8>(own.first), warp_sum<8>(own.second)};
      if (lane < 8) cells[threadIdx.x / warp_size * ColumnPlan::group + lane * 8 + c] = sum;
    });
    meet();
    Totals totals;
    if (threadIdx.x >= Columns::group) return totals;
    each<warps>([&](int warp) { totals += cells[warp * ColumnPlan::group + threadIdx.x]; });
    return totals;
  }

 private:
  using Eight = Packed<BFloat16, 8>;

  /// Within a row; swizzled against bank conflicts.
  __device__ static int place(int x, int octet) {
    return x * ColumnPlan::pixel_bytes + (octet ^ x) * 16;
  }

  Sums<8> sums_;
  Vec<8> origin_{};
  int count_ = 0;
};

}  // namespace wick::cuda
