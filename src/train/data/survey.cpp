#include "train/data/survey.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "io/data/parallel.h"

namespace wick {
namespace {

struct Seen {
  ImageInfo info;
  const Source* source = nullptr;
  std::int64_t sample = 0;

  std::string str() const { return source->reader->name(sample) + " is " + info.size.str(); }
};

/// Reads headers only. If only the channels are wanted, the first colour image settles them.
std::vector<Seen> survey(const std::vector<const Source*>& sources, bool wants_sizes,
                         Findings& findings) {
  std::vector<Seen> all;
  for (const Source* source : sources) {
    for (const std::int64_t sample : source->samples) {
      all.push_back({{}, source, sample});
      if (source->is_array) break;
    }
    if (source->is_array) break;
  }
  std::atomic<bool> is_settled = false;
  on_all_cores(std::ssize(all), [&](std::int64_t i) {
    Seen& seen = all[i];
    if (!is_settled) findings.attempt([&] { seen.info = seen.source->reader->info(seen.sample); });
    if (!wants_sizes && seen.info.channels > 1) is_settled = true;
  });
  std::erase_if(all, [](const Seen& seen) { return seen.info.channels == 0; });
  return all;
}

/// The median shape, no larger than networks usually take, in sides that pooling can halve.
ImageSize suggest_size(std::vector<Seen> all, bool keeps_shape) {
  const auto middle = all.begin() + std::ssize(all) / 2;
  std::ranges::nth_element(all, middle, {}, [](const Seen& seen) { return seen.info.size.area(); });
  const auto [height, width] = middle->info.size;
  const double shorter = std::min(height, width);
  const auto side = [&](double length) {
    const double scaled = (keeps_shape ? length : shorter) * std::min(1.0, 224 / shorter);
    const int unit = scaled < 64 ? 8 : 32;
    return unit * std::max(1, static_cast<int>(std::lround(scaled / unit)));
  };
  return {side(height), side(width)};
}

bool resizes_arrays(const DataConfig& data) {
  return data.resize != "auto" || data.crop_fraction < 1;
}

}  // namespace

void settle_shape(const std::vector<const Source*>& sources, Config& config, Findings& findings) {
  DataConfig& data = config.data;
  const Source& train = *sources[0];
  if (!data.has_shape()) {
    const std::vector<Seen> all = survey(sources, data.height == 0, findings);
    if (all.empty()) findings.require_none();
    if (data.channels == 0) {
      for (const Seen& seen : all)
        data.channels = std::max<std::int64_t>(data.channels, seen.info.channels);
    }
    if (data.height == 0) {
      const ImageSize size = all[0].info.size;
      const auto odd =
          std::ranges::find_if(all, [&](const Seen& seen) { return seen.info.size != size; });
      if (odd != all.end()) {
        const auto [height, width] = suggest_size(all, train.has_masks);
        findings.add(fmt::format(R"({}: data: the images differ in size ({}, and {}), so "size" )"
                                 R"(must say what the network takes, such as "size": [{}, {}])",
                                 config.source, all[0].str(), odd->str(), height, width));
        findings.require_none();
      }
      data.height = size.height;
      data.width = size.width;
    }
  }
  for (const Source* source : sources) require_fitting_array(*source, config);

  if (train.is_array && !resizes_arrays(data) && data.stored_size.area() == 0) {
    if (config.augment.resized_crop || config.augment.crop == 0) data.stored_size = data.size();
  }
  if (data.resize == "auto" && !train.has_masks && !train.is_array) data.resize = "crop";
}

void require_fitting_array(const Source& source, const Config& config) {
  const DataConfig& data = config.data;
  if (!source.is_array || resizes_arrays(data)) return;
  const auto [size, channels] = source.reader->info(0);
  if (size == data.size() && channels == data.channels) return;
  throw InputError(
      fmt::format("{}: the images are {}x{} (channels, height, width), but {} is for {}x{}; "
                  R"(to have them fitted, set data.resize to "crop" or "stretch")",
                  source.origin.string(), channels, size.str(), config.source, data.channels,
                  data.size().str()));
}

}  // namespace wick
