#pragma once

// Fits a config and its data to each other, on the CPU.

#include "train/batch/batch.h"
#include "wick/measure.h"

namespace wick {

/// Builds the training step for the images that the config describes, which checks every shape.
/// Where the config gives no number of classes, the report's has that of the model's outputs.
CheckReport dry_run(Config config);

/// Fills in what the config leaves to the data, and throws InputError where the two disagree.
/// A config that gives the images' shape must have been through `dry_run`.
Config fit_to_data(Config config, const DataSet& data);

/// Throws InputError unless the split has the images and classes that the config expects.
void require_fit(const Split& split, const Config& config);

/// Shuffled, without the last partial batch. The batch shrinks for a set smaller than one.
BatchOrder training_order(const Config& config, std::int64_t samples);

/// `count` training images, as they are stored for the config's augmentation.
Shape stored_shape(const Config& config, std::int64_t count);
Augmentation augmentation_of(const Config& config);

DeviceSplit upload(const Split& split, const DataConfig& data, Device device);

}  // namespace wick
