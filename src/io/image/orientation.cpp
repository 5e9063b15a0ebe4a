#include "io/image/orientation.h"

#include <algorithm>

namespace wick::image {
namespace {

/// The orientation tag of the first directory, or 0.
std::size_t orientation_tag(std::span<const std::byte> tiff) {
  const auto number = [&](std::size_t at, std::size_t bytes) {
    std::size_t value = 0;
    if (at + bytes > tiff.size()) return value;
    const bool big_endian = tiff[0] == std::byte{'M'};
    for (std::size_t i = 0; i < bytes; ++i) {
      value =
          value << 8 | std::to_integer<std::size_t>(tiff[at + (big_endian ? i : bytes - 1 - i)]);
    }
    return value;
  };
  constexpr std::size_t tiff_magic = 42;
  constexpr std::size_t orientation = 0x112;
  constexpr std::size_t long_type = 4;
  constexpr std::size_t entry_bytes = 12;
  if (number(2, 2) != tiff_magic) return 0;
  const std::size_t directory = number(4, 4);
  for (std::size_t i = 0; i < number(directory, 2); ++i) {
    const std::size_t entry = directory + 2 + i * entry_bytes;
    if (number(entry, 2) == orientation) {
      return number(entry + 8, number(entry + 2, 2) == long_type ? 4 : 2);
    }
  }
  return 0;
}

}  // namespace

Orientation Orientation::from_exif(std::span<const std::byte> tiff) {
  switch (orientation_tag(tiff)) {
    case 2: return {.columns_reversed = true};
    case 3: return {.rows_reversed = true, .columns_reversed = true};
    case 4: return {.rows_reversed = true};
    case 5: return {.transposed = true};
    case 6: return {.transposed = true, .rows_reversed = true};
    case 7: return {.transposed = true, .rows_reversed = true, .columns_reversed = true};
    case 8: return {.transposed = true, .columns_reversed = true};
    default: return {};
  }
}

Image Orientation::upright(Image stored) const {
  if (!transposed && !rows_reversed && !columns_reversed) return stored;
  Image result{upright(stored.size), stored.channels};
  const std::ptrdiff_t channels = stored.channels;
  const std::uint8_t* origin = stored.row(rows_reversed ? stored.size.height - 1 : 0) +
                               (columns_reversed ? stored.row_length() - channels : 0);
  std::ptrdiff_t down = (rows_reversed ? -channels : channels) * stored.size.width;
  std::ptrdiff_t right = columns_reversed ? -channels : channels;
  if (transposed) std::swap(down, right);

  // In strips, so that the stored rows which a quarter turn walks across stay in the cache.
  constexpr int strip = 64;
  const auto [height, width] = result.size;
  for (int first = 0; first < width; first += strip) {
    const int last = std::min(first + strip, width);
    for (int y = 0; y < height; ++y) {
      std::uint8_t* to = result.row(y);
      for (std::ptrdiff_t c = 0; c < channels; ++c) {
        const std::uint8_t* from = origin + y * down + c;
        for (int x = first; x < last; ++x) to[x * channels + c] = from[x * right];
      }
    }
  }
  return result;
}

}  // namespace wick::image
