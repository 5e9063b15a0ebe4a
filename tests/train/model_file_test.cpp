#include "io/safetensors.h"
#include "support/scratch.h"
#include "support/values.h"
#include "wick/measure.h"
#include "wick/model.h"

namespace wick::test {
namespace {

class ModelFile : public testing::Test {
 protected:
  ModelFile() : model(check(folder.task()).config, Device::cpu(), DType::f32) { model.save(path); }

  auto loading_after(const std::function<void(Safetensors&)>& change) const {
    Safetensors file = read_safetensors(path);
    change(file);
    write_safetensors(folder / "changed", file);
    return [this] { Model::load(folder / "changed", {.device = "cpu"}); };
  }

  Scratch folder;
  std::filesystem::path path = folder / "model.safetensors";
  Model model;
};

TEST_F(ModelFile, HoldsPyTorchsNamesAndShapes) {
  std::map<std::string, std::vector<std::int64_t>> shapes;
  for (const auto& [name, tensor] : read_safetensors(path).tensors) shapes[name] = tensor.shape;
  EXPECT_EQ(shapes, (decltype(shapes){{"conv1.weight", {8, 1, 3, 3}},
                                      {"bn1.weight", {8}},
                                      {"bn1.bias", {8}},
                                      {"bn1.running_mean", {8}},
                                      {"bn1.running_var", {8}},
                                      {"conv2.weight", {8, 8, 3, 3}},
                                      {"conv2.bias", {8}},
                                      {"fc.weight", {4, 128}},
                                      {"fc.bias", {4}}}));
}

TEST_F(ModelFile, RunsByItselfAtAnyBatchSize) {
  remove_all(folder / "data");
  Model loaded = Model::load(path, {.device = "cpu"});
  EXPECT_EQ(loaded.config().data.mean, model.config().data.mean);
  for (const std::int64_t batch : {1, 5, 5, 2}) {
    const Tensor images =
        Tensor::from(random_floats(batch * 64, 1), {{batch, 1, 8, 8}, DType::f32});
    EXPECT_EQ(loaded.run(images).shape(), (Shape{batch, 4}));
    EXPECT_EQ(loaded.run(images).values(), model.run(images).values());
  }
  EXPECT_THAT([&] { loaded.run(Tensor({{1, 3, 8, 8}, DType::f32})); }, refuses("conv1.weight"));
}

TEST_F(ModelFile, NoticesAChangedBitAnywhere) {
  const std::string whole = contents_of(path);
  for (std::size_t at = 0; at < whole.size(); at += 31) {
    std::string damaged = whole;
    damaged[at] ^= 1;
    // The one entry that wick does not read.
    if (at - whole.find(R"("format":"pt")") < 13) continue;
    EXPECT_THROW(Model::load(folder.write("damaged", damaged), {.device = "cpu"}), InputError)
        << at;
  }
}

TEST_F(ModelFile, SaysWhatIsWrong) {
  EXPECT_THAT(loading_after([](Safetensors& file) { file.metadata.clear(); }),
              refuses("not a wick model"));
  EXPECT_THAT(loading_after([](Safetensors& file) { file.metadata["wick.version"] = "2"; }),
              refuses("the format version is 2"));
  EXPECT_THAT(loading_after([](Safetensors& file) { file.tensors["fc.bias"].values[0] += 1; }),
              refuses("checksum"));
  EXPECT_THAT(loading_after([](Safetensors& file) { file.tensors["fc.weight"].shape = {128, 4}; }),
              refuses("fc.weight is 128x4, but must be 4x128"));
  EXPECT_THAT([&] { Model::load(folder / "data"); }, refuses("model.safetensors: cannot read"));
}

}  // namespace
}  // namespace wick::test
