#include "wick/gradient_check.h"

#include <algorithm>
#include <cfloat>
#include <cmath>
#include <numeric>

#include "core/philox.h"
#include "wick/autograd.h"
#include "wick/options.h"

namespace wick {
namespace {

using Floats = std::vector<float>;

double dot(const Floats& a, const Floats& b) {
  return std::inner_product(a.begin(), a.end(), b.begin(), 0.0, std::plus{},
                            std::multiplies<double>{});
}

/// From 0.5 to 1 with either sign, so that every output counts and no symmetry hides an error.
Floats random_weights(Index count, std::uint64_t seed) {
  Floats weights;
  for (Index i = 0; i < count; ++i) {
    const float draw = uniform_draws<1>({0, seed}, stream_named("weights"), i)[0];
    weights.push_back(draw > 0.5F ? draw : draw - 1);
  }
  return weights;
}

struct Slope {
  double value;
  /// Near zero unless there is a kink.
  double roughness;
};

/// Along a smooth curve, the slopes between five close points change evenly.
Slope measure(Executable& forward, const Floats& weights, Tensor input, std::size_t element,
              double step) {
  const Floats original = input.values();
  Floats moved = original;
  std::array<double, 5> places{};
  std::array<double, 5> heights{};
  for (std::size_t i = 0; i < places.size(); ++i) {
    moved[element] =
        static_cast<float>(original[element] + (static_cast<double>(i) / 2 - 1) * step);
    input.assign(moved);
    forward.run();
    places[i] = moved[element];
    heights[i] = dot(forward.output(0).values(), weights);
  }
  input.assign(original);
  const auto slope = [&](std::size_t i) {
    return (heights[i + 1] - heights[i]) / (places[i + 1] - places[i]);
  };
  const auto bend = [&](std::size_t i) {
    return std::abs(slope(i) - 2 * slope(i + 1) + slope(i + 2));
  };
  return {(slope(1) + slope(2)) / 2, std::max(bend(0), bend(1))};
}

}  // namespace

GradientCheck check_gradients(Value output, const Values& inputs,
                              const GradientCheckOptions& options) {
  for (const Value& input : inputs) {
    if (!input.tensor() || input.dtype() != DType::f32) {
      throw InputError("the gradient check moves its inputs, so they must be bound fp32 tensors");
    }
  }
  Graph& graph = output.graph();
  const Floats weights = random_weights(output.shape().elements(), options.seed);
  const Values grads = gradients(output, inputs, graph.constant(weights, output.type()));
  Executable forward(graph, {output}, options.compile);
  forward.run();
  const Floats outputs = forward.output(0).values();
  const double rounding = 16 * FLT_EPSILON * std::sqrt(dot(outputs, outputs)) / options.step;

  GradientCheck result;
  for (std::size_t i = 0; i < inputs.size(); ++i) {
    const auto count = static_cast<std::size_t>(inputs[i].shape().elements());
    const Floats claimed =
        grads[i] ? compute({grads[i]}, options.compile)[0].values() : Floats(count);
    const double typical = std::sqrt(dot(claimed, claimed) / static_cast<double>(count));
    const std::size_t samples = std::min<std::size_t>(count, options.samples);
    for (std::size_t sample = 0; sample < samples; ++sample) {
      // One from each equal share of the input.
      const std::size_t first = count * sample / samples;
      const std::size_t share = count * (sample + 1) / samples - first;
      const std::size_t element =
          first + random_bits({0, options.seed}, i, static_cast<Index>(sample))[0] % share;
      const Slope slope = measure(forward, weights, inputs[i].tensor(), element, options.step);
      const double allowed =
          rounding + options.tolerance * std::max(std::abs(slope.value), typical);
      if (slope.roughness > allowed) {
        ++result.skipped;
        continue;
      }
      ++result.checked;
      if (std::abs(claimed[element] - slope.value) <= allowed) continue;
      result.mismatches.push_back("input " + std::to_string(i) + ", element " +
                                  std::to_string(element) + ": the gradient is " +
                                  to_string(double{claimed[element]}) + ", but differences give " +
                                  to_string(slope.value));
    }
  }
  return result;
}

}  // namespace wick
