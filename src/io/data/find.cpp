#include "io/data/find.h"

#include <algorithm>

namespace wick {
namespace {

namespace fs = std::filesystem;

struct Format {
  std::string_view name;
  std::string_view layout;
  fs::path (*locate)(const fs::path&, Part);
  Source (*read)(const fs::path&, Findings&);
};

// The more particular come first: a CSV list may have a folder named train beside it.
constexpr std::array<Format, 6> formats{
    {{"idx", "train-images-idx3-ubyte and train-labels-idx1-ubyte", locate_idx, read_idx},
     {"cifar", "data_batch_1.bin or train.bin", locate_cifar, read_cifar},
     {"npy", "train_images.npy and train_labels.npy", locate_npy, read_npy},
     {"csv", "train.csv", locate_csv, read_csv_list},
     {"masks", "train/images and train/masks", locate_masks, read_mask_folders},
     {"folder", "train/CLASS/IMAGE", locate_folder, read_class_folders}}};

/// Empty if it is none.
std::string_view format_of_split(const fs::path& path) {
  if (is_folder(path)) {
    if (holds_masks(path)) return "masks";
    return std::ranges::any_of(list_folder(path), is_folder) ? "folder" : "";
  }
  const std::string extension = lowercase(path.extension().string());
  if (extension == ".csv" || extension == ".tsv") return "csv";
  if (extension == ".npy") return "npy";
  if (extension == ".bin") return "cifar";
  return path.filename().string().contains("-images") ? "idx" : "";
}

}  // namespace

std::vector<std::string> names_of(Part part, const std::string& suffix) {
  if (part == Part::train) return {"train" + suffix, "training" + suffix};
  if (part == Part::val) return {"val" + suffix, "valid" + suffix, "validation" + suffix};
  return {"test" + suffix, "testing" + suffix};
}

Source DataFiles::read(Part part, Findings& findings) const {
  Source source = std::ranges::find(formats, format, &Format::name)->read((*this)[part], findings);
  if (source.size() == 0) findings.add(source.origin.string() + ": this split has no images");
  return source;
}

DataFiles find_data(const fs::path& path, const std::string& format) {
  std::error_code failure;
  const bool has_parts = is_directory(fs::status(path, failure));
  if (failure) throw InputError(path.string() + ": cannot read the data: " + failure.message());

  std::string layouts;
  std::optional<DataFiles> without_train;
  for (const Format& each : formats) {
    if (format != "auto" && format != each.name) continue;
    layouts.append(layouts.empty() ? "" : "; or ").append(each.layout);
    if (!has_parts) continue;
    DataFiles files{std::string(each.name),
                    {each.locate(path, Part::train), each.locate(path, Part::val),
                     each.locate(path, Part::test)}};
    if (!files[Part::train].empty()) return files;
    if (!without_train && files.splits != DataFiles{}.splits) without_train = files;
  }
  if (without_train) return *without_train;
  const std::string_view alone = format_of_split(path);
  if (!alone.empty() && (format == "auto" || format == alone)) {
    return {std::string(alone), {path}, true};
  }
  throw InputError(path.string() + ": this is no data set; its folder must hold " + layouts);
}

}  // namespace wick
