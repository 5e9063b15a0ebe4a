#include "core/program.h"

#include <algorithm>
#include <unordered_map>

#include "wick/error.h"

namespace wick {
namespace {

constexpr std::size_t side_lanes = 3;

// How many later steps a side branch may overlap before its memory is reused. Reusing it at once
// would make the critical path wait for the branch.
constexpr std::size_t side_branch_slack = 6;

bool writes_in_place(const Node& node) {
  for (std::size_t i = 0; i < node.inputs.size(); ++i) {
    if (node.inputs[i] && node.op->writes(i)) return true;
  }
  return false;
}

}  // namespace

Program prune(const Graph& graph, const Values& outputs) {
  std::vector<bool> read(graph.value_count());
  for (const Value& output : outputs) {
    if (&output.graph() != &graph) throw InputError("an output belongs to another graph");
    read[output.id()] = true;
  }
  Program program;
  for (std::size_t position = graph.nodes().size(); position-- > 0;) {
    const Node* node = graph.nodes()[position];
    const auto is_read = [&](Value value) -> bool { return read[value.id()]; };
    if (!writes_in_place(*node) && std::ranges::none_of(node->outputs, is_read)) continue;
    Instruction& instruction = program.emplace_back(Instruction{node, node->outputs});
    for (std::size_t i = 0; i < node->outputs.size(); ++i) {
      if (node->op->can_skip(i) && !is_read(node->outputs[i])) instruction.outputs[i] = {};
    }
    for (const Value& input : node->inputs) {
      if (input) read[input.id()] = true;
    }
  }
  std::ranges::reverse(program);
  return program;
}

void assign_lanes(Program& program) {
  std::unordered_map<const Node*, std::size_t> lane_of;
  std::size_t branches = 0;
  for (Instruction& instruction : program) {
    const Node& node = *instruction.node;
    std::vector<std::size_t> sources;
    for (const Value& input : node.inputs) {
      if (input && input.producer() != nullptr) sources.push_back(lane_of.at(input.producer()));
    }
    if (node.op->is_side_branch(types_of(node.inputs))) {
      instruction.lane = 1 + branches++ % side_lanes;
    } else if (sources.size() == 1) {
      instruction.lane = sources[0];
    }
    lane_of[&node] = instruction.lane;
  }
}

std::vector<Lifetime> lifetimes(const Graph& graph, const Program& program, const Values& outputs) {
  std::vector<Lifetime> buffers(graph.value_count());
  for (std::size_t step = 0; step < program.size(); ++step) {
    const Instruction& instruction = program[step];
    const std::size_t end = step + (instruction.lane == 0 ? 0 : side_branch_slack);
    for (const Value& input : instruction.node->inputs) {
      if (input) buffers[input.id()].last = std::max(buffers[input.id()].last, end);
    }
    for (const Value& output : instruction.outputs) {
      if (output) buffers[output.id()] = {output.type().bytes(), step, end};
    }
    buffers.push_back({instruction.workspace, step, end});
  }
  for (const Value& output : outputs) buffers[output.id()].bytes = 0;
  return buffers;
}

}  // namespace wick
