#pragma once

#include <csetjmp>
#include <span>
#include <string>

#include "wick/error.h"
#include "wick/image.h"

namespace wick::image {

ImageInfo jpeg_info(std::span<const std::byte> file);
Image decode_jpeg(std::span<const std::byte> file, int least_side);

ImageInfo png_info(std::span<const std::byte> file);
Image decode_png(std::span<const std::byte> file);
Mask decode_png_mask(std::span<const std::byte> file);

/// Turns the long jump by which libjpeg and libpng report errors into an exception.
class ErrorTrap {
 public:
  explicit ErrorTrap(const char* format) : format_(format) {}

  /// A jump skips destructors, so `calls` must have no local that needs one.
  template <class Calls>
  void run(const Calls& calls) {
    if (setjmp(landing_) != 0) {
      throw InputError(std::string("cannot decode the ") + format_ + ": " + reason_);
    }
    calls();
  }

  [[noreturn]] void fail(const char* reason) {
    reason_ = reason;
    std::longjmp(landing_, 1);
  }

  static constexpr const char* truncated = "the file is cut short";

 private:
  const char* format_;
  std::string reason_;
  std::jmp_buf landing_{};
};

}  // namespace wick::image
