#pragma once

#include "layers/linear/cpu/wide.h"

namespace wick::cpu {

/// The columns that lie side by side: one cache line.
constexpr Index panel_width = 2 * wide_lanes;
/// The rows. Twelve sums, two vectors of b and one element of a fill AVX2's sixteen registers.
constexpr Index block_rows = 6;

/// The most columns that a product works on at once. AVX-512 has twice the registers as well.
constexpr Index widest_block = 4 * panel_width;
inline Index block_columns() { return has_avx512() ? widest_block : panel_width; }

/// A matrix whose element (i, j) is at data[i * row + j / panel_width * panel + j % panel_width].
template <class T>
struct Panels {
  T* data;
  Index row;
  Index panel = panel_width;
};

/// A matrix whose element (i, k) is at data[i * row + k * step].
struct StridedMatrix {
  const float* data;
  Index row;
  Index step;

  WICK_WIDE_HELPER const float* start_of(Index i) const { return data + i * row; }
  WICK_WIDE_HELPER Index offset_of(Index k) const { return k * step; }
};

/// A matrix whose element (i, k) is at data[rows[i] + steps[k]], such as an image's patches.
struct ListedMatrix {
  const float* data;
  const Index* rows;
  const Index* steps;

  WICK_WIDE_HELPER const float* start_of(Index i) const { return data + rows[i]; }
  WICK_WIDE_HELPER Index offset_of(Index k) const { return steps[k]; }
};

/// c = a * b.
template <class Matrix>
struct Product {
  Matrix a;
  Panels<const float> b;
  Panels<float> c;
  Index rows;
  /// A multiple of `wide_lanes`.
  Index columns;
  Index depth;
  /// Adds to what c holds.
  bool accumulates = false;
  /// Memory to bring into the cache meanwhile, as much as b takes.
  const float* upcoming = nullptr;
};

/// Runs on the calling thread. Each element is summed in the order of k, wherever it lies in c and
/// in vectors of either width.
void multiply(const Product<StridedMatrix>& product, bool wider = has_avx512());
void multiply(const Product<ListedMatrix>& product, bool wider = has_avx512());

}  // namespace wick::cpu
