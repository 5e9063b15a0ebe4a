#include <png.h>

#include "io/file.h"
#include "io/image/raster.h"

namespace wick {
namespace {

std::vector<std::byte> encode(ImageSize size, png_uint_32 format, const void* samples,
                              std::span<const Colour> palette = {}) {
  png_image png{.version = PNG_IMAGE_VERSION,
                .width = static_cast<png_uint_32>(size.width),
                .height = static_cast<png_uint_32>(size.height),
                .format = format,
                .colormap_entries = static_cast<png_uint_32>(palette.size())};
  png_alloc_size_t bytes = PNG_IMAGE_PNG_SIZE_MAX(png);
  std::vector<std::byte> file(bytes);
  if (png_image_write_to_memory(&png, file.data(), &bytes, 0, samples, 0, palette.data()) == 0) {
    throw Error(std::string("cannot encode the PNG: ") + png.message);
  }
  file.resize(bytes);
  file.shrink_to_fit();
  return file;
}

void write(const std::filesystem::path& path, std::span<const std::byte> file) {
  write_atomically(path,
                   {std::string_view(reinterpret_cast<const char*>(file.data()), file.size())});
}

}  // namespace

std::vector<std::byte> encode_png(const Image& image) {
  image::require_valid(image);
  return encode(image.size, image.channels == 1 ? PNG_FORMAT_GRAY : PNG_FORMAT_RGB,
                image.samples.data());
}

std::vector<std::byte> encode_png(const Mask& mask, std::span<const Colour> palette) {
  image::require_valid(mask);
  constexpr std::size_t byte_values = 256;
  const std::size_t largest = std::ranges::max(mask.samples);
  if (!palette.empty() && (largest >= palette.size() || palette.size() > byte_values)) {
    throw InputError("a palette of " + std::to_string(palette.size()) +
                     " colours cannot show a mask with class " + std::to_string(largest) +
                     "; it must have a colour for each class, and at most 256");
  }
  if (largest >= byte_values) return encode(mask.size, PNG_FORMAT_LINEAR_Y, mask.samples.data());
  const std::vector<std::uint8_t> narrow(mask.samples.begin(), mask.samples.end());
  return encode(mask.size, palette.empty() ? PNG_FORMAT_GRAY : PNG_FORMAT_RGB_COLORMAP,
                narrow.data(), palette);
}

void write_png(const std::filesystem::path& path, const Image& image) {
  write(path, encode_png(image));
}

void write_png(const std::filesystem::path& path, const Mask& mask,
               std::span<const Colour> palette) {
  write(path, encode_png(mask, palette));
}

}  // namespace wick
