#pragma once

#include <stdexcept>

namespace wick {

/// Base of everything that wick throws. The library stays usable afterwards.
struct Error : std::runtime_error {
  using std::runtime_error::runtime_error;
};

/// The caller's config, data, shapes or arguments are at fault; the message says what would do.
struct InputError : Error {
  using Error::Error;
};

}  // namespace wick
