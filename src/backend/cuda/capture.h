#pragma once

#include <memory>
#include <span>

#include "backend/cuda/gpu.h"
#include "core/backend.h"

namespace wick::cuda {

using GraphExec = std::shared_ptr<CUgraphExec_st>;

/// Records the steps, `repeats` times over, as one CUDA graph whose branches are their lanes.
GraphExec capture(std::span<Step> steps, int repeats = 1);

/// The least of a few timings of the graph, in seconds.
double time_graph(const GraphExec& graph, cudaStream_t stream);

}  // namespace wick::cuda
