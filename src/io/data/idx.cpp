#include <fmt/format.h>
#include <fmt/ranges.h>
#include <zlib.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <memory>
#include <span>

#include "io/data/formats.h"

namespace wick {
namespace {

namespace fs = std::filesystem;

constexpr std::uint8_t unsigned_bytes = 0x08;
constexpr double largest_contents = 16.0 * (1 << 30);

class IdxFile {
 public:
  explicit IdxFile(const fs::path& path)
      : name_(path.string()), file_(gzopen(path.c_str(), "rb"), gzclose) {
    if (!file_) fail("cannot read the file: " + std::generic_category().message(errno));
    gzbuffer(file_.get(), 1 << 18);
    const std::array<std::uint8_t, 4> magic = header_word();
    if (magic[0] != 0 || magic[1] != 0 || magic[2] != unsigned_bytes) {
      fail(fmt::format("it starts with {:02x}, but an IDX file of bytes starts with 00 00 08",
                       fmt::join(magic, " ")));
    }
    double bytes = 1;
    for (int axis = 0; axis < magic[3]; ++axis) {
      std::int64_t size = 0;
      for (const std::uint8_t byte : header_word()) size = size << 8 | byte;
      if (size == 0) fail("it is empty: its header gives a size of 0");
      sizes_.push_back(size);
      bytes *= static_cast<double>(size);
    }
    if (bytes > largest_contents) fail(describe_sizes() + ", which is above the limit of 16 GiB");
    bytes_ = static_cast<std::size_t>(bytes);
    if (!sizes_.empty() && !is_within_array_limit(sizes_[0], std::int64_t(bytes_) / sizes_[0])) {
      fail(describe_sizes() + ", but " + array_limit);
    }
  }

  const std::vector<std::int64_t>& sizes() const { return sizes_; }
  std::string describe_sizes() const {
    return fmt::format("its header gives the size {}", fmt::join(sizes_, "x"));
  }

  std::vector<std::uint8_t> contents() {
    // Memory is touched only as bytes arrive, so a header that lies costs nothing.
    constexpr std::size_t chunk = 1 << 20;
    constexpr std::size_t trusted = 1 << 28;
    std::vector<std::uint8_t> values;
    values.reserve(std::min(bytes_, trusted));
    while (values.size() < bytes_) {
      const std::size_t done = values.size();
      values.resize(std::min(bytes_, done + chunk));
      const std::size_t found = done + read(std::span(values).subspan(done));
      if (found < values.size()) {
        fail(fmt::format("it is truncated: {}, but only {} of those {} bytes follow",
                         describe_sizes(), found, bytes_));
      }
    }
    // Reading on also makes zlib compare its checksum.
    std::array<std::uint8_t, 1> extra{};
    if (read(extra) > 0) fail(describe_sizes() + ", but more bytes than that follow");
    if (ended_early_) fail("it is truncated: the gzip checksum is missing");
    return values;
  }

  [[noreturn]] void fail(const std::string& message) const {
    throw InputError(name_ + ": " + message);
  }

 private:
  std::size_t read(std::span<std::uint8_t> target) {
    const int count = gzread(file_.get(), target.data(), static_cast<unsigned>(target.size()));
    int status = Z_OK;
    // zlib's message starts with the file's name. The next read may clear the status.
    const std::string message = gzerror(file_.get(), &status);
    if (count < 0) throw InputError(message + "; it is damaged");
    ended_early_ |= status == Z_BUF_ERROR;
    return static_cast<std::size_t>(count);
  }

  std::array<std::uint8_t, 4> header_word() {
    std::array<std::uint8_t, 4> word{};
    if (read(word) < word.size()) fail("it is truncated: it ends within the IDX header");
    return word;
  }

  std::string name_;
  std::unique_ptr<gzFile_s, int (*)(gzFile)> file_;
  std::vector<std::int64_t> sizes_;
  std::size_t bytes_ = 0;
  bool ended_early_ = false;
};

/// Empty if there is none. Unpacking MNIST's archives on Windows puts a dot before "idx".
fs::path find_file(const fs::path& folder, const std::string& stem, int axes) {
  for (const char* suffix : {"", ".gz"}) {
    for (const char separator : {'-', '.'}) {
      fs::path path = folder / fmt::format("{}{}idx{}-ubyte{}", stem, separator, axes, suffix);
      if (std::error_code ignored; fs::is_regular_file(path, ignored)) return path;
    }
  }
  return {};
}

fs::path require_file(const fs::path& folder, const std::string& stem, int axes) {
  fs::path path = find_file(folder, stem, axes);
  if (!path.empty()) return path;
  throw InputError(fmt::format("{}-idx{}-ubyte: the file is missing, and so is its .gz",
                               (folder / stem).string(), axes));
}

}  // namespace

fs::path locate_idx(const fs::path& folder, Part part) {
  if (part == Part::val) return {};
  const std::string prefix = part == Part::train ? "train" : "t10k";
  const std::string images = prefix + "-images";
  const std::string labels = prefix + "-labels";
  if (find_file(folder, images, 3).empty() && find_file(folder, labels, 1).empty()) return {};
  require_file(folder, labels, 1);
  return require_file(folder, images, 3);
}

Source read_idx(const fs::path& file, Findings& /*findings*/) {
  const std::string name = file.filename().string();
  IdxFile images(file);
  IdxFile labels(
      require_file(file.parent_path(), name.substr(0, name.rfind("-images")) + "-labels", 1));
  const std::vector<std::int64_t>& sizes = images.sizes();
  if (sizes.size() != 3 && sizes.size() != 4) {
    images.fail(images.describe_sizes() + ", but images are NxHxW or NxHxWxC");
  }
  if (labels.sizes() != std::vector{sizes[0]}) {
    labels.fail(fmt::format("{}, but there must be one label for each of the {} images in {}",
                            labels.describe_sizes(), sizes[0], name));
  }
  const std::vector<std::uint8_t> classes = labels.contents();
  Split split({sizes[0], sizes.size() == 4 ? sizes[3] : 1, sizes[1], sizes[2]}, images.contents(),
              {classes.begin(), classes.end()});
  split.name = [file](std::int64_t sample) { return element_name(file, sample); };
  return source_in_memory(file, split);
}

}  // namespace wick
