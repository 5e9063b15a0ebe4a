#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <span>
#include <string>
#include <vector>

// Pictures on the host. Every function here runs on the calling thread, may be called from many
// threads at once, and throws InputError for a file or argument that will not do.

namespace wick {

/// Larger pictures are refused from their header alone. This is 16384x16384.
inline constexpr std::int64_t max_image_pixels = std::int64_t{1} << 28;

struct ImageSize {
  int height = 0;
  int width = 0;

  std::int64_t area() const { return std::int64_t{height} * width; }
  /// Such as "480x640", height first.
  std::string str() const { return std::to_string(height) + "x" + std::to_string(width); }
  bool operator==(const ImageSize&) const = default;
};

/// Rows from the top, without padding, channels last.
template <class Sample>
struct Raster {
  ImageSize size;
  int channels = 1;
  std::vector<Sample> samples = std::vector<Sample>(size.area() * channels);

  std::size_t row_length() const { return static_cast<std::size_t>(size.width) * channels; }
  Sample* row(int y) { return samples.data() + y * row_length(); }
  const Sample* row(int y) const { return samples.data() + y * row_length(); }
  bool operator==(const Raster&) const = default;
};

/// Grey (1 channel) or RGB (3).
using Image = Raster<std::uint8_t>;
/// A class index for each pixel, in one channel.
using Mask = Raster<std::uint16_t>;

struct ReadOptions {
  /// If set, a JPEG may be decoded at 1/2, 1/4 or 1/8 of its size, as long as both sides stay at
  /// least this long. That is faster, and differs slightly from resizing the whole picture.
  int least_side = 0;
};

/// A JPEG or PNG, whatever its name, turned upright by its EXIF orientation. Grey stays grey and
/// all else becomes RGB. Alpha and colour profiles are ignored; 16-bit samples give their top byte.
Image read_image(const std::filesystem::path& path, ReadOptions options = {});
Image read_image(std::span<const std::byte> file, ReadOptions options = {});

struct ImageInfo {
  ImageSize size;
  int channels = 0;
};

/// What `read_image` would give at full size, found without decoding.
ImageInfo read_image_info(const std::filesystem::path& path);
ImageInfo read_image_info(std::span<const std::byte> file);

/// A PNG's palette indices or grey values, unscaled and upright. RGB does if every pixel is grey.
Mask read_mask(const std::filesystem::path& path);
Mask read_mask(std::span<const std::byte> file);

using Colour = std::array<std::uint8_t, 3>;

std::vector<std::byte> encode_png(const Image& image);
/// With a palette, of up to 256 colours, a palette PNG; else grey, in 16 bits if 8 are too few.
std::vector<std::byte> encode_png(const Mask& mask, std::span<const Colour> palette = {});
void write_png(const std::filesystem::path& path, const Image& image);
void write_png(const std::filesystem::path& path, const Mask& mask,
               std::span<const Colour> palette = {});

/// To grey (1) by the ITU-R 601 weights, or to RGB (3).
Image with_channels(Image image, int channels);

/// Both are antialiased, and give the same bytes as Pillow 13's filters of these names.
enum class Filter : std::uint8_t { bilinear, bicubic };

Image resize(const Image& image, ImageSize size, Filter filter = Filter::bilinear);
/// Takes the nearest pixel, so that no new class appears.
Mask resize(const Mask& mask, ImageSize size);

/// Scales the shorter side to `shorter_side` and takes the centre, rounding as torchvision's
/// Resize and CenterCrop do. Only the pixels that are kept are computed.
Image resize_and_crop(const Image& image, int shorter_side, ImageSize crop,
                      Filter filter = Filter::bilinear);
Mask resize_and_crop(const Mask& mask, int shorter_side, ImageSize crop);

}  // namespace wick
