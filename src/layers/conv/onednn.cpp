#include "layers/conv/onednn.h"

#include <dnnl.hpp>
#include <memory>
#include <optional>
#include <string_view>
#include <unordered_map>

#include "backend/cpu/held_signals.h"
#include "backend/cpu/parallel.h"
#include "core/backend.h"
#include "layers/conv/cpu/made_once.h"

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

/// What a finished forward pass does to its sums. oneDNN's relu turns NaN into 0; an elu with no
/// negative part does not.
dnnl::post_ops ending_of(const Conv& conv, bool adds) {
  dnnl::post_ops ending;
  if (adds) ending.append_sum();
#if DNNL_VERSION_MAJOR >= 3
  if (conv.rectifies) ending.append_eltwise(dnnl::algorithm::eltwise_elu, 0, 0);
#else
  if (conv.rectifies) ending.append_eltwise(1, dnnl::algorithm::eltwise_elu, 0, 0);
#endif
  return ending;
}

/// `leading` are the arguments before the layouts, `bias` is the layout that only a forward pass
/// takes, and `hint` is the forward pass that a backward pass belongs to.
template <class Primitive, class... Leading, class... Bias, class... Hint>
auto describe(const ConvGeometry& geometry, std::tuple<Leading...> leading,
              std::tuple<Bias...> bias, const dnnl::post_ops& ending, const Hint&... hint) {
  const ConvOptions& options = geometry.options;
  const memory::dims padding{options.padding[0], options.padding[1]};
  const auto arguments = std::tuple_cat(
      leading,
      std::tuple(dnnl::algorithm::convolution_direct, image_layout(geometry.x),
                 memory::desc(weight_sizes(geometry), f32, memory::format_tag::any)),
      bias,
      std::tuple(image_layout(geometry.y), memory::dims{options.stride[0], options.stride[1]},
                 memory::dims{options.dilation[0] - 1, options.dilation[1] - 1}, padding, padding));
  dnnl::primitive_attr attributes;
  attributes.set_scratchpad_mode(dnnl::scratchpad_mode::user);
  attributes.set_post_ops(ending);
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
  bool is_fixed = false;
  dnnl::primitive convolution = dnnl::primitive(description);
  bool calls_sgemm = std::string_view(description.impl_info_str()).contains("gemm");
  dnnl::stream stream = dnnl::stream(engine());
  std::unordered_map<int, memory> arguments = {};
  dnnl::reorder reorder = {};
  memory stored_weights = {};
  std::shared_ptr<memory> fixed_weights = {};

  bool makes_weights() const { return roles[2] == DNNL_ARG_DIFF_WEIGHTS; }
  int weight_role() const { return makes_weights() ? DNNL_ARG_DIFF_WEIGHTS : DNNL_ARG_WEIGHTS; }
  memory::desc layout(int role) const {
    return description.query_md(dnnl::query::exec_arg_md, role);
  }
  std::size_t weight_bytes() const {
    return is_fixed ? 0 : align_buffer(layout(weight_role()).get_size());
  }

  void bind(const ConvGeometry& geometry, const Buffers& buffers) {
    const auto place = [&](int role, void* address) {
      arguments[role] = memory(layout(role), engine(), address);
    };
    const std::array addresses{buffers.inputs[0], buffers.inputs[1], buffers.outputs[0]};
    for (std::size_t i = 0; i < roles.size(); ++i) {
      if (roles[i] != weight_role()) place(roles[i], addresses[i]);
    }
    if (buffers.inputs.size() > Conv::bias && buffers.inputs[Conv::bias] != nullptr) {
      place(DNNL_ARG_BIAS, buffers.inputs[Conv::bias]);
    }
    place(DNNL_ARG_SCRATCHPAD, buffers.scratch<void>(weight_bytes()));
    stored_weights = {stored_weight_layout(geometry), engine(), addresses[makes_weights() ? 2 : 1]};
    if (is_fixed) {
      fixed_weights = cpu::made_once(addresses[1], layout(weight_role()), [&] {
        auto blocked = std::make_shared<memory>(layout(weight_role()), engine());
        dnnl::reorder(stored_weights, *blocked).execute(stream, stored_weights, *blocked);
        stream.wait();
        return blocked;
      });
      arguments[weight_role()] = *fixed_weights;
      return;
    }
    place(weight_role(), buffers.workspace);
    const memory& blocked = arguments[weight_role()];
    reorder = makes_weights() ? dnnl::reorder(blocked, stored_weights)
                              : dnnl::reorder(stored_weights, blocked);
  }

  void run() {
    std::optional<cpu::HeldSignals> held;
    if (calls_sgemm) held.emplace();
    memory& blocked = arguments[weight_role()];
    if (!makes_weights() && !is_fixed) reorder.execute(stream, stored_weights, blocked);
    convolution.execute(stream, arguments);
    if (makes_weights()) reorder.execute(stream, blocked, stored_weights);
    stream.wait();
  }
};

Plan plan_for(const Conv& conv, bool adds, bool has_bias) {
  const ConvGeometry& geometry = conv.geometry;
  const memory::desc bias =
      has_bias ? memory::desc({geometry.y.channels()}, f32, memory::format_tag::a) : memory::desc();
  const auto kind =
      conv.fixed_weight ? dnnl::prop_kind::forward_inference : dnnl::prop_kind::forward_training;
  const auto forward = describe<dnnl::convolution_forward>(geometry, std::tuple(kind),
                                                           std::tuple(bias), ending_of(conv, adds));
  if (conv.pass == Conv::Pass::forward) {
    return {{DNNL_ARG_SRC, DNNL_ARG_WEIGHTS, DNNL_ARG_DST}, forward, conv.fixed_weight};
  }
  const std::tuple<> none;
  if (conv.pass == Conv::Pass::data_gradient) {
    return {{DNNL_ARG_DIFF_DST, DNNL_ARG_WEIGHTS, DNNL_ARG_DIFF_SRC},
            describe<dnnl::convolution_backward_data>(geometry, none, none, {}, forward),
            conv.fixed_weight};
  }
  return {{DNNL_ARG_SRC, DNNL_ARG_DIFF_DST, DNNL_ARG_DIFF_WEIGHTS},
          describe<dnnl::convolution_backward_weights>(geometry, none, none, {}, forward)};
}

}  // namespace

double onednn_cost(const Conv& conv) {
  const ConvGeometry& geometry = conv.geometry;
  const auto [filters, depth, rows, columns] = geometry.weight.nchw();
  const bool makes_weights = conv.pass == Conv::Pass::weight_gradient;
  const bool is_strided = geometry.options.stride != Pair{1, 1} && rows > 1;
  const bool is_shallow = depth <= 4;
  double per_product = makes_weights ? 1.5 : 1.1;
  // AVX-512 doubles its speed and wick's alike, but suits its strides better, and few channels
  // worse.
  if (cpu::has_avx512() && !makes_weights) {
    if (is_shallow && !is_strided && geometry.options.groups == 1) per_product *= 2;
  } else if (is_strided && !is_shallow) {
    per_product += 0.2;
  }
  // It skips the rows of a filter that lie in the padding, but not the zeros of a sheared one.
  const Index used_rows = makes_weights ? rows : std::min(rows, geometry.x[2]);
  const auto products = static_cast<double>(geometry.y.elements() * depth * used_rows * columns);
  const Index reordering = conv.fixed_weight ? 0 : 48 * geometry.weight.elements();
  const Index rectifying = conv.rectifies ? 12 * geometry.y.elements() : 0;
  const double cost = per_product * products + static_cast<double>(reordering + rectifying);
#ifdef __x86_64__
  return cost;
#else
  // wick's own kernels are not made for other vectors, so oneDNN gets the benefit of the doubt.
  return cost / 2;
#endif
}

Kernel onednn_kernel(const Conv& conv, const KernelRequest& request) try {
  const bool adds = Conv::is_finished(request) && request.inputs[Conv::addend];
  const bool has_bias = Conv::is_finished(request) && request.inputs[Conv::bias];
  const auto plan = std::make_shared<Plan>(plan_for(conv, adds, has_bias));
  const auto run = [plan, adds, elements = conv.geometry.y.elements()](const Buffers& b) {
    // Every one of oneDNN's kernels can add to what the output holds.
    if (adds) {
      cpu::split_among_threads(elements, 1, [&](Index begin, Index end) {
        std::copy_n(b.in<float>(Conv::addend) + begin, end - begin, b.out<float>(0) + begin);
      });
    }
    plan->run();
  };
  return {run, plan->weight_bytes() + plan->layout(DNNL_ARG_SCRATCHPAD).get_size(),
          [plan, geometry = conv.geometry](const Buffers& b) { plan->bind(geometry, b); },
          plan->description.impl_info_str()};
} catch (const dnnl::error& error) {
  throw Error("oneDNN cannot run " + conv.name() + " on " + conv.geometry.x.str() + ": " +
              error.what());
}

}  // namespace wick
