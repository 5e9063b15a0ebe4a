#pragma once

#include "wick/layer.h"

namespace wick {

/// The conv_transpose layer, which takes the options of `conv` and one more.
LayerDefinition transposed_of(const LayerDefinition& conv);

}  // namespace wick
