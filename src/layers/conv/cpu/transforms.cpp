#include "layers/conv/cpu/transforms.h"

#include "layers/conv/cpu/toom_cook.h"

namespace wick::cpu {
namespace {

template <class T>
struct Strided {
  T* data;
  Index stride;

  template <class Vector>
  WICK_WIDE_HELPER void read(int i, Vector& value) const {
    value = wide_at<Vector>(data + i * stride).value;
  }
  template <class Vector>
  WICK_WIDE_HELPER void write(int i, const Vector& value) const {
    wide_at<Vector>(data + i * stride).value = value;
  }
};

template <class T>
struct Scaled {
  Strided<T> points;
  const float* scales;

  template <class Vector>
  WICK_WIDE_HELPER void read(int i, Vector& value) const {
    points.read(i, value);
    value *= scales[i];
  }
  template <class Vector>
  WICK_WIDE_HELPER void write(int i, const Vector& value) const {
    points.write(i, value * scales[i]);
  }
};

struct InputPixels {
  const float* const* pixels;
  Index channel;

  template <class Vector>
  WICK_WIDE_HELPER void read(int i, Vector& value) const {
    value = wide_at<Vector>(pixels[i] + channel).value;
  }
};

template <class Vector, bool Adds>
struct OutputPixels {
  const Vector& bias;
  const Vector& floor;
  float* const* pixels;
  const float* const* addends;
  Index channel;

  WICK_WIDE_HELPER void write(int i, const Vector& sum) const {
    Vector value = sum + bias;
    if constexpr (Adds) value += wide_at<Vector>(addends[i] + channel).value;
    // In this order a NaN stays.
    wide_at<Vector>(pixels[i] + channel).value = floor > value ? floor : value;
  }
};

template <class Vector, std::size_t... Lane>
WICK_WIDE_HELPER void gather(const float* first, Index stride, Vector& value,
                             std::index_sequence<Lane...> /*lanes*/) {
  value = Vector{first[Lane * stride]...};
}

struct FilterTaps {
  const FilterLayout& layout;
  const float* weights;

  template <class Vector>
  WICK_WIDE_HELPER void read(int i, Vector& value) const {
    const float* w = weights + layout.taps[i];
    const Index n = layout.output;
    if (n == 1) {
      value = wide_at<Vector>(w).value;
    } else {
      gather(w, n, value, std::make_index_sequence<lanes_of<Vector>>{});
    }
  }
};

struct GradientTaps {
  const FilterLayout& layout;
  float* weights;

  template <class Vector>
  WICK_WIDE_HELPER void write(int i, const Vector& value) const {
    wide_at<Vector>(weights + layout.taps[i]).value = value;
  }
};

template <class Vector, class Step>
WICK_WIDE_HELPER void from_images(const TileGrid& grid, const float* images, const float* zeros,
                                  Range tiles, Range channels, const TilePoints& points) {
  TileCursor cursor(grid, tiles.begin);
  const auto [data, tile_stride, point_stride] = points;
  for (Index tile = 0; tile < tiles.size(); ++tile, cursor.advance()) {
    const float* pixels[Step::inputs * Step::inputs];
    cursor.locate<Step::inputs>(images + channels.begin, zeros, pixels);
    for (Index c = 0; c < channels.size(); c += lanes_of<Vector>) {
      transform_square<Vector, Step>(InputPixels{pixels, c},
                                     Strided<float>{data + tile * tile_stride + c, point_stride});
    }
  }
}

template <class Vector, class Step>
WICK_WIDE_HELPER void to_output(const TileGrid& grid, const TilePoints& points, Range tiles,
                                Range channels, const Ending& ending, float* images) {
  TileCursor cursor(grid, tiles.begin);
  const auto [data, tile_stride, point_stride] = points;
  const Vector floor = Vector{} + ending.floor();
  const float* addends[Step::outputs * Step::outputs] = {};
  for (Index tile = 0; tile < tiles.size(); ++tile, cursor.advance()) {
    // Pixels outside the image go to the first point, which has been read by then.
    float* sums = data + tile * tile_stride;
    float* pixels[Step::outputs * Step::outputs];
    cursor.locate<Step::outputs>(images + channels.begin, sums, pixels);
    if (ending.addend != nullptr) {
      cursor.locate<Step::outputs, const float>(ending.addend + channels.begin, sums, addends);
    }
    for (Index c = 0; c < channels.size(); c += lanes_of<Vector>) {
      Vector bias = {};
      if (ending.bias != nullptr) bias = wide_at<Vector>(ending.bias + channels.begin + c).value;
      const Strided<float> source{sums + c, point_stride};
      if (ending.addend != nullptr) {
        transform_square<Vector, Step>(source,
                                       OutputPixels<Vector, true>{bias, floor, pixels, addends, c});
      } else {
        transform_square<Vector, Step>(
            source, OutputPixels<Vector, false>{bias, floor, pixels, nullptr, c});
      }
    }
  }
}

template <class Vector, class Rule, int Taps>
WICK_WIDE_HELPER void from_filter(const FilterLayout& layout, const float* weights, float* points,
                                  Index point) {
  transform_square<Vector, typename Rule::template Evaluate<Taps>>(
      FilterTaps{layout, weights}, Scaled<float>{{points, point}, Rule::scales.data()});
}

template <class Vector, class Rule, int Taps>
WICK_WIDE_HELPER void to_filter_gradient(const FilterLayout& layout, const float* points,
                                         Index point, float* weights) {
  transform_square<Vector, typename Rule::template Collect<Taps>>(
      Scaled<const float>{{points, point}, Rule::scales.data()}, GradientTaps{layout, weights});
}

/// Compiles a helper for the instructions that its vectors need.
template <class Vector, auto Helper, class... Arguments>
  requires std::same_as<Vector, Wide>
WICK_WIDE void compiled(Arguments... arguments) {
  Helper(arguments...);
}

template <class Vector, auto Helper, class... Arguments>
  requires std::same_as<Vector, Wider>
WICK_AVX512 void compiled(Arguments... arguments) {
  Helper(arguments...);
}

template <class V, int Step, int Taps>
constexpr Transforms transforms_for() {
  using Rule = ToomCook<Step + Taps - 1>;
  return {lanes_of<V>,
          Taps,
          Step,
          Step + Taps - 1,
          compiled<V, from_images<V, typename Rule::Spread>>,
          compiled<V, from_images<V, typename Rule::template Evaluate<Step>>>,
          compiled<V, to_output<V, typename Rule::template Collect<Step>>>,
          compiled<V, from_filter<V, Rule, Taps>>,
          compiled<V, to_filter_gradient<V, Rule, Taps>>};
}

template <class V>
constexpr std::array all_transforms{transforms_for<V, 4, 3>(), transforms_for<V, 2, 3>(),
                                    transforms_for<V, 4, 5>()};

}  // namespace

std::span<const Transforms> transforms_of(Index inputs, Index outputs) {
  const bool fills_wider = inputs % lanes_of<Wider> == 0 && outputs % lanes_of<Wider> == 0;
  return has_avx512() && fills_wider ? all_transforms<Wider> : all_transforms<Wide>;
}

}  // namespace wick::cpu
