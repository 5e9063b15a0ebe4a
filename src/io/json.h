#pragma once

#include <nlohmann/json.hpp>
#include <string>
#include <string_view>

namespace wick {

using Json = nlohmann::json;

/// Allows comments and a byte order mark. Throws InputError, starting with `source`, for bad
/// syntax, a duplicate key and nesting more than 32 deep.
Json parse_json(std::string_view text, const std::string& source);

/// On one line. Bytes that are not UTF-8 are replaced.
std::string to_text(const Json& value);
/// The same, cut short if it is long, for messages.
std::string excerpt(const Json& value);

}  // namespace wick
