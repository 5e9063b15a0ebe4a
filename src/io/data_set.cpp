#include "io/data_set.h"

#include <fmt/format.h>

#include <cmath>
#include <future>

#include "io/idx.h"
#include "wick/error.h"

namespace wick {
namespace {

namespace fs = std::filesystem;

fs::file_type type_of(const fs::path& path) {
  std::error_code failure;
  const fs::file_type type = fs::status(path, failure).type();
  if (failure) throw InputError(path.string() + ": cannot read the data: " + failure.message());
  return type;
}

SplitFiles require_split(const fs::path& folder, const std::string& prefix) {
  if (auto files = find_idx_split(folder, prefix)) return *files;
  throw InputError(fmt::format(
      "{0}: the folder must hold {1}-images-idx3-ubyte and {1}-labels-idx1-ubyte, gzipped or not",
      folder.string(), prefix));
}

}  // namespace

DataFiles find_data(const fs::path& folder) {
  if (type_of(folder) != fs::file_type::directory) {
    throw InputError(folder.string() + ": this is a file, but a data set is a folder");
  }
  return {require_split(folder, "train"), find_idx_split(folder, "t10k")};
}

SplitFiles find_evaluation_split(const fs::path& path) {
  if (type_of(path) == fs::file_type::directory) return require_split(path, "t10k");
  return idx_split_of(path);
}

Split read_split(const SplitFiles& files) { return read_idx_split(files); }

DataSet read_data(const DataFiles& files) {
  auto test = std::async(std::launch::async, [&]() -> std::optional<Split> {
    if (!files.test) return {};
    return read_split(*files.test);
  });
  Split train = read_split(files.train);
  return {std::move(train), test.get()};
}

PixelStatistics measure_pixels(const Split& split) {
  const auto channels = static_cast<std::size_t>(split.shape.channels());
  // Whole images are summed position by position, which vectorises for any number of channels.
  const auto image = static_cast<std::size_t>(split.shape.elements() / split.size());
  std::vector<std::uint64_t> sums(image);
  std::vector<std::uint64_t> squares(image);
  for (std::size_t first = 0; first < split.pixels.size(); first += image) {
    const std::uint8_t* pixels = &split.pixels[first];
#pragma omp simd
    for (std::size_t i = 0; i < image; ++i) {
      sums[i] += pixels[i];
      squares[i] += static_cast<std::uint16_t>(pixels[i] * pixels[i]);
    }
  }
  for (std::size_t i = channels; i < image; ++i) {
    sums[i % channels] += sums[i];
    squares[i % channels] += squares[i];
  }
  PixelStatistics statistics;
  const auto count = static_cast<double>(split.shape.rows());
  for (std::size_t channel = 0; channel < channels; ++channel) {
    const double mean = static_cast<double>(sums[channel]) / count;
    const double variance = static_cast<double>(squares[channel]) / count - mean * mean;
    statistics.mean.push_back(mean / 255);
    // A channel that never changes is only shifted.
    statistics.deviation.push_back(variance > 1e-6 ? std::sqrt(variance) / 255 : 1);
  }
  return statistics;
}

}  // namespace wick
