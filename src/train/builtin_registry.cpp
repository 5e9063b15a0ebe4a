#include "layers/builtin.h"
#include "optim/builtin.h"

namespace wick {

Registry builtin_registry() {
  Registry registry;
  register_batch_norm(registry);
  register_channelwise(registry);
  register_conv(registry);
  register_pool(registry);
  register_schedules(registry);
  register_sgd(registry);
  return registry;
}

}  // namespace wick
