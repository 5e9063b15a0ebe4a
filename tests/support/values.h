#pragma once

#include <gmock/gmock.h>

#include <string>
#include <vector>

#include "wick/error.h"
#include "wick/executable.h"

namespace wick::test {

using Floats = std::vector<float>;

/// Uniform in (low, high]. tests/reference/generate.py draws the same numbers.
Floats random_floats(std::int64_t count, std::uint32_t seed, float low = -1, float high = 1);
/// Random values in -1..1 that bf16 holds exactly, so that every dtype starts from the same ones.
Value random_value(Graph& graph, const Shape& shape, std::uint32_t seed, DType dtype = DType::f32);
/// Random i32 classes below `classes`.
Value random_classes(Graph& graph, const Shape& shape, std::int64_t classes, std::uint32_t seed);
Value floats(Graph& graph, const Shape& shape, const Floats& values, DType dtype = DType::f32);

/// Takes each op's first implementation instead of timing them all.
CompileOptions untimed();
/// Compiles, runs once and reads back, in N,C,H,W order.
std::vector<Floats> evaluate(const Values& outputs, const CompileOptions& options = untimed());
Floats evaluate(Value output);
/// The names of the graph's ops that `outputs` depend on, in order.
std::vector<std::string> op_names(const Values& outputs);

/// Each element has |got - want| <= tolerance * (1 + |want|); NaN and infinities match themselves.
testing::AssertionResult all_close(const Floats& got, const Floats& want, double tolerance = 1e-5);
/// The error's norm is at most `tolerance` times that of `want`. For bf16, where single elements
/// may fall on the other side of a kink.
testing::AssertionResult close_in_norm(const Floats& got, const Floats& want, double tolerance);

/// Matches a callable that throws an InputError whose message holds `text`.
inline auto refuses(const std::string& text) {
  return testing::ThrowsMessage<InputError>(testing::HasSubstr(text));
}

}  // namespace wick::test
