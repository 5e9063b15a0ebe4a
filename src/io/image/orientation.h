#pragma once

#include <span>

#include "wick/image.h"

namespace wick::image {

/// How stored pixels are turned to stand upright.
struct Orientation {
  /// From EXIF data that starts at its TIFF header. Damaged data turns nothing, as in viewers.
  static Orientation from_exif(std::span<const std::byte> tiff);

  ImageSize upright(ImageSize stored) const {
    return transposed ? ImageSize{stored.width, stored.height} : stored;
  }
  Image upright(Image stored) const;

  bool transposed = false;
  /// Whether the stored rows, and the stored columns, are read from the last to the first.
  bool rows_reversed = false;
  bool columns_reversed = false;
};

}  // namespace wick::image
