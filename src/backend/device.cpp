#include "wick/device.h"

#include <charconv>

#include "backend/backends.h"
#include "wick/error.h"

namespace wick {
namespace {

void require_present(Device device) {
  const int count = cuda_device_count();
  if (device.index >= 0 && device.index < count) return;
  const std::string found = !has_cuda    ? "this build of wick has no CUDA"
                            : count == 0 ? "no GPU with a working driver was found"
                                         : "the last GPU is " + Device::cuda(count - 1).str();
  throw InputError("cannot use " + device.str() + ": " + found + "; \"cpu\" always works");
}

}  // namespace

Device Device::parse(std::string_view text) {
  if (text == "cpu") return cpu();
  if (text == "auto") return cuda_device_count() > 0 ? cuda() : cpu();
  Device device = cuda();
  bool valid = text == "cuda";
  if (constexpr std::string_view prefix = "cuda:"; text.starts_with(prefix)) {
    const char* end = text.data() + text.size();
    const auto [stop, error] = std::from_chars(text.data() + prefix.size(), end, device.index);
    valid = error == std::errc{} && stop == end;
  }
  if (!valid) {
    throw InputError("the device \"" + std::string(text) + "\" is not auto, cpu, cuda or cuda:N");
  }
  require_present(device);
  return device;
}

std::string Device::str() const { return is_cuda() ? "cuda:" + std::to_string(index) : "cpu"; }

int cuda_device_count() {
  if constexpr (has_cuda) return cuda::device_count();
  return 0;
}

Backend& backend_of(Device device) {
  if (device.is_cuda()) {
    require_present(device);
    if constexpr (has_cuda) return cuda::backend(device.index);
  }
  return cpu::backend();
}

std::string describe(Device device) { return backend_of(device).description(); }

DType fastest_dtype(Device device) { return backend_of(device).fastest_dtype(); }

void synchronize(Device device) { backend_of(device).synchronize(); }

}  // namespace wick
