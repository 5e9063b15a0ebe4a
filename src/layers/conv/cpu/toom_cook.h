#pragma once

// The one-dimensional steps of Winograd's convolution. A filter is a polynomial, which is evaluated
// at 0, at pairs of points +p and -p, and at infinity; a pair shares its even and its odd terms.

#include <array>

#include "layers/linear/cpu/wide.h"

namespace wick::cpu {

template <int Points>
struct ToomCook {
  static constexpr int pairs = Points / 2 - 1;
  static constexpr int last = Points - 1;
  using Row = std::array<float, Points>;

  /// Points near 1 and near each other's reciprocals round least. Their powers are exact in fp32.
  static constexpr float point(int pair) {
    if (Points == 6) return pair == 0 ? 0.625F : 1.5F;
    return pair == 0 ? 1 : (pair == 1 ? 0.5F : 2);
  }

  /// powers[k][i] is point(k) to the i.
  static constexpr auto powers = [] {
    std::array<Row, pairs> table{};
    for (int k = 0; k < pairs; ++k) {
      for (int i = 0; i < Points; ++i) table[k][i] = i == 0 ? 1 : table[k][i - 1] * point(k);
    }
    return table;
  }();

  /// vanishing[k] has the coefficients of the product of (z - p * p) over all pairs but k.
  static constexpr auto vanishing = [] {
    std::array<Row, pairs + 1> table{};
    for (int k = 0; k <= pairs; ++k) {
      table[k][0] = 1;
      for (int other = 0; other < pairs; ++other) {
        for (int i = pairs; other != k && i >= 0; --i) {
          table[k][i] = (i > 0 ? table[k][i - 1] : 0) - powers[other][2] * table[k][i];
        }
      }
    }
    return table;
  }();

  /// The divisors of Lagrange's interpolation, which the filter's side takes on.
  static constexpr auto divisors = [] {
    std::array<double, Points> table{vanishing[pairs][0]};
    for (int k = 0; k < pairs; ++k) {
      double product = 2 * powers[k][2];
      for (int other = 0; other < pairs; ++other) {
        if (other != k) product *= powers[k][2] - powers[other][2];
      }
      table[2 * k + 1] = table[2 * k + 2] = product;
    }
    table[last] = 1;
    return table;
  }();

  /// scales[i * Points + j] serves point (i, j) of a square.
  static constexpr auto scales = [] {
    std::array<float, std::size_t{Points} * Points> table{};
    for (int i = 0; i < Points * Points; ++i) {
      table[i] = static_cast<float>(1 / (divisors[i / Points] * divisors[i % Points]));
    }
    return table;
  }();

  /// For pixels of the input: the transpose of interpolation.
  struct Spread {
    static constexpr int inputs = Points;
    static constexpr int outputs = Points;

    template <class Vector>
    WICK_WIDE_HELPER static void apply(const Vector* in, Vector* out) {
      out[0] = in[last - 1];
      out[last] = in[last];
      WICK_UNROLLED
      for (int i = 0; i < pairs; ++i) {
        out[0] += vanishing[pairs][i] * in[2 * i];
        out[last] += vanishing[pairs][i] * in[2 * i + 1];
      }
      WICK_UNROLLED
      for (int k = 0; k < pairs; ++k) {
        Vector odd = in[last - 2];
        Vector even = in[last - 1];
        WICK_UNROLLED
        for (int i = 0; i < pairs - 1; ++i) {
          odd += vanishing[k][i] * in[2 * i + 1];
          even += vanishing[k][i] * in[2 * i + 2];
        }
        out[2 * k + 1] = even + powers[k][1] * odd;
        out[2 * k + 2] = even - powers[k][1] * odd;
      }
    }
  };

  /// For a filter's taps, or pixels of the output's gradient.
  template <int Terms>
  struct Evaluate {
    static constexpr int inputs = Terms;
    static constexpr int outputs = Points;

    template <class Vector>
    WICK_WIDE_HELPER static void apply(const Vector* in, Vector* out) {
      out[0] = in[0];
      out[last] = in[Terms - 1];
      WICK_UNROLLED
      for (int k = 0; k < pairs; ++k) {
        Vector sums[2] = {in[0], in[1]};
        WICK_UNROLLED
        for (int i = 2; i < Terms; ++i) sums[i % 2] += powers[k][i - i % 2] * in[i];
        out[2 * k + 1] = sums[0] + powers[k][1] * sums[1];
        out[2 * k + 2] = sums[0] - powers[k][1] * sums[1];
      }
    }
  };

  /// The transpose of Evaluate, which yields pixels of the output or a filter's gradient.
  template <int Terms>
  struct Collect {
    static constexpr int inputs = Points;
    static constexpr int outputs = Terms;

    template <class Vector>
    WICK_WIDE_HELPER static void apply(const Vector* in, Vector* out) {
      WICK_UNROLLED
      for (int k = 0; k < pairs; ++k) {
        const Vector parts[2] = {in[2 * k + 1] + in[2 * k + 2], in[2 * k + 1] - in[2 * k + 2]};
        WICK_UNROLLED
        for (int i = 0; i < Terms; ++i) {
          out[i] = k == 0 ? powers[k][i] * parts[i % 2] : powers[k][i] * parts[i % 2] + out[i];
        }
      }
      out[0] += in[0];
      out[Terms - 1] += in[last];
    }
  };
};

/// Applies a step down the columns of a square and then along its rows. `source.read(i, value)` and
/// `target.write(i, value)` number the elements row by row.
template <class Vector, class Step, class Source, class Target>
WICK_WIDE_HELPER void transform_square(const Source& source, const Target& target) {
  Vector halfway[Step::outputs][Step::inputs];
  // Unrolled, this needs more addresses than there are registers.
#pragma GCC unroll 1
  for (int column = 0; column < Step::inputs; ++column) {
    Vector in[Step::inputs] = {};
    Vector out[Step::outputs] = {};
    WICK_UNROLLED
    for (int row = 0; row < Step::inputs; ++row) source.read(row * Step::inputs + column, in[row]);
    Step::apply(in, out);
    WICK_UNROLLED
    for (int row = 0; row < Step::outputs; ++row) halfway[row][column] = out[row];
  }
  WICK_UNROLLED
  for (int row = 0; row < Step::outputs; ++row) {
    Vector out[Step::outputs] = {};
    Step::apply(halfway[row], out);
    WICK_UNROLLED
    for (int i = 0; i < Step::outputs; ++i) target.write(row * Step::outputs + i, out[i]);
  }
}

}  // namespace wick::cpu
