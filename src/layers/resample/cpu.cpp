#include "backend/cpu/parallel.h"
#include "backend/cpu/vectors.h"
#include "layers/resample/kernels.h"

namespace wick {
namespace {

/// A pass for each input would write its rows with gaps, which wastes what the cache fetches ahead.
Kernel join_rows(const KernelRequest& request) {
  require_dtype(request.outputs[0].dtype, {DType::f32});
  std::vector<Index> widths;
  for (const TensorType& input : request.inputs) widths.push_back(input.shape.channels());
  return {[widths, shape = request.outputs[0].shape](const Buffers& buffers) {
    cpu::split_among_threads(shape.rows(), shape.channels(), [&](Index begin, Index end) {
      float* to = buffers.out<float>(0) + begin * shape.channels();
      for (Index row = begin; row < end; ++row) {
        for (std::size_t i = 0; i < widths.size(); ++i) {
          to = std::copy_n(buffers.in<float>(i) + row * widths[i], widths[i], to);
        }
      }
    });
  }};
}

}  // namespace

Kernel Resample::cpu(const KernelRequest& request) const {
  if (std::ranges::all_of(samplings, &ImageSampling::is_identity)) return join_rows(request);
  return make_kernel<cpu::Vectors>(*this, request);
}

Kernel ResampleGradient::cpu(const KernelRequest& request) const {
  return make_kernel<cpu::Vectors>(*this, request);
}

}  // namespace wick
