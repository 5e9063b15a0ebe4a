#pragma once

#include "backend/cuda/gpu.h"
#include "core/backend.h"

namespace wick::cuda {

/// `work` is the stream that runs the device's steps.
std::unique_ptr<Staging> make_staging(int device, cudaStream_t work, std::size_t bytes);

}  // namespace wick::cuda
