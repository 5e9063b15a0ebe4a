#include "io/image/raster.h"

namespace wick {

Image with_channels(Image image, int channels) {
  image::require_valid(image);
  if (channels == image.channels) return image;
  if (channels != 1 && channels != 3) {
    throw InputError("an image cannot have " + std::to_string(channels) +
                     " channels; it must have 1 (grey) or 3 (RGB)");
  }
  Image result{image.size, channels};
  const std::uint8_t* from = image.samples.data();
  std::uint8_t* to = result.samples.data();
  const std::int64_t pixels = image.size.area();
  if (channels == 3) {
    for (std::int64_t i = 0; i < pixels; ++i) std::fill_n(to + 3 * i, 3, from[i]);
    return result;
  }
  // 0.299, 0.587 and 0.114 in 16 bits. They sum to one, so grey saved as RGB comes back unchanged.
  for (std::int64_t i = 0; i < pixels; ++i, from += 3) {
    to[i] = (19595 * from[0] + 38470 * from[1] + 7471 * from[2] + 32768) >> 16;
  }
  return result;
}

}  // namespace wick
