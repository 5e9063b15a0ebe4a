#pragma once

#include <stop_token>

#include "io/data/arrivals.h"
#include "io/data/source.h"
#include "wick/data_config.h"

namespace wick {

/// Hands a split on before its cache is filled, so that training need not wait for all of it.
struct Handover {
  /// The sample that will be wanted at each position.
  std::function<std::int64_t(std::int64_t)> order;
  /// Decoding closes them if it succeeds, and leaves it to the caller if it fails.
  std::shared_ptr<Arrivals> arrivals;
  std::function<void(const Split&)> receive;
};

struct Decoding {
  /// How images are prepared, and the classes that masks may hold.
  DataConfig data;
  std::int64_t ignored_label = -1;
  ReadOptions reading = {};
  /// Tells apart the caches of one folder, such as "training" and "evaluation".
  std::string use;
  std::stop_token stop = {};
  /// It is used only if a cache has to be filled.
  std::optional<Handover> handover = {};
};

/// Decodes on all cores, into memory or the cache, or finds that the cache already has it. The
/// result is of no use once there are findings.
Split decode(const Source& source, const Decoding& decoding, Findings& findings);

}  // namespace wick
