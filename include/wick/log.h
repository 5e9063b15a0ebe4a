#pragma once

#include <cstdint>
#include <functional>
#include <string_view>

namespace wick {

enum class LogLevel : std::uint8_t { debug, info, warning };

using LogSink = std::function<void(LogLevel level, std::string_view message)>;

/// Hands `sink` the library's messages from `least` upwards. Without a sink wick is silent. Its
/// logger is its own, so a program's spdlog settings are left alone.
void log_to(LogSink sink, LogLevel least = LogLevel::info);

}  // namespace wick
