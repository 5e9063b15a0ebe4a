#include "io/json.h"

#include <set>
#include <vector>

#include "wick/error.h"

namespace wick {
namespace {

constexpr std::size_t deepest_nesting = 32;

/// Finds what the library's own parser would let pass, and knows where in the document it is.
class Validator final : public nlohmann::json_sax<Json> {
 public:
  explicit Validator(std::string source) : source_(std::move(source)) {}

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

  bool parse_error(std::size_t /*position*/, const std::string& /*token*/,
                   const Json::exception& error) override {
    constexpr std::size_t longest = 300;
    const std::string what = error.what();
    fail(what.substr(what.find("] ") + 2, longest));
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

  std::string source_;
  std::vector<Level> levels_;
};

}  // namespace

Json parse_json(std::string_view text, const std::string& source) {
  // The parser would take a zero byte for the end of the text.
  if (text.find('\0') != std::string_view::npos) {
    throw InputError(source + ": the text holds zero bytes, but must be JSON in UTF-8");
  }
  Validator validator(source);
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
