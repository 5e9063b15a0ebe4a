#include "layers/linear/cpu/product.h"

namespace wick::cpu {
namespace {

template <class Vector>
constexpr bool fills_panel = lanes_of<Vector> == panel_width;

/// Walks through memory, a little for each step of the sums.
struct Prefetcher {
  std::uintptr_t address;
  std::uintptr_t step;

  WICK_WIDE_HELPER void advance() {
    // NOLINTNEXTLINE(performance-no-int-to-ptr): it may pass the end, which a pointer must not.
    __builtin_prefetch(reinterpret_cast<const void*>(address), 0, 2);
    address += step;
  }
};

template <int Rows, class Vector, int Vectors, class Matrix>
WICK_WIDE_HELPER void multiply_block(const Product<Matrix>& product, Index row, const float* b,
                                     float* c, Prefetcher& prefetcher) {
  Vector sums[Rows][Vectors] = {};
  const Matrix a = product.a;
  const Index b_row = product.b.row;
  const Index c_row = product.c.row;
  const Index b_across = fills_panel<Vector> ? product.b.panel : lanes_of<Vector>;
  const Index c_across = fills_panel<Vector> ? product.c.panel : lanes_of<Vector>;
  constexpr int panels = fills_panel<Vector> ? Vectors : 1;
  const float* starts[Rows];
  WICK_UNROLLED
  for (int i = 0; i < Rows; ++i) {
    starts[i] = a.start_of(row + i);
    WICK_UNROLLED
    for (int j = 0; j < panels; ++j) __builtin_prefetch(c + i * c_row + j * c_across);
  }
  Index k = 0;
  do {
    Vector across[Vectors];
    WICK_UNROLLED
    for (int j = 0; j < Vectors; ++j)
      across[j] = wide_at<Vector>(b + k * b_row + j * b_across).value;
    const Index offset = a.offset_of(k);
    WICK_UNROLLED
    for (int i = 0; i < Rows; ++i) {
      WICK_UNROLLED
      for (int j = 0; j < Vectors; ++j) sums[i][j] += starts[i][offset] * across[j];
    }
    WICK_UNROLLED
    for (int j = 0; j < panels; ++j) prefetcher.advance();
  } while (++k < product.depth);
  const bool accumulates = product.accumulates;
  WICK_UNROLLED
  for (int i = 0; i < Rows; ++i) {
    WICK_UNROLLED
    for (int j = 0; j < Vectors; ++j) {
      InMemory<Vector>& target = wide_at<Vector>(c + i * c_row + j * c_across);
      if (accumulates) sums[i][j] += target.value;
      target.value = sums[i][j];
    }
  }
}

/// Takes `Rows` rows at a time, and then the rest.
template <int Rows, class Vector, int Vectors, class Matrix>
WICK_WIDE_HELPER void multiply_panel(const Product<Matrix>& product, Index row, const float* b,
                                     float* c, Prefetcher& prefetcher) {
  for (; row + Rows <= product.rows; row += Rows) {
    // Fewer than four rows leave the multipliers waiting, so the last seven or eight go as two
    // fours.
    if (const Index left = product.rows - row; Rows > 4 && (left == 7 || left == 8)) break;
    multiply_block<Rows, Vector, Vectors>(product, row, b, c + row * product.c.row, prefetcher);
  }
  if constexpr (Rows > 1) {
    if (row < product.rows)
      multiply_panel<Rows - 1, Vector, Vectors>(product, row, b, c, prefetcher);
  }
}

/// Takes `Vectors` vectors of columns at a time, and then the rest.
template <class Vector, int Vectors, class Matrix>
WICK_WIDE_HELPER void multiply_from(const Product<Matrix>& product, Index column,
                                    Prefetcher& prefetcher) {
  constexpr Index width = Vectors * lanes_of<Vector>;
  for (; column + width <= product.columns; column += width) {
    const Index panel = column / panel_width;
    multiply_panel<block_rows, Vector, Vectors>(
        product, 0, product.b.data + panel * product.b.panel,
        product.c.data + panel * product.c.panel, prefetcher);
  }
  if constexpr (Vectors > 1) {
    multiply_from<Vector, Vectors / 2>(product, column, prefetcher);
  } else if constexpr (fills_panel<Vector>) {
    multiply_from<Wide, 1>(product, column, prefetcher);
  }
}

template <class Matrix>
WICK_WIDE_HELPER Prefetcher prefetcher_for(const Product<Matrix>& product) {
  const auto blocks = static_cast<std::uint32_t>(ceil_div(product.rows, block_rows));
  const bool looks_ahead = product.upcoming != nullptr;
  return {reinterpret_cast<std::uintptr_t>(looks_ahead ? product.upcoming : product.b.data),
          looks_ahead ? ceil_div<std::uint32_t>(panel_width * sizeof(float), blocks) : 0};
}

template <class Matrix>
WICK_WIDE void multiply_wide(const Product<Matrix>& product) {
  Prefetcher prefetcher = prefetcher_for(product);
  multiply_from<Wide, 2>(product, 0, prefetcher);
}

template <class Matrix>
WICK_AVX512 void multiply_wider(const Product<Matrix>& product) {
  Prefetcher prefetcher = prefetcher_for(product);
  multiply_from<Wider, widest_block / panel_width>(product, 0, prefetcher);
}

}  // namespace

void multiply(const Product<StridedMatrix>& product, bool wider) {
  wider ? multiply_wider(product) : multiply_wide(product);
}

void multiply(const Product<ListedMatrix>& product, bool wider) {
  wider ? multiply_wider(product) : multiply_wide(product);
}

}  // namespace wick::cpu
