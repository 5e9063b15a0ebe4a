#include "train/log.h"

#include <spdlog/logger.h>
#include <spdlog/sinks/base_sink.h>

#include <algorithm>
#include <array>
#include <mutex>
#include <utility>

namespace wick {
namespace {

/// By LogLevel.
constexpr std::array spdlog_levels{spdlog::level::debug, spdlog::level::info, spdlog::level::warn};

class ForwardingSink final : public spdlog::sinks::base_sink<std::mutex> {
 public:
  void forward_to(LogSink target) {
    const std::scoped_lock lock(mutex_);
    target_ = std::move(target);
  }

 private:
  void sink_it_(const spdlog::details::log_msg& message) override {
    if (!target_) return;
    const auto level = std::ranges::find(spdlog_levels, message.level) - spdlog_levels.begin();
    target_(static_cast<LogLevel>(level), {message.payload.data(), message.payload.size()});
  }
  void flush_() override {}

  LogSink target_;
};

struct Logging {
  std::shared_ptr<ForwardingSink> sink = std::make_shared<ForwardingSink>();
  spdlog::logger logger{"wick", sink};
};

Logging& logging() {
  static Logging instance;
  return instance;
}

spdlog::level::level_enum to_spdlog(LogLevel level) {
  return spdlog_levels.at(std::to_underlying(level));
}

}  // namespace

void log_to(LogSink sink, LogLevel least) {
  logging().sink->forward_to(std::move(sink));
  logging().logger.set_level(to_spdlog(least));
}

void log(LogLevel level, std::string_view message) {
  logging().logger.log(to_spdlog(level), spdlog::string_view_t(message.data(), message.size()));
}

}  // namespace wick
