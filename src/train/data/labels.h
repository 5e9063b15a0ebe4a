#pragma once

#include "io/data/source.h"
#include "wick/config.h"

namespace wick {

/// Where the config names no classes, gives it those of the training split.
void adopt_classes(const Source& train, Config& config, Findings& findings);

/// Throws InputError unless the model has an output for each class that was adopted.
void require_class_count(const Source& train, const Config& config);

/// Turns the source's labels into the config's class numbers, by name where it has names.
void match_labels(Source& source, const Config& config, Findings& findings);

/// Moves the config's validation share out of `train`, taking that share of each class. The choice
/// depends only on the seed and the labels.
Source hold_out(Source& train, const Config& config);

}  // namespace wick
