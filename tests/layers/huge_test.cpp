// The five ops past 2^31 elements. Each tensor is zero but for its last images, which lie past that
// mark, so the host handles only those.

#include "support/devices.h"
#include "support/net.h"
#include "wick/autograd.h"
#include "wick/ops.h"

namespace wick::test {
namespace {

constexpr DType dtype = DType::bf16;
constexpr std::int64_t mark = std::int64_t{1} << 31;

Shape with_images(const Shape& shape, std::int64_t images) {
  std::vector<std::int64_t> sizes = shape.sizes();
  sizes[0] = images;
  return Shape(sizes);
}

/// Makes the inputs of one graph, each with `zeros` images of zeros before the given ones.
struct Padded {
  Value operator()(const Tensor& tail) const {
    Tensor whole({with_images(tail.shape(), zeros + tail.shape()[0]), tail.dtype()},
                 graph.device());
    std::vector<std::byte> bytes(tail.type().bytes());
    tail.read(bytes);
    whole.write(bytes, whole.type().bytes() - bytes.size());
    return graph.bind(whole);
  }

  Value random(const Shape& shape, std::uint32_t seed, DType type = dtype, float low = -1) const {
    return (*this)(Tensor::from(random_floats(shape.elements(), seed, low), {shape, type}));
  }

  Values with_gradient(Value y, Value x) const {
    const Shape tail = with_images(y.shape(), y.shape()[0] - zeros);
    return {y, gradients(y, {x}, random(tail, 9, y.dtype()))[0]};
  }

  Graph& graph;
  std::int64_t zeros;
};

Floats last_images(const Tensor& whole, std::int64_t images) {
  Tensor tail({with_images(whole.shape(), images), whole.dtype()});
  std::vector<std::byte> bytes(tail.type().bytes());
  whole.read(bytes, whole.type().bytes() - bytes.size());
  tail.write(bytes);
  return tail.values();
}

/// The last images of `op(make, x)` and of its gradient are what they would be by themselves.
void expect_same_tail(Device device, const Shape& tail,
                      const std::function<Value(const Padded&, Value)>& op) {
  const auto results = [&](std::int64_t zeros) {
    Graph graph(device);
    const Padded make{graph, zeros};
    const Value x = make.random(tail, 1);
    const auto both = compute(make.with_gradient(op(make, x), x));
    return std::vector{last_images(both[0], tail[0]), last_images(both[1], tail[0])};
  };
  EXPECT_TRUE(each_close(results(mark / (tail.elements() / tail[0]) + 1), results(0), 0));
}

WICK_GPU_SUITE(HugeTensors);

TEST_P(HugeTensors, LogSoftmax) {
  for (const Shape& tail : {Shape{2, 21, 8, 8}, Shape{3, 1000}}) {
    expect_same_tail(device(), tail, [](const Padded&, Value x) { return log_softmax(x); });
  }
}

TEST_P(HugeTensors, StochasticPool) {
  expect_same_tail(device(), {2, 64, 9, 9}, [](const Padded& make, Value x) {
    return stochastic_pool(x, {3, 3}, {2, 2}, make.random({2, 64, 4, 4}, 2, DType::f32, 0));
  });
}

TEST_P(HugeTensors, Skew) {
  expect_same_tail(device(), {2, 64, 3, 16}, [](const Padded&, Value x) { return skew(x); });
}

TEST_P(HugeTensors, MultiMargin) {
  expect_same_tail(device(), {3, 37}, [](const Padded& make, Value x) {
    const Value target = make(Tensor::from(Floats{36, 0, 5}, {{3}, DType::i32}));
    return multi_margin(x, target, {.reduction = Reduction::none}).value;
  });
}

TEST_P(HugeTensors, BatchNorm) {
  Graph graph(device());
  const Padded make{graph, mark / 64};
  const Floats values = random_floats(64, 1);
  const Value x = make(Tensor::from(values, {{1, 64}, dtype}));
  const Value bias = floats(graph, {64}, Floats(64));
  const auto [y, moments] = batch_norm(x, {.bias = bias, .eps = 1});
  const Values grads = gradients(y, {x, bias}, x);
  const auto got = compute({y, grads[0], grads[1], moments.mean});

  // The moments are all but zero, so with an eps of 1 the tail passes through in both directions.
  const Floats tail = last_images(x.tensor(), 1);
  EXPECT_TRUE(all_close(last_images(got[0], 1), tail));
  EXPECT_TRUE(all_close(last_images(got[1], 1), tail));
  EXPECT_TRUE(all_close(got[2].values(), tail));
  Floats sums = got[3].values();
  for (float& sum : sums) sum *= static_cast<float>(x.shape()[0]);
  EXPECT_TRUE(all_close(sums, tail));
}

}  // namespace
}  // namespace wick::test
