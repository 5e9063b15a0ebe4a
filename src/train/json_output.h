#pragma once

#include <string>
#include <string_view>

namespace wick {

/// With its quotes. Invalid UTF-8 becomes U+FFFD.
std::string json_string(std::string_view text);
/// To six digits, or null if it is not finite.
std::string json_number(double value);

}  // namespace wick
