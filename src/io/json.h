#pragma once

#include <nlohmann/json.hpp>
#include <string>
#include <string_view>

namespace wick {

using Json = nlohmann::json;

/// Allows comments and a byte order mark. Throws InputError, starting with `source`, for bad
/// syntax, a duplicate key and nesting more than 32 deep.
Json parse_json(std::string_view text, const std::string& source);

/// The value as JSON, cut short if it is long, for messages.
std::string excerpt(const Json& value);

}  // namespace wick
