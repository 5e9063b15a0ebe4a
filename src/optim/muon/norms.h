#pragma once

// The norm of each of many tensors, in two launches.

#include "optim/guard.h"

namespace wick {

/// tensors... -> the sum of the squares in each of their chunks.
struct ChunkSquares final : BuiltinOp<ChunkSquares> {
  std::string name() const override { return "chunk_squares"; }
  Types infer(const Types& inputs) const override {
    return {{{count_chunks(sizes_of(inputs, 0, 1))}, DType::f32}};
  }
  Kernel cpu(const KernelRequest& request) const;
  Kernel cuda(const KernelRequest& request) const;
};

/// values -> the sum of each run of them.
struct RunTotals final : BuiltinOp<RunTotals> {
  std::string name() const override { return "squared_norms"; }
  Types infer(const Types& /*inputs*/) const override {
    return {{{std::ssize(starts) - 1}, DType::f32}};
  }
  Kernel cpu(const KernelRequest& request) const;
  Kernel cuda(const KernelRequest& request) const;

  /// The last is the end of the last run.
  std::vector<Index> starts{0};
};

/// One f32 for each tensor.
inline Value squared_norms(const Values& tensors) {
  RunTotals totals;
  for (const Value& tensor : tensors) {
    totals.starts.push_back(totals.starts.back() + count_chunks({tensor.shape().elements()}));
  }
  return emit(totals, emit(ChunkSquares{}, tensors))[0];
}

struct ChunkSquaresBody {
  using Entry = MixedPointer;

  WICK_INLINE Vec<list_width> operator()(const Entry& entry, Index at, int valid) const {
    return weighted_squares(entry.get(at), valid, 1);
  }
  WICK_INLINE void once() const {}
};

/// Each run counts as one chunk, and so gets one element of the output.
struct RunTotalsBody {
  struct Entry {
    const float* values;
    Index count;
  };

  WICK_INLINE Vec<list_width> operator()(const Entry& entry, Index at, int /*valid*/) const {
    float sum = 0;
    for (Index first = at; first < entry.count; first += chunk_elements) {
      for (Index i = first; i < std::min(first + list_width, entry.count); ++i) {
        sum += entry.values[i];
      }
    }
    return {sum};
  }
  WICK_INLINE void once() const {}
};

template <class Lists>
Kernel make_kernel(const ChunkSquares& /*op*/, const KernelRequest& request) {
  return Lists::reduce(
      request, sizes_of(request.inputs, 0, 1),
      [inputs = request.inputs](std::size_t i, const Buffers& b) {
        return MixedPointer{b.inputs[i], inputs[i].dtype};
      },
      [](const Buffers& /*b*/) { return ChunkSquaresBody{}; });
}

template <class Lists>
Kernel make_kernel(const RunTotals& op, const KernelRequest& request) {
  return Lists::reduce(
      request, std::vector<Index>(op.starts.size() - 1, chunk_elements),
      [starts = op.starts](std::size_t i, const Buffers& b) {
        return RunTotalsBody::Entry{b.in<float>(0) + starts[i], starts[i + 1] - starts[i]};
      },
      [](const Buffers& /*b*/) { return RunTotalsBody{}; });
}

}  // namespace wick
