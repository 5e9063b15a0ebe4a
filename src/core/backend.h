#pragma once

#include <functional>
#include <memory>
#include <span>
#include <vector>

#include "core/fault.h"
#include "wick/kernel.h"

namespace wick {

/// A kernel with its addresses and its place among parallel lanes.
struct Step {
  Kernel kernel;
  Buffers buffers;
  /// Lane 0 is the critical path. Steps of one lane run in order.
  std::size_t lane = 0;
  /// Earlier steps of other lanes that must finish first.
  std::vector<std::size_t> waits = {};
};

/// Host memory from which uploads run beside the device's other work.
class Staging {
 public:
  virtual ~Staging() = default;

  /// Waits until earlier uploads have read it.
  virtual std::span<std::byte> buffer() = 0;
  /// Queues a part of the buffer, to go once the work before the last `release_targets` is done.
  virtual void upload(void* target, std::span<const std::byte> part) = 0;
  /// Makes the device's later work wait for the uploads so far.
  virtual void await_uploads() = 0;
  /// Says that only the work queued so far still uses what later uploads overwrite.
  virtual void release_targets() = 0;
};

/// What the core needs of a device. It knows no op.
class Backend {
 public:
  virtual ~Backend() = default;

  virtual std::shared_ptr<void> allocate(std::size_t bytes) = 0;
  virtual void fill(void* target, std::uint8_t byte, std::size_t bytes) = 0;
  virtual void upload(void* target, std::span<const std::byte> source) = 0;
  virtual std::unique_ptr<Staging> stage(std::size_t bytes) = 0;
  /// The most that one split of the data may take of the device's memory.
  virtual std::size_t room_for_data() = 0;
  /// Synchronizes.
  virtual void download(std::span<std::byte> target, const void* source) = 0;
  /// Throws the fault, if one was raised.
  virtual void synchronize() = 0;
  /// Readable by the host and writable by kernels.
  virtual Fault* fault() = 0;

  /// Returns what runs the steps a given number of times. They must outlive it.
  virtual std::function<void(std::int64_t)> record(std::span<Step> steps, bool capture) = 0;
  /// The seconds that one run of the step takes when it is repeated.
  virtual double time(Step& step) = 0;

  virtual std::string description() const = 0;
  virtual DType fastest_dtype() const = 0;
};

/// Starts the device on first use.
Backend& backend_of(Device device);

constexpr std::size_t buffer_alignment = 256;

constexpr std::size_t align_buffer(std::size_t bytes) {
  return (bytes + buffer_alignment - 1) / buffer_alignment * buffer_alignment;
}

}  // namespace wick
