#pragma once

#include <cmath>
#include <memory>
#include <numeric>
#include <span>

#include "backend/cpu/parallel.h"
#include "optim/tensor_list.h"

namespace wick::cpu {

/// Runs the list bodies of tensor_list.h.
class Lists {
 public:
  template <class Body, class MakeEntry>
  static Kernel map(const KernelRequest& /*request*/, const std::vector<Index>& sizes, Body body,
                    const MakeEntry& make_entry) {
    return with_chunks(sizes, make_entry, [=](const auto& chunks, const Buffers& /*buffers*/) {
      parallel_for(std::ssize(chunks), chunk_elements, [&](Index begin, Index end) {
        for (const auto& [entry, first, count] : std::span(chunks).subspan(begin, end - begin)) {
          for (int at = 0; at < count; at += list_width) body(entry, first + at, count - at);
        }
      });
    });
  }

  /// Each element of output 0 is the sum over a run of chunks, and the runs are as even as can be.
  template <class MakeEntry, class MakeBody>
  static Kernel reduce(const KernelRequest& request, const std::vector<Index>& sizes,
                       const MakeEntry& make_entry, MakeBody make_body) {
    const Index parts = request.outputs[0].shape.elements();
    return with_chunks(sizes, make_entry, [=](const auto& chunks, const Buffers& buffers) {
      const auto body = make_body(buffers);
      parallel_for(parts, chunk_elements, [&](Index begin, Index end) {
        const Index all = std::ssize(chunks);
        // Backwards, so that a commit starts on what is still in the cache.
        for (Index part = end - 1; part >= begin; --part) {
          // Two sums, so that no addition waits for the one before.
          Floats sums{};
          Floats others{};
          for (Index i = all * part / parts; i < all * (part + 1) / parts; ++i) {
            const auto chunk = chunks[i];
            const auto add = [&](int at, int valid) {
              const Vec<list_width> terms = body(chunk.entry, chunk.first + at, valid);
              const Floats added = sums + fetch<list_width>(terms.data()).parts[0];
              sums = others;
              others = added;
            };
            int at = 0;
            for (; at + list_width <= chunk.count; at += list_width) add(at, list_width);
            if (at < chunk.count) add(at, chunk.count - at);
          }
          buffers.out<float>(0)[part] = sum_of(Packed<float, list_width>{sums + others}.unpack());
        }
      });
      body.once();
    });
  }

  template <class MakeEntry, class MakeBody>
  static Kernel commit(const KernelRequest& request, const std::vector<Index>& sizes,
                       const MakeEntry& make_entry, const MakeBody& make_body) {
    const Index parts = request.inputs[0].shape.elements();
    return with_chunks(sizes, make_entry, [=](const auto& chunks, const Buffers& buffers) {
      const auto body = make_body(buffers);
      const float verdict = std::reduce(buffers.in<float>(0), buffers.in<float>(0) + parts);
      if (!std::isfinite(verdict)) return body.skipped();
      const auto prepared = body.prepare(verdict);
      parallel_for(std::ssize(chunks), chunk_elements, [&](Index begin, Index end) {
        // Copies, which stay in registers because no store can reach them.
        const auto own_body = body;
        const auto own_prepared = prepared;
        for (Index i = begin; i < end; ++i) {
          const auto chunk = chunks[i];
          int at = 0;
          if constexpr (requires { own_body.is_plain(chunk.entry); }) {
            for (const int end = own_body.is_plain(chunk.entry) ? chunk.count : 0; at < end;
                 at += list_width) {
              own_body.template operator()<true>(chunk.entry, chunk.first + at, own_prepared);
            }
          }
          for (; at < chunk.count; at += list_width) {
            own_body(chunk.entry, chunk.first + at, own_prepared);
          }
        }
      });
    });
  }

 private:
  template <class MakeEntry, class Run>
  static Kernel with_chunks(const std::vector<Index>& sizes, const MakeEntry& make_entry,
                            const Run& run) {
    using Entry = std::invoke_result_t<MakeEntry, std::size_t, const Buffers&>;
    const auto chunks = std::make_shared<std::vector<Chunk<Entry>>>();
    return {.run = [=](const Buffers& buffers) { run(*chunks, buffers); },
            .bind =
                [=](const Buffers& buffers) {
                  *chunks = cut_into_chunks<Entry>(sizes, buffers, make_entry);
                }};
  }
};

}  // namespace wick::cpu
