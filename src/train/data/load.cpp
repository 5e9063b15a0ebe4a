#include "train/data/load.h"

#include <fmt/format.h>

#include "train/batch/shuffle.h"
#include "train/data/decode.h"
#include "train/data/labels.h"
#include "train/data/survey.h"
#include "train/fit.h"
#include "train/log.h"
#include "train/network.h"

namespace wick {
namespace {

Decoding for_evaluation(const Config& config, const std::stop_token& stop = {},
                        const char* use = "evaluation") {
  return {.data = config.data, .ignored_label = ignored_label(config), .use = use, .stop = stop};
}

Decoding for_training(const Config& config, const Source& source, const std::stop_token& stop) {
  Decoding decoding = for_evaluation(config, stop, "training");
  const Shape stored = stored_shape(config, 1);
  if (stored == config.data.batch_shape(1)) return decoding;
  // Random crops take the place of the central one.
  decoding.data.height = stored[2];
  decoding.data.width = stored[3];
  decoding.data.crop_fraction = 1;
  // No reference has to be matched here, so a large photo may be decoded at a part of its size.
  if (!source.has_masks)
    decoding.reading.least_side = 2 * static_cast<int>(std::max(stored[2], stored[3]));
  return decoding;
}

void log_warnings(const Findings& findings) {
  for (const std::string& warning : findings.warnings()) log(LogLevel::warning, warning);
}

std::function<Index(Index)> first_epochs_order(const Config& config, std::int64_t samples) {
  return [shuffle = Shuffle(samples), key = Shuffle::key(config.train.seed, 0)](Index position) {
    return shuffle(key, position);
  };
}

void require_masks_alike(const Source& source, const Source& train) {
  if (source.size() == 0 || source.has_masks == train.has_masks) return;
  throw InputError(fmt::format("of {} and {}, one has masks and the other has labels",
                               train.origin.string(), source.origin.string()));
}

bool has_statistics(const DataConfig& data) {
  return !data.mean.empty() && !data.deviation.empty();
}

void measure_if_needed(const Split& train, DataConfig& data) {
  if (has_statistics(data)) return;
  const PixelStatistics measured = measure_pixels(train);
  if (data.mean.empty()) data.mean = measured.mean;
  if (data.deviation.empty()) data.deviation = measured.deviation;
}

DataFiles files_of(const Config& config) {
  if (!config.data.path.empty()) return find_data(config.data.path, config.data.format);
  throw InputError(config.source + R"(: data needs "path", the data set's folder)");
}

void require_one_validation(const Config& config, const std::string& other) {
  if (config.data.validation == 0 || other.empty()) return;
  throw InputError(
      fmt::format(R"({}: data: "validation" is set, but {} is there for that; keep one)",
                  config.source, other));
}

Split decode_soundly(const Source& source, const Decoding& decoding, Findings& findings) {
  log_warnings(findings);
  Split split = decode(source, decoding, findings);
  findings.require_none();
  return split;
}

Split decode_labelled(Source source, const Config& config, const Decoding& decoding) {
  Findings findings;
  match_labels(source, config, findings);
  return decode_soundly(source, decoding, findings);
}

}  // namespace

Loading::Loading(const Config& config) {
  const DataFiles files = files_of(config);
  if (files[Part::train].empty()) {
    throw InputError(config.data.path.string() + ": this data set has no training split");
  }
  require_one_validation(config, files[Part::val].string());
  Config found = config;
  found.data.format = files.format;
  if (found.data.has_shape()) dry_run(found);
  const ReadPart read = [files](Part part, Findings& findings) {
    return files[part].empty() ? std::nullopt : std::optional(files.read(part, findings));
  };
  start(std::move(found), read);
}

Loading::Loading(const Config& config, const TrainingData& data) {
  const auto if_given = [](const char* name, const Samples& samples) {
    return samples.count == 0 ? std::nullopt : std::optional(source_of_samples(name, samples));
  };
  const std::array parts{std::optional(source_of_samples("train", data.train)),
                         if_given("val", data.val), if_given("test", data.test)};
  require_one_validation(config, data.val.count > 0 ? "val" : "");
  Config found = config;
  // The model must not name files that it never saw.
  found.data.path.clear();
  found.data.format = "auto";
  const ReadPart read = [parts](Part part, Findings& /*findings*/) {
    return parts.at(static_cast<std::size_t>(part));
  };
  start(std::move(found), read);
}

LoadedData Loading::get() {
  LoadedData loaded = get_early();
  loaded.data.train.await();
  return loaded;
}

void Loading::start(Config config, ReadPart read) {
  work_ =
      std::async(std::launch::async, [this, config = std::move(config), read = std::move(read)] {
        try {
          load(config, read);
        } catch (...) {
          if (arrivals_) return arrivals_->close(std::current_exception());
          result_.set_exception(std::current_exception());
        }
      });
}

void Loading::load(Config config, const ReadPart& read) {
  Findings findings;
  auto reading_test = std::async(std::launch::async, read, Part::test, std::ref(findings));
  Source train = read(Part::train, findings).value();
  std::optional<Source> val = read(Part::val, findings);
  std::optional<Source> test = reading_test.get();
  if (train.size() == 0) findings.require_none();
  std::vector<Source*> sources{&train};
  if (val) sources.push_back(&*val);
  if (test) sources.push_back(&*test);
  for (const Source* source : sources) require_masks_alike(*source, train);

  adopt_classes(train, config, findings);
  settle_shape({sources.begin(), sources.end()}, config, findings);
  const bool fits = findings.attempt([&] {
    config = dry_run(config, train.has_masks).config;
    require_class_count(train, config);
  });
  if (!fits) findings.require_none();

  const bool holds_out = config.data.validation > 0;
  for (Source* source : sources) match_labels(*source, config, findings);
  if (holds_out) val = hold_out(train, config);
  const std::int64_t steps =
      training_order(config, train.size()).steps_per_epoch * config.train.epochs;
  if (steps > most_steps) {
    throw InputError(fmt::format("{}: train: the run would take {} steps, but the limit is {}",
                                 config.source, steps, most_steps));
  }

  log_warnings(findings);
  DataSet data;
  const std::stop_token stop = stop_.get_token();
  if (val) {
    data.val =
        decode(*val, for_evaluation(config, stop, holds_out ? "held-out" : "evaluation"), findings);
  }
  if (test) data.test = decode(*test, for_evaluation(config, stop), findings);
  decode_training(train, {std::move(config), std::move(data)}, findings);
}

void Loading::decode_training(const Source& source, LoadedData loaded, Findings& findings) {
  DataConfig& data = loaded.config.data;
  Decoding decoding = for_training(loaded.config, source, stop_.get_token());
  if (findings.is_empty() && has_statistics(data)) {
    const auto arrivals = std::make_shared<Arrivals>(source.size());
    decoding.handover = {first_epochs_order(loaded.config, source.size()), arrivals,
                         [&, arrivals](const Split& split) {
                           loaded.data.train = split;
                           result_.set_value(std::move(loaded));
                           arrivals_ = arrivals;
                         }};
  }
  Split split = decode(source, decoding, findings);
  if (stop_.stop_requested()) throw Error("reading the data was stopped");
  findings.require_none();
  if (arrivals_) return;
  measure_if_needed(split, data);
  loaded.data.train = std::move(split);
  result_.set_value(std::move(loaded));
}

Split load_evaluation_split(const Config& config, const std::filesystem::path& path) {
  const DataConfig& data = config.data;
  std::error_code ignored;
  const bool is_own = path.empty() || equivalent(path, data.path, ignored);
  if (is_own && data.path.empty()) {
    throw InputError(config.source +
                     ": the model was not trained on files; name the images to evaluate");
  }
  const DataFiles files = is_own ? files_of(config) : find_data(path);
  const Part part = !files[Part::test].empty()  ? Part::test
                    : !files[Part::val].empty() ? Part::val
                                                : Part::train;
  const bool holds_out = part == Part::train && is_own && data.validation > 0;
  if (part == Part::train && !holds_out && (path.empty() || !files.is_one_split)) {
    throw InputError(
        fmt::format("{}: this data set has no test or validation split; name the images to "
                    "evaluate, such as {}",
                    (is_own ? data.path : path).string(), files[Part::train].string()));
  }
  Findings findings;
  Source source = files.read(part, findings);
  require_fitting_array(source, config);
  match_labels(source, config, findings);
  if (holds_out) source = hold_out(source, config);
  return decode_soundly(source, for_evaluation(config, {}, holds_out ? "held-out" : "evaluation"),
                        findings);
}

Split load_evaluation_split(const Config& config, const Samples& samples) {
  return decode_labelled(source_of_samples("samples", samples), config, for_evaluation(config));
}

Split load_training_batch(const Config& config, const Samples& batch) {
  const Source source = source_of_samples("batch", batch);
  Decoding decoding = for_training(config, source, {});
  decoding.use = "batch";
  decoding.data.storage = "device";
  return decode_labelled(source, config, decoding);
}

}  // namespace wick
