#pragma once

#include <map>

#include "wick/config.h"
#include "wick/executable.h"

namespace wick {

/// Rewrites graphs that only predict. A batch norm becomes a scaled copy of the weight before it,
/// which all graphs share, and a bias. A bias, a residual sum and a relu then move into their
/// convolution's epilogue.
class Folding {
 public:
  /// Fixed weights never change again, so kernels may lay them out anew just once.
  enum class Weights : std::uint8_t { fixed, changing };

  Folding(const Parameters& parameters, Weights weights);

  /// Also applies the config's own fusions, and does nothing where it turns them off.
  void apply(const Config& config, const Values& keep);
  /// Brings the copies up to date with weights that have changed.
  void refresh();

 private:
  struct Folded {
    Tensor weight;
    Tensor bias;
    Executable fill;
  };

  /// Null unless the value is a parameter.
  const Tensor* master_of(Value value) const;
  Values fold_batch_norm(const Node& node, const Rewriter& rewriter);
  Folded fold(const Node& layer, Value own_bias, const Node& norm) const;
  Values fix_weight(const Node& node, const Rewriter& rewriter) const;

  Weights weights_;
  /// By the address of the master and of its rounded copy.
  std::map<const void*, Tensor> masters_;
  /// By the addresses of the tensors that went in.
  std::map<std::vector<const void*>, Folded> folded_;
};

}  // namespace wick
