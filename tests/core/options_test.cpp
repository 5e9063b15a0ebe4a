#include "support/net.h"

namespace wick::test {
namespace {

using List = std::vector<double>;

Options pool_options(const OptionValues& given) {
  return registry().layers.at("max_pool").resolve(given);
}

TEST(Options, FillInDefaultsAndWidenPairs) {
  const Options options = pool_options({{"kernel", 3.0}, {"padding", List{1, 0}}});
  EXPECT_EQ(options.pair("kernel"), (std::array{3, 3}));
  EXPECT_EQ(options.pair("padding"), (std::array{1, 0}));
  EXPECT_FALSE(options.flag("ceil_mode"));
  EXPECT_FALSE(options.has("stride"));
}

TEST(Options, NameWhatIsUnknownOrMissing) {
  EXPECT_THAT([] { pool_options({{"kernal", 3.0}}); }, refuses(R"(did you mean "kernel"?)"));
  EXPECT_THAT([] { pool_options({}); }, refuses(R"(max_pool needs "kernel")"));
  EXPECT_THAT([] { registry().layers.at("maxpool"); }, refuses(R"(did you mean "max_pool"?)"));
}

TEST(Options, RefuseValuesOfTheWrongKindOrSize) {
  for (const OptionValue& wrong : std::vector<OptionValue>{0.0, 2.5, 1e30, true, std::string("3"),
                                                           List{3}, List{3, 0}, std::monostate{}}) {
    EXPECT_THAT([&] { pool_options({{"kernel", wrong}}); },
                refuses("is " + to_string(wrong) + ", but must be an integer from 1"));
  }
}

}  // namespace
}  // namespace wick::test
