#include "backend/cuda/gpu.h"

namespace wick::cuda {
namespace {

// Only a kernel knows which of the build's targets the driver picked: the attributes of sm_90 and
// sm_90a code are the same.
__global__ void report_architecture(int* result) {
#ifdef __CUDA_ARCH__
  result[0] = __CUDA_ARCH__ / 10;
#endif
#ifdef __CUDA_ARCH_FEAT_SM90_ALL
  result[1] = 1;
#else
  result[1] = 0;
#endif
}

}  // namespace

void probe_architecture(Gpu& gpu, cudaStream_t stream, int* mapped_result) {
  report_architecture<<<1, 1, 0, stream>>>(mapped_result);
  check(cudaGetLastError(), "starting a kernel (was wick built for this GPU?)");
  check(cudaStreamSynchronize(stream), "running a first kernel");
  gpu.architecture = mapped_result[0];
  gpu.warpgroup_mma = mapped_result[1] != 0;
}

}  // namespace wick::cuda
