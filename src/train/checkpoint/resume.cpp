#include "train/checkpoint/resume.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "train/log.h"

namespace wick {
namespace {

constexpr std::size_t largest_resolved_config = 64 << 20;
constexpr std::size_t most_listed = 20;

}  // namespace

void require_same_run(const RunFolder& folder, const Checkpoint* checkpoint, const Config& config,
                      const std::shared_future<DataPrint>& data) {
  const std::string name = folder.path().string();
  std::vector<std::string> refused;
  ConfigChanges changes;
  if (checkpoint != nullptr) {
    refused = differences(checkpoint->state().data, data.get());
    changes = compare_configs(checkpoint->config_text(), name, config);
  } else if (const auto file = folder.config()) {
    changes = compare_configs(read_file(*file, largest_resolved_config), file->string(), config);
  }
  refused.append_range(changes.refused);
  if (refused.size() > most_listed) {
    refused[most_listed] = fmt::format("and {} more", refused.size() - most_listed);
    refused.resize(most_listed + 1);
  }
  if (!refused.empty()) {
    throw InputError(fmt::format(
        "{}: this run cannot resume, because its config or data has changed:\n  {}\nUndo that, or "
        "start a new run in another folder{}",
        name, fmt::join(refused, "\n  "),
        checkpoint != nullptr ? "; weights.path can name this one's checkpoint" : ""));
  }
  for (const std::string& change : changes.allowed) log(LogLevel::info, change);
  if (checkpoint != nullptr) return;
  log(LogLevel::warning, name + " has no checkpoint, so the run starts from its beginning");
}

std::string platform_of(const Parameters& parameters, const Ranks& ranks) {
  return fmt::format("{} ({}) in {}{}", parameters.device().is_cuda() ? "cuda" : "cpu",
                     describe(parameters.device()), name_of(parameters.compute_dtype()),
                     ranks.count() > 1 ? fmt::format(" among {} ranks", ranks.count()) : "");
}

void announce_resuming(const RunState& saved, const std::string& platform,
                       const KernelChoices& kernels) {
  log(LogLevel::info, fmt::format("resuming after step {}", saved.step));
  const auto is_replaced = [&](const auto& choice) {
    return kernels.at(choice.first) != choice.second;
  };
  if (platform != saved.platform) {
    log(LogLevel::warning, fmt::format("the run was on {} and is now on {}, so it may round "
                                       "differently from here",
                                       saved.platform, platform));
  } else if (std::ranges::any_of(saved.kernels, is_replaced)) {
    log(LogLevel::warning,
        "some of the run's kernels are not available here, so it may round differently from here");
  }
}

}  // namespace wick
