#pragma once

#include <stop_token>

#include "io/data/source.h"
#include "wick/data_config.h"

namespace wick {

struct Decoding {
  /// How images are prepared, and the classes that masks may hold.
  DataConfig data;
  std::int64_t ignored_label = -1;
  ReadOptions reading = {};
  /// Tells apart the caches of one folder, such as "training" and "evaluation".
  std::string use;
  std::stop_token stop = {};
};

/// Decodes on all cores, into memory or the cache, or finds that the cache already has it. The
/// result is of no use once there are findings.
Split decode(const Source& source, const Decoding& decoding, Findings& findings);

}  // namespace wick
