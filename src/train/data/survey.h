#pragma once

#include "io/data/source.h"
#include "wick/config.h"

namespace wick {

/// Fills in the size, the channels and the way of resizing, where the config leaves them to the
/// data. The training split comes first. Throws InputError for mixed sizes.
void settle_shape(const std::vector<const Source*>& sources, Config& config, Findings& findings);

/// Pictures are fitted to any size, but arrays only if the config says how.
void require_fitting_array(const Source& source, const Config& config);

}  // namespace wick
