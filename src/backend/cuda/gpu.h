#pragma once

#include <cuda_runtime_api.h>

#include <string>

#include "wick/device.h"

namespace wick::cuda {

/// Throws an Error that names `what` unless the call succeeded.
void check(cudaError_t status, const char* what);

/// What kernels need to know about a GPU.
struct Gpu {
  int index = 0;
  std::string name;
  int multiprocessors = 0;
  /// The most that one block can ask for, in bytes.
  int shared_memory = 0;
  /// The instruction set that this build's kernels use on it, such as 80 or 90. It is below the
  /// GPU's own where the build has no code for that.
  int architecture = 0;
  /// Whether those kernels have warpgroup matrix instructions.
  bool warpgroup_mma = false;
};

/// Also makes it the calling thread's current device.
const Gpu& gpu_of(Device device);
const Gpu& current_gpu();

/// Fills in `architecture` and `warpgroup_mma` by running a kernel on the current device.
void probe_architecture(Gpu& gpu, cudaStream_t stream, int* mapped_result);

}  // namespace wick::cuda
