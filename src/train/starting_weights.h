#pragma once

#include "io/safetensors.h"
#include "wick/config.h"

namespace wick {

/// The file that the config's "weights" names. Without that section, it does nothing.
class StartingWeights {
 public:
  /// Throws InputError if the file is damaged, or the config leaves the normalisation to the data.
  explicit StartingWeights(const Config& config);

  /// Throws one InputError that lists every tensor that does not fit, and then changes nothing.
  void assign_to(Parameters& parameters) const;
  /// Throws what `assign_to` would for this config's model.
  void check(const Config& config) const;

 private:
  void require_normalization(const Config& config) const;

  std::string source_;
  WeightsConfig settings_;
  Safetensors file_;
};

}  // namespace wick
