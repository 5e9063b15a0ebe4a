#include "backend/cuda/streams.h"

namespace wick::cuda {

Stream make_stream() {
  cudaStream_t stream = nullptr;
  check(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking), "creating a stream");
  return {stream, [](cudaStream_t ending) {
            cudaStreamSynchronize(ending);
            cudaStreamDestroy(ending);
          }};
}

Event make_event(unsigned flags) {
  cudaEvent_t event = nullptr;
  check(cudaEventCreateWithFlags(&event, flags), "creating an event");
  return {event, cudaEventDestroy};
}

std::shared_ptr<void> pin_memory(std::size_t bytes) {
  void* memory = nullptr;
  check(cudaHostAlloc(&memory, bytes, cudaHostAllocDefault), "pinning host memory");
  return {memory, cudaFreeHost};
}

}  // namespace wick::cuda
