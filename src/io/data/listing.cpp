#include "io/data/listing.h"

#include <algorithm>

#include "wick/error.h"

namespace wick {
namespace {

namespace fs = std::filesystem;

bool is_junk(const fs::path& path) {
  const std::string name = lowercase(path.filename().string());
  return name.starts_with('.') || name.ends_with(":zone.identifier") ||
         is_among(name, {"thumbs.db", "ehthumbs.db", "desktop.ini", "__macosx", "icon\r", "@eadir",
                         "$recycle.bin", "system volume information", "lost+found"});
}

void walk(Paths& trail, Paths& images, Paths* documents) {
  for (fs::path& entry : list_folder(trail.back())) {
    std::error_code ignored;
    const fs::file_status status = fs::status(entry, ignored);
    if (is_directory(status)) {
      const auto is_same = [&](const fs::path& outer) { return equivalent(outer, entry, ignored); };
      if (std::ranges::any_of(trail, is_same)) {
        throw InputError(entry.string() + ": this link leads back to a folder that holds it");
      }
      trail.push_back(std::move(entry));
      walk(trail, images, documents);
      trail.pop_back();
    } else if (!is_document(entry) && !is_other(status)) {
      images.push_back(std::move(entry));
    } else if (documents != nullptr) {
      documents->push_back(std::move(entry));
    }
  }
}

}  // namespace

std::string lowercase(std::string text) {
  for (char& letter : text) {
    if (letter >= 'A' && letter <= 'Z') letter = static_cast<char>(letter - 'A' + 'a');
  }
  return text;
}

bool is_ascii(std::string_view text) {
  return std::ranges::all_of(text, [](unsigned char letter) { return letter < 0x80; });
}

bool is_among(std::string_view word, std::initializer_list<std::string_view> words) {
  return std::ranges::contains(words, word);
}

bool is_folder(const fs::path& path) {
  std::error_code ignored;
  return is_directory(path, ignored);
}

Paths list_folder(const fs::path& folder) {
  Paths entries;
  std::error_code failure;
  for (fs::directory_iterator entry(folder, failure), end; entry != end; entry.increment(failure)) {
    if (!is_junk(entry->path())) entries.push_back(entry->path());
  }
  if (failure) throw InputError(folder.string() + ": cannot read the data: " + failure.message());
  std::ranges::sort(entries, {}, &fs::path::native);
  return entries;
}

fs::path find_entry(const Paths& entries, const std::vector<std::string>& names) {
  fs::path found;
  for (const fs::path& entry : entries) {
    if (!std::ranges::contains(names, lowercase(entry.filename().string()))) continue;
    if (!found.empty()) {
      throw InputError(found.string() + " and " + entry.string() + " mean the same; keep one");
    }
    found = entry;
  }
  return found;
}

bool is_document(const fs::path& file) {
  return is_among(lowercase(file.extension().string()),
                  {".txt", ".md", ".json", ".xml", ".xmp", ".yaml", ".yml", ".csv", ".tsv", ".html",
                   ".log", ".aae"}) ||
         is_among(lowercase(file.filename().string()), {"readme", "license", "licence"});
}

Paths list_images(const fs::path& folder, Paths* documents) {
  Paths trail{folder};
  Paths images;
  walk(trail, images, documents);
  return images;
}

}  // namespace wick
