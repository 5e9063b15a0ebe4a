#pragma once

#include <algorithm>
#include <bit>
#include <numeric>
#include <span>

#include "backend/builtin_op.h"
#include "backend/cpu/parallel.h"
#include "backend/row.h"

namespace wick::cpu {

template <class Body, int Width>
struct VectorTeam {
  using T = typename Body::Element;
  using Real = RealOf<T>;
  static constexpr int width = Width;

  RowData<T> data;
  Index channels;

  template <class Result, class Combine, class Term>
  Result fold(Result start, Combine combine, Term term) const {
    if (channels < width) {
      for (Index c = 0; c < channels; ++c) start = combine(start, apply(term, c));
      return start;
    }
    // An array's lanes would be combined through memory. So would those of AVX-512's vectors,
    // which GCC cannot compare in code that also serves other targets.
    using Lanes [[gnu::vector_size(register_lanes * sizeof(Result))]] = Result;
    using Registers = std::array<Lanes, width / register_lanes>;
    const auto terms = [&](Index first) {
      Vec<width, Result> values;
      each<width>([&](int i) { values[i] = apply(term, first + i); });
      return std::bit_cast<Registers>(values);
    };
    // The last vector goes first. It overlaps the one before, and only its new lanes count.
    const Index last = channels - width;
    const auto seen = static_cast<Result>(-channels & (width - 1));
    const Lanes starts = start - Lanes{};
    Registers results = terms(last);
    Lanes numbers{0, 1, 2, 3, 4, 5, 6, 7};
    for (Lanes& lanes : results) {
      lanes = numbers < seen ? starts : combine(starts, lanes);
      numbers += register_lanes;
    }
    for (Index c = 0; c < last; c += width) {
      std::ranges::transform(results, terms(c), results.begin(), combine);
    }
    return fold_lanes(std::accumulate(results.begin() + 1, results.end(), results[0], combine),
                      combine);
  }

  template <class Term>
  void write(Term term) const {
    const auto write_one = [&](Index c) { data.output[c] = static_cast<T>(apply(term, c)); };
    if (channels < width || channels > 8 * width) {
#pragma omp simd
      for (Index c = 0; c < channels; ++c) write_one(c);
      return;
    }
    // A short row would spend most of its time in that loop's scalar end.
    const Index last = channels - width;
    for (Index c = 0; c < last; c += width) each<width>([&](int i) { write_one(c + i); });
    each<width>([&](int i) { write_one(last + i); });
  }

  Real at(Index c) const { return static_cast<Real>(data.first[c]); }
  static bool leads() { return true; }

  template <class Term>
  auto apply(const Term& term, Index c) const {
    return term(c, at(c), Body::inputs > 1 ? static_cast<Real>(data.second[c]) : Real{0});
  }
};

/// Runs the bodies of backend/row.h over `extent`. `make_body(T{}, buffers)` returns the body.
class Rows {
 public:
  /// For the types of activations.
  template <class MakeBody>
  static Kernel map(const KernelRequest& /*request*/, const TensorType& extent,
                    const MakeBody& make_body) {
    require_dtype(extent.dtype, {DType::f32});
    return typed<float>(extent.shape, make_body);
  }

  /// For fp16 and fp64 as well.
  template <class MakeBody>
  static Kernel map_any_float(const KernelRequest& /*request*/, const TensorType& extent,
                              const MakeBody& make_body) {
    require_dtype(extent.dtype, {DType::f32, DType::f64, DType::f16});
    if (extent.dtype == DType::f64) return typed<double>(extent.shape, make_body);
    if (extent.dtype == DType::f16) return typed<Float16>(extent.shape, make_body);
    return typed<float>(extent.shape, make_body);
  }

 private:
  static constexpr Index most_parts = 256;
  /// So many elements stay in the first cache from stage to stage.
  static constexpr Index at_once = 1024;

  template <class T, class MakeBody>
  static Kernel typed(const Shape& shape, const MakeBody& make_body) {
    using Body = std::invoke_result_t<MakeBody, T, const Buffers&>;
    return {[=, rows = shape.rows(), channels = shape.channels()](const Buffers& buffers) {
      const Body body = make_body(T{}, buffers);
      // The parts do not depend on the number of threads, and so neither do the bits.
      std::array<Totals, most_parts> room;
      const std::span totals(room.data(), std::min(ceil_div(rows * channels, at_once), most_parts));
      run_parts(body, rows, channels, totals);
      if constexpr (Body::sums) {
        Totals total;
        for (const Totals& part : totals) total += part;
        body.finish(0, total);
      }
    }};
  }

  template <class Body>
  static void run_parts(const Body& body, Index rows, Index channels, std::span<Totals> totals) {
    const Index parts = std::ssize(totals);
    const auto task = [&]<int Width>(std::integral_constant<int, Width> /*width*/) {
      return [&](Index begin, Index end) {
        for (Index part = begin; part < end; ++part) {
          totals[part] = run<Width>(body, rows * part / parts, rows * (part + 1) / parts, channels);
        }
      };
    };
    const Index cost = ceil_div(rows * channels, parts);
    if constexpr (std::is_same_v<typename Body::Element, float>) {
      constexpr std::integral_constant<int, 2 * register_lanes> wider;
      if (channels >= wider && has_avx512()) return parallel_for_avx512(parts, cost, task(wider));
    }
    parallel_for(parts, cost, task(std::integral_constant<int, register_lanes>{}));
  }

  template <int Width, class Body>
  static Totals run(const Body body, Index begin, Index end, Index channels) {
    const auto team = [&](Index row) {
      return VectorTeam<Body, Width>{body.data.from(row * channels), channels};
    };
    constexpr Index most_rows = Body::stages > 0 ? 16 : 1;
    const Index step = std::clamp<Index>(at_once / channels, 1, most_rows);
    std::array<decltype(body.fetch_row(0)), most_rows> fetched;
    Totals total;
    for (Index top = begin; top < end; top += step) {
      const Index rows = std::min(step, end - top);
      for (Index i = 0; i < rows; ++i) fetched[i] = body.fetch_row(top + i);
      if constexpr (Body::stages > 0) {
        WICK_UNROLL
        for (int stage = 0; stage < Body::stages; ++stage) {
          for (Index i = 0; i < rows; ++i) body.refine(stage, team(top + i), fetched[i]);
        }
      }
      for (Index i = 0; i < rows; ++i) {
        if constexpr (Body::sums) {
          add_row(total, body(team(top + i), top + i, fetched[i]));
        } else {
          body(team(top + i), top + i, fetched[i]);
        }
      }
    }
    return total;
  }
};

}  // namespace wick::cpu
