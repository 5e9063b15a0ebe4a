#pragma once

#include <cstdlib>
#include <optional>

#include "support/scratch.h"
#include "support/values.h"
#include "train/data/load.h"

namespace wick::test {

inline std::string text_of(const std::vector<std::byte>& file) {
  return {reinterpret_cast<const char*>(file.data()), file.size()};
}

/// A PNG whose samples all have one value, by which a test knows it again.
inline std::string flat_png(int value, ImageSize size = {4, 6}, int channels = 3) {
  return text_of(
      encode_png(Image{size, channels, std::vector<std::uint8_t>(size.area() * channels, value)}));
}

/// Each image's first value.
inline std::vector<int> values_of(const Split& split) {
  std::vector<int> values;
  for (std::int64_t i = 0; i < split.size(); ++i) values.push_back(split.image(i).samples[0]);
  return values;
}

/// A scratch folder that also holds the cache, with small networks for the data in its data/.
class DataFolder : public Scratch {
 public:
  DataFolder() {
    if (const char* before = std::getenv(variable)) previous_ = before;
    setenv(variable, (path() / "cache").c_str(), 1);
  }
  ~DataFolder() { previous_ ? setenv(variable, previous_->c_str(), 1) : unsetenv(variable); }

  Config classifier(int classes, const std::vector<std::string>& overrides = {}) const {
    return config(R"({"type": "flatten"}, {"type": "linear", "features": )", classes, overrides);
  }
  Config segmenter(int classes, const std::vector<std::string>& overrides = {}) const {
    return config(R"({"type": "conv", "kernel": 1, "channels": )", classes, overrides);
  }
  LoadedData load(int classes, const std::vector<std::string>& overrides = {}) const {
    return Loading(classifier(classes, overrides)).get();
  }

  /// The message with which loading fails.
  static std::string refusal(const Config& config) {
    try {
      Loading(config).get();
    } catch (const InputError& error) {
      return error.what();
    }
    return "it loads";
  }

 private:
  static constexpr const char* variable = "XDG_CACHE_HOME";

  Config config(const std::string& layers, int classes,
                const std::vector<std::string>& overrides) const {
    return parse_config(
        R"({"data": {"path": "data"}, "model": [)" + layers + std::to_string(classes) + "}]}",
        path() / "net.json", overrides);
  }

  std::optional<std::string> previous_;
};

}  // namespace wick::test
