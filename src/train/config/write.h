#pragma once

#include <nlohmann/json.hpp>

#include "wick/config.h"

namespace wick {

/// JSON whose keys stay in the order in which they were written.
using Object = nlohmann::ordered_json;

/// On one line. Bytes that are not UTF-8 are replaced.
std::string dump(const Object& value);

/// Whole numbers have no point, as people write them.
Object json_of(const OptionValue& value);
/// It reads back as the same config, from any folder.
Object json_of(const Config& config);

}  // namespace wick
