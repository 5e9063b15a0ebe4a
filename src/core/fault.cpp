#include "core/fault.h"

#include <fmt/format.h>

#include "wick/error.h"

namespace wick {

void throw_if_raised(Fault& fault) {
  if (const char* message = std::atomic_ref(fault.message).exchange(nullptr)) {
    throw InputError(fmt::format(fmt::runtime(message), fault.value, fault.limit));
  }
}

}  // namespace wick
