// The CPU picks a vector's width by the number of channels, and overlaps the last vector. A single
// channel takes the scalar loop, so it is the reference for every op that keeps channels apart.

#include <functional>
#include <random>

#include "support/values.h"
#include "wick/autograd.h"
#include "wick/ops.h"
#include "wick/registry.h"

namespace wick::test {
namespace {

constexpr std::int64_t images = 2;

/// Gives the same values to a channel whichever others it is made with.
struct Channels {
  Value operator()(std::int64_t height, std::int64_t width, float low = -1) {
    Floats values;
    for (std::int64_t i = 0; i < images * count; ++i) {
      const auto own_seed = static_cast<std::uint32_t>(seed + i / count + 2 * (first + i % count));
      const Floats plane = random_floats(height * width, own_seed, low);
      values.append_range(plane);
    }
    seed += 1000;
    return floats(graph, {images, count, height, width}, values);
  }

  Graph& graph;
  std::int64_t first;
  std::int64_t count;
  std::int64_t seed = 0;
};

using Build = std::function<Value(Value x, Channels& more)>;

/// The output and the input's gradient.
std::vector<Floats> results(const Build& build, std::int64_t first, std::int64_t count) {
  Graph graph;
  Channels channels{graph, first, count};
  const Value x = channels(9, 11);
  const Value y = build(x, channels);
  fuse(graph, builtin_registry().fusions, {y});
  const auto [n, c, height, width] = y.shape().nchw();
  return evaluate({y, gradients(y, {x}, channels(height, width))[0]});
}

Floats channel_of(const Floats& all, std::int64_t channel, std::int64_t channels) {
  const std::int64_t pixels = std::ssize(all) / images / channels;
  Floats values;
  for (std::int64_t image = 0; image < images; ++image) {
    const auto plane = all.begin() + (image * channels + channel) * pixels;
    values.insert(values.end(), plane, plane + pixels);
  }
  return values;
}

TEST(CpuVectors, EachChannelGetsWhatItWouldAlone) {
  const auto normalized = [](Value x) { return batch_norm(x).output; };
  const std::vector<Build> builds{
      [&](Value x, Channels& more) { return relu(add(normalized(x), more(9, 11))); },
      [&](Value x, Channels&) { return silu(normalized(x)); },
      [&](Value x, Channels&) { return max_pool(relu(normalized(x)), {3, 3}, {2, 2}, {1, 1}); },
      [&](Value x, Channels& more) {
        return max_pool(add(relu(normalized(x)), more(9, 11)), {2, 2}, {2, 2});
      },
      [&](Value x, Channels& more) {
        return stochastic_pool(relu(normalized(x)), {3, 3}, {2, 2}, more(4, 5, 0));
      },
      [](Value x, Channels&) { return max_pool(x, {2, 3}, {1, 2}); },
      [](Value x, Channels&) { return global_max_pool(x); },
      [](Value x, Channels&) { return multiply(x, global_avg_pool(x)); },
      [](Value x, Channels& more) { return multiply(x, more(9, 11)); },
      [](Value x, Channels&) { return group_norm(x, static_cast<int>(x.shape()[1])); },
      [](Value x, Channels&) { return avg_pool(skew(x), {3, 3}, {1, 1}); }};
  std::mt19937 random(1);
  for (std::size_t op = 0; op < builds.size(); ++op) {
    const auto any = static_cast<std::int64_t>(2 + random() % 140);
    for (const std::int64_t channels : std::vector<std::int64_t>{13, 56, 61, 290, any}) {
      const std::vector<Floats> together = results(builds[op], 0, channels);
      const auto some = static_cast<std::int64_t>(random() % channels);
      for (const std::int64_t c : {some, std::max<std::int64_t>(channels - 7, 0), channels - 1}) {
        const std::vector<Floats> alone = results(builds[op], c, 1);
        for (const int i : {0, 1}) {
          EXPECT_TRUE(all_close(channel_of(together[i], c, channels), alone[i]))
              << "op " << op << ", channel " << c << " of " << channels << ", result " << i;
        }
      }
    }
  }
}

}  // namespace
}  // namespace wick::test
