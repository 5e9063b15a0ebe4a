#include "io/safetensors.h"

#include "io/file.h"
#include "support/scratch.h"
#include "support/values.h"

namespace wick::test {
namespace {

const Safetensors sample{{{"note", "caf\xC3\xA9 \"quoted\""}},
                         {{"a.weight", {{2, 3}, {1, -2, 3, 4e-40F, 5, 6}}},
                          {"empty", {{0, 4}, {}}},
                          {"scalar", {{}, {7}}}}};

std::string file_with(const std::string& header, const std::string& data) {
  std::string size(8, 0);
  size[0] = static_cast<char>(header.size());
  return size + header + data;
}

Safetensors read_bytes(const std::string& bytes) {
  return read_safetensors(Scratch().write("file", bytes));
}

TEST(SafetensorsFile, RoundTrips) {
  const Scratch folder;
  write_safetensors(folder / "file", sample);
  EXPECT_EQ(read_safetensors(folder / "file"), sample);
}

TEST(SafetensorsFile, FollowsTheFormatByteForByte) {
  const Scratch folder;
  write_safetensors(folder / "file", {{}, {{"x", {{1}, {1.0F}}}}});
  EXPECT_EQ(contents_of(folder / "file"),
            file_with(R"({"__metadata__":{},"x":{"data_offsets":[0,4],"dtype":"F32","shape":[1]}})",
                      {0, 0, '\x80', '\x3F'}));
}

TEST(SafetensorsFile, RefusesEveryTruncation) {
  const Scratch folder;
  write_safetensors(folder / "file", sample);
  const std::string whole = contents_of(folder / "file");
  for (std::size_t size = 0; size < whole.size(); ++size) {
    EXPECT_THAT([&] { read_bytes(whole.substr(0, size)); }, refuses("truncated")) << size;
  }
  EXPECT_THAT([&] { read_bytes(whole + "x"); }, refuses("stray bytes"));
}

TEST(SafetensorsFile, RefusesBadHeaders) {
  const std::vector<std::pair<std::string, std::string>> cases{
      {"[]", "not a JSON object"},
      {"{", "parse error"},
      {R"({"x":1})", "not an object"},
      {R"({"__metadata__":{"a":1}})", "not a string"},
      {R"({"x":{"dtype":"I32","shape":[1],"data_offsets":[0,4]}})", "must be \"F32\""},
      {R"({"x":{"dtype":"F32","shape":[-1],"data_offsets":[0,4]}})", "lacks a valid shape"},
      {R"({"x":{"dtype":"F32","shape":[2],"data_offsets":[0,4]}})", "but the bytes"},
      {R"({"x":{"dtype":"F32","shape":[1],"data_offsets":[4,8]}})", "leave a gap"},
      {R"({"x":{"dtype":"F32","shape":[1000000000000],"data_offsets":[0,4000000000000]}})",
       "truncated"}};
  for (const auto& each : cases) {
    EXPECT_THAT([&] { read_bytes(file_with(each.first, "abcd")); }, refuses(each.second));
  }
  EXPECT_THAT([] { read_bytes("PK some zip archive"); }, refuses("not a safetensors file"));
}

TEST(AtomicWrite, AFailureLeavesNothingBehind) {
  const Scratch folder;
  folder.write("taken/file", "old");
  EXPECT_THROW(write_atomically(folder / "taken", {"new"}), Error);
  EXPECT_EQ(contents_of(folder / "taken/file"), "old");
  EXPECT_EQ(std::distance(std::filesystem::directory_iterator(folder.path()), {}), 1);
  write_atomically(folder / "taken/file", {"ne", "w"});
  EXPECT_EQ(contents_of(folder / "taken/file"), "new");
}

}  // namespace
}  // namespace wick::test
