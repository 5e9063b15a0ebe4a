#pragma once

#include <memory>

#include "backend/cuda/gpu.h"

namespace wick::cuda {

using Stream = std::shared_ptr<CUstream_st>;
using Event = std::shared_ptr<CUevent_st>;

/// It does not wait for the default stream, and ends its work before it is destroyed.
Stream make_stream();
Event make_event(unsigned flags = cudaEventDisableTiming);
/// Kernels can reach it by the same address.
std::shared_ptr<void> pin_memory(std::size_t bytes);

/// The stream that orders the work on a device's tensors.
cudaStream_t stream_of(Device device);

/// While it lives, the executables that this thread runs are queued in `stream`.
class RunInStream {
 public:
  explicit RunInStream(cudaStream_t stream);
  RunInStream(const RunInStream&) = delete;
  RunInStream& operator=(const RunInStream&) = delete;
  ~RunInStream();
};

}  // namespace wick::cuda
