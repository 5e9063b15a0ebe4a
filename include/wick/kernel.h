#pragma once

#include <functional>
#include <string>
#include <vector>

#include "wick/device.h"
#include "wick/shape.h"

namespace wick {

/// The addresses that one kernel works on. They never change after compiling. Inputs and outputs
/// that are left out are null; all others start on, and are padded to, a multiple of 256 bytes.
struct Buffers {
  std::vector<void*> inputs;
  std::vector<void*> outputs;
  void* workspace = nullptr;
  /// The cudaStream_t to launch in, on a GPU.
  void* stream = nullptr;

  template <class T>
  T* in(std::size_t index) const {
    return static_cast<T*>(inputs[index]);
  }
  template <class T>
  T* out(std::size_t index) const {
    return static_cast<T*>(outputs[index]);
  }
  template <class T>
  T* scratch(std::size_t byte_offset = 0) const {
    return static_cast<T*>(static_cast<void*>(static_cast<std::byte*>(workspace) + byte_offset));
  }
};

/// One op, prepared for one device and one set of types.
struct Kernel {
  /// Must neither allocate nor wait: on a GPU it is recorded once and replayed.
  std::function<void(const Buffers&)> run;
  /// Bytes of scratch memory. Its contents do not last from one run to the next.
  std::size_t workspace = 0;
  /// Optional. Called once before the first run, for set-up that needs the addresses.
  std::function<void(const Buffers&)> bind = {};
  /// Which of several implementations this is.
  std::string variant = {};
};

/// Picks one of an op's implementations by name, in place of timing them.
using VariantChooser = std::function<std::string(const std::vector<std::string>& variants)>;

struct KernelRequest {
  Device device;
  Types inputs;
  /// An optional output that nothing reads has the dtype `none`.
  Types outputs;
  VariantChooser choose_variant = {};
};

}  // namespace wick
