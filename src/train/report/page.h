#pragma once

#include <string>
#include <string_view>

namespace wick {

/// The files of page/ as one document, around the JSON that its scripts show.
std::string report_page(std::string_view data);

}  // namespace wick
