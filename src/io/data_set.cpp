#include "io/data_set.h"

#include <fmt/format.h>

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
  return {std::move(train), {}, test.get()};
}

}  // namespace wick
