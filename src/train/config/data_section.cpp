#include "train/config/data_section.h"

#include <set>

#include "io/file.h"
#include "train/config/sections.h"

namespace wick {
namespace {

using Kind = Option::Kind;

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
          Option{"path", Kind::text, "The data set's folder."}.optional(),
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

DataConfig read_data_section(const Json& section, const Place& place) {
  const Options options = data_section().read(section, place);
  DataConfig data{.format = options.text("format"),
                  .class_names = place.names(section, "class_names"),
                  .resize = options.text("resize"),
                  .crop_fraction = options.number("crop_fraction"),
                  .interpolation = options.text("interpolation") == "bicubic" ? Filter::bicubic
                                                                              : Filter::bilinear,
                  .validation = options.number("validation"),
                  .storage = options.text("storage")};
  if (options.has("path")) {
    place.require(!options.text("path").empty(), "\"path\" of data", "", "a folder");
    data.path = place.file(options.text("path"));
  }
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

nlohmann::ordered_json object_of(const DataConfig& data) {
  nlohmann::ordered_json object{{"format", data.format}};
  if (!data.path.empty()) object["path"] = resolved(data.path).string();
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

}  // namespace wick
