#pragma once

#include <cstdint>
#include <deque>
#include <functional>
#include <span>
#include <string>
#include <unordered_map>
#include <vector>

#include "wick/tensor.h"

namespace wick {

/// Fills a new parameter, in N,C,H,W order, from uniform draws in (0, 1] that it finds there.
using Initializer = std::function<void(std::span<float> values)>;

Initializer constant_init(float value);
/// Uniform within +-1/sqrt(fan_in), as PyTorch starts its convolutions and linear layers.
Initializer fan_in_init(std::int64_t fan_in);

struct ParameterSpec {
  enum class Role : std::uint8_t {
    /// Trained, and read by ops in the compute type: convolution and linear weights.
    matrix,
    /// Trained, and read in fp32: scales and biases.
    vector,
    /// Not trained by the optimizer: running statistics.
    state
  };

  std::string name;
  Role role = Role::vector;
  Shape shape;
  Initializer init;
  /// The shape in files, where it differs; the order of the elements is the same.
  Shape file_shape = {};
};

struct Parameter {
  std::string name;
  ParameterSpec::Role role = ParameterSpec::Role::vector;
  Shape file_shape;
  /// Always fp32.
  Tensor master;
  /// The master rounded to the compute type, if ops read it in another type than fp32.
  Tensor rounded;

  /// In PyTorch's order.
  std::vector<float> values() const { return master.values(); }
  void assign(const std::vector<float>& values);
};

/// A network's weights and statistics, shared by all of its executables.
class Parameters {
 public:
  Parameters(Device device, DType compute_dtype, std::uint64_t seed);

  /// Creates the parameter on first use; its start depends only on the seed and its name.
  /// Throws InputError if it exists with another shape.
  Parameter& declare(const ParameterSpec& spec);
  /// Null if there is none.
  Parameter* find(const std::string& name);
  /// In the order of their first use.
  const std::deque<Parameter>& all() const { return parameters_; }

  Device device() const { return device_; }
  DType compute_dtype() const { return compute_dtype_; }
  /// Two i64 on the device: the number of steps taken, then the seed.
  const Tensor& clock() const { return clock_; }

 private:
  Device device_;
  DType compute_dtype_;
  std::uint64_t seed_;
  Tensor clock_;
  std::deque<Parameter> parameters_;
  std::unordered_map<std::string, std::size_t> index_;
};

}  // namespace wick
