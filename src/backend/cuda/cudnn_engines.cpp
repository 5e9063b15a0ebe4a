#include <algorithm>
#include <map>
#include <sstream>

#include "backend/cuda/cudnn.h"
#include "backend/cuda/cudnn_calls.h"
#include "backend/cuda/gpu.h"

namespace wick::cuda::cudnn {
namespace {

constexpr std::size_t most_suggestions = 64;
constexpr std::size_t most_timed = 40;
constexpr std::size_t most_compiled = 3;

/// A handle belongs to one device and may be used by one thread at a time.
cudnnHandle_t handle() {
  thread_local std::map<int, cudnnHandle_t> handles;
  cudnnHandle_t& current = handles[current_gpu().index];
  if (current == nullptr) check(WICK_CUDNN(cudnnCreate)(&current), "starting");
  return current;
}

std::int64_t integer(const Descriptor& descriptor, cudnnBackendAttributeName_t name) {
  return descriptor.get<std::int64_t>(name, CUDNN_TYPE_INT64).at(0);
}

bool is_trustworthy(const Descriptor& engine, DType dtype) {
  const auto notes = engine.get<cudnnBackendNumericalNote_t>(
      CUDNN_ATTR_ENGINE_NUMERICAL_NOTE, CUDNN_TYPE_NUMERICAL_NOTE, CUDNN_NUMERICAL_NOTE_TYPE_COUNT);
  return std::ranges::all_of(notes, [&](cudnnBackendNumericalNote_t note) {
    // On fp32 inputs, tensor cores mean TF32.
    return note == CUDNN_NUMERICAL_NOTE_STRICT_NAN_PROP ||
           (note == CUDNN_NUMERICAL_NOTE_TENSOR_CORE && dtype != DType::f32);
  });
}

bool compiles_at_run_time(const Descriptor& engine) {
  const auto notes = engine.get<cudnnBackendBehaviorNote_t>(
      CUDNN_ATTR_ENGINE_BEHAVIOR_NOTE, CUDNN_TYPE_BEHAVIOR_NOTE, CUDNN_BEHAVIOR_NOTE_TYPE_COUNT);
  return std::ranges::contains(notes, CUDNN_BEHAVIOR_NOTE_RUNTIME_COMPILATION);
}

/// "VERSION ENGINE KNOB=VALUE...": enough to build the plan again without asking the heuristics.
std::string spell(const Descriptor& config, const Descriptor& engine) {
  std::ostringstream text;
  text << WICK_CUDNN(cudnnGetVersion)() << ' ' << integer(engine, CUDNN_ATTR_ENGINE_GLOBAL_INDEX);
  for (const Descriptor& knob :
       config.parts(CUDNN_ATTR_ENGINECFG_KNOB_CHOICES, CUDNN_BACKEND_KNOB_CHOICE_DESCRIPTOR,
                    CUDNN_KNOB_TYPE_COUNTS)) {
    text << ' '
         << knob.get<cudnnBackendKnobType_t>(CUDNN_ATTR_KNOB_CHOICE_KNOB_TYPE, CUDNN_TYPE_KNOB_TYPE)
                .at(0)
         << '=' << integer(knob, CUDNN_ATTR_KNOB_CHOICE_KNOB_VALUE);
  }
  return text.str();
}

std::optional<Descriptor> plan_of(const Descriptor& graph, const std::string& spelling) {
  std::istringstream text(spelling);
  std::size_t version = 0;
  std::int64_t index = 0;
  if (!(text >> version >> index) || version != WICK_CUDNN(cudnnGetVersion)()) return {};
  Descriptor engine(CUDNN_BACKEND_ENGINE_DESCRIPTOR);
  engine.link(CUDNN_ATTR_ENGINE_OPERATION_GRAPH, {graph})
      .set(CUDNN_ATTR_ENGINE_GLOBAL_INDEX, {index});
  if (!engine.try_finalize()) return {};

  std::vector<Descriptor> knobs;
  int type = 0;
  char equals = 0;
  for (std::int64_t value = 0; text >> type >> equals >> value;) {
    Descriptor& knob = knobs.emplace_back(CUDNN_BACKEND_KNOB_CHOICE_DESCRIPTOR);
    knob.set(CUDNN_ATTR_KNOB_CHOICE_KNOB_TYPE, CUDNN_TYPE_KNOB_TYPE, std::vector{type})
        .set(CUDNN_ATTR_KNOB_CHOICE_KNOB_VALUE, {value});
    if (!knob.try_finalize()) return {};
  }
  Descriptor config(CUDNN_BACKEND_ENGINECFG_DESCRIPTOR);
  config.link(CUDNN_ATTR_ENGINECFG_ENGINE, {engine});
  if (!knobs.empty()) config.link(CUDNN_ATTR_ENGINECFG_KNOB_CHOICES, knobs);
  if (!config.try_finalize()) return {};

  Descriptor plan(CUDNN_BACKEND_EXECUTION_PLAN_DESCRIPTOR);
  plan.set(CUDNN_ATTR_EXECUTION_PLAN_HANDLE, CUDNN_TYPE_HANDLE, std::vector{handle()})
      .link(CUDNN_ATTR_EXECUTION_PLAN_ENGINE_CONFIG, {config});
  return plan.try_finalize() ? std::optional(plan) : std::nullopt;
}

std::vector<std::string> suggestions(const Descriptor& graph, DType dtype, bool may_compile) {
  std::vector<std::string> found;
  for (const cudnnBackendHeurMode_t mode : {CUDNN_HEUR_MODE_A, CUDNN_HEUR_MODE_FALLBACK}) {
    Descriptor heuristics(CUDNN_BACKEND_ENGINEHEUR_DESCRIPTOR);
    heuristics.link(CUDNN_ATTR_ENGINEHEUR_OPERATION_GRAPH, {graph})
        .set(CUDNN_ATTR_ENGINEHEUR_MODE, CUDNN_TYPE_HEUR_MODE, std::vector{mode});
    if (!heuristics.try_finalize()) continue;
    for (const Descriptor& config : heuristics.parts(
             CUDNN_ATTR_ENGINEHEUR_RESULTS, CUDNN_BACKEND_ENGINECFG_DESCRIPTOR, most_suggestions)) {
      const Descriptor engine =
          config.parts(CUDNN_ATTR_ENGINECFG_ENGINE, CUDNN_BACKEND_ENGINE_DESCRIPTOR).at(0);
      if (!is_trustworthy(engine, dtype) || (!may_compile && compiles_at_run_time(engine)))
        continue;
      const std::string spelling = spell(config, engine);
      if (!std::ranges::contains(found, spelling)) found.push_back(spelling);
      if (found.size() == (may_compile ? most_compiled : most_timed)) return found;
    }
    // The fallback engines are slow even to time, so they are only for when there is no other.
    if (std::ranges::any_of(found,
                            [&](const auto& each) { return plan_of(graph, each).has_value(); }))
      break;
  }
  return found;
}

Kernel kernel_of(const Descriptor& plan) {
  const auto run = [plan](const Buffers& buffers) {
    Descriptor pack(CUDNN_BACKEND_VARIANT_PACK_DESCRIPTOR);
    pack.set(CUDNN_ATTR_VARIANT_PACK_UNIQUE_IDS, {static_cast<std::int64_t>(Operand::first_input),
                                                  static_cast<std::int64_t>(Operand::second_input),
                                                  static_cast<std::int64_t>(Operand::output)})
        .set(CUDNN_ATTR_VARIANT_PACK_DATA_POINTERS, CUDNN_TYPE_VOID_PTR,
             std::vector{buffers.inputs[0], buffers.inputs[1], buffers.outputs[0]})
        .set(CUDNN_ATTR_VARIANT_PACK_WORKSPACE, CUDNN_TYPE_VOID_PTR, std::vector{buffers.workspace})
        .finalize();
    check(WICK_CUDNN(cudnnSetStream)(handle(), static_cast<cudaStream_t>(buffers.stream)),
          "choosing a stream");
    check(WICK_CUDNN(cudnnBackendExecute)(handle(), plan.raw(), pack.raw()), "running a plan");
  };
  return {run, static_cast<std::size_t>(integer(plan, CUDNN_ATTR_EXECUTION_PLAN_WORKSPACE_SIZE))};
}

}  // namespace

KernelFamily engines(const KernelRequest& request, bool may_compile,
                     std::function<Descriptor()> describe_operation) {
  const auto graph = [describe = std::move(describe_operation)] {
    return Descriptor(CUDNN_BACKEND_OPERATIONGRAPH_DESCRIPTOR)
        .set(CUDNN_ATTR_OPERATIONGRAPH_HANDLE, CUDNN_TYPE_HANDLE, std::vector{handle()})
        .link(CUDNN_ATTR_OPERATIONGRAPH_OPS, {describe()})
        .finalize();
  };
  // Some plans want gigabytes for a few percent.
  const std::size_t most_workspace =
      (std::size_t{64} << 20) +
      3 * (request.inputs[0].bytes() + request.inputs[1].bytes() + request.outputs[0].bytes());
  return {
      "cudnn",
      [=, dtype = request.outputs[0].dtype] { return suggestions(graph(), dtype, may_compile); },
      [=](const std::string& spelling) -> std::optional<Kernel> {
        const std::optional<Descriptor> plan = plan_of(graph(), spelling);
        if (!plan) return {};
        const Kernel kernel = kernel_of(*plan);
        return kernel.workspace <= most_workspace ? std::optional(kernel) : std::nullopt;
      },
      true};
}

}  // namespace wick::cuda::cudnn
