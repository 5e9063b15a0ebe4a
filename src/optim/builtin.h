#pragma once

#include "wick/registry.h"

namespace wick {

void register_schedules(Registry& registry);
void register_optimizers(Registry& registry);

}  // namespace wick
