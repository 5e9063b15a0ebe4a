#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "io/data/formats.h"
#include "io/data/parallel.h"

namespace wick {
namespace {

namespace fs = std::filesystem;

void warn_of(const Paths& documents, Findings& findings) {
  if (documents.empty()) return;
  std::string warning = "left out, as no sample: " + documents[0].string();
  if (documents.size() > 1) warning += fmt::format(" and {} more", documents.size() - 1);
  findings.warn(warning);
}

struct Contents {
  std::vector<std::string> images;
  Paths documents;
};

/// With what lies in those that are folders.
std::vector<std::pair<fs::path, std::optional<Contents>>> list_entries(const fs::path& folder) {
  Paths paths = list_folder(folder);
  std::vector<std::pair<fs::path, std::optional<Contents>>> entries(paths.size());
  on_all_cores(std::ssize(paths), [&](std::int64_t i) {
    auto& [entry, contents] = entries[i];
    entry = std::move(paths[i]);
    if (!is_folder(entry)) return;
    Contents& found = contents.emplace();
    for (const fs::path& file : list_images(entry, &found.documents)) found.images.push_back(file);
  });
  return entries;
}

/// What an image and its mask have in common.
std::string stem_within(const fs::path& file, const fs::path& folder) {
  return file.lexically_relative(folder).replace_extension().string();
}

/// Finds the masks by their images' stems.
class MaskIndex {
 public:
  MaskIndex(const fs::path& folder, Paths& documents) {
    for (const fs::path& file : list_images(folder, &documents)) {
      const std::string stem = stem_within(file, folder);
      masks_.insert({lowercase(stem), {stem, file.string()}});
    }
  }

  /// Empty if there is none. The same spelling comes before one in other letter case.
  std::string take(const std::string& stem, Findings& findings) {
    for (const std::string& wanted : {stem, stem + "_mask"}) {
      const auto [first, last] = masks_.equal_range(lowercase(wanted));
      const bool has_exact =
          std::any_of(first, last, [&](const auto& entry) { return entry.second.stem == wanted; });
      std::string found;
      for (auto entry = first; entry != last; ++entry) {
        Entry& mask = entry->second;
        if (has_exact && mask.stem != wanted) continue;
        if (mask.is_taken) findings.add(mask.path + ": two images have the name of this mask");
        if (!found.empty()) findings.add(found + " and " + mask.path + " are masks of one image");
        mask.is_taken = true;
        found = mask.path;
      }
      if (!found.empty()) return found;
    }
    return {};
  }

  void report_unused(Findings& findings) const {
    for (const auto& [key, mask] : masks_) {
      if (!mask.is_taken) findings.add(mask.path + ": this mask has no image");
    }
  }

 private:
  struct Entry {
    std::string stem;
    std::string path;
    bool is_taken = false;
  };

  std::multimap<std::string, Entry> masks_;
};

}  // namespace

fs::path locate_folder(const fs::path& folder, Part part) {
  const fs::path split = find_entry(list_folder(folder), names_of(part));
  return is_folder(split) ? split : fs::path();
}

Source read_class_folders(const fs::path& folder, Findings& findings) {
  std::vector<std::string> images;
  std::vector<std::int32_t> labels;
  std::vector<std::string> names;
  Paths documents;
  for (const auto& [entry, contents] : list_entries(folder)) {
    if (contents) {
      images.append_range(contents->images);
      documents.append_range(contents->documents);
      if (images.size() == labels.size()) {
        findings.warn(entry.string() + " holds no images");
      }
      labels.resize(images.size(), static_cast<std::int32_t>(names.size()));
      names.push_back(entry.filename().string());
    } else if (is_document(entry)) {
      documents.push_back(entry);
    } else {
      findings.add(entry.string() + ": it has no label; move it into its class's folder");
    }
  }
  warn_of(documents, findings);
  Source source = source_of_files(folder, std::move(images));
  source.labels = std::move(labels);
  source.label_names = std::move(names);
  return source;
}

bool holds_masks(const fs::path& split) {
  const Paths entries = list_folder(split);
  // Images alone are a split whose masks are missing, and not a class of that name.
  return is_folder(find_entry(entries, {"images"})) &&
         (is_folder(find_entry(entries, {"masks"})) ||
          std::ranges::count_if(entries, is_folder) == 1);
}

fs::path locate_masks(const fs::path& folder, Part part) {
  const fs::path train = locate_folder(folder, Part::train);
  const fs::path split = locate_folder(folder, part);
  // The training split decides, so that another one without masks is an error and is not dropped.
  return !split.empty() && holds_masks(train.empty() ? split : train) ? split : fs::path();
}

Source read_mask_folders(const fs::path& folder, Findings& findings) {
  const Paths entries = list_folder(folder);
  const fs::path image_folder = find_entry(entries, {"images"});
  const fs::path mask_folder = find_entry(entries, {"masks"});
  if (image_folder.empty() || mask_folder.empty()) {
    throw InputError(folder.string() + ": it must hold the folders images and masks");
  }
  Paths documents;
  for (const fs::path& entry : entries) {
    if (entry != image_folder && entry != mask_folder) documents.push_back(entry);
  }
  MaskIndex index(mask_folder, documents);
  std::vector<std::string> images;
  std::vector<std::string> masks;
  for (const fs::path& file : list_images(image_folder, &documents)) {
    images.push_back(file.string());
    masks.push_back(index.take(stem_within(file, image_folder), findings));
  }
  index.report_unused(findings);
  warn_of(documents, findings);
  return source_of_files(folder, std::move(images), std::move(masks));
}

}  // namespace wick
