// Times cases for bench/layers.py, all in one process so that CUDA starts once.
// Usage: wick_bench_layers DEVICE SECONDS
// A line of input is a kind, the number of shapes, each one's rank and sizes, and a config. A line
// of output is JSON with the time and the resolved config, or with an error.

#include <iomanip>
#include <iostream>
#include <iterator>
#include <map>
#include <sstream>

#include "noise.h"
#include "stopwatch.h"
#include "train/fit.h"
#include "wick/autograd.h"

namespace {

using namespace wick;

/// One case's graph. Each kind of case appends its ops and returns what must be computed.
class Case {
 public:
  Case(Config config, std::vector<Shape> shapes, Device device)
      : config_(std::move(config)),
        shapes_(std::move(shapes)),
        parameters_(device, fastest_dtype(device), 0),
        graph_(device) {}

  Executable compile(const std::string& kind) {
    const std::map<std::string, Values (Case::*)()> kinds{{"layer", &Case::layer},
                                                          {"loss", &Case::loss},
                                                          {"optimizer", &Case::optimizer},
                                                          {"guarded", &Case::guarded},
                                                          {"augment", &Case::augment}};
    return {graph_, (this->*kinds.at(kind))()};
  }

 private:
  Value noise(const TensorType& type) { return graph_.bind(bench::noise(type, graph_.device())); }

  Values inputs() {
    Values values;
    for (const Shape& shape : shapes_)
      values.push_back(noise({shape, parameters_.compute_dtype()}));
    return values;
  }

  /// Each input passes through all layers but the last, which takes them together.
  Value network(Values values) {
    const auto apply = [&](const LayerConfig& layer, const Values& inputs) {
      return layer.definition.emit({trace_, layer.name, layer.options, inputs, true});
    };
    for (const LayerConfig& layer : std::span(config_.layers).first(config_.layers.size() - 1)) {
      for (Value& value : values) value = apply(layer, {value});
    }
    return apply(config_.layers.back(), values);
  }

  Values with_gradients(Value y, Values leaves) {
    Values outputs{y};
    for (const StagedAverage& average : trace_.averages) outputs.push_back(average.value);
    fuse(graph_, config_.fusions, outputs);
    for (const Trainable& weight : trace_.trainables) leaves.push_back(weight.value);
    const Values grads = gradients(y, leaves, y.shape().rank() > 0 ? noise(y.type()) : Value{});
    outputs.append_range(grads);
    fuse(graph_, config_.fusions, outputs);
    // A gradient that passes through unchanged needs no kernel.
    std::erase_if(outputs, [](Value output) { return output.producer() == nullptr; });
    return outputs;
  }

  Values layer() {
    const Values x = inputs();
    return with_gradients(network(x), x);
  }

  Values loss() {
    const Value x = inputs()[0];
    const Shape& shape = x.shape();
    const Shape places =
        shape.rank() == 4 ? shape.with_image(1, shape[2], shape[3]) : Shape{shape[0]};
    const Value labels = graph_.bind(
        bench::noise({places, DType::i32}, graph_.device(), 0, static_cast<float>(shape[1])));
    return with_gradients(config_.loss.definition.build(x, labels, config_.loss.options).value,
                          {x});
  }

  Values weight_gradients() {
    network(inputs());
    Values grads;
    for (const Trainable& weight : trace_.trainables) grads.push_back(noise(weight.value.type()));
    return grads;
  }

  Values optimizer() {
    const Values grads = weight_gradients();
    const auto one = [&](const Shape& shape) {
      return graph_.constant(std::vector{1.0F}, {shape, DType::f32});
    };
    config_.optimizer.definition.build(
        {.options = config_.optimizer.options,
         .parameters = trace_.trainables,
         .gradients = grads,
         .verdict = one({1}),
         .rate_share = one({}),
         .state =
             [&](const std::string& /*name*/, const TensorType& type) {
               return graph_.bind(Tensor(type, graph_.device()));
             },
         .applied_updates = [&] { return one({}); }});
    return {};
  }

  /// The optimizer behind the guard, as in a training step.
  Values guarded() {
    const Values grads = weight_gradients();
    updater_.emplace(config_.optimizer, config_.schedule, 1, graph_.device());
    updater_->append(trace_, noise({{}, DType::f32}), grads);
    return {};
  }

  Values augment() {
    const Shape stored = stored_shape(config_, 2 * shapes_[0][0]);
    std::vector<std::uint8_t> pixels(stored.elements());
    bench::noise({stored, DType::u8}, {}, 0, 256).read(std::as_writable_bytes(std::span(pixels)));
    const Split split(stored, std::move(pixels), std::vector<std::int32_t>(stored[0]));
    data_.emplace(split, PixelStatistics{config_.data.mean, config_.data.deviation},
                  graph_.device());
    const BatchOrder order{.batch_size = shapes_[0][0], .steps_per_epoch = 2, .shuffled = true};
    return {data_
                ->gather(trace_.clock, order, parameters_.compute_dtype(),
                         augmentation_of(config_, epoch_size(config_, 0)))
                .images};
  }

  Config config_;
  std::vector<Shape> shapes_;
  Parameters parameters_;
  Graph graph_;
  Trace trace_{graph_, parameters_};
  std::optional<Updater> updater_;
  std::optional<DeviceSplit> data_;
};

std::vector<Shape> read_shapes(std::istream& words) {
  const auto next = [&] { return *std::istream_iterator<std::int64_t>(words); };
  std::vector<Shape> shapes(next());
  for (Shape& shape : shapes) {
    std::vector<std::int64_t> sizes(next());
    std::ranges::generate(sizes, next);
    shape = Shape(sizes);
  }
  return shapes;
}

std::string answer(const std::string& line, Device device, double seconds) {
  std::ostringstream json;
  try {
    std::istringstream words(line);
    std::string kind;
    std::string text;
    words >> kind;
    const std::vector<Shape> shapes = read_shapes(words);
    std::getline(words, text);
    const Config config = parse_config(std::string_view(text));
    Case work(config, shapes, device);
    Executable step = work.compile(kind);
    const double time = bench::seconds_per_call(seconds, [&](int calls) {
      step.run(calls);
      synchronize(device);
    });
    json << R"({"seconds": )" << time << R"(, "config": )" << to_json(config) << "}";
  } catch (const Error& error) {
    json << R"({"error": )" << std::quoted(error.what()) << "}";
  }
  std::string one_line = json.str();
  std::ranges::replace(one_line, '\n', ' ');
  return one_line;
}

}  // namespace

int main(int argc, char** argv) try {
  if (argc != 3) throw InputError("this program is run by bench/layers.py");
  const Device device = Device::parse(argv[1]);
  for (std::string line; std::getline(std::cin, line);) {
    std::cout << answer(line, device, std::stod(argv[2])) << '\n' << std::flush;
  }
  return 0;
} catch (const std::exception& error) {
  std::cerr << "error: " << error.what() << '\n';
  return 1;
}
