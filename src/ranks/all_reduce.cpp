#include "ranks/all_reduce.h"

#include <ranges>
#include <unordered_map>

#include "core/program.h"
#include "ranks/communicator.h"

namespace wick {
namespace {

// Nothing hides the last bucket, so it is small. Earlier ones grow to a size at which a link's
// latency no longer counts. Both are in elements: 1 and 32 MiB.
constexpr Index last_bucket = 1 << 18;
constexpr Index largest_bucket = 1 << 23;
constexpr Index bucket_growth = 4;

void sort_by_readiness(std::vector<Term>& terms) {
  std::unordered_map<const Node*, std::size_t> positions;
  for (const Node* node : terms.at(0).value->graph().nodes()) {
    positions.emplace(node, positions.size() + 1);
  }
  std::ranges::stable_sort(terms, {},
                           [&](const Term& term) { return positions[term.value->producer()]; });
}

}  // namespace

Types AllReduce::infer(const Types& inputs) const {
  require_dtype(inputs[0].dtype, {DType::f32, DType::f64});
  return inputs;
}

std::vector<Index> bucket_offsets(const Types& tensors) {
  std::vector<Index> offsets{0};
  for (const TensorType& tensor : tensors) {
    offsets.push_back(offsets.back() + round_up<Index>(tensor.shape.elements(), list_width));
  }
  return offsets;
}

Types Pack::infer(const Types& inputs) const {
  for (const TensorType& input : inputs) require_dtype(input.dtype, {DType::f32, DType::bf16});
  return {{{bucket_offsets(inputs).back()}, DType::f32}};
}

void sum_together(const Ranks& ranks, std::span<const Term> terms, float factor) {
  Values values;
  Pack pack;
  for (const Term& term : terms) {
    values.push_back(*term.value);
    pack.factors.push_back(term.factor);
  }
  Unpack unpack;
  unpack.tensors = types_of(values);
  unpack.factor = factor;
  const Values sums = emit(unpack, emit(AllReduce(ranks), emit(pack, values)));
  for (const auto [term, sum] : std::views::zip(terms, sums)) *term.value = sum;
}

void sum_in_buckets(const Ranks& ranks, std::vector<Term> terms) {
  sort_by_readiness(terms);
  std::vector<std::span<const Term>> buckets;
  std::span<const Term> rest = terms;
  for (Index room = last_bucket; !rest.empty();
       room = std::min(bucket_growth * room, largest_bucket)) {
    const auto elements = [&](std::size_t from_end) {
      return rest[rest.size() - 1 - from_end].value->shape().elements();
    };
    std::size_t count = 1;
    for (Index filled = elements(0); count < rest.size(); ++count) {
      filled += elements(count);
      if (filled > room) break;
    }
    buckets.insert(buckets.begin(), rest.last(count));
    rest = rest.first(rest.size() - count);
  }
  for (const std::span<const Term> bucket : buckets) sum_together(ranks, bucket);
}

void require_same_sums(const Ranks& ranks, const Graph& graph) {
  if (!ranks) return;
  std::string sums = graph.device().is_cuda() ? "cuda" : "cpu";
  for (const Instruction& instruction : prune(graph, {})) {
    if (instruction.node->as<Collective>() == nullptr) continue;
    sums += '\n' + instruction.node->op->name();
    for (const Value& input : instruction.node->inputs) sums += ' ' + input.type().str();
  }
  if (const int other = first_to_differ(ranks, sums); other != 0) {
    throw Error("ranks 0 and " + std::to_string(other) +
                " built different steps; all need the same build of wick, the same kind of device "
                "and the same train.precision");
  }
}

}  // namespace wick
