#pragma once

#include "wick/graph.h"

namespace wick {

/// Appends the backward pass, and returns the gradient of `output` for each of `inputs`: empty
/// where `output` does not depend on it. `seed` is the gradient at `output`; without one, `output`
/// must have a single element.
Values gradients(Value output, const Values& inputs, Value seed = {});

}  // namespace wick
