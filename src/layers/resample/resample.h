#pragma once

#include <optional>

#include "backend/builtin_op.h"
#include "layers/resample/sampling.h"

namespace wick {

struct ImageSampling {
  Sampling y;
  Sampling x;

  bool is_identity() const { return y.is_identity() && x.is_identity(); }
};

/// Resamples each input, and lays the results side by side along channels. With one input it is
/// pooling or upsampling, and with samplings that change nothing it is concat; a U-Net's upsampling
/// and concat are one such op.
struct Resample final : BuiltinOp<Resample> {
  Resample(std::string layers, std::vector<ImageSampling> of_each_input)
      : label(std::move(layers)), samplings(std::move(of_each_input)) {}

  std::string name() const override { return label; }
  Types infer(const Types& inputs) const override;
  Values gradient(const Backward& backward) const override;
  Kernel cpu(const KernelRequest& request) const;
  Kernel cuda(const KernelRequest& request) const;

  std::string label;
  std::vector<ImageSampling> samplings;
};

/// dy -> the gradient of the input whose result starts at `first_channel`.
struct ResampleGradient final : BuiltinOp<ResampleGradient> {
  ResampleGradient(ImageSampling forward, TensorType input_type, Index start)
      : sampling(std::move(forward)), input(std::move(input_type)), first_channel(start) {}

  std::string name() const override { return "resample_gradient"; }
  Types infer(const Types& /*inputs*/) const override { return {input}; }
  Kernel cpu(const KernelRequest& request) const;
  Kernel cuda(const KernelRequest& request) const;

  ImageSampling sampling;
  TensorType input;
  Index first_channel;
};

/// Some of a tensor's channels.
struct ChannelRun {
  Value whole;
  Index first_channel;
};

/// For the gradient of an input of concat, where it lies in the gradient of the result.
std::optional<ChannelRun> find_in_concat_gradient(Value gradient);

/// Along one axis, what one output reads. With up to two taps, it is all in one 16-byte load.
struct alignas(16) TapEntry {
  int first;
  int count;
  float weights[2];
};

/// One axis's taps on a device.
struct TapTable {
  TapTable(const std::vector<Taps>& taps, Device device);

  int most = 0;
  Tensor entries;
  /// `most` for each output.
  Tensor weights;
};

}  // namespace wick
