#pragma once

#include "wick/log.h"

namespace wick {

void log(LogLevel level, std::string_view message);

}  // namespace wick
