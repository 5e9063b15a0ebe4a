#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <set>

#include "io/data/csv.h"
#include "io/data/formats.h"
#include "io/file.h"

namespace wick {
namespace {

namespace fs = std::filesystem;
using Cells = std::vector<std::string>;

constexpr std::size_t largest_list = std::size_t{1} << 30;
constexpr int most_title_rows = 100;
/// Of a path or a label. Linux opens no longer path.
constexpr std::size_t longest_cell = 4096;

bool names_a_picture(const std::string& cell) {
  return is_among(lowercase(cell.substr(std::min(cell.rfind('.'), cell.size()))),
                  {".jpg", ".jpeg", ".jfif", ".png", ".gif", ".bmp", ".tif", ".tiff", ".webp",
                   ".heic", ".avif"});
}

/// The column whose heading comes first in `names`, whatever its case and spacing.
std::optional<std::size_t> column_named(Cells header, std::initializer_list<const char*> names) {
  for (std::string& cell : header) {
    cell = lowercase(cell);
    std::erase_if(cell, [](char letter) { return letter < 'a' || letter > 'z'; });
  }
  for (const char* name : names) {
    const auto found = std::ranges::find(header, name);
    if (found != header.end()) return found - header.begin();
  }
  return {};
}

struct Layout {
  char separator = ',';
  std::size_t columns = 2;
  std::size_t path = 0;
  /// Of the label or the mask.
  std::size_t target = 1;
  bool has_masks = false;
  std::optional<std::size_t> split = {};
  /// The line of the header, or the one before the first sample.
  std::size_t header_line = 0;
  bool has_header = false;
};

std::optional<Layout> layout_from(const CsvRow& row, char separator) {
  const Cells& cells = row.cells;
  const auto path = column_named(cells, {"path", "filepath", "imagepath", "imgpath", "filename",
                                         "file", "imagefile", "imagename", "image", "img"});
  const auto label = column_named(cells, {"label", "labels", "class", "classname", "category"});
  const auto mask = column_named(cells, {"mask", "maskpath", "maskfile"});
  if (path && (label || mask)) {
    return Layout{separator, cells.size(),
                  *path,     label ? *label : mask.value_or(0),
                  !label,    column_named(cells, {"split", "subset", "set"}),
                  row.line,  true};
  }
  if (cells.size() != 2 || std::ranges::none_of(cells, names_a_picture)) return {};
  const std::size_t first = names_a_picture(cells[0]) ? 0 : 1;
  return Layout{separator, 2,           first, 1 - first, names_a_picture(cells[1 - first]),
                {},        row.line - 1};
}

/// The separator is the one under which a header, or a path with a label, comes first.
Layout find_layout(const std::string& text, const fs::path& file) {
  if (text.contains('\0')) {
    throw InputError(file.string() + ": it is UTF-16 or no text at all; save it as CSV in UTF-8");
  }
  std::optional<Layout> best;
  for (const char separator : {'\t', ';', ',', '|'}) {
    CsvReader reader(text, separator);
    CsvRow row;
    std::optional<Layout> found;
    for (int i = 0; !found && i < most_title_rows && reader.next(row); ++i) {
      found = layout_from(row, separator);
      // A sample must never be taken for a title.
      if (std::ranges::any_of(row.cells, names_a_picture)) break;
    }
    if (found && (!best || found->header_line < best->header_line)) best = found;
  }
  if (best) return *best;
  throw InputError(file.string() +
                   R"(: it needs a header that names a "path" column and a "label" or "mask" )"
                   "column, or else just two columns");
}

/// Finds files by paths that were written on any system.
class FileFinder {
 public:
  explicit FileFinder(const fs::path& list)
      : folder_(list.has_parent_path() ? list.parent_path() : "."), stem_(list.stem()) {}

  /// Empty if there is none.
  std::string find(std::string written) {
    std::ranges::replace(written, '\\', '/');
    const std::array<fs::path, 3> tries{written, stem_ / written, fs::path("images") / written};
    for (const bool in_any_case : {false, true}) {
      for (const fs::path& each : tries) {
        const fs::path path = in_any_case ? respell(each) : folder_ / each;
        if (std::error_code ignored; is_regular_file(path, ignored)) return path.string();
      }
    }
    return {};
  }

 private:
  fs::path respell(const fs::path& written) {
    fs::path path = folder_;
    for (const fs::path& part : written) {
      if (std::error_code ignored; exists(path / part, ignored) || !is_folder(path)) {
        path /= part;
        continue;
      }
      const auto [known, is_new] = spellings_.try_emplace(path);
      for (const fs::path& entry : is_new ? list_folder(path) : Paths{}) {
        known->second.emplace(lowercase(entry.filename().string()), entry.string());
      }
      const std::string key = lowercase(part.string());
      if (known->second.count(key) != 1) return {};
      path = known->second.find(key)->second;
    }
    return path;
  }

  fs::path folder_;
  fs::path stem_;
  std::map<fs::path, std::multimap<std::string, std::string>> spellings_;
};

/// Text pasted from a web page has spaces that do not break.
std::string with_plain_spaces(std::string label) {
  for (std::size_t at = 0; (at = label.find("\u00A0", at)) != label.npos;)
    label.replace(at, 2, " ");
  return label;
}

/// Empty if the row is sound.
std::string fault_of(const CsvRow& row, const Layout& layout) {
  if (row.is_unclosed) return "a quote opens here and never closes";
  if (row.is_too_wide) return fmt::format("it has more than the limit of {} cells", row.most_cells);
  if (row.cells.size() > layout.columns) {
    return fmt::format("it has {} cells, but the list has {} columns; quote a cell that holds '{}'",
                       row.cells.size(), layout.columns, layout.separator);
  }
  const auto lacks = [&](std::size_t at) {
    return at >= row.cells.size() || row.cells[at].empty();
  };
  for (const std::size_t at : {layout.path, layout.target}) {
    if (lacks(at) || row.cells[at].size() <= longest_cell) continue;
    return fmt::format("cell {} is longer than the limit of {} bytes", at + 1, longest_cell);
  }
  if (lacks(layout.path)) return "it has no path";
  if (!lacks(layout.target)) return {};
  return fmt::format("\"{}\" has no {}", row.cells[layout.path],
                     layout.has_masks ? "mask" : "label");
}

}  // namespace

fs::path locate_csv(const fs::path& folder, Part part) {
  const Paths entries = list_folder(folder);
  const fs::path list = find_entry(entries, names_of(part, ".csv"));
  return list.empty() ? find_entry(entries, names_of(part, ".tsv")) : list;
}

Source read_csv_list(const fs::path& file, Findings& findings) {
  const std::string text = read_file(file, largest_list);
  const Layout layout = find_layout(text, file);
  FileFinder finder(file);
  Cells images;
  Cells targets;
  std::set<std::string> splits;
  CsvReader reader(text, layout.separator);
  for (CsvRow row; !findings.is_full() && reader.next(row);) {
    const std::string place = fmt::format("{}:{}: ", file.string(), row.line);
    if (row.line <= layout.header_line) {
      if (!layout.has_header) findings.warn(place + "taken for a title or a header");
      continue;
    }
    if (const std::string fault = fault_of(row, layout); !fault.empty()) {
      findings.add(place + fault);
      continue;
    }
    const auto find_file = [&](const std::string& written) {
      std::string path = finder.find(written);
      if (path.empty()) {
        findings.add(fmt::format(
            "{}there is no file \"{}\"{}", place, written,
            is_ascii(written) ? ""
                              : "; if one looks the same, its encoding or Unicode form differs"));
      }
      return path;
    };
    std::string image = find_file(row.cells[layout.path]);
    std::string target = row.cells[layout.target];
    target = layout.has_masks ? find_file(target) : with_plain_spaces(target);
    if (image.empty() || target.empty()) continue;
    images.push_back(std::move(image));
    targets.push_back(std::move(target));
    if (const std::size_t at = layout.split.value_or(layout.columns); at < row.cells.size()) {
      splits.insert(lowercase(row.cells[at]));
    }
  }
  if (splits.size() > 1) {
    findings.add(file.string() + ": a column puts its rows in several splits; give each split a " +
                 "list of its own: train.csv, val.csv and test.csv");
  }
  if (layout.has_masks) return source_of_files(file, std::move(images), std::move(targets));

  Source source = source_of_files(file, std::move(images));
  const std::set<std::string> names(targets.begin(), targets.end());
  source.label_names.assign_range(names);
  for (const std::string& target : targets) {
    source.labels.push_back(static_cast<std::int32_t>(
        std::ranges::lower_bound(source.label_names, target) - source.label_names.begin()));
  }
  return source;
}

}  // namespace wick
