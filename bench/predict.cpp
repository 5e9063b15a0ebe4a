// Times Predictor::predict for bench/inference.py, and prints the figures as JSON.
// Usage: wick_bench_predict CONFIG RUN                saves an untrained model in a new folder
//        wick_bench_predict RUN DEVICE BATCH SECONDS  times it

#include <dlfcn.h>

#include <cstdio>
#include <fstream>
#include <print>

#include "noise.h"
#include "stopwatch.h"
#include "wick/error.h"
#include "wick/predictor.h"

namespace {

using namespace wick;

/// A host program's own stream. It comes from the driver, so that this builds without CUDA.
class Stream {
 public:
  explicit Stream(Device device) {
    if (!device.is_cuda()) return;
    void* const driver = dlopen("libcuda.so.1", RTLD_NOW);
    if (driver == nullptr) throw Error("the CUDA driver is missing");
    const auto call = [&]<class... Arguments>(const char* name, Arguments... arguments) {
      check(reinterpret_cast<int (*)(Arguments...)>(dlsym(driver, name))(arguments...), name);
    };
    constexpr unsigned non_blocking = 1;
    int handle = 0;
    void* context = nullptr;
    call("cuDeviceGet", &handle, device.index);
    call("cuDevicePrimaryCtxRetain", &context, handle);
    call("cuCtxSetCurrent", context);
    call("cuStreamCreate", &stream_, non_blocking);
    synchronize_ = reinterpret_cast<int (*)(void*)>(dlsym(driver, "cuStreamSynchronize"));
  }

  void* get() const { return stream_; }
  void wait() const {
    if (synchronize_ != nullptr) check(synchronize_(stream_), "cuStreamSynchronize");
  }

 private:
  static void check(int status, const char* name) {
    if (status != 0) throw Error(std::string(name) + " gave " + std::to_string(status));
  }

  void* stream_ = nullptr;
  int (*synchronize_)(void*) = nullptr;
};

void save_untrained(const char* config, const std::filesystem::path& run) {
  const Model model(load_config(config), Device::cpu(), DType::f32);
  create_directory(run);
  model.save(run / "model.safetensors");
  std::ofstream(run / "config.json") << to_json(model.config());
}

void report(const char* model, Device device, std::int64_t batch, double seconds) {
  const DType dtype = fastest_dtype(device);
  const Predictor predictor = Predictor::load(
      model, {.device = device.str(), .precision = dtype == DType::bf16 ? "bf16" : "fp32"});
  const Tensor images = bench::noise({predictor.config().data.batch_shape(batch), dtype}, device);
  const Tensor scores({predictor.answer_shape(images.shape(), Answer::scores), dtype}, device);
  synchronize(device);

  // The layouts of the peers: ONNX's on the CPU, and PyTorch's fastest on a GPU.
  const auto layout = device.is_cuda() ? channels_last : channels_first;
  const InputView from{images.data(), images.type(), device, layout(images.shape())};
  const OutputView to{scores.data(), scores.type(), device, layout(scores.shape())};
  const Stream stream(device);
  const auto predict = [&](int calls) {
    for (int i = 0; i < calls; ++i) predictor.predict(from, to, Answer::scores, stream.get());
    stream.wait();
  };

  const double first = bench::seconds_for([&] { predict(1); });
  bench::median_seconds(seconds / 4, [&] { predict(1); });
  const double latency = bench::median_seconds(seconds, [&] { predict(1); });
  std::print(R"({{"first_call_s": {}, "latency_ms": {})", first, 1e3 * latency);
  if (device.is_cuda()) {
    std::print(R"(, "queued_ms": {})", 1e3 * bench::seconds_per_call(seconds / 4, predict));
  }
  std::println("}}");
}

}  // namespace

int main(int argc, char** argv) try {
  if (argc == 3) {
    save_untrained(argv[1], argv[2]);
  } else if (argc == 5) {
    report(argv[1], Device::parse(argv[2]), std::stoll(argv[3]), std::stod(argv[4]));
  } else {
    throw InputError("this program is run by bench/inference.py");
  }
  return 0;
} catch (const std::exception& error) {
  std::fprintf(stderr, "error: %s\n", error.what());
  return 1;
}
