#include "train/fit.h"

#include <fmt/format.h>

#include <algorithm>

#include "train/step.h"

namespace wick {
namespace {

constexpr std::int64_t largest_image = 1 << 30;
constexpr std::int64_t most_steps = 100'000'000;

void spread_over_channels(std::vector<double>& values, const char* key, const Config& config) {
  const auto channels = static_cast<std::size_t>(config.data.channels);
  if (values.size() == 1) values.assign(channels, double{values[0]});
  if (values.empty() || values.size() == channels) return;
  throw InputError(fmt::format(
      R"({}: data: "{}" has {} values, but must have one, or one for each channel ({}))",
      config.source, key, values.size(), channels));
}

/// Without the data, a model is taken for a segmenter if its output is as large as its input.
bool expects_masks(const Config& config, Parameters& parameters) {
  const std::string& format = config.data.format;
  if (format != "auto" && format != "csv" && format != "npy") return format == "masks";
  Graph graph;
  Trace trace(graph, parameters);
  const Shape input = config.data.batch_shape(1);
  const Value images = graph.bind(Tensor({input, parameters.compute_dtype()}));
  const Shape output = emit_layers(config, trace, images, false).back().shape();
  return output == input.with_image(output.channels(), input[2], input[3]);
}

Split blank_image(const Config& config, Parameters& parameters) {
  const DataConfig& data = config.data;
  if (data.height * data.width > largest_image / data.channels) {
    throw InputError(fmt::format("{}: data: images of {}x{}x{} are above the limit of 2^30 values",
                                 config.source, data.channels, data.height, data.width));
  }
  const Shape shape = stored_shape(config, 1);
  std::vector<std::uint8_t> pixels(static_cast<std::size_t>(shape.elements()));
  if (!expects_masks(config, parameters)) return {shape, std::move(pixels), {0}};
  return {shape, std::move(pixels), {}, std::vector<std::uint16_t>(shape.rows())};
}

}  // namespace

CheckReport dry_run(Config config) {
  spread_over_channels(config.data.mean, "mean", config);
  spread_over_channels(config.data.deviation, "std", config);
  const DType precision = config.train.precision == "bf16" ? DType::bf16 : DType::f32;
  Parameters parameters(Device::cpu(), precision, 0);
  const TrainingStep step(config, parameters,
                          upload(blank_image(config, parameters), config.data, {}),
                          {.batch_size = config.train.batch_size}, 1);
  config.data.classes = step.layers().back().output.channels();

  const GraphCost cost = estimate_cost(step.graph(), {});
  CheckReport report{.config = config,
                     .input = config.data.batch_shape(config.train.batch_size),
                     .layers = step.layers(),
                     .flops = cost.flops,
                     .precision = precision,
                     .memory = step.memory(cost.arena_bytes)};
  for (const LayerSummary& layer : report.layers) report.parameters += layer.parameters;
  return report;
}

Config fit_to_data(Config config, const DataSet& data) {
  if (!config.data.has_shape()) {
    const auto [samples, channels, height, width] = data.train.shape.nchw();
    if (config.data.channels == 0) config.data.channels = channels;
    if (config.data.height == 0) {
      config.data.height = height;
      config.data.width = width;
    }
    config = dry_run(config).config;
  }
  require_fit(data.train, config);
  if (data.test) require_fit(*data.test, config);
  if (config.data.mean.empty() || config.data.deviation.empty()) {
    const PixelStatistics measured = measure_pixels(data.train);
    if (config.data.mean.empty()) config.data.mean = measured.mean;
    if (config.data.deviation.empty()) config.data.deviation = measured.deviation;
  }
  const BatchOrder order = training_order(config, data.train.size());
  if (const std::int64_t steps = order.steps_per_epoch * config.train.epochs; steps > most_steps) {
    throw InputError(fmt::format("{}: train: the run would take {} steps, but the limit is {}",
                                 config.source, steps, most_steps));
  }
  return config;
}

void require_fit(const Split& split, const Config& config) {
  const DataConfig& expected = config.data;
  if (split.shape != expected.batch_shape(split.size())) {
    const auto [samples, channels, height, width] = split.shape.nchw();
    throw InputError(
        fmt::format("{}: the images are {}x{}x{} (channels, height, width), but {} is for {}x{}x{}",
                    split.name(0), channels, height, width, config.source, expected.channels,
                    expected.height, expected.width));
  }
  const auto bad =
      std::ranges::find_if(split.labels, [&, ignored = ignored_label(config)](int label) {
        return label >= expected.classes && label != ignored;
      });
  if (bad == split.labels.end()) return;
  throw InputError(fmt::format("{} has the label {}, but labels must be 0 to {}: {} has {} classes",
                               split.name(bad - split.labels.begin()), *bad, expected.classes - 1,
                               config.source, expected.classes));
}

BatchOrder training_order(const Config& config, std::int64_t samples) {
  const std::int64_t batch_size = std::min(config.train.batch_size, samples);
  return {.batch_size = batch_size, .steps_per_epoch = samples / batch_size, .shuffled = true};
}

Shape stored_shape(const Config& config, std::int64_t count) {
  const DataConfig& data = config.data;
  if (const auto [height, width] = data.stored_size; height > 0) {
    return {count, data.channels, height, width};
  }
  // A crop without padding needs room to move: 256 for 224.
  const bool needs_margin = config.augment.resized_crop || config.augment.crop == 0;
  const auto side = [&](Index shown) {
    return needs_margin ? ceil_div<Index>(shown * 8, 7) : shown;
  };
  return {count, data.channels, side(data.height), side(data.width)};
}

Augmentation augmentation_of(const Config& config) {
  Augmentation augmentation{config.augment, config.data.size()};
  if (config.loss.options.has("ignore_index")) augmentation.ignored_label = ignored_label(config);
  return augmentation;
}

DeviceSplit upload(const Split& split, const DataConfig& data, Device device) {
  return {split, {data.mean, data.deviation}, device};
}

}  // namespace wick
