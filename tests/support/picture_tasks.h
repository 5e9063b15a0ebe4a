#pragma once

// Two small tasks in folders of PNGs, which their nets learn in a moment.

#include <random>

#include "support/scratch.h"
#include "wick/image.h"

namespace wick::test {

/// Noisy, with each pixel bright in the channel that its class gives.
inline Image picture_of(const Mask& classes, unsigned seed = 0) {
  std::mt19937 random(seed);
  Image image{classes.size, 3};
  for (std::size_t i = 0; i < image.samples.size(); ++i) {
    image.samples[i] = random() % 64 + (classes.samples[i / 3] == i % 3 ? 160 : 0);
  }
  return image;
}

/// The left half is the class `left`, and the right half `right`.
inline Mask halves(ImageSize size, int left, int right) {
  Mask mask{size};
  for (int i = 0; i < size.area(); ++i) {
    mask.samples[i] = i % size.width < size.width / 2 ? left : right;
  }
  return mask;
}

template <class Picture>
std::filesystem::path save(const std::filesystem::path& path, const Picture& picture) {
  create_directories(path.parent_path());
  write_png(path, picture);
  return path;
}

/// In the order of the channels, which is also that of their bytes.
inline const std::array<std::string, 3> awkward_classes{"<script>alert(1)", "a \"b\" & 'c'",
                                                        "z\x1b[2J"};

/// Pictures of mixed sizes in colours/. The test picture "<!--odd.png" is filed under the first
/// class, but shows the second.
inline std::filesystem::path write_colour_task(const Scratch& folder) {
  for (int i = 0; i < 60; ++i) {
    save(folder / "colours" / (i < 48 ? "train" : "test") / awkward_classes[i % 3] /
             (std::to_string(i) + ".png"),
         picture_of(halves({9 + i % 7, 20 - i % 5}, i % 3, i % 3), i));
  }
  save(folder / "colours/test" / awkward_classes[0] / "<!--odd.png",
       picture_of(halves({8, 8}, 1, 1)));
  return folder.write("colours.json", R"({
    "data": {"path": "colours", "size": [8, 8], "crop_fraction": 0.8},
    "model": [{"type": "flatten"}, {"type": "linear", "features": 3}],
    "optimizer": {"type": "sgd", "lr": 0.003},
    "train": {"epochs": 4, "batch_size": 6, "precision": "fp32"}
  })");
}

/// Pictures with masks in halves/. The first test mask is wrong in its right half.
inline std::filesystem::path write_mask_task(const Scratch& folder) {
  for (int i = 0; i < 29; ++i) {
    const std::filesystem::path split = folder / "halves" / (i < 24 ? "train" : "test");
    const std::string name = std::to_string(i) + ".png";
    Mask mask = halves({8, 12}, i % 3, (i + 1) % 3);
    save(split / "images" / name, picture_of(mask, i));
    if (i == 24) mask = halves(mask.size, 0, 0);
    mask.samples.front() = mask.samples.back() = 255;
    save(split / "masks" / name, mask);
  }
  return folder.write("halves.json", R"({
    "data": {"path": "halves"},
    "model": [{"type": "conv", "channels": 3, "kernel": 1}],
    "loss": {"type": "cross_entropy", "ignore_index": 255},
    "optimizer": {"type": "sgd", "lr": 0.5},
    "train": {"epochs": 4, "batch_size": 3}
  })");
}

}  // namespace wick::test
