#pragma once

// Every registered layer and loss needs a case here. registry_test.cpp puts each through all of its
// checks. Channel counts of 8 and 16 take the vector kernels, and the others the scalar ones.

#include "wick/options.h"
#include "wick/shape.h"

namespace wick::test {

struct Case {
  std::string type;
  std::vector<Shape> inputs;
  OptionValues options = {};
  bool training = true;
};

inline std::vector<Case> all_cases() {
  using List = std::vector<double>;
  const Shape wide{2, 16, 7, 6};
  const Shape odd{3, 3, 5, 7};
  const List weights{0.5, 2, 1};
  return {
      {"add", {wide, wide}},
      {"add", {odd, odd, odd}},
      {"batch_norm", {wide}},
      {"batch_norm", {{4, 8, 24, 24}}},
      {"batch_norm", {odd}, {}, false},
      {"batch_norm", {{9, 37}}, {{"weight", false}, {"bias", false}}},
      {"conv", {wide}, {{"channels", 8.0}, {"kernel", 3.0}, {"padding", 1.0}, {"bias", false}}},
      {"conv", {odd}, {{"channels", 5.0}, {"kernel", List{3, 2}}, {"stride", 2.0}}},
      {"conv", {wide}, {{"channels", 16.0}, {"kernel", 3.0}, {"dilation", 2.0}, {"groups", 16.0}}},
      {"flatten", {wide}},
      {"flatten", {odd}},
      {"linear", {{5, 37}}, {{"features", 10.0}}},
      {"linear", {{8, 64}}, {{"features", 16.0}, {"bias", false}}},
      {"log_softmax", {wide}},
      {"log_softmax", {odd}, {{"constant", 0.5}}},
      {"max_pool", {wide}, {{"kernel", 2.0}}},
      {"max_pool", {wide}, {{"kernel", 3.0}, {"stride", 2.0}, {"padding", 1.0}}},
      {"max_pool", {odd}, {{"kernel", List{2, 3}}, {"ceil_mode", true}}},
      {"relu", {wide}},
      {"relu", {odd}},
      {"skew", {wide}},
      {"skew", {odd}},
      {"stochastic_pool", {wide}, {{"kernel", 2.0}}},
      {"stochastic_pool", {wide}, {{"kernel", 3.0}, {"stride", 2.0}}},
      {"stochastic_pool", {odd}, {{"kernel", List{3, 2}}, {"stride", List{1, 2}}}},
      {"stochastic_pool", {wide}, {{"kernel", 3.0}, {"stride", 2.0}}, false},
      {"unskew", {{2, 8, 4, 9}}},
      {"unskew", {odd}},

      {"cross_entropy", {{7, 10}}},
      {"cross_entropy", {odd}, {{"weight", weights}, {"label_smoothing", 0.1}}},
      {"mse", {{7, 10}}},
      {"mse", {odd}, {{"weight", weights}, {"ignore_index", 1.0}}},
      {"multi_margin", {{7, 10}}},
      {"multi_margin", {{9, 3}}, {{"p", 2.0}, {"margin", 0.7}, {"weight", weights}}},
      {"nll", {{7, 10}}, {{"reduction", std::string("sum")}}},
      {"nll", {odd}, {{"weight", weights}, {"ignore_index", 1.0}, {"label_smoothing", 0.2}}},
  };
}

}  // namespace wick::test
