// An input is a file, or a header and the bytes after it, so that the header may change in length.

#include "fuzz/harness.h"
#include "io/safetensors.h"

namespace wick::fuzz {

std::vector<std::string> seeds(const test::Scratch& folder) {
  Safetensors contents;
  contents.metadata = {{"format", "pt"}};
  contents.tensors["fc.weight"] = {{2, 1}, {1, 2}};
  contents.tensors["empty"] = {{0, 3}, {}};
  write_safetensors(folder / "seed", contents);
  std::vector<std::string> all{test::contents_of(folder / "seed")};
  for (const auto& [dtype, shape] : {std::pair{"F32", "[2]"},
                                     {"F16", "[2,2]"},
                                     {"BF16", "[1,4,1]"},
                                     {"F64", "[1]"},
                                     {"I64", "[]"}}) {
    all.push_back(std::string(R"({"__metadata__":{"a":"\u00e9"},"b":{"dtype":")") + dtype +
                  R"(","shape":)" + shape + R"(,"data_offsets":[4,12]},)" +
                  R"("a":{"dtype":"F32","shape":[1],"data_offsets":[0,4]}})" + next_file +
                  "abcdefghijkl");
  }
  return all;
}

void parse(const std::string& input, const test::Scratch& /*folder*/) {
  std::string file = input;
  if (input.contains(next_file)) {
    const std::vector<std::string> parts = files_in(input, 2);
    const std::uint64_t length = parts[0].size();
    file = std::string(reinterpret_cast<const char*>(&length), sizeof length) + parts[0] + parts[1];
  }
  for (const auto& [name, tensor] : read_safetensors(exact_bytes(file), "file").tensors) {
    std::size_t count = 1;
    for (const std::int64_t size : tensor.shape) count *= static_cast<std::size_t>(size);
    expect(count == tensor.values.size() && count <= file.size(), "a tensor fills its shape");
  }
}

}  // namespace wick::fuzz
