// Trains a small network, saves it, and evaluates the saved file.
// usage: train_and_reload data/fashion-mnist-subset model.safetensors

#include <wick/wick.h>

#include <print>
#include <string>

constexpr auto network = R"({
  "model": [
    {"type": "conv", "channels": 16, "kernel": 3, "bias": false},
    {"type": "batch_norm"},
    {"type": "relu"},
    {"type": "max_pool", "kernel": 2},
    {"type": "flatten"},
    {"type": "linear", "features": 10}
  ],
  "train": {"epochs": 1}
})";

int main(int argc, char** argv) try {
  if (argc != 3) throw wick::InputError("usage: train_and_reload DATA MODEL_FILE");
  const std::string data = argv[1];
  const std::string model_file = argv[2];

  wick::TrainResult result =
      wick::train(wick::parse_config(network, "example", {"data.path=" + data}));
  std::println("trained: {:g}", wick::evaluate(result.model).accuracy);
  result.model.save(model_file);

  wick::Model model = wick::Model::load(model_file);
  std::println("reloaded: {:g}", wick::evaluate(model).accuracy);
} catch (const std::exception& error) {
  std::println(stderr, "error: {}", error.what());
  return 1;
}
