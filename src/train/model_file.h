#pragma once

#include "io/safetensors.h"

namespace wick {

/// Where a model file's metadata has the resolved config.
inline constexpr const char* config_key = "wick.config";

/// Throws InputError, starting with `name`, unless this is a wick model that matches its checksum.
void require_intact(const Safetensors& file, const std::string& name);

}  // namespace wick
