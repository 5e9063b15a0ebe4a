// A signal may come at any moment, and its handler must then find a real stack.

#include <gtest/gtest.h>
#include <sys/time.h>

#include <atomic>
#include <csignal>

#include "support/values.h"
#include "wick/autograd.h"

namespace wick::test {
namespace {

thread_local std::intptr_t own_stack = 0;
std::atomic<int> handled = 0;
std::atomic<int> astray = 0;

std::intptr_t stack_here() { return reinterpret_cast<std::intptr_t>(__builtin_frame_address(0)); }

void on_alarm(int /*signal*/) {
  ++handled;
  if (own_stack != 0 && std::abs(stack_here() - own_stack) > 1 << 20) ++astray;
}

void run_under_alarms(Graph& graph, Value y, const Values& inputs) {
  Values outputs = gradients(y, inputs, floats(graph, y.shape(), Floats(y.shape().elements(), 1)));
  outputs.push_back(y);
  Executable step(graph, outputs);
#pragma omp parallel
  own_stack = stack_here();
  handled = astray = 0;
  const auto before = std::signal(SIGALRM, on_alarm);
  const itimerval often{{0, 200}, {0, 200}};
  setitimer(ITIMER_REAL, &often, nullptr);
  while (handled < 500) step.run();
  const itimerval never{};
  setitimer(ITIMER_REAL, &never, nullptr);
  // This drops any that is still on its way.
  std::signal(SIGALRM, SIG_IGN);
  std::signal(SIGALRM, before);
  EXPECT_EQ(astray, 0);
}

Value ones(Graph& graph, const Shape& shape) {
  return floats(graph, shape, Floats(shape.elements(), 1));
}

TEST(Signals, FindAStackDuringProducts) {
  for (const Index rows : {16, 128}) {
    Graph graph;
    const Value x = ones(graph, {rows, 600});
    const Value weight = ones(graph, {rows / 4, 600});
    run_under_alarms(graph, linear(x, weight), {x, weight});
  }
}

TEST(Signals, FindAStackDuringGroupedConvolutions) {
  Graph graph;
  const Value x = ones(graph, {4, 18, 48, 48});
  const Value weight = ones(graph, {18, 6, 3, 3});
  const ConvOptions options{.stride = {2, 2}, .padding = {4, 4}, .dilation = {2, 2}, .groups = 3};
  run_under_alarms(graph, conv(x, weight, options), {x, weight});
}

}  // namespace
}  // namespace wick::test
