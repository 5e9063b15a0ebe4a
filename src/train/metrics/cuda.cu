#include "backend/cuda/launch.cuh"
#include "train/metrics/count.h"

namespace wick {
namespace {

constexpr int threads = 256;

// Integer sums do not depend on their order.
__device__ void add_to(std::int64_t* total, int count) {
  atomicAdd(reinterpret_cast<unsigned long long*>(total), static_cast<unsigned long long>(count));
}

/// `Lanes` neighbouring threads share a row.
template <class T, int Lanes>
struct CountKernel : cuda::KernelTraits {
  CountBody<T> body;

  __device__ void operator()() const {
    if (body.is_skipped()) return;
    const Index thread = Index{blockIdx.x} * threads + threadIdx.x;
    const Index row = thread / Lanes;
    const int lane = static_cast<int>(threadIdx.x) % Lanes;
    Guess best = row < body.rows ? body.guess(row, lane, Lanes) : Guess{};
#pragma unroll
    for (int bit = Lanes / 2; bit >= 1; bit /= 2) {
      best.consider({__shfl_xor_sync(cuda::all_lanes, best.score, bit),
                     __shfl_xor_sync(cuda::all_lanes, best.channel, bit)});
    }
    const int label = row < body.rows && lane == 0 ? body.labels[row] : -1;
    const bool counts = body.is_class(label);
    if (counts && body.confusion != nullptr) {
      add_to(body.confusion + Index{label} * body.classes + best.channel, 1);
    }
    const int labels = __syncthreads_count(counts);
    const int correct = __syncthreads_count(counts && best.channel == label);
    if (threadIdx.x != 0) return;
    add_to(&body.totals->labels, labels);
    add_to(&body.totals->correct, correct);
    if (blockIdx.x == 0) body.add_loss();
  }
};

template <class T, int Lanes>
Kernel make_kernel(const Count& op, const Shape& shape) {
  const auto blocks = static_cast<unsigned>(ceil_div<Index>(shape.rows() * Lanes, threads));
  return {[=](const Buffers& b) {
    cuda::launch(b, {dim3(blocks), dim3(threads)}, CountKernel<T, Lanes>{{}, {op, shape, b}});
  }};
}

}  // namespace

Kernel Count::cuda(const KernelRequest& request) const {
  const Shape& shape = request.inputs[scores].shape;
  return cuda::with_activation_type(request.inputs[scores].dtype, [&]<class T>(T) {
    return shape.channels() <= cuda::warp_size ? make_kernel<T, 1>(*this, shape)
                                               : make_kernel<T, cuda::warp_size>(*this, shape);
  });
}

}  // namespace wick
