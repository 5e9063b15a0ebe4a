#include "optim/sgd.h"

#include "optim/builtin.h"

namespace wick {
namespace {

void build(const UpdateContext& update) {
  const SgdSettings settings{static_cast<float>(update.options.number("momentum")),
                             static_cast<float>(update.options.number("weight_decay")),
                             update.options.flag("nesterov")};
  if (settings.nesterov && settings.momentum == 0) {
    throw OptionError("nesterov", R"(sgd has "nesterov" on, which needs a "momentum" above 0)");
  }
  Values inputs{update.verdict, update.rate};
  for (std::size_t i = 0; i < update.parameters.size(); ++i) {
    const auto& [name, value, master] = update.parameters[i];
    const Value velocity =
        settings.momentum > 0 ? update.state(name + ".momentum_buffer", master.type()) : Value{};
    inputs.insert(inputs.end(),
                  {update.gradients[i], master, value == master ? Value{} : value, velocity});
  }
  emit(Sgd(settings), inputs);
}

}  // namespace

void register_sgd(Registry& registry) {
  using Kind = Option::Kind;
  registry.optimizers.add(
      {{"sgd",
        "Stochastic gradient descent, as PyTorch's SGD.",
        {Option{"lr", Kind::number, "The peak learning rate."}.at_least(0).by_default(1e-3),
         Option{"momentum", Kind::number, "How much of its velocity a step keeps."}
             .within(0, 1)
             .by_default(0.0),
         Option{"nesterov", Kind::flag, "Look ahead by the momentum."}.by_default(false),
         Option{"weight_decay", Kind::number, "This times the weight is added to the gradient."}
             .at_least(0)
             .by_default(0.0)}},
       build});
}

}  // namespace wick
