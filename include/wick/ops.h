#pragma once

// The built-in ops, as functions over graph values. docs/ops.md defines them.

#include <array>
#include <optional>

#include "wick/layer.h"

namespace wick {

/// Height, then width.
using Pair = std::array<int, 2>;

Value add(Value a, Value b);
/// Sizes of 1 are repeated to match the other's. Shapes are compared as N,C,H,W, so an (N,C) value
/// scales each channel of (N,C,H,W) images.
Value multiply(Value a, Value b);
Value scale(Value x, float factor);
/// Along channels.
Value concat(const Values& parts);

Value relu(Value x);
Value leaky_relu(Value x, float negative_slope = 0.01F);
/// The exact form, not the tanh approximation.
Value gelu(Value x);
Value silu(Value x);
Value sigmoid(Value x);
Value tanh(Value x);
/// Zeroes each element with probability `p`, and divides the rest by 1 - p.
Value dropout(Value x, float p, const RandomSource& random);
/// `bias` is fp32, one for each channel.
Value add_bias(Value x, Value bias);

struct ConvOptions {
  Pair stride{1, 1};
  Pair padding{0, 0};
  Pair dilation{1, 1};
  int groups = 1;
};

/// `x` is (N,C,H,W) and `weight` is (O,C/groups,KH,KW), of the same dtype.
Value conv(Value x, Value weight, const ConvOptions& options = {});
/// The transpose of `conv` with these options; `weight` is (C,O/groups,KH,KW). `output_padding`,
/// which is below the stride, adds rows and columns at the far edges.
Value conv_transpose(Value x, Value weight, const ConvOptions& options = {},
                     Pair output_padding = {0, 0});
/// `x` is (N,F) and `weight` is (O,F); or (N,C,H,W) and (O,C,H,W), which needs no flatten.
Value linear(Value x, Value weight);
/// (N,C,H,W) to (N,C*H*W), with features ordered C,H,W.
Value flatten(Value x);

/// Per channel, in fp32. The variance is the biased one.
struct Moments {
  Value mean;
  Value variance;
};

struct BatchNormOptions {
  /// fp32; each is optional.
  Value weight = {};
  Value bias = {};
  float eps = 1e-5F;
};

struct Normalized {
  Value output;
  /// For running averages; no gradient flows through them.
  Moments moments;
};

/// Normalises by the batch's own moments.
Normalized batch_norm(Value x, const BatchNormOptions& options = {});
/// Normalises by the given moments, which count as constants.
Value batch_norm(Value x, const Moments& moments, const BatchNormOptions& options = {});

/// Normalises each image's groups of neighbouring channels.
Value group_norm(Value x, int groups, const BatchNormOptions& options = {});

struct AvgPoolOptions {
  Pair padding{0, 0};
  bool ceil_mode = false;
  bool count_include_pad = true;
};

Value avg_pool(Value x, Pair kernel, Pair stride, const AvgPoolOptions& options = {});
/// The height and width become 1.
Value global_avg_pool(Value x);
Value global_max_pool(Value x);
Value max_pool(Value x, Pair kernel, Pair stride, Pair padding = {0, 0}, bool ceil_mode = false);
/// Training: draws one cell of each window, in proportion to its value.
Value stochastic_pool(Value x, Pair kernel, Pair stride, const RandomSource& random);
/// The same with the caller's draws: fp32 in (0, 1], in the output's shape.
Value stochastic_pool(Value x, Pair kernel, Pair stride, Value uniform);
/// Evaluation: the expected value of that draw.
Value stochastic_pool_mean(Value x, Pair kernel, Pair stride);

enum class Interpolation : std::uint8_t { nearest, bilinear, bilinear_aligned_corners };

/// To any height and width, as PyTorch's `interpolate`.
Value upsample(Value x, Pair size, Interpolation mode = Interpolation::nearest);

/// Moves row y right by y, so that diagonals become columns. The width grows by H - 1.
Value skew(Value x);
Value unskew(Value x);

/// Over channels. With `constant`, its exponential joins the sum of exp(x - max).
Value log_softmax(Value x, std::optional<float> constant = {});

enum class Reduction : std::uint8_t { mean, sum, none };

struct LossOptions {
  /// fp32, one for each class; optional.
  Value weight = {};
  /// A label that adds nothing to the loss, its gradient or a mean's divisor.
  std::optional<int> ignore_index = {};
  Reduction reduction = Reduction::mean;
};

// `target` holds one i32 class for each position of `x`: a scalar for (C), (N) for (N,C), (1,H,W)
// for (C,H,W) and (N,1,H,W) for (N,C,H,W). A class out of range makes the loss NaN, and the next
// read-back throws an InputError.

/// `x` holds log-probabilities.
Loss nll(Value x, Value target, const LossOptions& options = {}, float label_smoothing = 0);
/// nll(log_softmax(x)), in one pass.
Loss cross_entropy(Value x, Value target, const LossOptions& options = {},
                   float label_smoothing = 0);

struct Margin {
  /// The power, 1 or 2.
  int p = 1;
  double margin = 1;
};

/// Also takes fp16 and fp64.
Loss multi_margin(Value x, Value target, const LossOptions& options = {}, Margin margin = {});

/// The mean over classes of the squared error against the one-hot label.
Loss one_hot_mse(Value x, Value target, const LossOptions& options = {});
/// The mean squared difference of two values of one type, in fp32. Both get a gradient.
Value mse(Value x, Value target);

}  // namespace wick
