#pragma once

// Each function gives members of the report's JSON, with small PNGs in them as data URLs.

#include <string>

#include "io/data/split.h"
#include "wick/model.h"

namespace wick {

/// "mistakes": the images that a classifier got most confidently wrong.
std::string mistake_pictures(const Evaluation& figures, const Split& split);

/// "overlays": a segmenter's worst images, then a few from across the split; and their "legend".
std::string mask_pictures(const Evaluation& figures, const Split& split, Model& model);

}  // namespace wick
