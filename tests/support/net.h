#pragma once

#include "support/values.h"
#include "wick/registry.h"

namespace wick::test {

const Registry& registry();

/// A network under test, built from registered layers. Its inputs and parameters are random, and
/// depend only on their order and names.
struct Net {
  explicit Net(Device device = {}, DType dtype = DType::f32, bool in_training = true)
      : graph(device), parameters(device, dtype, 0), training(in_training) {}

  Value input(const Shape& shape);
  /// Layers are named by their order, from "0".
  Value layer(const std::string& type, const Values& from, const OptionValues& options = {});
  /// Against random classes.
  Value loss(const std::string& type, Value output, const OptionValues& options = {});

  /// The inputs, then the trained parameters.
  Values leaves() const;
  /// `output`, then its gradient for each leaf under a random seed.
  Values differentiate(Value output, bool fused = false);

  Graph graph;
  Parameters parameters;
  Trace trace{graph, parameters};
  bool training;
  Values inputs;
  int layers = 0;
};

/// `all_close` for each pair.
testing::AssertionResult each_close(const std::vector<Floats>& got, const std::vector<Floats>& want,
                                    double tolerance);

}  // namespace wick::test
