#pragma once

#include <functional>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "wick/kernel.h"

namespace wick::cuda {

/// Related implementations of one op, such as cuDNN's engines.
struct KernelFamily {
  /// One word.
  std::string name;
  /// Those worth timing. It is not called once a choice is cached, so it may be slow.
  std::function<std::vector<std::string>()> variants;
  /// Nothing if that variant cannot do the job here.
  std::function<std::optional<Kernel>(const std::string& variant)> make;
  /// Whether the variants come likeliest first.
  bool ranked = false;
};

using KernelMakers = std::map<std::string, std::function<Kernel()>>;

/// A family whose variants are cheap to list.
KernelFamily family_of(std::string name, const KernelMakers& makers);

/// The cached choice for `problem`, or else the fastest variant, timed on scratch memory. List
/// wick's own kernels first: a later family must win clearly, as it costs a library's start-up.
Kernel choose_kernel(const KernelRequest& request, const std::string& problem,
                     const std::vector<KernelFamily>& families);

/// Follows `first` with `second`, which works on `rewire(buffers)` and shares the workspace.
Kernel followed_by(const Kernel& first, const Kernel& second,
                   const std::function<void(Buffers&)>& rewire);

}  // namespace wick::cuda
