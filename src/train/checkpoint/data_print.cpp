#include "train/checkpoint/data_print.h"

#include <fmt/format.h>

#include "core/checksum.h"

namespace wick {

std::shared_future<DataPrint> start_printing(DataSet data) {
  // A thread that waited for the decoding would hold up a run that fails meanwhile.
  const auto when = data.train.is_complete() ? std::launch::async : std::launch::deferred;
  return std::async(when, [held = std::move(data)]() mutable {
    // The task outlives its work, and must not keep the samples in memory.
    const DataSet own = std::move(held);
    DataPrint print;
    const auto add = [&](const char* name, const Split& split) {
      print[name] = {split.size(), crc_of(split.labels), split.checksum()};
    };
    add("training", own.train);
    if (own.val) add("validation", *own.val);
    if (own.test) add("test", *own.test);
    return print;
  });
}

std::vector<std::string> differences(const DataPrint& before, const DataPrint& now) {
  std::vector<std::string> lines;
  for (const char* name : {"training", "validation", "test"}) {
    const auto part = [&](const DataPrint& all) {
      return all.contains(name) ? all.at(name) : SplitPrint{};
    };
    const SplitPrint old = part(before);
    const SplitPrint current = part(now);
    if (old.samples != current.samples) {
      lines.push_back(fmt::format("the {} split had {} images, and now has {}", name, old.samples,
                                  current.samples));
      continue;
    }
    if (old.labels != current.labels) {
      lines.push_back(fmt::format("the {} split has other labels, or another order", name));
    }
    if (old.pixels != current.pixels) {
      lines.push_back(fmt::format("the {} split has other pixels, or another order", name));
    }
  }
  return lines;
}

}  // namespace wick
