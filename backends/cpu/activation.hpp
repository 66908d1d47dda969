// An activation as an attribute of the fused operations: {kind = "clamp", alpha = 0.0, beta = 6.0}.
#pragma once

#include <graft/ir.hpp>
#include <graft/ops.hpp>

#include "compute/functions.hpp"

namespace graft::cpu {

inline constexpr std::array<std::pair<std::string_view, UnaryKind>, 8> k_activations = {{
    {ops::tanh, UnaryKind::tanh},
    {ops::sigmoid, UnaryKind::sigmoid},
    {"silu", UnaryKind::silu},
    {ops::gelu, UnaryKind::gelu},
    {"gelu_tanh", UnaryKind::gelu_tanh},
    {"clamp", UnaryKind::clamp},
    {"leaky_relu", UnaryKind::leaky_relu},
    {"hard_swish", UnaryKind::hard_swish},
}};

/// An absent attribute is the identity.
inline UnaryFunction read_activation(Attr attr) {
  if (!attr) return {};
  for (const auto& [name, kind] : k_activations) {
    if (name == attr["kind"].string()) return {kind, attr["alpha"].real(0), attr["beta"].real(0)};
  }
  refuse(text("'", attr["kind"].string(), "' is not an activation"));
}

inline Attr activation_attr(Module module, const UnaryFunction& function) {
  Entries entries;
  for (const auto& [name, kind] : k_activations) {
    if (kind == function.kind) entries.emplace_back("kind", name);
  }
  if (function.kind >= UnaryKind::clamp)
    entries.insert(entries.end(), {{"alpha", function.alpha}, {"beta", function.beta}});
  return module.dict(entries);
}

}  // namespace graft::cpu
