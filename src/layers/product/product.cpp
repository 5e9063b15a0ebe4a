#include "layers/product/product.h"

#include "layers/builtin.h"
#include "wick/ops.h"

namespace wick {
namespace {

Value multiply_all(const LayerContext& layer) {
  Value product = layer.input();
  for (const Value& input : std::span(layer.inputs).subspan(1)) product = multiply(product, input);
  return product;
}

}  // namespace

Shape broadcast(const std::string& op, const TensorType& a, const TensorType& b) {
  std::array<std::int64_t, 4> sizes = a.shape.nchw();
  for (std::size_t axis = 0; axis < sizes.size(); ++axis) {
    const std::int64_t other = b.shape.nchw()[axis];
    require(a.dtype == b.dtype && (sizes[axis] == other || sizes[axis] == 1 || other == 1),
            "the other input of " + op, b,
            "like " + a.str() + ", but for sizes of 1 in either of them");
    sizes[axis] = std::max(sizes[axis], other);
  }
  const auto [images, channels, height, width] = sizes;
  const Shape& higher = a.shape.rank() >= b.shape.rank() ? a.shape : b.shape;
  if (higher.nchw() == sizes) return higher;
  if (higher.rank() == 1) return {channels};
  if (higher.rank() == 2) return {images, channels};
  return images == 1 ? higher.with_image(channels, height, width)
                     : Shape{images, channels, height, width};
}

Values Product::gradient(const Backward& backward) const {
  const std::string name = label + "_gradient";
  const auto is_whole = [&](std::size_t i) {
    return backward.inputs[i].shape().elements() == shape.elements();
  };
  Values grads(2);
  if (backward.needs[0] && backward.needs[1] && is_whole(0) != is_whole(1)) {
    const std::size_t x = is_whole(0) ? 0 : 1;
    const Value gates = backward.inputs[1 - x];
    const Values both = emit(GatingGradient(name, gates.shape(), factor),
                             {backward.grads[0], backward.inputs[x], gates});
    grads[1 - x] = both[0];
    grads[x] = both[1];
    return grads;
  }
  for (std::size_t i = 0; i < grads.size(); ++i) {
    if (!backward.needs[i]) continue;
    const Shape& own = backward.inputs[i].shape();
    const Values factors{backward.grads[0], backward.inputs[1 - i]};
    grads[i] = is_whole(i) ? emit(Product(name, own, factor), factors)[0]
                           : emit(SumProduct(name, own, factor), factors)[0];
  }
  return grads;
}

Values SumProduct::gradient(const Backward& backward) const {
  if (backward.inputs[1]) return Op::gradient(backward);
  return emit(Product(label + "_gradient", backward.inputs[0].shape(), factor),
              {backward.grads[0], {}});
}

Value multiply(Value a, Value b) {
  return emit(Product("multiply", broadcast("multiply", a.type(), b.type()), 1), {a, b})[0];
}

Value scale(Value x, float factor) { return emit(Product("scale", x.shape(), factor), {x, {}})[0]; }

Value global_avg_pool(Value x) {
  require_image("the input of global_avg_pool", x.type());
  const auto [images, channels, height, width] = x.shape().nchw();
  return emit(SumProduct("global_avg_pool", x.shape().with_image(channels, 1, 1),
                         1 / static_cast<float>(height * width)),
              {x, {}})[0];
}

void register_product(Registry& registry) {
  registry.layers.add(
      {{"multiply", "The product of its inputs. Sizes of 1 repeat, and (N,C) counts as (N,C,1,1)."},
       multiply_all,
       true});
  registry.layers.add({{"scale",
                        "Multiplies by a constant.",
                        {Option{"factor", Option::Kind::number, "The constant."}}},
                       [](const LayerContext& layer) {
                         return scale(layer.input(),
                                      static_cast<float>(layer.options.number("factor")));
                       }});
}

}  // namespace wick
