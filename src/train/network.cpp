#include "train/network.h"

#include <fmt/format.h>

#include <unordered_map>

#include "layers/log_softmax/log_softmax.h"
#include "train/log.h"
#include "train/views/views.h"

namespace wick {

Values emit_layers(const Config& config, Trace& trace, Value images, bool training,
                   const std::set<std::string>& evaluated) {
  std::unordered_map<std::string, Value> named{{std::string(network_input), images}};
  Values outputs;
  for (const LayerConfig& layer : config.layers) {
    LayerContext context{
        trace, layer.name, layer.options, {}, training && !evaluated.contains(layer.name)};
    for (const std::string& input : layer.inputs) context.inputs.push_back(named.at(input));
    outputs.push_back(within(config, layer.origin, [&] { return layer.definition.emit(context); }));
    named[layer.name] = outputs.back();
  }
  return outputs;
}

Value emit_inference(const Config& config, Trace& trace, Value images) {
  return mean_over_views(
      config, images, [&](Value view) { return emit_layers(config, trace, view, false).back(); });
}

void declare_parameters(const Config& config, Parameters& parameters) {
  Graph graph(parameters.device());
  Trace trace(graph, parameters);
  const Tensor image({config.data.batch_shape(1), parameters.compute_dtype()}, graph.device());
  emit_layers(config, trace, graph.bind(image), false);
}

Scored emit_loss(const Config& config, Value output, Value labels) {
  const std::int64_t classes = config.data.classes;
  const Shape& shape = output.shape();
  const std::string wanted = classes > 0 ? std::to_string(classes) : "C";
  const bool has_classes = classes == 0 || shape.channels() == classes;
  if (const Shape& masks = labels.shape(); masks.rank() == 4) {
    if (!has_classes || shape != masks.with_image(shape.channels(), masks[2], masks[3])) {
      throw InputError(fmt::format(
          "{}: {}: the model's output is {}, but for masks it must be {}x{}x{}x{}, a score for "
          "each class at each pixel",
          config.source, config.layers.back().origin, shape.str(), masks[0], wanted, masks[2],
          masks[3]));
    }
  } else if (shape.rank() != 2 || !has_classes) {
    throw InputError(fmt::format(
        "{}: {}: the model's output is {}, but must be {}x{}, a score for each class; end it with "
        "flatten and a linear layer of that many features",
        config.source, config.layers.back().origin, shape.str(), shape[0], wanted));
  }
  const Options& options = config.loss.options;
  // A last log_softmax can fuse with the loss if nothing else reads it.
  Scored scored{.scores = before_log_softmax(output),
                .labels = labels,
                .loss_is_sum = options.has("reduction") && options.text("reduction") == "sum",
                .ignored_label = ignored_label(config)};
  output.graph().set_scope("loss");
  scored.loss = within(config, "loss", [&] {
    const Loss loss = config.loss.definition.build(output, labels, options);
    if (loss.value.shape().elements() == 1) return loss;
    throw InputError(R"(training needs one value for a batch; set "reduction" to "mean" or "sum")");
  });
  output.graph().set_scope({});
  return scored;
}

std::int64_t ignored_label(const Config& config) {
  const Options& options = config.loss.options;
  return options.has("ignore_index") ? options.integer("ignore_index") : -1;
}

void fuse_if_enabled(const Config& config, Graph& graph, const Values& keep) {
  if (config.train.fuse) fuse(graph, config.fusions, keep);
}

DType precision_on(Device device, const std::string& precision) {
  const DType fastest = fastest_dtype(device);
  if (precision == "fp32") return DType::f32;
  if (precision == "auto" || precision == name_of(fastest)) return fastest;
  throw InputError(fmt::format(R"({} cannot compute in "{}"; "fp32" and "auto" always work)",
                               device.str(), precision));
}

Device start_device(const std::string& name, const Ranks& ranks) {
  Device device = Device::parse(name);
  // A scheduler may show each rank only its own GPU.
  if (device.is_cuda()) device.index = (device.index + ranks.local_rank()) % cuda_device_count();
  log(LogLevel::info,
      fmt::format("device: {} ({}){}", device.str(), describe(device),
                  ranks ? fmt::format(", rank {} of {}", ranks.rank(), ranks.count()) : ""));
  return device;
}

}  // namespace wick
