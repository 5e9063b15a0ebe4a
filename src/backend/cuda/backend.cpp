#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <mutex>
#include <optional>

#include "backend/backends.h"
#include "backend/cuda/capture.h"
#include "backend/cuda/staging.h"
#include "backend/cuda/streams.h"
#include "core/collective.h"
#include "wick/out_of_memory.h"

namespace wick::cuda {
namespace {

constexpr int kernels_per_graph = 320;

thread_local std::optional<cudaStream_t> borrowed_stream;

// All work goes through one stream, so a tensor is never read before the steps that write it.
class CudaBackend final : public Backend {
 public:
  explicit CudaBackend(int index) : gpu_{.index = index} {
    select();
    cudaDeviceProp properties{};
    check(cudaGetDeviceProperties(&properties, index), "reading the GPU's properties");
    gpu_.name = static_cast<const char*>(properties.name);
    gpu_.multiprocessors = properties.multiProcessorCount;
    gpu_.shared_memory = static_cast<int>(properties.sharedMemPerBlockOptin);
    check(cudaStreamCreateWithFlags(&stream_, cudaStreamNonBlocking), "creating a stream");
    void* mapped = nullptr;
    check(cudaHostAlloc(&mapped, sizeof(Fault), cudaHostAllocMapped), "mapping host memory");
    probe_architecture(gpu_, stream_, static_cast<int*>(mapped));
    fault_ = new (mapped) Fault;
  }

  const Gpu& select() const {
    check(cudaSetDevice(gpu_.index), "selecting the GPU");
    return gpu_;
  }

  cudaStream_t stream() const { return borrowed_stream.value_or(stream_); }

  std::shared_ptr<void> allocate(std::size_t bytes) override {
    select();
    void* memory = nullptr;
    const cudaError_t status = cudaMalloc(&memory, align_buffer(bytes));
    if (status == cudaErrorMemoryAllocation) {
      cudaGetLastError();
      throw_out_of_memory(Device::cuda(gpu_.index), bytes);
    }
    check(status, "allocating GPU memory");
    return {memory, [stream = stream_](void* address) {
              cudaStreamSynchronize(stream);
              cudaFree(address);
            }};
  }

  void fill(void* target, std::uint8_t byte, std::size_t bytes) override {
    select();
    if (bytes > 0) check(cudaMemsetAsync(target, byte, bytes, stream_), "filling GPU memory");
  }

  void upload(void* target, std::span<const std::byte> source) override {
    copy(target, source.data(), source.size());
  }

  std::unique_ptr<Staging> stage(std::size_t bytes) override {
    return make_staging(gpu_.index, stream_, bytes);
  }

  std::unique_ptr<Snapshot> snapshot(std::size_t bytes) {
    return make_pinned_snapshot(gpu_.index, stream_, bytes);
  }

  // The rest is for the step, whose arena is not planned yet, and for the other splits.
  std::size_t room_for_data() override { return free_memory(gpu_.index) / 3; }

  void download(std::span<std::byte> target, const void* source) override {
    copy(target.data(), source, target.size());
    throw_if_raised(*fault_);
  }

  void synchronize() override {
    check(cudaStreamSynchronize(stream_), "running on the GPU");
    throw_if_raised(*fault_);
  }

  Fault* fault() override { return fault_; }

  std::function<void(std::int64_t)> record(std::span<Step> steps, bool captured) override {
    select();
    if (!captured || steps.empty()) {
      return [this, steps](std::int64_t times) {
        select();
        for (std::int64_t i = 0; i < times; ++i) {
          for (Step& step : steps) {
            step.buffers.stream = stream();
            step.kernel.run(step.buffers);
          }
        }
      };
    }
    // Between two graphs the GPU idles for microseconds, so a short program that runs many times
    // is also recorded several times over. But NCCL needs all ranks to launch the same capture.
    const int most = std::ranges::contains(steps, collective_lane, &Step::lane) ? 1 : 8;
    const int repeats = std::clamp(kernels_per_graph / static_cast<int>(steps.size()), 1, most);
    return [this, steps, repeats, once = capture(steps),
            several = GraphExec()](std::int64_t times) mutable {
      select();
      if (!several && repeats > 1 && times >= repeats) several = capture(steps, repeats);
      while (times > 0) {
        const bool many = several && times >= repeats;
        check(cudaGraphLaunch((many ? several : once).get(), stream()), "launching a CUDA graph");
        times -= many ? repeats : 1;
      }
    };
  }

  double time(Step& step) override {
    select();
    Step alone{step.kernel, step.buffers};
    const std::span steps(&alone, 1);
    // A short kernel is repeated within one graph, so that the graph's own launch hardly counts.
    constexpr double long_enough = 200e-6;
    double seconds = time_graph(capture(steps), stream_);
    if (const int repeats = std::min(16, static_cast<int>(long_enough / seconds)); repeats > 1) {
      seconds = time_graph(capture(steps, repeats), stream_) / repeats;
    }
    *fault_ = {};
    return seconds;
  }

  std::string description() const override { return gpu_.name; }

  DType fastest_dtype() const override {
    return gpu_.architecture >= 80 ? DType::bf16 : DType::f32;
  }

 private:
  void copy(void* target, const void* source, std::size_t bytes) {
    select();
    check(cudaMemcpyAsync(target, source, bytes, cudaMemcpyDefault, stream_), "copying a tensor");
    check(cudaStreamSynchronize(stream_), "running on the GPU");
  }

  Gpu gpu_;
  cudaStream_t stream_ = nullptr;
  Fault* fault_ = nullptr;
};

CudaBackend& started(int index) {
  static std::mutex mutex;
  // Never destroyed: at exit the CUDA runtime may be gone before the last tensor is.
  static auto& backends = *new std::map<int, CudaBackend>;
  const std::scoped_lock lock(mutex);
  return backends.try_emplace(index, index).first->second;
}

}  // namespace

void check(cudaError_t status, const char* what) {
  if (status == cudaSuccess) return;
  cudaGetLastError();
  const auto message = fmt::format("CUDA failed while {}: {}", what, cudaGetErrorString(status));
  if (status == cudaErrorMemoryAllocation) throw OutOfMemory(message);
  throw Error(message);
}

int device_count() {
  static const int count = [] {
    int found = 0;
    return cudaGetDeviceCount(&found) == cudaSuccess ? found : 0;
  }();
  return count;
}

Backend& backend(int index) { return started(index); }

std::size_t free_memory(int index) {
  started(index).select();
  std::size_t free = 0;
  std::size_t total = 0;
  check(cudaMemGetInfo(&free, &total), "reading how much GPU memory is free");
  return free;
}

std::unique_ptr<Snapshot> make_snapshot(int index, std::size_t bytes) {
  return started(index).snapshot(bytes);
}

cudaStream_t stream_of(Device device) { return started(device.index).stream(); }

RunInStream::RunInStream(cudaStream_t stream) { borrowed_stream = stream; }
RunInStream::~RunInStream() { borrowed_stream.reset(); }

const Gpu& gpu_of(Device device) { return started(device.index).select(); }

const Gpu& current_gpu() {
  int index = 0;
  check(cudaGetDevice(&index), "finding the current GPU");
  return started(index).select();
}

}  // namespace wick::cuda
