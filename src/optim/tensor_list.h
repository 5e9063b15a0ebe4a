#pragma once

// One launch covers any number of tensors: they are cut into chunks, and a table lists them.

#include <vector>

#include "backend/vector.h"
#include "wick/kernel.h"

namespace wick {

/// Threads take this many elements at a time. Buffers are padded, so the last vector is whole.
constexpr int list_width = 8;
constexpr int chunk_elements = 256 * list_width;

/// A float tensor that may be stored in bf16.
struct MixedPointer {
  void* data = nullptr;
  bool narrow = false;

  MixedPointer() = default;
  MixedPointer(void* address, DType dtype) : data(address), narrow(dtype == DType::bf16) {}

  WICK_INLINE Vec<list_width> get(Index at) const {
    return narrow ? load<list_width>(static_cast<const BFloat16*>(data) + at)
                  : load<list_width>(static_cast<const float*>(data) + at);
  }
  /// Does nothing for a tensor that is left out.
  WICK_INLINE void put(Index at, const Vec<list_width>& values) const {
    if (data == nullptr) return;
    if (narrow) return store<list_width>(static_cast<BFloat16*>(data) + at, values);
    store<list_width>(static_cast<float*>(data) + at, values);
  }
};

template <class Entry>
struct Chunk {
  Entry entry;
  Index first;
  int count;
};

inline Index count_chunks(const std::vector<Index>& sizes) {
  Index chunks = 0;
  for (const Index size : sizes) chunks += ceil_div<Index>(size, chunk_elements);
  return chunks;
}

/// `make_entry(i, buffers)` gives the addresses that belong to tensor i.
template <class Entry, class MakeEntry>
std::vector<Chunk<Entry>> cut_into_chunks(const std::vector<Index>& sizes, const Buffers& buffers,
                                          const MakeEntry& make_entry) {
  std::vector<Chunk<Entry>> chunks;
  for (std::size_t i = 0; i < sizes.size(); ++i) {
    const Entry entry = make_entry(i, buffers);
    for (Index first = 0; first < sizes[i]; first += chunk_elements) {
      const auto count = static_cast<int>(std::min<Index>(chunk_elements, sizes[i] - first));
      chunks.push_back({entry, first, count});
    }
  }
  return chunks;
}

/// The sizes of inputs `first`, `first + stride` and so on.
inline std::vector<Index> sizes_of(const Types& inputs, std::size_t first, std::size_t stride) {
  std::vector<Index> sizes;
  for (std::size_t i = first; i < inputs.size(); i += stride) {
    sizes.push_back(inputs[i].shape.elements());
  }
  return sizes;
}

// A "list body" has an `Entry` type and
//   for `map`: operator()(entry, element, valid elements)
//   for `reduce`: operator()(entry, element, valid elements), which gives terms to add, and once()
//   for `commit`: prepare(squared gradient norm), operator()(entry, element, prepared), skipped()
// `commit` finds the guard's verdict in input 0, and calls only `skipped` unless it is finite.

}  // namespace wick
