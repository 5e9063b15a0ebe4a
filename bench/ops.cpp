// Times the five ops alone, forward plus backward in fp32, beside their targets on an H100.
// Usage: wick_bench_ops [auto|cpu|cuda[:N]]

#include "wick/ops.h"
#include "noise.h"
#include "stopwatch.h"
#include "wick/autograd.h"
#include "wick/executable.h"

#include <cstdio>
#include <print>

namespace {

using namespace wick;

Value noise(Graph& graph, const TensorType& type, int classes = 2) {
  return graph.bind(bench::noise(type, graph.device(), 0, static_cast<float>(classes)));
}

/// Each takes the values to differentiate, x first, and may add to them.
Value normalized(Values& leaves) {
  const Value x = leaves[0];
  for (int i = 0; i < 2; ++i) leaves.push_back(noise(x.graph(), {{x.shape()[1]}, DType::f32}));
  return batch_norm(x, {.weight = leaves[1], .bias = leaves[2]}).output;
}

Value pooled(Values& leaves) {
  const Value clock = leaves[0].graph().bind(Tensor({{2}, DType::i64}, leaves[0].graph().device()));
  return stochastic_pool(leaves[0], {3, 3}, {2, 2}, RandomSource{clock});
}

Value margin_loss(Values& leaves) {
  const Value x = leaves[0];
  const auto classes = static_cast<int>(x.shape()[1]);
  return multi_margin(x, noise(x.graph(), {{x.shape()[0]}, DType::i32}, classes)).value;
}

struct Benchmark {
  const char* op;
  Shape shape;
  Value (*build)(Values& leaves);
  /// Microseconds on an H100.
  double pytorch;
  double target;
};

void report(const Benchmark& benchmark, Device device) {
  Graph graph(device);
  Values leaves{noise(graph, {benchmark.shape, DType::f32})};
  const Value y = benchmark.build(leaves);
  Values outputs = gradients(y, leaves, y.shape().rank() > 0 ? noise(graph, y.type()) : Value{});
  outputs.push_back(y);
  Executable step(graph, outputs);
  const double time = 1e6 * bench::seconds_per_call(0.1, [&](int runs) {
                        step.run(runs);
                        synchronize(device);
                      });
  std::print("{:20} {:14} {:10.1f} {:8.0f} {:7.0f}   ", benchmark.op, benchmark.shape.str(), time,
             benchmark.pytorch, benchmark.target);
  for (const KernelProfile& kernel : step.profile()) {
    std::print(" {} {:.1f}", kernel.op, kernel.seconds * 1e6);
  }
  std::println();
}

}  // namespace

int main(int argc, char** argv) try {
  const Device device = Device::parse(argc > 1 ? argv[1] : "auto");
  const auto normalized_log = [](Values& leaves) { return log_softmax(leaves[0]); };
  const std::vector<Benchmark> benchmarks{
      {"batch_norm", {256, 64, 56, 56}, normalized, 564, 560},
      {"batch_norm", {512, 256, 8, 8}, normalized, 100, 90},
      {"log_softmax", {32, 21, 256, 256}, normalized_log, 374, 340},
      {"log_softmax", {4096, 1000}, normalized_log, 27, 27},
      {"stochastic_pool 3/2", {512, 64, 32, 32}, pooled, 479, 200},
      {"skew", {512, 64, 32, 32}, [](Values& leaves) { return skew(leaves[0]); }, 228, 228},
      {"multi_margin", {65536, 10}, margin_loss, 21, 8},
      {"multi_margin", {32768, 1000}, margin_loss, 244, 110}};
  std::println("Microseconds on {}. PyTorch's figures and the targets are for an H100.",
               describe(device));
  std::println("{:20} {:14} {:>10} {:>8} {:>7}    {}", "op", "shape", "wick", "PyTorch", "target",
               "each kernel alone");
  for (const Benchmark& benchmark : benchmarks) report(benchmark, device);
  return 0;
} catch (const std::exception& error) {
  std::fprintf(stderr, "error: %s\n", error.what());
  return 1;
}
