// The results of the public API as JSON.

#include "train/json_output.h"

#include <fmt/format.h>

#include <cmath>

#include "train/config/write.h"
#include "wick/measure.h"
#include "wick/predictor.h"
#include "wick/reference.h"
#include "wick/train.h"

namespace wick {
namespace {

Object object_of(const Evaluation& result) {
  Object object{{"accuracy", result.accuracy}, {"loss", result.loss}, {"samples", result.samples}};
  if (result.top5_accuracy) object["top5_accuracy"] = *result.top5_accuracy;
  if (result.mean_iou) object["mean_iou"] = *result.mean_iou;
  return object;
}

Object object_of(const ClassScore& score) {
  const auto or_null = [](std::optional<double> ratio) { return ratio ? Object(*ratio) : nullptr; };
  return {{"name", score.name},
          {"labels", score.labels},
          {"predicted", score.predicted},
          {"correct", score.correct},
          {"precision", or_null(score.precision)},
          {"recall", or_null(score.recall)},
          {"iou", or_null(score.iou)}};
}

Object object_of(const Mistake& mistake) {
  if (mistake.truth < 0) return {{"sample", mistake.sample}, {"wrong_share", mistake.severity}};
  return {{"sample", mistake.sample},
          {"truth", mistake.truth},
          {"guess", mistake.guess},
          {"probability", mistake.severity}};
}

/// A row for each true class while that is small, and else only the cells that are not zero.
void add_confusion(Object& object, const Evaluation& evaluation) {
  constexpr std::size_t most_rows = 1024;
  const std::size_t classes = evaluation.classes.size();
  if (classes > most_rows) {
    for (const auto& [truth, guess, count] : evaluation.confusion) {
      object["confusion_cells"].push_back({truth, guess, count});
    }
    return;
  }
  std::vector rows(classes, std::vector<std::int64_t>(classes));
  for (const auto& [truth, guess, count] : evaluation.confusion) rows[truth][guess] = count;
  object["confusion"] = rows;
}

Object object_of(const MemoryUse& memory) {
  return {{"arena", memory.arena},
          {"parameters", memory.parameters},
          {"optimizer", memory.optimizer},
          {"total", memory.total()}};
}

}  // namespace

std::string json_string(std::string_view text) { return dump(text); }

std::string json_number(double value) {
  return std::isfinite(value) ? fmt::format("{:.6g}", value) : "null";
}

std::string to_json(const Evaluation& evaluation) {
  Object object = object_of(evaluation);
  for (const ClassScore& score : evaluation.classes) object["classes"].push_back(object_of(score));
  add_confusion(object, evaluation);
  Object& mistakes = object["mistakes"] = Object::array();
  for (const Mistake& mistake : evaluation.mistakes) mistakes.push_back(object_of(mistake));
  return dump(object);
}

std::string to_json(const FilePrediction& prediction) {
  Object object{{"path", prediction.path.string()}};
  if (!prediction.error.empty()) object["error"] = prediction.error;
  if (!prediction.mask.empty()) object["mask"] = prediction.mask.string();
  Object top = Object::array();
  for (const auto& [index, label, probability] : prediction.best) {
    top.push_back({{"label", label},
                   {prediction.mask.empty() ? "probability" : "share", probability},
                   {"index", index}});
  }
  if (!top.empty()) object.update(top.front());
  if (!top.empty()) object["top"] = top;
  return dump(object);
}

std::string to_json(const Progress& progress) {
  Object object{{"epoch", progress.epoch},
                {"step", progress.step},
                {"train_loss", progress.loss},
                {"train_accuracy", progress.accuracy}};
  const auto add = [&](const std::string& split, const std::optional<Evaluation>& figures) {
    if (!figures) return;
    object[split + "_loss"] = figures->loss;
    object[split + "_accuracy"] = figures->accuracy;
    if (figures->mean_iou) object[split + "_mean_iou"] = *figures->mean_iou;
  };
  add("val", progress.validation);
  add("test", progress.evaluation);
  if (progress.is_best) object["best"] = true;
  object["lr"] = progress.learning_rate;
  object["skipped_steps"] = progress.skipped_steps;
  object["seconds"] = progress.seconds;
  return dump(object);
}

std::string to_json(const TrainResult& result) {
  Object object = result.evaluation ? object_of(*result.evaluation) : Object::object();
  if (result.evaluation) object["split"] = result.split;
  object["epoch"] = result.epoch;
  if (result.progress.step > 0) {
    object["train_loss"] = result.progress.loss;
    object["train_accuracy"] = result.progress.accuracy;
  }
  object["steps"] = result.progress.step;
  object["skipped_steps"] = result.progress.skipped_steps;
  object["seconds"] = result.progress.seconds;
  if (result.stopped) object["stopped"] = true;
  object["folder"] = result.folder.string();
  return dump(object);
}

std::string to_json(const CheckReport& report) {
  Object layers = Object::array();
  for (const LayerSummary& layer : report.layers) {
    layers.push_back({{"name", layer.name},
                      {"type", layer.type},
                      {"output", layer.output.sizes()},
                      {"parameters", layer.parameters}});
  }
  return dump({{"input", report.input.sizes()},
               {"parameters", report.parameters},
               {"flops", report.flops},
               {"precision", name_of(report.precision)},
               {"memory", object_of(report.memory)},
               {"train_samples", report.train_samples},
               {"val_samples", report.val_samples},
               {"test_samples", report.test_samples},
               {"layers", layers},
               {"config", json_of(report.config)}});
}

std::string to_json(const BenchReport& report) {
  Object object{{"step_ms", report.step_ms},
                {"runs_ms", report.runs_ms},
                {"steps_per_run", report.steps_per_run},
                {"device", report.device},
                {"precision", name_of(report.precision)},
                {"input", report.input.sizes()},
                {"flops", report.flops},
                {"memory", object_of(report.memory)}};
  if (!report.kernels.empty()) {
    object["ceilings"] = {{"bytes_per_second", report.ceilings.bytes_per_second},
                          {"flops_per_second", report.ceilings.flops_per_second}};
  }
  for (const KernelProfile& kernel : report.kernels) {
    object["kernels"].push_back({{"scope", kernel.scope},
                                 {"op", kernel.op},
                                 {"variant", kernel.variant},
                                 {"us", 1e6 * kernel.seconds},
                                 {"floor_us", 1e6 * report.ceilings.floor_seconds(kernel)},
                                 {"bytes", kernel.bytes},
                                 {"flops", kernel.flops}});
  }
  object["config"] = json_of(report.config);
  return dump(object);
}

std::string to_json(const std::vector<ReferenceEntry>& entries) {
  Object list = Object::array();
  for (const ReferenceEntry& entry : entries) {
    Object options = Object::array();
    for (const Option& option : entry.options) {
      options.push_back({{"name", option.name},
                         {"help", option.help},
                         {"value", option.expectation()},
                         {"required", option.required},
                         {"default", json_of(option.fallback)}});
    }
    list.push_back({{"type", entry.type},
                    {"kind", entry.kind},
                    {"summary", entry.summary},
                    {"aliases", entry.aliases},
                    {"options", options}});
  }
  return dump(list);
}

}  // namespace wick
