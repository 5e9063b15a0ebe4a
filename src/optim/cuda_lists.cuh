#pragma once

#include <algorithm>

#include "backend/cuda/launch.cuh"
#include "optim/tensor_list.h"

namespace wick::cuda {

/// A block takes one chunk at a time.
template <class Body>
struct ListKernel : KernelTraits {
  static_assert(max_threads * list_width == chunk_elements);
  static constexpr bool awaits_itself = true;
  using Item = Chunk<typename Body::Entry>;

  Body body;
  const Item* chunks;
  Index chunk_count;

  /// The table never changes, so the first chunk is fetched while the previous kernel still runs.
  __device__ Item start() const {
    Item first{};
    if (blockIdx.x < chunk_count) first = chunks[blockIdx.x];
    await_inputs();
    return first;
  }

  template <class Use>
  __device__ void each_vector(Item chunk, Use use) const {
    const int at = threadIdx.x * list_width;
    for (Index i = blockIdx.x; i < chunk_count; i += gridDim.x) {
      Item next{};
      if (i + gridDim.x < chunk_count) next = chunks[i + gridDim.x];
      if (at < chunk.count) use(chunk.entry, chunk.first + at, chunk.count - at);
      chunk = next;
    }
  }

  __device__ static float block_sum(float value) {
    constexpr int warps = max_threads / warp_size;
    __shared__ float warp_totals[warps];
    value = warp_sum(value);
    if (threadIdx.x % warp_size == 0) warp_totals[threadIdx.x / warp_size] = value;
    __syncthreads();
    return warp_sum<1, warps>(warp_totals[threadIdx.x % warps]);
  }
};

template <class Body>
struct MapList : ListKernel<Body> {
  __device__ void operator()() const { this->each_vector(this->start(), this->body); }
};

template <class Body>
struct ReduceList : ListKernel<Body> {
  float* parts;

  __device__ void operator()() const {
    float sum = 0;
    this->each_vector(this->start(), [&](const auto& entry, Index at, int valid) {
      float own = 0;
      for (const float term : this->body(entry, at, valid)) own += term;
      sum += own;
    });
    sum = this->block_sum(sum);
    if (threadIdx.x == 0) parts[blockIdx.x] = sum;
    if (threadIdx.x == 1 && blockIdx.x == 0) this->body.once();
  }
};

template <class Body>
struct CommitList : ListKernel<Body> {
  const float* parts;
  int part_count;

  __device__ void operator()() const {
    const auto first = this->start();
    float verdict = 0;
    for (int i = threadIdx.x; i < part_count; i += blockDim.x) verdict += parts[i];
    verdict = this->block_sum(verdict);
    if (isfinite(verdict)) {
      const auto prepared = this->body.prepare(verdict);
      this->each_vector(first, [&](const auto& entry, Index at, int /*valid*/) {
        this->body(entry, at, prepared);
      });
    } else if (threadIdx.x == 0 && blockIdx.x == 0) {
      this->body.skipped();
    }
  }
};

/// The GPU's counterpart of `cpu::Lists`.
class Lists {
 public:
  template <class Body, class MakeEntry>
  static Kernel map(const KernelRequest& request, const std::vector<Index>& sizes, Body body,
                    MakeEntry make_entry) {
    using Functor = MapList<Body>;
    return with_table<Functor>(request, sizes, count_chunks(sizes), make_entry,
                               [=](const auto* table, Index count, const Buffers& /*b*/) {
                                 return Functor{{{}, body, table, count}};
                               });
  }

  template <class MakeEntry, class MakeBody>
  static Kernel reduce(const KernelRequest& request, const std::vector<Index>& sizes,
                       MakeEntry make_entry, MakeBody make_body) {
    using Functor = ReduceList<std::invoke_result_t<MakeBody, const Buffers&>>;
    return with_table<Functor>(request, sizes, request.outputs[0].shape.elements(), make_entry,
                               [=](const auto* table, Index count, const Buffers& b) {
                                 return Functor{{{}, make_body(b), table, count}, b.out<float>(0)};
                               });
  }

  template <class MakeEntry, class MakeBody>
  static Kernel commit(const KernelRequest& request, const std::vector<Index>& sizes,
                       MakeEntry make_entry, MakeBody make_body) {
    using Functor = CommitList<std::invoke_result_t<MakeBody, const Buffers&>>;
    const auto parts = static_cast<int>(request.inputs[0].shape.elements());
    // A block for each chunk keeps DRAM busier than one wave of long ones.
    return with_table<Functor>(request, sizes, std::max<Index>(count_chunks(sizes), 1), make_entry,
                               [=](const auto* table, Index count, const Buffers& b) {
                                 return Functor{
                                     {{}, make_body(b), table, count}, b.in<float>(0), parts};
                               });
  }

 private:
  template <class Functor, class MakeEntry, class MakeFunctor>
  static Kernel with_table(const KernelRequest& request, const std::vector<Index>& sizes,
                           Index blocks, MakeEntry make_entry, MakeFunctor make_functor) {
    using Item = typename Functor::Item;
    const Index count = count_chunks(sizes);
    Tensor table({{count + 1, Index{sizeof(Item)}}, DType::u8}, request.device);
    const auto run = [=](const Buffers& buffers) {
      launch(buffers, {static_cast<unsigned>(blocks), Functor::max_threads},
             make_functor(static_cast<const Item*>(table.data()), count, buffers));
    };
    const auto bind = [=](const Buffers& buffers) mutable {
      const auto chunks = cut_into_chunks<decltype(Item::entry)>(sizes, buffers, make_entry);
      table.write(std::as_bytes(std::span(chunks)));
    };
    return {run, 0, bind};
  }
};

}  // namespace wick::cuda
