#pragma once

// From a config's "data" section to decoded splits. Whatever is wrong with single samples is
// collected, and thrown as one InputError.

#include <future>
#include <optional>
#include <stop_token>

#include "io/data/find.h"
#include "io/data/split.h"
#include "wick/config.h"
#include "wick/samples.h"

namespace wick {

struct DataSet {
  Split train;
  std::optional<Split> val;
  std::optional<Split> test;
};

struct LoadedData {
  /// With all that was left to the data filled in.
  Config config;
  DataSet data;
};

/// Reads in the background, so that a device can start meanwhile.
class Loading {
 public:
  /// Throws InputError for what shows without reading the data.
  explicit Loading(const Config& config);
  Loading(const Config& config, const TrainingData& data);
  Loading(const Loading&) = delete;
  Loading& operator=(const Loading&) = delete;
  ~Loading() { stop_.request_stop(); }

  /// Either may be called once.
  LoadedData get();
  /// The training split may not be complete yet, and then needs this object until it is.
  LoadedData get_early() { return result_.get_future().get(); }

 private:
  /// Gives nothing for a split that is not there.
  using ReadPart = std::function<std::optional<Source>(Part, Findings&)>;

  void start(Config config, ReadPart read);
  void load(Config config, const ReadPart& read);
  void decode_training(const Source& source, LoadedData loaded, Findings& findings);

  std::stop_source stop_;
  std::promise<LoadedData> result_;
  /// Once the result has been given early, they carry any failure.
  std::shared_ptr<Arrivals> arrivals_;
  std::future<void> work_;
};

/// For a trained model's config. `path` is one split, or a data set whose test split is meant, or
/// else its validation split. Without one, it is the set that the model was trained on.
Split load_evaluation_split(const Config& config, const std::filesystem::path& path = {});
Split load_evaluation_split(const Config& config, const Samples& samples);

/// For a config with nothing left to the data.
Split load_training_batch(const Config& config, const Samples& batch);

}  // namespace wick
