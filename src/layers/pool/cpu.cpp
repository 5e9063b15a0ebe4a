#include "backend/cpu/parallel.h"
#include "backend/cpu/vectors.h"
#include "layers/pool/kernels.h"

namespace wick {
namespace {

/// Of a window that is the whole image, with no chain: all zeros but one element of each channel.
Kernel scatter_to_images(const PoolGradient& op) {
  const Index channels = op.input.shape.channels();
  const Index pixels = Index{op.window.y.input} * op.window.x.input;
  return {[=, images = op.input.shape.rows() / pixels,
           wide = choice_dtype(op.window) == DType::i32](const Buffers& b) {
    const Choices choices{b.inputs[gradient_slot::count], wide};
    cpu::split_among_threads(images, pixels * channels, [&](Index begin, Index end) {
      for (Index image = begin; image < end; ++image) {
        float* const dx = b.out<float>(0) + image * pixels * channels;
        std::fill_n(dx, pixels * channels, 0.0F);
        for (Index c = 0, at = image * channels; c < channels; ++c, ++at) {
          const int cell = choices.get<1>(at)[0];
          if (cell >= 0 && cell < pixels)
            dx[cell * channels + c] = b.in<float>(gradient_slot::dy)[at];
        }
      }
    });
  }};
}

/// Max pooling that only halves an image, and records no choice.
template <class T, int V, int K>
struct HalvingMaxBody : PoolBody<T, V, K> {
  void operator()(const Affine<V>& affine, Nothing /*fetched*/, Index row, Index c) const {
    const Index channels = this->in.channels;
    const Pixel at = this->outputs[row];
    const T* top = this->in.x + this->window.input_row(at.image, 2 * at.y, 2 * at.x) * channels + c;
    const T* bottom = top + this->window.x.input * channels;
    const std::array cells{load<V>(top), load<V>(top + channels), load<V>(bottom),
                           load<V>(bottom + channels)};
    Vec<V> result = splat<V>(this->floor());
    WICK_UNROLL
    for (const Vec<V>& x : cells) {
      each<V>([&](int i) { result[i] = larger(affine(x[i], i), result[i]); });
    }
    store<V>(this->y + row * channels + c, result);
  }
};

bool is_whole(const WindowAxis& axis) {
  return axis.output == 1 && axis.padding == 0 && axis.kernel == axis.input;
}

}  // namespace

Kernel Pool::cpu(const KernelRequest& request) const {
  const bool records = request.outputs[1] || request.outputs[2];
  if (pooling == Pooling::max && window.halves() && !records && !request.inputs[slot::after]) {
    return pool_kernel<cpu::NarrowVectors, HalvingMaxBody, 0>(*this, request);
  }
  return make_kernel<cpu::Vectors>(*this, request);
}

Kernel PoolGradient::cpu(const KernelRequest& request) const {
  // An activation, batch moments and a gradient to add all need the slot of x.
  const Types& in = request.inputs;
  const bool only_routes = !in[slot::x] && !in[slot::variance] && !in[slot::weight] &&
                           !chain_follows && !request.outputs[1];
  if (only_routes && input.dtype == DType::f32 && is_whole(window.y) && is_whole(window.x)) {
    return scatter_to_images(*this);
  }
  return make_kernel<cpu::Vectors>(*this, request);
}

Kernel PoolMeanGradient::cpu(const KernelRequest& request) const {
  return make_kernel<cpu::NarrowVectors>(*this, request);
}

}  // namespace wick
