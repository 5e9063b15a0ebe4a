#include "io/json.h"

#include <set>
#include <vector>

#include "wick/error.h"

namespace wick {
namespace {

constexpr std::size_t deepest_nesting = 32;

/// What people mean when they break the syntax in the usual ways. `read` ends at the fault.
std::string cure_for(const std::string& complaint, std::string_view read) {
  const auto says = [&](const char* words) { return complaint.contains(words); };
  if (says("after backslash") || says("4 hex digits")) return R"(write a path with / or with \\)";
  if (says("ill-formed UTF-8")) return "save the file in UTF-8";
  if (says("must be escaped")) return "a closing quote may be missing";
  if (says("unexpected number literal; expected string")) return "decimals take a point, as in 0.5";
  if (read.empty() || says("end of input")) return {};
  const char last = read.back();
  read.remove_suffix(1);
  const bool follows_comma = read.substr(0, read.find_last_not_of(" \t\r\n") + 1).ends_with(',');
  if ((last == '}' || last == ']') && follows_comma) return "remove the comma before it";
  if (says("unexpected string") || says("unexpected '{'")) return "a comma or colon may be missing";
  if (!says("invalid literal")) return {};
  if (last == '#') return "comments start with //";
  if (last == '.') return "put a 0 before the point";
  if ((last & 0x80) != 0) return "retype it: it has a curly quote, a dash or an unusual space";
  return "text takes double quotes, and true, false and null are in lower case";
}

/// Finds what the library's own parser would let pass, and knows where in the document it is.
class Validator final : public nlohmann::json_sax<Json> {
 public:
  Validator(std::string_view text, std::string source) : text_(text), source_(std::move(source)) {}

  bool null() override { return count(); }
  bool boolean(bool /*value*/) override { return count(); }
  bool number_integer(number_integer_t /*value*/) override { return count(); }
  bool number_unsigned(number_unsigned_t /*value*/) override { return count(); }
  bool number_float(number_float_t /*value*/, const string_t& /*text*/) override { return count(); }
  bool string(string_t& /*value*/) override { return count(); }
  bool binary(binary_t& /*value*/) override { return count(); }
  bool start_object(std::size_t /*size*/) override { return open(); }
  bool start_array(std::size_t /*size*/) override { return open(); }
  bool end_object() override { return close(); }
  bool end_array() override { return close(); }

  bool key(string_t& name) override {
    Level& level = levels_.back();
    if (!level.keys.insert(name).second) fail("the key " + excerpt(name) + " is given twice");
    level.key = name;
    return true;
  }

  bool parse_error(std::size_t position, const std::string& /*token*/,
                   const Json::exception& error) override {
    constexpr std::size_t longest = 300;
    const std::string what = error.what();
    const std::string cure = cure_for(what, text_.substr(0, position));
    fail(what.substr(what.find("] ") + 2, longest) + (cure.empty() ? "" : "; " + cure));
  }

 private:
  struct Level {
    std::set<std::string> keys;
    std::string key;
    std::size_t finished = 0;
  };

  bool count() {
    if (!levels_.empty()) ++levels_.back().finished;
    return true;
  }

  bool open() {
    levels_.emplace_back();
    if (levels_.size() > deepest_nesting) {
      fail("the nesting is deeper than the limit of " + std::to_string(deepest_nesting));
    }
    return true;
  }

  bool close() {
    levels_.pop_back();
    return count();
  }

  [[noreturn]] void fail(const std::string& message) const {
    std::string path;
    for (std::size_t i = 0; i + 1 < levels_.size(); ++i) {
      const Level& level = levels_[i];
      path += level.keys.empty() ? "[" + std::to_string(level.finished) + "]"
                                 : (path.empty() ? "" : ".") + level.key;
    }
    throw InputError(source_ + ": " + (path.empty() ? "" : path + ": ") + message);
  }

  std::string_view text_;
  std::string source_;
  std::vector<Level> levels_;
};

}  // namespace

Json parse_json(std::string_view text, const std::string& source) {
  // The parser would take a zero byte for the end of the text.
  if (text.contains('\0')) {
    throw InputError(source + ": the text holds zero bytes, but must be JSON in UTF-8");
  }
  Validator validator(text, source);
  Json::sax_parse(text, &validator, Json::input_format_t::json, true, /*ignore_comments=*/true);
  return Json::parse(text, nullptr, true, /*ignore_comments=*/true);
}

std::string to_text(const Json& value) {
  return value.dump(-1, ' ', false, Json::error_handler_t::replace);
}

std::string excerpt(const Json& value) {
  constexpr std::size_t longest = 60;
  const std::string text = to_text(value);
  return text.size() <= longest ? text : text.substr(0, longest) + "...";
}

}  // namespace wick
