#include <gmock/gmock.h>

#include <numeric>

#include "image_files.h"
#include "wick/error.h"

namespace wick::test {
namespace {

using ::testing::ElementsAre;

// The expected bytes are those of Pillow 13's Image.resize.
TEST(Resize, MatchesPillow) {
  Image image{{4, 5}};
  for (int i = 0; i < 20; ++i) image.samples[i] = (37 * i * i + 11) % 256;
  EXPECT_THAT(resize(image, {2, 3}).samples, ElementsAre(83, 97, 115, 111, 156, 121));
  EXPECT_THAT(resize(image, {2, 3}, Filter::bicubic).samples,
              ElementsAre(81, 89, 115, 112, 162, 123));
  EXPECT_THAT(resize(image, {1, 7}).samples, ElementsAre(118, 91, 93, 150, 130, 119, 114));
  EXPECT_THAT(resize(image, {1, 7}, Filter::bicubic).samples,
              ElementsAre(120, 85, 86, 150, 132, 116, 112));
}

Image channel_of(const Image& rgb, int channel) {
  Image grey{rgb.size};
  for (std::size_t i = 0; i < grey.samples.size(); ++i)
    grey.samples[i] = rgb.samples[3 * i + channel];
  return grey;
}

TEST(Resize, ChannelsResizeAsGreyImagesDo) {
  std::mt19937 random(2);
  const auto side = [&] { return static_cast<int>(1 + random() % 40); };
  for (int trial = 0; trial < 60; ++trial) {
    const Image image = noise({side(), side()}, 3, trial);
    const ImageSize size{side(), side()};
    const Filter filter = trial % 2 == 0 ? Filter::bilinear : Filter::bicubic;
    EXPECT_EQ(channel_of(resize(image, size, filter), trial % 3),
              resize(channel_of(image, trial % 3), size, filter));
  }
}

TEST(Resize, CropIsTheCentreOfTheWholeResize) {
  // 37 * 10 / 21 rounds down to 17; the margins 2.5 and 5.5 round to 2 and 6.
  const Image image = noise({21, 37}, 3);
  const Image whole = resize(image, {10, 17}, Filter::bicubic);
  Image expected{{5, 6}, 3};
  for (int y = 0; y < 5; ++y) std::copy_n(whole.row(2 + y) + 6 * 3, 6 * 3, expected.row(y));
  EXPECT_EQ(resize_and_crop(image, 10, {5, 6}, Filter::bicubic), expected);
}

TEST(Resize, MasksTakeTheNearestPixel) {
  Mask mask{{2, 6}};
  std::ranges::iota(mask.samples, 1000);
  EXPECT_THAT(resize(mask, {3, 2}).samples, ElementsAre(1001, 1004, 1007, 1010, 1007, 1010));
  EXPECT_THAT(resize_and_crop(mask, 2, {2, 2}).samples, ElementsAre(1002, 1003, 1008, 1009));
}

TEST(Resize, RefusesWhatCannotBeDone) {
  const Image image = noise({4, 4}, 3);
  EXPECT_THROW(resize(image, {0, 4}), InputError);
  EXPECT_THROW(resize(image, {100000, 100000}), InputError);
  EXPECT_THROW(resize_and_crop(image, 4, {5, 5}), InputError);
  EXPECT_THROW(resize(Image{{4, 4}, 3, {1, 2, 3}}, {2, 2}), InputError);
}

}  // namespace
}  // namespace wick::test
