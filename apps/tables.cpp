#include "tables.h"

#include <fmt/format.h>

#include "text.h"

namespace wick::cli {
namespace {

std::string to_text(const MemoryUse& memory) {
  const auto mebibytes = [](std::size_t bytes) { return static_cast<double>(bytes) / (1 << 20); };
  return fmt::format("{:.1f} MiB (arena {:.1f}, parameters {:.1f}, optimizer {:.1f})",
                     mebibytes(memory.total()), mebibytes(memory.arena),
                     mebibytes(memory.parameters), mebibytes(memory.optimizer));
}

std::string kernel_table(const BenchReport& report) {
  std::vector<Row> rows{{"scope", "op", "variant", "us", "floor us", "ratio"}};
  const auto add = [&](Row row, double seconds, double floor) {
    row.insert(row.end(), {fmt::format("{:.1f}", 1e6 * seconds), fmt::format("{:.1f}", 1e6 * floor),
                           floor >= 0.05e-6 ? fmt::format("{:.1f}", seconds / floor) : ""});
    rows.push_back(row);
  };
  double seconds = 0;
  double floor = 0;
  for (const KernelProfile& kernel : report.kernels) {
    add({kernel.scope, kernel.op, kernel.variant}, kernel.seconds,
        report.ceilings.floor_seconds(kernel));
    seconds += kernel.seconds;
    floor += report.ceilings.floor_seconds(kernel);
  }
  add({"total", fmt::format("{} kernels", report.kernels.size()), ""}, seconds, floor);
  return table(rows, 3) +
         fmt::format("\nfloors:  at {:g} TB/s and {:g} TFLOP/s (--bandwidth, --tflops)\n",
                     report.ceilings.bytes_per_second / 1e12,
                     report.ceilings.flops_per_second / 1e12);
}

}  // namespace

std::string to_text(const FilePrediction& prediction) {
  std::string line = printable(prediction.path.string());
  if (!prediction.mask.empty()) line += "\t" + printable(prediction.mask.string());
  for (const Guess& guess : prediction.best) {
    line += fmt::format("\t{}\t{:.2f}%", printable(guess.label), 100 * guess.probability);
  }
  return line + "\n";
}

std::string to_text(const TrainResult& result) {
  return (result.evaluation ? result.split + " " + summary_of(*result.evaluation) : "") +
         (result.epoch < result.progress.epoch ? fmt::format("kept epoch {}, ", result.epoch)
                                               : "") +
         fmt::format("saved in {}\n", printable(result.folder.string()));
}

std::string to_text(const CheckReport& report) {
  std::vector<Row> rows{{"name", "type", "output", "parameters"},
                        {std::string(network_input), "", report.input.str(), ""}};
  for (const auto& [name, type, output, parameters] : report.layers) {
    rows.push_back({name, type, output.str(), parameters > 0 ? std::to_string(parameters) : ""});
  }
  std::string text = table(rows, 3) + "\n";
  if (report.train_samples > 0) {
    text += fmt::format(
        "data:        {} training, {} validation and {} test images in {} classes\n",
        report.train_samples, report.val_samples, report.test_samples, report.config.data.classes);
  }
  return text + fmt::format("parameters:  {}\nstep:        {:.3f} GFLOP\nmemory:      {} in {}\n",
                            report.parameters, report.flops / 1e9, to_text(report.memory),
                            name_of(report.precision));
}

std::string to_text(const BenchReport& report) {
  return (report.kernels.empty() ? "" : kernel_table(report)) +
         fmt::format(
             "batch:   {} in {}\n"
             "step:    {:.4f} ms (median of {} runs of {} steps; {:.4f} to {:.4f})\n"
             "rate:    {:.0f} images/s, {:.3f} TFLOP/s\n"
             "memory:  {}\n",
             report.input.str(), name_of(report.precision), report.step_ms, report.runs_ms.size(),
             report.steps_per_run, report.runs_ms.front(), report.runs_ms.back(),
             1e3 * static_cast<double>(report.input[0]) / report.step_ms,
             report.flops / report.step_ms / 1e9, to_text(report.memory));
}

}  // namespace wick::cli
