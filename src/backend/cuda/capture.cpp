#include "backend/cuda/capture.h"

#include <algorithm>
#include <limits>

#include "backend/cuda/streams.h"
#include "core/collective.h"

namespace wick::cuda {
namespace {

Stream make_lane(bool critical) {
  int lowest = 0;
  int highest = 0;
  check(cudaDeviceGetStreamPriorityRange(&lowest, &highest), "reading stream priorities");
  cudaStream_t stream = nullptr;
  check(cudaStreamCreateWithPriority(&stream, cudaStreamNonBlocking, critical ? highest : lowest),
        "creating a stream");
  return {stream, cudaStreamDestroy};
}

Event record_event(cudaStream_t stream, unsigned flags = cudaEventDisableTiming) {
  Event event = make_event(flags);
  check(cudaEventRecord(event.get(), stream), "recording an event");
  return event;
}

void wait_for(const Stream& stream, const Event& event) {
  check(cudaStreamWaitEvent(stream.get(), event.get()), "ordering two streams");
}

void issue(std::span<Step> steps, const std::vector<Stream>& lanes) {
  std::vector<bool> awaited(steps.size());
  for (const Step& step : steps) {
    for (const std::size_t earlier : step.waits) awaited[earlier] = true;
  }
  const Event start = record_event(lanes[0].get());
  for (const Stream& lane : std::span(lanes).subspan(1)) wait_for(lane, start);

  std::vector<Event> done(steps.size());
  for (std::size_t i = 0; i < steps.size(); ++i) {
    Step& step = steps[i];
    const Stream& lane = lanes[step.lane];
    for (const std::size_t earlier : step.waits) wait_for(lane, done[earlier]);
    step.buffers.stream = lane.get();
    step.kernel.run(step.buffers);
    if (awaited[i]) done[i] = record_event(lane.get());
  }
  for (const Stream& lane : std::span(lanes).subspan(1)) {
    wait_for(lanes[0], record_event(lane.get()));
  }
}

}  // namespace

GraphExec capture(std::span<Step> steps, int repeats) {
  std::vector<Stream> lanes{make_lane(true)};
  for (const Step& step : steps) {
    // Other GPUs spin until this one joins a collective, so that must not queue behind anything.
    while (lanes.size() <= step.lane) lanes.push_back(make_lane(lanes.size() == collective_lane));
  }

  cudaGraph_t recorded = nullptr;
  // Relaxed, because cuDNN and cuBLASLt may load or set up kernels on their first launch.
  check(cudaStreamBeginCapture(lanes[0].get(), cudaStreamCaptureModeRelaxed), "starting a capture");
  try {
    for (int i = 0; i < repeats; ++i) issue(steps, lanes);
  } catch (...) {
    if (cudaStreamEndCapture(lanes[0].get(), &recorded) == cudaSuccess) cudaGraphDestroy(recorded);
    cudaGetLastError();
    throw;
  }
  check(cudaStreamEndCapture(lanes[0].get(), &recorded), "capturing a CUDA graph");
  const std::shared_ptr<CUgraph_st> graph(recorded, cudaGraphDestroy);

  cudaGraphExec_t executable = nullptr;
  check(
      cudaGraphInstantiateWithFlags(&executable, recorded, cudaGraphInstantiateFlagUseNodePriority),
      "instantiating a CUDA graph");
  return {executable, cudaGraphExecDestroy};
}

double time_graph(const GraphExec& graph, cudaStream_t stream) {
  // Queued back to back, so that only the first launch, which is not timed, waits for the host.
  std::vector<Event> marks;
  for (int i = 0; i < 4; ++i) {
    check(cudaGraphLaunch(graph.get(), stream), "launching a CUDA graph");
    marks.push_back(record_event(stream, cudaEventDefault));
  }
  check(cudaStreamSynchronize(stream), "timing a kernel");
  float best = std::numeric_limits<float>::infinity();
  for (std::size_t i = 1; i < marks.size(); ++i) {
    float milliseconds = 0;
    check(cudaEventElapsedTime(&milliseconds, marks[i - 1].get(), marks[i].get()),
          "reading a timer");
    best = std::min(best, milliseconds);
  }
  return best * 1e-3;
}

}  // namespace wick::cuda
