#include "train/views/views.h"

#include "layers/log_softmax/log_softmax.h"
#include "train/network.h"
#include "train/views/view.h"

namespace wick {
namespace {

Value shown(const Config& config, Value images, const TestView& view) {
  if (!view.flip && view.shift == Pair{0, 0}) return images;
  return within(config, "augment", [&] { return emit(ShowView(view), {images})[0]; });
}

TestView way_back(const TestView& view) {
  return {{-view.shift[0], view.flip ? view.shift[1] : -view.shift[1]}, view.flip};
}

}  // namespace

std::vector<std::string> test_view_names() { return {"none", "flip", "flip_shift"}; }

std::vector<TestView> named_test_views(const std::string& name) {
  if (name == "none") return {};
  if (name == "flip") return {{}, {.flip = true}};
  if (name != "flip_shift") {
    throw InputError("there are no test views named \"" + name + "\"; " +
                     suggest(name, test_view_names()));
  }
  return {{{0, 0}, false, 2}, {{0, 0}, true, 2}, {{-1, -1}, false},
          {{-1, -1}, true},   {{1, 1}, false},   {{1, 1}, true}};
}

Value mean_over_views(const Config& config, Value images,
                      const std::function<Value(Value images)>& network) {
  const std::vector<TestView>& views = config.augment.test_views;
  if (views.empty()) return network(images);
  double total = 0;
  for (const TestView& view : views) total += view.weight;

  Value mean;
  // A mean of log-probabilities would no longer add up to one, so the mean goes before that op.
  std::shared_ptr<const Op> ending;
  for (const TestView& view : views) {
    const Value output = network(shown(config, images, view));
    Value scores = before_log_softmax(output);
    if (scores != output) ending = output.producer()->op;
    if (scores.shape().rank() == 4) scores = shown(config, scores, way_back(view));
    scores = scale(scores, static_cast<float>(view.weight / total));
    mean = mean ? add(mean, scores) : scores;
  }
  return ending ? mean.graph().apply(ending, {mean})[0] : mean;
}

}  // namespace wick
