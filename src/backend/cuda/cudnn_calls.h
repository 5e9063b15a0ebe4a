#pragma once

#include <cudnn_graph.h>

#include <string>

#include "backend/cuda/library.h"
#include "wick/error.h"

#define WICK_CUDNN(function) WICK_FROM_LIBRARY("libcudnn.so.9", function)

namespace wick::cuda::cudnn {

inline void check(cudnnStatus_t status, const char* what) {
  if (status == CUDNN_STATUS_SUCCESS) return;
  throw Error(std::string("cuDNN failed while ") + what + ": " +
              WICK_CUDNN(cudnnGetErrorString)(status));
}

}  // namespace wick::cuda::cudnn
