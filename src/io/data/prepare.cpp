#include <algorithm>

#include "core/portable.h"
#include "wick/data_config.h"

namespace wick {
namespace {

/// The least length of the shorter side at which the picture covers the crop and its margin.
int covering_side(ImageSize picture, const DataConfig& data) {
  const Index shorter = std::min(picture.height, picture.width);
  const auto needed = [&](Index crop, Index side) {
    // Rounded down, as timm does.
    const auto with_margin = static_cast<Index>(static_cast<double>(crop) / data.crop_fraction);
    return ceil_div(with_margin * shorter, side);
  };
  return static_cast<int>(
      std::max(needed(data.height, picture.height), needed(data.width, picture.width)));
}

}  // namespace

Image prepare(Image image, const DataConfig& data) {
  const auto channels = static_cast<int>(data.channels);
  // Grey is resized before it is tripled, which gives the same bytes for a third of the work.
  if (image.channels > channels) image = with_channels(std::move(image), channels);
  if (image.size != data.size() || data.crop_fraction < 1) {
    image = data.resize == "stretch" ? resize(image, data.size(), data.interpolation)
                                     : resize_and_crop(image, covering_side(image.size, data),
                                                       data.size(), data.interpolation);
  }
  if (image.channels == channels) return image;
  return with_channels(std::move(image), channels);
}

}  // namespace wick
