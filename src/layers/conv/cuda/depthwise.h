#pragma once

#include "backend/cuda/tuner.h"
#include "layers/conv/conv.h"

namespace wick::cuda {

/// Whether each channel has one filter of its own, of a size and stride that the kernels unroll.
bool suits_depthwise(const ConvGeometry& geometry);

/// Has no epilogue: it neither gives moments nor takes an addend.
Kernel depthwise_kernel(const Conv& op, const KernelRequest& request);

}  // namespace wick::cuda
