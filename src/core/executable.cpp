#include "wick/executable.h"

#include <ranges>

#include "core/backend.h"
#include "core/hazards.h"
#include "core/program.h"
#include "core/thread_limit.h"
#include "wick/error.h"

namespace wick {
namespace {

Kernel prepare(const Instruction& instruction, Device device, const CompileOptions& options) {
  const Node& node = *instruction.node;
  try {
    return node.op->kernel(
        {device, types_of(node.inputs), types_of(instruction.outputs), options.choose_variant});
  } catch (const InputError& error) {
    const std::string layer = node.scope.empty() ? "" : node.scope + ": ";
    throw InputError(layer + node.op->name() + " on " + device.str() + ": " + error.what());
  }
}

}  // namespace

struct Executable::State {
  Backend* backend = nullptr;
  std::shared_ptr<void> arena;
  std::size_t arena_bytes = 0;
  std::vector<Tensor> outputs;
  /// By value id: those that live outside the arena.
  std::vector<Tensor> tensors;
  std::vector<std::shared_ptr<const Op>> ops;
  std::vector<Step> steps;
  std::vector<KernelProfile> profiles;
  std::function<void(std::int64_t)> run;

  /// Gives a step its addresses, and returns the memory that it touches.
  std::vector<Access> place(std::size_t index, const Instruction& instruction,
                            const MemoryPlan& plan) {
    const Node& node = *instruction.node;
    Step& step = steps[index];
    std::vector<Access> accesses;
    const auto in_arena = [&](std::size_t buffer) -> void* {
      return static_cast<std::byte*>(arena.get()) + plan.offsets[buffer];
    };
    const auto touch = [&](Value value, bool writes) -> void* {
      if (!value) return nullptr;
      Tensor& tensor = tensors[value.id()];
      if (value.tensor()) tensor = value.tensor();
      void* address = tensor ? tensor.data() : in_arena(value.id());
      accesses.push_back({address, value.type().bytes(), writes});
      profiles[index].bytes += value.type().bytes();
      return address;
    };
    for (std::size_t i = 0; i < node.inputs.size(); ++i) {
      step.buffers.inputs.push_back(touch(node.inputs[i], node.op->writes(i)));
    }
    for (const Value& out : instruction.outputs) step.buffers.outputs.push_back(touch(out, true));
    step.buffers.workspace = in_arena(tensors.size() + index);
    accesses.push_back({step.buffers.workspace, instruction.workspace, true});
    if (step.kernel.bind) step.kernel.bind(step.buffers);
    return accesses;
  }
};

Executable::Executable(const Graph& graph, const Values& outputs, const CompileOptions& options,
                       const Executable* partner)
    : state_(std::make_unique<State>()) {
  const ThreadLimit limit;
  State& state = *state_;
  const Device device = graph.device();
  state.backend = &backend_of(device);

  Program program = prune(graph, outputs);
  if (device.is_cuda() && options.capture) assign_lanes(program, options.side_branches);
  for (Instruction& instruction : program) {
    const Node& node = *instruction.node;
    Kernel kernel = prepare(instruction, device, options);
    instruction.workspace = kernel.workspace;
    state.ops.push_back(node.op);
    state.profiles.push_back({.scope = node.scope,
                              .op = node.op->name(),
                              .variant = kernel.variant,
                              .flops = node.op->flops(types_of(node.inputs))});
    state.steps.push_back({.kernel = std::move(kernel), .lane = instruction.lane});
  }

  std::vector<Lifetime> buffers = lifetimes(graph, program, outputs);
  if (!options.reuse_memory) {
    for (Lifetime& buffer : buffers) buffer.last = program.size();
  }
  const MemoryPlan plan = plan_memory(buffers);
  state.arena_bytes = plan.bytes;
  const bool shares = partner != nullptr && partner->state_->backend == state.backend &&
                      partner->arena_bytes() >= plan.bytes;
  state.arena = shares ? partner->state_->arena : state.backend->allocate(plan.bytes);
  // All ones is NaN in every float type, so a kernel that reads unwritten memory gives itself away.
  state.backend->fill(state.arena.get(), 0xFF, plan.bytes);

  state.tensors.resize(graph.value_count());
  for (const Value& output : outputs) {
    Tensor& tensor = state.tensors[output.id()];
    if (!tensor) tensor = output.tensor() ? output.tensor() : Tensor(output.type(), device);
    state.outputs.push_back(tensor);
  }
  std::vector<std::vector<Access>> accesses;
  for (std::size_t i = 0; i < program.size(); ++i) {
    accesses.push_back(state.place(i, program[i], plan));
  }
  order_lanes(state.steps, accesses);
  state.run = state.backend->record(state.steps, options.capture);
}

Executable::Executable(Executable&&) noexcept = default;
Executable& Executable::operator=(Executable&&) noexcept = default;
Executable::~Executable() = default;

void Executable::run(std::int64_t times) {
  const ThreadLimit limit;
  state_->run(times);
}

const Tensor& Executable::output(std::size_t index) const { return state_->outputs.at(index); }

std::size_t Executable::arena_bytes() const { return state_->arena_bytes; }

std::vector<KernelProfile> Executable::profile() {
  const ThreadLimit limit;
  std::vector<KernelProfile> profiles = state_->profiles;
  for (auto [profile, step] : std::views::zip(profiles, state_->steps)) {
    profile.seconds = state_->backend->time(step);
  }
  return profiles;
}

GraphCost estimate_cost(const Graph& graph, const Values& outputs) {
  const Program program = prune(graph, outputs);
  GraphCost cost{.ops = program.size(),
                 .arena_bytes = plan_memory(lifetimes(graph, program, outputs)).bytes};
  for (const Instruction& instruction : program) {
    cost.flops += instruction.node->op->flops(types_of(instruction.node->inputs));
  }
  return cost;
}

std::vector<Tensor> compute(const Values& outputs, const CompileOptions& options) {
  Executable executable(outputs.at(0).graph(), outputs, options);
  executable.run();
  std::vector<Tensor> results;
  for (std::size_t i = 0; i < outputs.size(); ++i) results.push_back(executable.output(i));
  return results;
}

}  // namespace wick
