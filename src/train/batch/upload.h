#pragma once

#include <array>

#include "core/backend.h"
#include "io/data/split.h"
#include "wick/tensor.h"

namespace wick {

/// Brings a split from its file to the device, in any order and beside the device's other work.
/// While one staging buffer is uploaded, the host fills the other.
class Upload {
 public:
  /// `pixels` and `masks` have room for the whole split.
  Upload(Split split, Tensor pixels, Tensor masks);

  /// Work that is queued afterwards finds these samples in their places.
  void bring(std::vector<std::int64_t> samples);
  /// It then lets go of its buffers.
  void bring_rest();
  bool is_done() const { return !buffers_[0]; }
  const Split& split() const { return split_; }

 private:
  void send(std::span<const std::int64_t> samples, Staging& staging);

  Split split_;
  Tensor pixels_;
  Tensor masks_;
  std::vector<bool> is_there_;
  std::size_t samples_in_buffer_;
  /// After the tensors, so that uploads end before their targets are freed.
  std::array<std::unique_ptr<Staging>, 2> buffers_;
};

}  // namespace wick
