#pragma once

#include <string>
#include <vector>

#include "wick/graph.h"
#include "wick/kernel.h"

namespace wick {

/// What a gradient rule sees of its node.
struct Backward {
  Values inputs;
  Values outputs;
  /// One for each output; empty where the loss does not depend on it.
  Values grads;
  /// One for each input: whether its gradient is wanted.
  std::vector<bool> needs;
  /// `grads[0]` is the constant 1 that differentiation starts from.
  bool grad_is_one = false;
};

/// Attributes and rules. An op holds neither memory nor handles.
class Op {
 public:
  virtual ~Op() = default;

  virtual std::string name() const = 0;
  /// The outputs' types. Throws InputError, saying what it found and what would do.
  virtual Types infer(const Types& inputs) const = 0;
  /// Emits the gradient of each input, in order. Empty and missing values count as zero.
  virtual Values gradient(const Backward& backward) const;
  /// Throws if there is none for the device or the types.
  virtual Kernel kernel(const KernelRequest& request) const = 0;

  /// Whether the kernel changes this input in place. Such an input is a bound tensor, and such an
  /// op is never pruned.
  virtual bool writes(std::size_t /*input*/) const { return false; }
  /// Whether the kernel can leave this output out when nothing reads it.
  virtual bool can_skip(std::size_t /*output*/) const { return false; }
  /// Whether the results are wanted only late in the step, so that it may run beside other work.
  virtual bool is_side_branch(const Types& /*inputs*/) const { return false; }
  /// Matrix arithmetic only, with a multiply-add counted as two.
  virtual double flops(const Types& /*inputs*/) const { return 0; }
};

}  // namespace wick
