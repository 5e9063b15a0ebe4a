#include "train/predict/mask_folder.h"

#include <algorithm>
#include <fstream>

#include "io/data/listing.h"
#include "io/file.h"
#include "wick/error.h"
#include "wick/predictor.h"

namespace wick {
namespace {

namespace fs = std::filesystem;
using namespace std::string_view_literals;

/// A whole PNG text chunk, and its place: right after the signature and the header.
constexpr std::string_view mark = "\0\0\0\x0dtEXtSoftware\0wick\x1f\xf1\x4f\xb5"sv;
constexpr std::size_t mark_offset = 33;

bool is_marked(const fs::path& file) {
  std::error_code ignored;
  if (!is_regular_file(symlink_status(file, ignored))) return false;
  std::string found(mark.size(), ' ');
  std::ifstream(file, std::ios::binary).seekg(mark_offset).read(found.data(), mark.size());
  return found == mark;
}

std::string key_of(const fs::path& path) { return lowercase(resolved(path).string()); }

fs::path create(const fs::path& wanted) {
  std::error_code failure;
  fs::path path = wanted.empty() ? "masks" : wanted;
  for (int number = 2; wanted.empty() && exists(symlink_status(path, failure)); ++number) {
    path = "masks-" + std::to_string(number);
  }
  create_directories(path, failure);
  if (failure) throw InputError(path.string() + ": cannot create the folder: " + failure.message());
  return path;
}

}  // namespace

Colour class_colour(std::int64_t index) {
  constexpr std::array<std::uint32_t, 16> first{
      0x4f9de8, 0xe8603c, 0xf5d327, 0x7b4fc9, 0xf291c5, 0x2fa84f, 0x19d3c5, 0x9c6234,
      0x1f3fa8, 0xd11f6f, 0xb5e655, 0xff9f1c, 0x0f6e6e, 0xc9c2f5, 0x808080, 0x7d1128};
  // An odd factor gives each further class a colour of its own, far from its neighbours'.
  const auto rgb = index < std::ssize(first) ? first[index] : index * 0x9e3779;
  return {static_cast<std::uint8_t>(rgb >> 16), static_cast<std::uint8_t>(rgb >> 8),
          static_cast<std::uint8_t>(rgb)};
}

MaskFolder::MaskFolder(const fs::path& path, std::int64_t classes)
    : path_(create(path)), resolved_(resolved(path_)) {
  if (classes > 256) return;
  for (std::int64_t i = 0; i < classes; ++i) palette_.push_back(class_colour(i));
}

bool MaskFolder::holds_mask(const fs::path& file) const {
  const fs::path full = resolved(file);
  return std::ranges::mismatch(resolved_, full).in1 == resolved_.end() && is_marked(file);
}

void MaskFolder::protect(const fs::path& input, const fs::path& name) {
  taken_.insert(key_of(input));
  for (fs::path folder = name.parent_path(); !folder.empty(); folder = folder.parent_path()) {
    if (!taken_.insert(key_of(path_ / folder)).second) break;
  }
}

bool MaskFolder::try_claim(const fs::path& name) {
  std::error_code ignored;
  const fs::path path = path_ / name;
  if (exists(symlink_status(path, ignored)) && !is_marked(path)) return false;
  return taken_.insert(key_of(path)).second;
}

fs::path MaskFolder::claim(const fs::path& name) {
  fs::path place = fs::path(name).replace_extension(".png");
  while (!try_claim(place)) {
    const int number = ++last_number_[key_of(path_ / name)];
    place = name.string() + (number > 1 ? "-" + std::to_string(number) : "") + ".png";
  }
  return path_ / place;
}

void MaskFolder::write(const fs::path& claimed, const Mask& mask) const {
  const std::vector<std::byte> png = encode_png(mask, palette_);
  const std::string_view bytes(reinterpret_cast<const char*>(png.data()), png.size());
  std::error_code reported_by_the_write;
  create_directories(claimed.parent_path(), reported_by_the_write);
  write_atomically(claimed, {bytes.substr(0, mark_offset), mark, bytes.substr(mark_offset)},
                   Durable::no);
}

}  // namespace wick
