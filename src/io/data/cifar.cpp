#include <fmt/format.h>

#include <algorithm>
#include <iterator>
#include <sstream>

#include "io/data/formats.h"
#include "io/file.h"

namespace wick {
namespace {

namespace fs = std::filesystem;

constexpr std::int64_t side = 32;
constexpr std::size_t plane = side * side;
constexpr std::size_t largest_file = std::size_t{1} << 31;

/// Empty if the file is not there.
std::vector<std::string> read_names(const fs::path& file) {
  if (std::error_code ignored; !exists(file, ignored)) return {};
  std::istringstream words(read_file(file, 1 << 20));
  return {std::istream_iterator<std::string>(words), {}};
}

/// A record is its labels, of which the last is the finest, and then three planes.
void append_records(const fs::path& file, std::size_t label_bytes,
                    std::vector<std::uint8_t>& pixels, std::vector<std::int32_t>& labels) {
  const std::string bytes = read_file(file, largest_file);
  const std::size_t record = label_bytes + 3 * plane;
  if (bytes.empty() || bytes.size() % record != 0) {
    throw InputError(fmt::format(
        "{}: it is truncated or no CIFAR file: it has {} bytes, but each image takes {}",
        file.string(), bytes.size(), record));
  }
  std::size_t to = pixels.size();
  pixels.resize(to + bytes.size() / record * 3 * plane);
  for (std::size_t first = label_bytes; first < bytes.size(); first += record) {
    labels.push_back(static_cast<std::uint8_t>(bytes[first - 1]));
    for (std::size_t at = first; at < first + plane; ++at) {
      for (std::size_t c = 0; c < 3; ++c) pixels[to++] = bytes[at + c * plane];
    }
  }
}

}  // namespace

fs::path locate_cifar(const fs::path& folder, Part part) {
  if (part == Part::val) return {};
  const Paths entries = list_folder(folder);
  const fs::path unpacked = find_entry(entries, {"cifar-10-batches-bin", "cifar-100-binary"});
  if (!unpacked.empty()) return locate_cifar(unpacked, part);
  return part == Part::train ? find_entry(entries, {"data_batch_1.bin", "train.bin"})
                             : find_entry(entries, {"test_batch.bin", "test.bin"});
}

Source read_cifar(const fs::path& file, Findings& /*findings*/) {
  const fs::path folder = file.parent_path();
  const std::string name = lowercase(file.filename().string());
  const bool has_ten = name.contains("_batch");
  Paths files{file};
  for (int batch = 2; name == "data_batch_1.bin" && batch <= 5; ++batch) {
    files.push_back(folder / fmt::format("data_batch_{}.bin", batch));
  }

  std::vector<std::uint8_t> pixels;
  std::vector<std::int32_t> labels;
  std::vector<std::int64_t> starts;
  for (const fs::path& each : files) {
    starts.push_back(std::ssize(labels));
    append_records(each, has_ten ? 1 : 2, pixels, labels);
  }
  Split split({std::ssize(labels), 3, side, side}, std::move(pixels), labels);
  split.name = [files, starts](std::int64_t sample) {
    const auto start = std::ranges::upper_bound(starts, sample) - 1;
    return element_name(files[start - starts.begin()], sample - *start);
  };
  Source source = source_in_memory(file, split);

  const fs::path names = folder / (has_ten ? "batches.meta.txt" : "fine_label_names.txt");
  source.label_names = read_names(names);
  const auto largest = std::ranges::max_element(labels);
  if (!source.label_names.empty() && *largest >= std::ssize(source.label_names)) {
    throw InputError(fmt::format("{} has the label {}, but {} names only {} classes",
                                 split.name(largest - labels.begin()), *largest, names.string(),
                                 source.label_names.size()));
  }
  return source;
}

}  // namespace wick
