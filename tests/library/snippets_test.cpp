#include <sstream>

#include "support/models.h"
#include "support/training.h"
#include "wick/wick.h"

namespace wick::test {
namespace {

namespace fs = std::filesystem;

std::string unindented(const fs::path& file) {
  std::istringstream lines(contents_of(file));
  std::string text = "\n";
  for (std::string line; std::getline(lines, line);)
    text += line.erase(0, line.find_first_not_of(' ')) + '\n';
  return text;
}

std::vector<fs::path> files_under(const fs::path& folder, const std::vector<fs::path>& extensions) {
  std::vector<fs::path> files;
  for (const fs::path& file : fs::recursive_directory_iterator(folder)) {
    if (std::ranges::contains(extensions, file.extension())) files.push_back(file);
  }
  return files;
}

TEST(Snippets, AreTakenFromCodeThatRuns) {
  std::string code;
  for (const char* folder : {"examples", "tests"}) {
    for (const fs::path& file : files_under(folder, {".cpp", ".cu", ".h"}))
      code += unindented(file);
  }
  std::vector<fs::path> pages = files_under("docs", {".md"});
  pages.emplace_back("README.md");
  int snippets = 0;
  for (const fs::path& page : pages) {
    const std::string text = unindented(page);
    const std::string fence = "\n```cpp";
    for (std::size_t at = text.find(fence); at != std::string::npos; at = text.find(fence, at)) {
      at += fence.size();
      const std::string snippet = text.substr(at, text.find("```", at) - at);
      EXPECT_NE(code.find(snippet), std::string::npos)
          << page << " has lines that are in no file of examples/ or tests/:" << snippet;
      ++snippets;
    }
  }
  EXPECT_GT(snippets, 5);
}

TEST(Snippets, OfTheImagesPage) {
  const Scratch folder;
  const fs::path photo_file = "examples/trouser.png";
  const fs::path input_file = folder / "input.png";

  wick::Image photo = wick::with_channels(wick::read_image(photo_file), 3);
  wick::Image input = wick::resize_and_crop(photo, 256, {224, 224}, wick::Filter::bicubic);
  wick::write_png(input_file, input);

  EXPECT_EQ(read_image(input_file).samples.size(), 224 * 224 * 3);
}

TEST(Snippets, OfTheModelFilePage) {
  const Scratch folder;
  const fs::path path = train(folder.task(), {.out = folder / "run"}).folder;
  const Tensor images({{2, 1, 8, 8}, DType::f32});

  wick::Model model = wick::Model::load(path);  // a run folder or a file
  wick::Tensor scores = model.run(images);      // (N,C,H,W), normalised as above
  double accuracy = wick::evaluate(model).accuracy;

  EXPECT_EQ(scores.shape(), (Shape{2, 4}));
  EXPECT_GT(accuracy, 0.9);
}

}  // namespace
}  // namespace wick::test
