#include "support/scratch.h"

#include <unistd.h>
#include <zlib.h>

#include <fstream>
#include <random>
#include <sstream>

namespace wick::test {

namespace fs = std::filesystem;

std::string contents_of(const fs::path& path) {
  std::ostringstream bytes;
  bytes << std::ifstream(path, std::ios::binary).rdbuf();
  return bytes.str();
}

std::string idx(const std::vector<std::uint32_t>& sizes, const std::string& values) {
  std::string bytes{0, 0, 8, static_cast<char>(sizes.size())};
  for (const std::uint32_t size : sizes) {
    for (int shift = 24; shift >= 0; shift -= 8) bytes += static_cast<char>(size >> shift);
  }
  return bytes + values;
}

Scratch::Scratch() {
  std::string name = (fs::temp_directory_path() / "wick-test-XXXXXX").string();
  if (mkdtemp(name.data()) == nullptr) throw Error("cannot create " + name);
  path_ = fs::canonical(name);
}

Scratch::~Scratch() {
  std::error_code ignored;
  fs::remove_all(path_, ignored);
}

fs::path Scratch::write(const std::string& name, const std::string& bytes) const {
  fs::path path = path_ / name;
  fs::create_directories(path.parent_path());
  gzFile file = gzopen(path.c_str(), name.ends_with(".gz") ? "wb" : "wbT");
  gzwrite(file, bytes.data(), static_cast<unsigned>(bytes.size()));
  if (gzclose(file) != Z_OK) throw Error("cannot write " + path.string());
  return path;
}

void Scratch::write_split(const std::string& prefix, std::uint32_t samples) const {
  std::mt19937 random(samples);
  std::string pixels;
  std::string labels;
  for (std::uint32_t sample = 0; sample < samples; ++sample) {
    labels += static_cast<char>(sample % 4);
    for (std::uint32_t at = 0; at < 64; ++at) {
      const std::uint32_t quarter = at / 32 * 2 + at % 8 / 4;
      pixels += static_cast<char>(random() % 128 + (quarter == sample % 4 ? 100 : 0));
    }
  }
  write("data/" + prefix + "-images-idx3-ubyte", idx({samples, 8, 8}, pixels));
  write("data/" + prefix + "-labels-idx1-ubyte", idx({samples}, labels));
}

fs::path Scratch::write_task() const {
  write_split("train", 200);
  write_split("t10k", 70);
  return write("net.json", R"({
    "data": {"path": "data"},
    "model": [
      {"type": "conv", "name": "conv1", "channels": 8, "kernel": 3, "padding": 1, "bias": false},
      {"type": "batch_norm", "name": "bn1"},
      {"type": "relu"},
      {"type": "stochastic_pool", "name": "pool", "kernel": 2},
      {"type": "conv", "name": "conv2", "channels": 8, "kernel": 3, "padding": 1},
      {"type": "add", "inputs": ["pool", "conv2"]},
      {"type": "relu"},
      {"type": "flatten"},
      {"type": "linear", "name": "fc", "features": 4},
      {"type": "log_softmax"}
    ],
    "loss": {"type": "nll"},
    "optimizer": {"type": "sgd", "lr": 0.01, "momentum": 0.9},
    "train": {"epochs": 3, "batch_size": 16}
  })");
}

Config Scratch::task(const std::vector<std::string>& overrides) const {
  const fs::path file = path_ / "net.json";
  return load_config(exists(file) ? file : write_task(), overrides);
}

}  // namespace wick::test
