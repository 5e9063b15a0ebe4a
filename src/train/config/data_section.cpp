#include "train/config/data_section.h"

#include <set>

namespace wick {
namespace {

using Kind = Option::Kind;

constexpr double longest_side = 1 << 14;

AugmentConfig::Range read_range(const Options& options, const std::string& key,
                                const Place& place) {
  const std::vector<double>& ends = options.numbers(key);
  place.require(ends.size() == 2 && ends[0] <= ends[1], excerpt(key), ends, "[least, most]");
  return {ends[0], ends[1]};
}

void read_classes(const Options& options, const Place& place, DataConfig& data) {
  const auto named = std::ssize(data.class_names);
  data.classes = options.has("classes") ? options.integer("classes") : named;
  if (named > 0 && named != data.classes) {
    place.fail("\"class_names\" has " + std::to_string(named) + " names, but \"classes\" is " +
               std::to_string(data.classes));
  }
  std::set<std::string> seen;
  for (const std::string& name : data.class_names) {
    if (!seen.insert(name).second) place.fail("\"class_names\" has " + excerpt(name) + " twice");
  }
}

}  // namespace

std::vector<Option> data_options() {
  return {Option{"format", Kind::text, "How the files are laid out."}
              .one_of({"auto", "folder", "masks", "csv", "idx", "cifar", "npy"})
              .by_default("auto"),
          Option{"path", Kind::text, "The data set's folder."},
          Option{"size", Kind::pair, "The images' height and width."}.at_least(1).optional(),
          Option{"channels", Kind::integer, "The images' channels."}.at_least(1).optional(),
          Option{"classes", Kind::integer, "The number of classes."}.at_least(1).optional(),
          Option{"mean", Kind::numbers, "Subtracted from pixels scaled to 0..1."}.optional(),
          Option{"std", Kind::numbers, "What they are then divided by."}.at_least(1e-6).optional(),
          Option{"resize", Kind::text, "How a picture of another size is fitted."}
              .one_of({"auto", "crop", "stretch"})
              .by_default("auto"),
          Option{"crop_fraction", Kind::number, "The share of the shorter side that is kept."}
              .within(0.1, 1)
              .by_default(1.0),
          Option{"interpolation", Kind::text, "The filter that resizes."}
              .one_of({"bilinear", "bicubic"})
              .by_default("bilinear"),
          Option{"validation", Kind::number, "The share held out."}.within(0, 0.9).by_default(0.0),
          Option{"stored_size", Kind::pair, "The size that random crops are taken from."}
              .within(1, longest_side)
              .optional(),
          Option{"storage", Kind::text, "Where the images are kept."}
              .one_of({"auto", "device", "stream"})
              .by_default("auto")};
}

std::vector<Option> augment_options() {
  const auto amount = [](const char* name, const char* help, double most) {
    return Option{name, Kind::number, help}.within(0, most).by_default(0.0);
  };
  return {Option{"crop", Kind::integer, "The padding of a random crop."}
              .within(0, longest_side)
              .optional(),
          Option{"resized_crop", Kind::numbers, "A window's share of the area."}
              .within(1e-3, 1)
              .optional(),
          Option{"aspect_ratio", Kind::numbers, "Its width over its height."}
              .within(0.01, 100)
              .optional(),
          Option{"flip", Kind::flag, "Mirror half of the images."}.by_default(false),
          amount("brightness", "How far its factor strays from 1.", 1),
          amount("contrast", "How far its factor strays from 1.", 1),
          amount("saturation", "How far its factor strays from 1.", 1),
          amount("hue", "The most that colours turn.", 0.5),
          Option{"cutout", Kind::integer, "The side of a blanked square."}
              .within(0, longest_side)
              .by_default(0.0),
          amount("mixup", "The parameter of the blend's beta distribution.", 32)};
}

DataConfig read_data_section(const Json& section, const Place& place) {
  const Options options = place.options(section, "data", data_options(), {"class_names"});
  place.require(!options.text("path").empty(), "\"path\" of data", "", "a folder");
  DataConfig data{.format = options.text("format"),
                  .path = std::filesystem::path(options.text("path")),
                  .class_names = place.names(section, "class_names"),
                  .resize = options.text("resize"),
                  .crop_fraction = options.number("crop_fraction"),
                  .interpolation = options.text("interpolation") == "bicubic" ? Filter::bicubic
                                                                              : Filter::bilinear,
                  .validation = options.number("validation"),
                  .storage = options.text("storage")};
  if (options.has("size")) {
    data.height = options.pair("size")[0];
    data.width = options.pair("size")[1];
  }
  if (options.has("stored_size")) {
    data.stored_size = {options.pair("stored_size")[0], options.pair("stored_size")[1]};
  }
  if (options.has("channels")) data.channels = options.integer("channels");
  if (options.has("mean")) data.mean = options.numbers("mean");
  if (options.has("std")) data.deviation = options.numbers("std");
  if (data.resize == "stretch" && data.crop_fraction < 1) {
    place.fail(R"("crop_fraction" has no effect when "resize" is "stretch")");
  }
  read_classes(options, place, data);
  return data;
}

AugmentConfig read_augment_section(const Json& section, const Place& place) {
  const Options options = place.options(section, "augment", augment_options());
  AugmentConfig augment{.flip = options.flag("flip"),
                        .brightness = options.number("brightness"),
                        .contrast = options.number("contrast"),
                        .saturation = options.number("saturation"),
                        .hue = options.number("hue"),
                        .cutout = static_cast<int>(options.integer("cutout")),
                        .mixup = options.number("mixup")};
  if (options.has("crop")) augment.crop = static_cast<int>(options.integer("crop"));
  if (options.has("resized_crop")) {
    if (augment.crop) place.fail(R"("crop" and "resized_crop" both choose the window; keep one)");
    augment.resized_crop = read_range(options, "resized_crop", place);
  }
  if (options.has("aspect_ratio")) {
    if (!augment.resized_crop) place.fail(R"("aspect_ratio" has no effect without "resized_crop")");
    augment.aspect_ratio = read_range(options, "aspect_ratio", place);
  }
  return augment;
}

nlohmann::ordered_json object_of(const DataConfig& data) {
  std::error_code failure;
  const auto path = weakly_canonical(absolute(data.path, failure), failure);
  nlohmann::ordered_json object{{"format", data.format},
                                {"path", (failure ? data.path : path).string()}};
  if (data.height > 0) object["size"] = {data.height, data.width};
  if (data.channels > 0) object["channels"] = data.channels;
  if (data.classes > 0) object["classes"] = data.classes;
  if (!data.class_names.empty()) object["class_names"] = data.class_names;
  if (!data.mean.empty()) object["mean"] = data.mean;
  if (!data.deviation.empty()) object["std"] = data.deviation;
  object["resize"] = data.resize;
  object["crop_fraction"] = data.crop_fraction;
  object["interpolation"] = data.interpolation == Filter::bicubic ? "bicubic" : "bilinear";
  if (data.validation > 0) object["validation"] = data.validation;
  if (const auto [height, width] = data.stored_size; height > 0) {
    object["stored_size"] = {height, width};
  }
  object["storage"] = data.storage;
  return object;
}

nlohmann::ordered_json object_of(const AugmentConfig& augment) {
  auto object = nlohmann::ordered_json::object();
  if (augment.crop) object["crop"] = *augment.crop;
  if (augment.resized_crop) {
    object["resized_crop"] = *augment.resized_crop;
    object["aspect_ratio"] = augment.aspect_ratio;
  }
  if (augment.flip) object["flip"] = true;
  if (augment.cutout > 0) object["cutout"] = augment.cutout;
  for (const auto& [key, amount] : {std::pair{"brightness", augment.brightness},
                                    {"contrast", augment.contrast},
                                    {"saturation", augment.saturation},
                                    {"hue", augment.hue},
                                    {"mixup", augment.mixup}}) {
    if (amount > 0) object[key] = amount;
  }
  return object;
}

}  // namespace wick
