#include "train/batch/batch.h"

#include <algorithm>
#include <numeric>

#include "support/devices.h"
#include "support/values.h"
#include "train/batch/shuffle.h"

namespace wick::test {
namespace {

std::vector<Index> order_of(Index size, std::uint64_t seed, Index epoch) {
  const Shuffle shuffle(size);
  std::vector<Index> order;
  for (Index at = 0; at < size; ++at) order.push_back(shuffle(Shuffle::key(seed, epoch), at));
  return order;
}

/// Pearson's statistic against equal counts, in standard deviations above its mean.
double unevenness(const std::vector<double>& counts) {
  const auto cells = static_cast<double>(counts.size());
  const double expected = std::accumulate(counts.begin(), counts.end(), 0.0) / cells;
  double sum = 0;
  for (const double count : counts) sum += (count - expected) * (count - expected) / expected;
  return (sum - (cells - 1)) / std::sqrt(2 * (cells - 1));
}

TEST(EpochShuffle, IsAPermutation) {
  for (const Index size : {1, 2, 3, 7, 63, 64, 65, 100, 1023, 1025, 60'000}) {
    std::vector<Index> order = order_of(size, 5, 2);
    std::ranges::sort(order);
    std::vector<Index> all(order.size());
    std::ranges::iota(all, 0);
    EXPECT_EQ(order, all) << size;
  }
}

TEST(EpochShuffle, DependsOnSeedAndEpoch) {
  EXPECT_NE(order_of(100, 0, 0), order_of(100, 0, 1));
  EXPECT_NE(order_of(100, 0, 0), order_of(100, 1, 0));
  EXPECT_NE(order_of(100, 0, 1), order_of(100, 1, 0));
}

TEST(EpochShuffle, EveryOrderOfASmallSetIsAsLikely) {
  std::map<std::vector<Index>, double> seen;
  for (Index epoch = 0; epoch < 12'000; ++epoch) ++seen[order_of(5, 0, epoch)];
  std::vector<double> counts;
  for (const auto& [order, count] : seen) counts.push_back(count);
  EXPECT_EQ(counts.size(), 120);
  EXPECT_LT(unevenness(counts), 4);
}

TEST(EpochShuffle, NeighboursAreUnrelated) {
  for (const Index size : {64, 1000}) {
    std::vector<double> distances(static_cast<std::size_t>(size - 1));
    for (Index epoch = 0; epoch < 200'000 / size; ++epoch) {
      const std::vector<Index> order = order_of(size, 3, epoch);
      for (std::size_t i = 1; i < order.size(); ++i) {
        ++distances[static_cast<std::size_t>((order[i] - order[i - 1] + size) % size - 1)];
      }
    }
    EXPECT_LT(unevenness(distances), 4) << size;
  }
}

WICK_DEVICE_SUITE(BatchStage);

TEST_P(BatchStage, GathersAndNormalisesTheSamplesOfEachStep) {
  for (const Shape& shape : {Shape{11, 1, 28, 28}, Shape{11, 3, 5, 7}, Shape{11, 3, 96, 100},
                             Shape{11, 37, 4, 2}, Shape{11, 2, 41, 31}}) {
    const Index size = shape.elements() / shape[0];
    const Index channels = shape.channels();
    std::vector<std::int32_t> labels(11);
    std::ranges::iota(labels, 0);
    const Floats noise = random_floats(shape.elements(), 1, 0, 255);
    const Split split(shape, {noise.begin(), noise.end()}, labels);
    PixelStatistics statistics;
    for (Index c = 0; c < channels; ++c) {
      statistics.mean.push_back(0.1 * static_cast<double>(c));
      statistics.deviation.push_back(0.5 + static_cast<double>(c));
    }
    const DeviceSplit data(split, statistics, device());

    for (const DType dtype : {DType::f32, fastest_dtype(device())}) {
      Graph graph(device());
      // Step 7 is the second batch of the third epoch.
      const Value clock = graph.constant<std::int64_t>({7, 42}, {{2}, DType::i64});
      const Batch shuffled = data.gather(clock, {3, 3, 0, true}, dtype);
      const Batch tail = data.gather(clock, {.batch_size = 2, .first = 9}, dtype);
      const std::vector<Floats> got = evaluate({shuffled.images, shuffled.labels, tail.labels});

      const std::vector<Index> order = order_of(11, 42, 2);
      Floats images;
      for (const Index sample : std::span(order).subspan(3, 3)) {
        for (Index c = 0; c < channels; ++c) {
          for (Index at = c; at < size; at += channels) {
            const double pixel = split.store->pixels[sample * size + at] / 255.0;
            images.push_back(
                static_cast<float>((pixel - statistics.mean[c]) / statistics.deviation[c]));
          }
        }
      }
      EXPECT_TRUE(all_close(got[0], images, dtype == DType::f32 ? 1e-6 : 0x1p-8)) << shape.str();
      EXPECT_EQ(got[1], Floats(order.begin() + 3, order.begin() + 6));
      EXPECT_EQ(got[2], (Floats{9, 10}));
    }
  }
}

}  // namespace
}  // namespace wick::test
