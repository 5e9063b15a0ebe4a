#include "text.h"

#include <fmt/format.h>

#include <algorithm>

namespace wick::cli {
namespace {

/// fmt's escapes, without the quotes around them and without those of the bytes in `kept`.
std::string escaped(std::string_view text, std::string_view kept) {
  std::string result;
  for (std::size_t at = 0; at < text.size();) {
    const std::size_t end = std::min(text.find_first_of(kept, at), text.size());
    const std::string quoted = fmt::format("{:?}", text.substr(at, end - at));
    result.append(quoted, 1, quoted.size() - 2).append(text.substr(end, 1));
    at = end + 1;
  }
  return result;
}

std::size_t characters_in(std::string_view text) {
  return std::ranges::count_if(text, [](unsigned char byte) { return (byte & 0xC0) != 0x80; });
}

}  // namespace

std::string printable(std::string_view text) { return escaped(text, "\"\\"); }

std::string printable_lines(std::string_view text) { return escaped(text, "\"\\\n"); }

std::string table(std::vector<Row> rows, std::size_t words) {
  std::vector<std::size_t> widths(rows[0].size());
  for (Row& row : rows) {
    for (std::size_t i = 0; i < row.size(); ++i) {
      row[i] = printable(row[i]);
      widths[i] = std::max(widths[i], characters_in(row[i]));
    }
  }
  std::string text;
  for (const Row& row : rows) {
    for (std::size_t i = 0; i < row.size(); ++i) {
      const std::string padding(widths[i] - characters_in(row[i]), ' ');
      text += (i < words ? row[i] + padding : padding + row[i]) + "  ";
    }
    text.erase(text.find_last_not_of(' ') + 1);
    text += "\n";
  }
  return text;
}

}  // namespace wick::cli
