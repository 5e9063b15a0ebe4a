#pragma once

#include "layers/conv/cuda/staging.cuh"

namespace wick::cuda {

/// A product gives each lane two neighbouring columns in every eight. Dealing the filters to the
/// columns in this order turns those into runs of neighbouring channels, each stored at once.
template <int N>
struct ChannelOrder {
  /// The pairs in one of a lane's runs, and how many runs it has in a row.
  static constexpr int run_pairs = std::min(N / 8, 4);
  static constexpr int runs = N / 8 / run_pairs;
  using Run = Packed<BFloat16, 2 * run_pairs>;

  __device__ static int channel_of(int column) {
    const int octet = column / 8;
    return octet / run_pairs * 8 * run_pairs + column % 8 / 2 * 2 * run_pairs +
           octet % run_pairs * 2 + column % 2;
  }
};

/// Copies the weights of a block's N output channels into shared memory, as the right operand.
template <int N>
class WeightStager {
 public:
  __device__ WeightStager(const Tiling& tiling, const BFloat16* weights, int target)
      : filter_(tiling.filter),
        filters_(tiling.output.channels),
        weights_(weights),
        target_(target) {}

  /// For the forward pass, where the summed axis is contiguous. A thread keeps to one filter.
  __device__ void stage_rows() const {
    const int n = threadIdx.x / 2 % N;
    const int channel = blockIdx.y * N + Order::channel_of(n);
    const int first = threadIdx.x / (2 * N) * 16 + threadIdx.x % 2 * 8;
#pragma unroll 1
    for (int k = first; k < 16 * filter_.steps; k += blockDim.x / (2 * N) * 16) {
      const FilterWalk::Tap tap = filter_.at(k);
      const BFloat16* source = weights_ + index(channel, tap, filter_.channels) + tap.channel;
      const int valid = tap.real && channel < filters_ ? filter_.channels - tap.channel : 0;
      const int target = target_ + SharedOperand<N, false>::offset(k, n);
      if (filter_.channels % 8 == 0) {
        copy_async<16>(target, source, valid > 0);
      } else {
        shared_at<Eight>(target) = fetch_some(source, valid);
      }
    }
  }

  /// For a gathered filter in either pass, whose runs of eight cross taps.
  __device__ void stage_singly() const {
    constexpr int batch = 4;
#pragma unroll 1
    for (int k = threadIdx.x % 16; k < 16 * filter_.steps; k += 16) {
      const FilterWalk::Tap tap = filter_.at(k);
      std::uint16_t values[batch] = {};
      const auto column = [&](int i) { return threadIdx.x / 16 + i * (blockDim.x / 16); };
      each<batch>([&](int i) {
        const int channel = blockIdx.y * N + Order::channel_of(column(i));
        if (column(i) < N && tap.real && channel < filters_) {
          values[i] =
              weights_[filter_.mirrored ? index(tap.channel, tap, filters_) + channel
                                        : index(channel, tap, filter_.channels) + tap.channel]
                  .bits;
        }
      });
      each<batch>([&](int i) {
        if (column(i) < N)
          shared_at<std::uint16_t>(target_ + SharedOperand<N, false>::offset(k, column(i))) =
              values[i];
      });
    }
  }

  /// For the data gradient, where the columns are contiguous. They are copied in their own order,
  /// and once they have arrived, `deal_columns` reorders them in place.
  __device__ void stage_columns() const {
    const int n = threadIdx.x % (N / 8) * 8;
    const int channel = blockIdx.y * N + n;
#pragma unroll 1
    for (int k = threadIdx.x / (N / 8); k < 16 * filter_.steps; k += blockDim.x / (N / 8)) {
      const FilterWalk::Tap tap = filter_.at(k);
      const BFloat16* source = weights_ + index(tap.channel, tap, filters_) + channel;
      const int valid = tap.real ? filters_ - channel : 0;
      const int target = target_ + SharedOperand<N, true>::offset(k, n);
      if (filters_ % 8 == 0) {
        copy_async<16>(target, source, valid > 0);
      } else {
        shared_at<Eight>(target) = fetch_some(source, valid);
      }
    }
  }

  __device__ void deal_columns() const {
    constexpr int octets = Order::run_pairs;
#pragma unroll 1
    for (int i = threadIdx.x; i < 16 * filter_.steps * Order::runs; i += blockDim.x) {
      const auto octet = [&](int j) -> Eight& {
        const int n = (i % Order::runs * octets + j) * 8;
        return shared_at<Eight>(target_ + SharedOperand<N, true>::offset(i / Order::runs, n));
      };
      Eight given[octets];
      each<octets>([&](int j) { given[j] = octet(j); });
      each<octets>([&](int j) {
        Eight dealt;
        each<4>([&](int lane) {
          const int pair = lane * octets + j;
          dealt.pairs[lane] = given[pair / 4].pairs[pair % 4];
        });
        octet(j) = dealt;
      });
    }
  }

 private:
  using Order = ChannelOrder<N>;
  using Eight = Packed<BFloat16, 8>;

  /// Where a tap of one stored filter starts.
  __device__ int index(int filter, const FilterWalk::Tap& tap, int channels) const {
    return ((filter * filter_.rows + tap.row) * filter_.columns + tap.column) * channels;
  }

  const FilterWalk& filter_;
  int filters_;
  const BFloat16* weights_;
  int target_;
};

}  // namespace wick::cuda
