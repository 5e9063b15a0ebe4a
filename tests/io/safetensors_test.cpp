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

TEST(SafetensorsFile, WidensOtherTypes) {
  using namespace std::string_literals;
  const auto values = [](const std::string& dtype, int count, const std::string& bytes) {
    const std::string header = R"({"x":{"dtype":")" + dtype + R"(","shape":[)" +
                               std::to_string(count) + R"(],"data_offsets":[0,8]}})";
    return read_bytes(file_with(header, bytes)).tensors.at("x").values;
  };
  EXPECT_EQ(values("F16", 4, "\x00\x3C\x00\xC1\x01\x00\xFF\x7B"s),
            (Floats{1, -2.5, 0x1p-24, 65504}));
  EXPECT_EQ(values("BF16", 4, "\x80\x3F\x20\xC0\x00\x00\x00\x7F"s), (Floats{1, -2.5, 0, 0x1p127}));
  EXPECT_EQ(values("F64", 1, "\0\0\0\0\0\0\xF8\x3F"s), Floats{1.5});
  EXPECT_EQ(values("I64", 1, "\x01\x01\0\0\0\0\0\0"s), Floats{257});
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
