#include <random>

#include "core/hazards.h"
#include "core/memory_plan.h"
#include "support/values.h"
#include "wick/ops.h"

namespace wick::test {
namespace {

TEST(MemoryPlan, BuffersAliveTogetherNeverOverlap) {
  std::mt19937 random(1);
  for (int trial = 0; trial < 50; ++trial) {
    std::vector<Lifetime> buffers(40);
    for (Lifetime& buffer : buffers) {
      buffer = {1 + random() % 3000, random() % 30};
      buffer.last = buffer.first + random() % 8;
    }
    const MemoryPlan plan = plan_memory(buffers);
    for (std::size_t a = 0; a < buffers.size(); ++a) {
      const std::size_t end = plan.offsets[a] + align_buffer(buffers[a].bytes);
      ASSERT_EQ(plan.offsets[a] % buffer_alignment, 0);
      ASSERT_LE(end, plan.bytes);
      for (std::size_t b = 0; b < buffers.size(); ++b) {
        const bool together =
            buffers[a].first <= buffers[b].last && buffers[b].first <= buffers[a].last;
        ASSERT_FALSE(a != b && together && plan.offsets[a] <= plan.offsets[b] &&
                     plan.offsets[b] < end);
      }
    }
  }
}

TEST(MemoryPlan, AChainOfAnyLengthNeedsTwoBuffers) {
  Graph graph;
  Value x = random_value(graph, {256}, 1);
  for (int i = 0; i < 21; ++i) x = relu(x);
  EXPECT_EQ(Executable(graph, {x}).arena_bytes(), 2 * 1024);
  EXPECT_EQ(Executable(graph, {x}, {.reuse_memory = false}).arena_bytes(), 20 * 1024);
}

TEST(Hazards, OnlyOverlapsWithAWriteOrderTwoLanes) {
  const std::array<char, 32> memory{};
  const auto touch = [&](std::size_t start, bool writes) {
    return std::vector{Access{&memory[start], 8, writes}};
  };
  std::vector<Step> steps(7);
  for (const int side : {1, 3, 4, 6}) steps[side].lane = 1;
  order_lanes(steps, {touch(0, true), touch(4, false), touch(4, false), touch(0, false),
                      touch(16, true), touch(0, true), touch(8, false)});
  const std::vector<std::vector<std::size_t>> want{{}, {0}, {}, {}, {}, {3}, {}};
  for (std::size_t i = 0; i < steps.size(); ++i) EXPECT_EQ(steps[i].waits, want[i]) << i;
}

}  // namespace
}  // namespace wick::test
