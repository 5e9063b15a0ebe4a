#include "layers/conv/onednn.h"

#include <dnnl.hpp>
#include <memory>
#include <unordered_map>

#include "core/backend.h"

namespace wick {
namespace {

using dnnl::memory;
constexpr auto f32 = memory::data_type::f32;

const dnnl::engine& engine() {
  static const dnnl::engine instance(dnnl::engine::kind::cpu, 0);
  return instance;
}

memory::desc image_layout(const Shape& shape) {
  return {shape.sizes(), f32, memory::format_tag::nhwc};
}

memory::dims weight_sizes(const ConvGeometry& geometry) {
  const auto [outputs, depth, rows, columns] = geometry.weight.nchw();
  const int groups = geometry.options.groups;
  if (groups == 1) return {outputs, depth, rows, columns};
  return {groups, outputs / groups, depth, rows, columns};
}

memory::desc stored_weight_layout(const ConvGeometry& geometry) {
  const memory::dims sizes = weight_sizes(geometry);
  return {sizes, f32, sizes.size() == 4 ? memory::format_tag::acdb : memory::format_tag::abdec};
}

/// The one place where oneDNN 2 and 3 differ. `leading` are the arguments before the layouts, and
/// `hint` is the forward pass that a backward pass belongs to.
template <class Primitive, class... Leading, class... Hint>
auto describe(const ConvGeometry& geometry, std::tuple<Leading...> leading, const Hint&... hint) {
  const ConvOptions& options = geometry.options;
  const memory::dims padding{options.padding[0], options.padding[1]};
  const auto arguments = std::tuple_cat(
      leading,
      std::tuple(dnnl::algorithm::convolution_direct, image_layout(geometry.x),
                 memory::desc(weight_sizes(geometry), f32, memory::format_tag::any),
                 image_layout(geometry.y), memory::dims{options.stride[0], options.stride[1]},
                 memory::dims{options.dilation[0] - 1, options.dilation[1] - 1}, padding, padding));
  dnnl::primitive_attr attributes;
  attributes.set_scratchpad_mode(dnnl::scratchpad_mode::user);
  using Description = typename Primitive::primitive_desc;
  return std::apply(
      [&](const auto&... each) {
#if DNNL_VERSION_MAJOR >= 3
        return Description(engine(), each..., hint..., attributes);
#else
        return Description(typename Primitive::desc(each...), attributes, engine(), hint...);
#endif
      },
      arguments);
}

/// One pass, with the weights moving to or from oneDNN's blocked layout in the workspace.
struct Plan {
  /// oneDNN's names for the op's two inputs and its output.
  std::array<int, 3> roles;
  dnnl::primitive_desc description;
  dnnl::primitive convolution = dnnl::primitive(description);
  dnnl::stream stream = dnnl::stream(engine());
  std::unordered_map<int, memory> arguments = {};
  dnnl::reorder reorder = {};
  memory stored_weights = {};

  bool makes_weights() const { return roles[2] == DNNL_ARG_DIFF_WEIGHTS; }
  int weight_role() const { return makes_weights() ? DNNL_ARG_DIFF_WEIGHTS : DNNL_ARG_WEIGHTS; }
  memory::desc layout(int role) const {
    return description.query_md(dnnl::query::exec_arg_md, role);
  }
  std::size_t weight_bytes() const { return align_buffer(layout(weight_role()).get_size()); }

  void bind(const ConvGeometry& geometry, const Buffers& buffers) {
    const auto place = [&](int role, void* address) {
      arguments[role] = memory(layout(role), engine(), address);
    };
    const std::array addresses{buffers.inputs[0], buffers.inputs[1], buffers.outputs[0]};
    for (std::size_t i = 0; i < roles.size(); ++i) {
      if (roles[i] != weight_role()) place(roles[i], addresses[i]);
    }
    place(weight_role(), buffers.workspace);
    place(DNNL_ARG_SCRATCHPAD, buffers.scratch<void>(weight_bytes()));
    stored_weights = {stored_weight_layout(geometry), engine(), addresses[makes_weights() ? 2 : 1]};
    const memory& blocked = arguments[weight_role()];
    reorder = makes_weights() ? dnnl::reorder(blocked, stored_weights)
                              : dnnl::reorder(stored_weights, blocked);
  }

  void run() {
    memory& blocked = arguments[weight_role()];
    if (!makes_weights()) reorder.execute(stream, stored_weights, blocked);
    convolution.execute(stream, arguments);
    if (makes_weights()) reorder.execute(stream, blocked, stored_weights);
    stream.wait();
  }
};

Plan plan_for(const Conv& conv) {
  const ConvGeometry& geometry = conv.geometry;
  const auto forward =
      describe<dnnl::convolution_forward>(geometry, std::tuple(dnnl::prop_kind::forward_training));
  if (conv.pass == Conv::Pass::forward) {
    return {{DNNL_ARG_SRC, DNNL_ARG_WEIGHTS, DNNL_ARG_DST}, forward};
  }
  if (conv.pass == Conv::Pass::data_gradient) {
    return {{DNNL_ARG_DIFF_DST, DNNL_ARG_WEIGHTS, DNNL_ARG_DIFF_SRC},
            describe<dnnl::convolution_backward_data>(geometry, std::tuple(), forward)};
  }
  return {{DNNL_ARG_SRC, DNNL_ARG_DIFF_DST, DNNL_ARG_DIFF_WEIGHTS},
          describe<dnnl::convolution_backward_weights>(geometry, std::tuple(), forward)};
}

}  // namespace

Kernel onednn_kernel(const Conv& conv) try {
  const auto plan = std::make_shared<Plan>(plan_for(conv));
  return {[plan](const Buffers& /*buffers*/) { plan->run(); },
          plan->weight_bytes() + plan->layout(DNNL_ARG_SCRATCHPAD).get_size(),
          [plan, geometry = conv.geometry](const Buffers& b) { plan->bind(geometry, b); },
          plan->description.impl_info_str()};
} catch (const dnnl::error& error) {
  throw Error("oneDNN cannot run " + conv.name() + " on " + conv.geometry.x.str() + ": " +
              error.what());
}

}  // namespace wick
