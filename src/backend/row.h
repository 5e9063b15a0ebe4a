#pragma once

// Kernels that reduce along the channels of each row are written once, as a "row body". A "team"
// of lanes shares one row: the lanes of a vector on the CPU; from one thread to a block on the GPU.
// `cpu::Rows` and `cuda::Rows` pick the team and do the looping.
//
// A body has `operator()(team, row, fetched)`. With f(channel, first input, second input), it calls
//   team.fold(start, combine, f), or sum(team, f) and largest(team, f): all lanes get the result
//   team.write(f): the output's row; last, and only if `data.output` is there
//   team.at(channel): one element of the first input
//   team.leads(): true in one lane, for what is done once for each row
// `start` must change no result, and on the CPU `combine` also gets whole vectors.
// Neighbouring rows run in lockstep, so `fold` and `write` must not depend on a row's own data.

#include <limits>

#include "backend/vector.h"

namespace wick {

/// The type that arithmetic on T's is done in.
template <class T>
using RealOf = std::conditional_t<std::is_same_v<T, double>, double, float>;

template <class T>
struct RowData {
  const T* first = nullptr;
  const T* second = nullptr;
  T* output = nullptr;

  WICK_INLINE RowData from(Index offset) const {
    return {first + offset, second != nullptr ? second + offset : nullptr,
            output != nullptr ? output + offset : nullptr};
  }
};

/// The defaults of a row body.
template <class T>
struct RowBody {
  using Element = T;
  using Real = RealOf<T>;
  static constexpr int inputs = 1;
  /// If set, the body returns a number for each row, and `finish(0, Totals)` gets their sum, which
  /// is taken in a fixed order.
  static constexpr bool sums = false;
  /// With `sums`: it returns Totals, and both halves are added up.
  static constexpr bool sums_pairs = false;

  RowData<T> data;

  /// What else a row needs from memory, asked for before the row itself has arrived.
  WICK_INLINE static Nothing fetch_row(Index /*row*/) { return {}; }

  /// Before the body itself, `refine(stage, team, fetched&)` runs for each stage in turn. The CPU
  /// takes several rows through one stage at a time, since within a short row all would wait.
  static constexpr int stages = 0;
};

WICK_INLINE void add_row(Totals& total, double row) { total.first += row; }
WICK_INLINE void add_row(Totals& total, const Totals& row) { total += row; }

template <class Team, class Term>
WICK_INLINE auto sum(const Team& team, Term term) {
  return team.fold(typename Team::Real{0}, [](auto a, auto b) { return a + b; }, term);
}

/// Passes over NaN.
template <class Team, class Term>
WICK_INLINE auto largest(const Team& team, Term term) {
  constexpr auto lowest = -std::numeric_limits<typename Team::Real>::infinity();
  return team.fold(lowest, [](auto best, auto next) { return next > best ? next : best; }, term);
}

}  // namespace wick
