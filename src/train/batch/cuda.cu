#include <numeric>

#include "backend/cuda/launch.cuh"
#include "train/batch/gather.h"

namespace wick {
namespace {

constexpr int threads = 128;
constexpr int in_flight = 4;

/// blockIdx.x is the place in the batch, and blocks along y share its image. The shuffle is the
/// same for a whole block, so it runs once in each warp and needs no barrier. A thread's vectors
/// lie a whole number of pixels apart, so their scales and shifts stay in registers.
template <class T, int V>
struct GatherKernel : cuda::KernelTraits {
  static constexpr int max_threads = threads;

  Sampler sampler;
  const Clock* clock;
  const std::uint8_t* pixels;
  const std::int32_t* labels;
  const PixelAffine* affine;
  T* batch_images;
  std::int32_t* batch_labels;
  unsigned image_size;
  unsigned channels;

  __device__ void operator()() const {
    const Clock now = *clock;
    const unsigned first = (blockIdx.y * threads + threadIdx.x) * V;
    const unsigned stride = gridDim.y * threads * V;
    PixelAffine normalize[V];
    unsigned channel = first % channels;
    each<V>([&](int i) {
      normalize[i] = affine[channel];
      channel = channel + 1 == channels ? 0 : channel + 1;
    });

    const Index sample = sampler(now, blockIdx.x);
    const std::int32_t label = labels[sample];
    const std::uint8_t* source = pixels + sampler.place(now, blockIdx.x, sample) * image_size;
    T* target = batch_images + Index{blockIdx.x} * image_size;
    using Bytes = std::conditional_t<V == 8, std::uint64_t, std::uint8_t>;
    for (unsigned at = first; at < image_size; at += in_flight * stride) {
      Bytes fetched[in_flight];
      each<in_flight>([&](int k) {
        const unsigned from = at + k * stride;
        fetched[k] = from < image_size ? *reinterpret_cast<const Bytes*>(source + from) : 0;
      });
      each<in_flight>([&](int k) {
        Vec<V> values;
        each<V>([&](int i) {
          values[i] =
              normalize[i](static_cast<float>(static_cast<int>(fetched[k] >> 8 * i & 0xFF)));
        });
        if (at + k * stride < image_size) store<V>(target + at + k * stride, values);
      });
    }
    if (first == 0) batch_labels[blockIdx.x] = label;
  }
};

template <class T, int V>
Kernel make_kernel(const Sampler& sampler, const Shape& all) {
  const Index size = all.elements() / all[0];
  const Index channels = all.channels();
  // Two trips for each thread pay for the shuffle, and still leave large images many blocks.
  const Index wanted = std::min<Index>(ceil_div<Index>(size, threads * V * in_flight * 2), 1024);
  const Index blocks = round_up(wanted, channels / std::gcd<Index>(channels, threads * V));
  const cuda::Grid grid{
      dim3(static_cast<unsigned>(sampler.batch_size()), static_cast<unsigned>(blocks)),
      dim3(threads)};
  return {[=](const Buffers& b) {
    cuda::launch(b, grid,
                 GatherKernel<T, V>{{},
                                    sampler,
                                    b.in<Clock>(Gather::clock),
                                    b.in<std::uint8_t>(Gather::pixels),
                                    b.in<std::int32_t>(Gather::labels),
                                    b.in<PixelAffine>(Gather::affine),
                                    b.out<T>(0),
                                    b.out<std::int32_t>(1),
                                    static_cast<unsigned>(size),
                                    static_cast<unsigned>(channels)});
  }};
}

}  // namespace

Kernel Gather::cuda(const KernelRequest& request) const {
  const Shape& all = request.inputs[pixels].shape;
  const bool is_aligned = all.elements() / all[0] % 8 == 0;
  return cuda::with_activation_type(dtype, [&]<class T>(T) {
    return is_aligned ? make_kernel<T, 8>(sampler, all) : make_kernel<T, 1>(sampler, all);
  });
}

}  // namespace wick
