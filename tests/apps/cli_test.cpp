#include <gmock/gmock.h>
#include <sys/wait.h>

#include <cstdlib>

#include "support/picture_tasks.h"

namespace wick::test {
namespace {

using testing::AllOf;
using testing::HasSubstr;
using testing::MatchesRegex;
using testing::Not;
using testing::StartsWith;

struct Outcome {
  int status;
  std::string out;
  std::string err;
};

class CommandLine : public testing::Test {
 protected:
  CommandLine() { folder.write_task(); }

  /// Runs the program that lies beside this one, in the scratch folder.
  Outcome wick(const std::string& arguments) const {
    const auto program = std::filesystem::read_symlink("/proc/self/exe").replace_filename("wick");
    const std::string line = "cd '" + folder.path().string() + "' && '" + program.string() + "' " +
                             arguments + " >stdout 2>stderr";
    const int status = std::system(line.c_str());
    return {WEXITSTATUS(status), contents_of(folder / "stdout"), contents_of(folder / "stderr")};
  }

  Scratch folder;
};

TEST_F(CommandLine, EvalReproducesWhatTrainPrinted) {
  const Outcome trained = wick("train --set train.epochs=2 net.json --set train.seed=3 --json");
  ASSERT_EQ(trained.status, 0) << trained.err;
  EXPECT_THAT(trained.err, AllOf(StartsWith("device: "), HasSubstr("\nepoch 2/2 "),
                                 Not(HasSubstr("\r")), Not(HasSubstr("\x1b"))));
  EXPECT_THAT(trained.out, MatchesRegex(R"(\{"accuracy":.*"folder":"runs/net"\}.)"));
  const std::string figures = trained.out.substr(0, trained.out.find(",\"split\""));
  EXPECT_THAT(wick("eval runs/net --json").out, StartsWith(figures));
  EXPECT_THAT(wick("--json eval runs/net/model.safetensors --data data").out, StartsWith(figures));
  EXPECT_THAT(wick("eval runs/net --data data/train-images-idx3-ubyte --precision fp32").out,
              HasSubstr("on 200 samples"));

  const Outcome again = wick("train net.json --quiet --device cpu");
  EXPECT_THAT(again.out, HasSubstr("saved in runs/net-2"));
  EXPECT_EQ(again.err, "");
}

TEST_F(CommandLine, PredictsAndEvaluatesWithAnyNames) {
  write_colour_task(folder);
  ASSERT_EQ(wick("train colours.json --out run").status, 0);
  save(folder / "new/a\n\xe9.png", picture_of(halves({8, 8}, 2, 2)));
  folder.write("new/\x1b.jpg", "no picture");

  const Outcome text = wick("predict run new --top 2 --quiet");
  EXPECT_EQ(text.status, 2);
  EXPECT_THAT(text.out, MatchesRegex(R"(new/a\\x0a\\xe9.png.z\\x1b\[2J.[0-9.]+%.[^%]+%.)"));
  EXPECT_THAT(text.err, AllOf(StartsWith(R"(error: new/\x1b.jpg: )"), HasSubstr("1 of 2")));
  EXPECT_THAT(
      wick("predict run new --json").out,
      StartsWith("{\"path\":\"new/a\\n\uFFFD.png\",\"label\":\"z\\u001b[2J\",\"probability\":0."));
  EXPECT_EQ(wick("predict run colours/test").status, 0);

  EXPECT_THAT(wick("eval run").out,
              AllOf(HasSubstr("1  a \"b\" & 'c'            4     80.00%  100.00%   80.00%\n"),
                    HasSubstr("0  <script>alert(1)  4  1  .\n"), Not(HasSubstr("\x1b"))));
  EXPECT_THAT(wick("eval run --json").out, HasSubstr(R"("confusion":[[4,1,0],[0,4,0],[0,0,4]])"));
}

TEST_F(CommandLine, EvalStaysShortWithManyClasses) {
  ASSERT_EQ(wick("train net.json --out run --set data.classes=20000 --set model.fc.features=20000 "
                 "--set train.epochs=1")
                .status,
            0);
  EXPECT_LT(std::ranges::count(wick("eval run").out, '\n'), 50);
  const std::string json = wick("eval run --json").out;
  EXPECT_THAT(json, HasSubstr(R"("confusion_cells":[[0,)"));
  EXPECT_LT(json.size(), 20000 * 120);
}

TEST_F(CommandLine, BadInputExitsWithTwoAndOneLine) {
  folder.write("broken.json", "{");
  for (const std::string arguments :
       {"trian net.json", "train", "train none.json", "train broken.json", "train net.json --fast",
        "train net.json --device gpu", "train net.json --device cuda:99",
        "train net.json --out data", "train net.json --out net.json/run",
        "train net.json --set data.path=none", "check net.json --no-data", "eval net.json",
        "eval none", "predict none a.png", "predict none", "layers convv",
        "bench net.json --bandwidth 0"}) {
    const Outcome outcome = wick(arguments + " --quiet");
    EXPECT_EQ(outcome.status, 2) << arguments;
    EXPECT_EQ(outcome.out, "") << arguments;
    EXPECT_THAT(outcome.err, MatchesRegex("error: [^\n]+\n")) << arguments;
  }
  EXPECT_EQ(wick("train net.json --set model.fc.features=2").status, 2);
  EXPECT_FALSE(exists(folder / "runs"));
  EXPECT_EQ(wick("").status, 2);
  EXPECT_EQ(wick("train net.json --set model.3.kernal=2").err,
            "error: net.json: model[3]: stochastic_pool has no option \"kernal\"; did you mean "
            "\"kernel\"?\n");
}

TEST_F(CommandLine, ADivergedRunExitsWithOne) {
  const Outcome outcome = wick("train net.json --device cpu --set optimizer.lr=1e30");
  EXPECT_EQ(outcome.status, 1);
  EXPECT_THAT(outcome.err, AllOf(HasSubstr("warning: epoch 1 skipped"), HasSubstr("diverged")));
}

TEST_F(CommandLine, DescribesAConfig) {
  EXPECT_THAT(wick("check net.json").out,
              AllOf(HasSubstr("16x8x4x4"),
                    HasSubstr("200 training, 0 validation and 70 test images in 4")));
  EXPECT_THAT(wick("check net.json --json").out, HasSubstr(R"("parameters":1188,)"));
  EXPECT_THAT(wick("bench net.json --device cpu --seconds 0 --profile --bandwidth 0.02").out,
              AllOf(HasSubstr("gather"), HasSubstr("at 0.02 TB/s"), HasSubstr("step: ")));
}

TEST_F(CommandLine, DescribesItself) {
  EXPECT_EQ(wick("--help").status, 0);
  EXPECT_THAT(wick("train --help").out, HasSubstr("--set"));
  EXPECT_THAT(wick("layers SpatialSkew").out, StartsWith("skew (layer)"));
  EXPECT_THAT(wick("layers sgd --json").out, StartsWith(R"([{"type":"sgd","kind":"optimizer")"));
}

TEST_F(CommandLine, TheLayerReferenceIsCurrent) {
  EXPECT_EQ(wick("layers --markdown").out, contents_of("docs/layers.md"))
      << "run: build/wick layers --markdown > docs/layers.md";
}

}  // namespace
}  // namespace wick::test
