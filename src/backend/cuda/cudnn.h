#pragma once

// A thin wrapper over cuDNN's graph API.

#include <cudnn_graph.h>

#include <memory>
#include <span>
#include <vector>

#include "backend/cuda/tuner.h"

namespace wick::cuda::cudnn {

/// Owns a backend descriptor, and keeps alive those that were set on it.
class Descriptor {
 public:
  explicit Descriptor(cudnnBackendDescriptorType_t type);

  template <class T>
  Descriptor& set(cudnnBackendAttributeName_t name, cudnnBackendAttributeType_t type,
                  const std::vector<T>& values) {
    return set_raw(name, type, std::ssize(values), values.data());
  }
  Descriptor& set(cudnnBackendAttributeName_t name, const std::vector<std::int64_t>& values) {
    return set(name, CUDNN_TYPE_INT64, values);
  }
  Descriptor& link(cudnnBackendAttributeName_t name, const std::vector<Descriptor>& parts);
  Descriptor& finalize();
  /// False where cuDNN does not support what was described.
  bool try_finalize();

  template <class T>
  std::vector<T> get(cudnnBackendAttributeName_t name, cudnnBackendAttributeType_t type,
                     std::size_t most = 1) const {
    std::vector<T> values(most);
    values.resize(get_raw(name, type, most, values.data()));
    return values;
  }
  std::vector<Descriptor> parts(cudnnBackendAttributeName_t name, cudnnBackendDescriptorType_t type,
                                std::size_t most = 1) const;

  cudnnBackendDescriptor_t raw() const { return raw_.get(); }

 private:
  Descriptor& set_raw(cudnnBackendAttributeName_t name, cudnnBackendAttributeType_t type,
                      std::int64_t count, const void* values);
  std::size_t get_raw(cudnnBackendAttributeName_t name, cudnnBackendAttributeType_t type,
                      std::size_t most, void* values) const;

  std::vector<Descriptor> linked_;
  std::shared_ptr<void> raw_;
};

/// An operation's tensors are its two inputs and its output, in that order.
enum class Operand : std::uint8_t { first_input = 1, second_input, output };

/// A channels-last tensor of rank 4.
Descriptor tensor(Operand operand, const TensorType& type);

/// The deterministic engines for an operation. Nothing is loaded or described until it is needed.
/// `may_compile` admits those that cost every run a compilation at start-up.
KernelFamily engines(const KernelRequest& request, bool may_compile,
                     std::function<Descriptor()> describe_operation);

}  // namespace wick::cuda::cudnn
