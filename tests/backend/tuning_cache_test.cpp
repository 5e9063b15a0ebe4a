#include "backend/tuning_cache.h"

#include <gtest/gtest.h>

#include <fstream>

namespace wick::test {
namespace {

std::filesystem::path fresh_file() {
  const auto folder = std::filesystem::path(testing::TempDir()) / "wick-tuning" /
                      testing::UnitTest::GetInstance()->current_test_info()->name();
  std::filesystem::remove_all(folder);
  return folder / "kernels.tsv";
}

TEST(TuningCache, KeepsTheLastChoiceForEachProblem) {
  const auto file = fresh_file();
  TuningCache first(file);
  first.remember("conv", "direct 64x32");
  first.remember("linear", "small 4");
  first.remember("conv", "direct 128x32");
  const TuningCache second(file);
  EXPECT_EQ(second.find("conv"), "direct 128x32");
  EXPECT_EQ(second.find("linear"), "small 4");
  EXPECT_EQ(second.find("pool"), std::nullopt);
}

TEST(TuningCache, SkipsDamagedLines) {
  const auto file = fresh_file();
  TuningCache(file).remember("conv", "direct 64x32");
  std::ofstream(file, std::ios::app) << "\x01\xff no tab\nlinear\tsmall 1";
  const TuningCache cache(file);
  EXPECT_EQ(cache.find("conv"), "direct 64x32");
  EXPECT_EQ(cache.find("linear"), std::nullopt);
}

TEST(TuningCache, WorksWhereItCannotBeWritten) {
  const auto file = fresh_file();
  TuningCache(file).remember("conv", "direct 64x32");
  TuningCache cache(file / "below-a-file.tsv");
  cache.remember("linear", "small 4");
  EXPECT_EQ(cache.find("linear"), "small 4");
}

}  // namespace
}  // namespace wick::test
