#include "io/data/source.h"

#include <sys/stat.h>

#include <array>
#include <numeric>

namespace wick {
namespace {

template <class Items>
std::uint64_t hash_of(const Items& items) {
  return hash_of_bytes(std::as_bytes(std::span(items)));
}

class MemoryReader final : public SampleReader {
 public:
  explicit MemoryReader(Split split) : split_(std::move(split)) {}

  std::string name(std::int64_t sample) const override { return split_.name(sample); }
  Stamp stamp(std::int64_t sample) const override {
    return {hash_of(split_.image(sample).samples)};
  }
  ImageInfo info(std::int64_t /*sample*/) const override {
    return {split_.image_size(), static_cast<int>(split_.shape.channels())};
  }
  Image image(std::int64_t sample, ReadOptions /*options*/) const override {
    return split_.image(sample);
  }
  Mask mask(std::int64_t sample) const override { return split_.mask(sample); }

 private:
  Split split_;
};

class FileReader final : public SampleReader {
 public:
  FileReader(std::vector<std::string> images, std::vector<std::string> masks)
      : images_(std::move(images)), masks_(std::move(masks)) {}

  std::string name(std::int64_t sample) const override { return images_[sample]; }
  std::string mask_name(std::int64_t sample) const override { return masks_[sample]; }
  Stamp stamp(std::int64_t sample) const override {
    const Stamp image = stamp_of(images_[sample]);
    const Stamp mask = masks_.empty() ? Stamp{} : stamp_of(masks_[sample]);
    return {hash_together(image.hash, mask.hash), image.bytes + mask.bytes};
  }
  ImageInfo info(std::int64_t sample) const override { return read_image_info(images_[sample]); }
  Image image(std::int64_t sample, ReadOptions options) const override {
    return read_image(images_[sample], options);
  }
  Mask mask(std::int64_t sample) const override {
    if (masks_[sample].empty()) throw InputError(images_[sample] + ": it has no mask");
    return read_mask(masks_[sample]);
  }

 private:
  std::vector<std::string> images_;
  std::vector<std::string> masks_;
};

}  // namespace

Stamp stamp_of(const std::filesystem::path& file) {
  struct stat status{};
  if (stat(file.c_str(), &status) != 0) return {};
  // Copying and unpacking can keep the time of modification, but not that of the inode's change.
  const std::array<std::int64_t, 5> facts{status.st_size, status.st_mtim.tv_sec,
                                          status.st_mtim.tv_nsec, status.st_ctim.tv_sec,
                                          status.st_ctim.tv_nsec};
  return {hash_together(hash_of(file.filename().native()), hash_of(facts)), status.st_size};
}

std::uint64_t hash_of_bytes(std::span<const std::byte> bytes) {
  const void* first = bytes.data();
  return std::hash<std::string_view>{}({static_cast<const char*>(first), bytes.size()});
}

std::uint64_t hash_together(std::uint64_t first, std::uint64_t second) {
  return hash_of(std::array{first, second});
}

std::vector<std::int64_t> numbers_below(std::int64_t count) {
  std::vector<std::int64_t> numbers(static_cast<std::size_t>(count));
  std::ranges::iota(numbers, 0);
  return numbers;
}

std::string element_name(const std::filesystem::path& file, std::int64_t sample) {
  return file.string() + "[" + std::to_string(sample) + "]";
}

Source source_in_memory(const std::filesystem::path& origin, const Split& split) {
  return {.origin = origin,
          .reader = std::make_shared<MemoryReader>(split),
          .samples = numbers_below(split.size()),
          .labels = split.labels,
          .is_array = true,
          .whole = split};
}

Source source_of_files(const std::filesystem::path& origin, std::vector<std::string> images,
                       std::vector<std::string> masks) {
  Source source{
      .origin = origin, .samples = numbers_below(std::ssize(images)), .has_masks = !masks.empty()};
  source.reader = std::make_shared<FileReader>(std::move(images), std::move(masks));
  return source;
}

}  // namespace wick
