#pragma once

#include "wick/registry.h"

namespace wick {

// One for each folder here. Each adds its layers, losses and fusions through the public API.
void register_batch_norm(Registry& registry);
void register_channelwise(Registry& registry);
void register_conv(Registry& registry);
void register_dropout(Registry& registry);
void register_flatten(Registry& registry);
void register_group_norm(Registry& registry);
void register_linear(Registry& registry);
void register_log_softmax(Registry& registry);
void register_loss(Registry& registry);
void register_pool(Registry& registry);
void register_product(Registry& registry);
void register_resample(Registry& registry);
void register_skew(Registry& registry);

}  // namespace wick
