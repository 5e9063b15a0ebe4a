#pragma once

#include <map>

#include "support/devices.h"
#include "support/scratch.h"
#include "support/values.h"
#include "wick/train.h"

namespace wick::test {

using Overrides = std::vector<std::string>;
using Tensors = std::map<std::string, Floats>;

inline Tensors tensors_of(Model&& model) {
  Tensors all;
  for (const Parameter& parameter : model.parameters().all()) {
    all[parameter.name] = parameter.values();
  }
  return all;
}

/// Trains the scratch folder's task on the test's device.
class OnTask : public OnDevice {
 protected:
  /// `overrides` follow those in `common`.
  Config config(const Overrides& overrides) const {
    Overrides all = common;
    all.append_range(overrides);
    Config config = folder.task(all);
    config.train.compile.choose_variant = untimed().choose_variant;
    return config;
  }

  TrainResult run(const Overrides& overrides = {}, const std::string& out = {}) {
    epochs.clear();
    return train(config(overrides),
                 {.device = device().str(),
                  .out = out.empty() ? "" : folder / out,
                  .on_epoch = [&](const Progress& progress) { epochs.push_back(progress); }});
  }

  Tensors tensors(const Overrides& overrides) { return tensors_of(run(overrides).model); }
  std::string start_from(const std::string& name) const {
    return "weights.path=" + (folder / name).string();
  }

  Scratch folder;
  Overrides common;
  /// Of the last run.
  std::vector<Progress> epochs;
};

}  // namespace wick::test

#define WICK_ON_BOTH_DEVICES(Suite)                                                        \
  INSTANTIATE_TEST_SUITE_P(, Suite,                                                        \
                           testing::Values(::wick::Device::cpu(), ::wick::Device::cuda()), \
                           ::wick::test::device_suffix)
