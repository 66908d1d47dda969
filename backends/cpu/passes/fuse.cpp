// cpu-fuse replaces groups of applications by single ones that the cpu backend runs in one pass over the data.
//
//   %1 = conv(%x, %w, none)                         %4 = cpu.conv{activation = {kind = "clamp", ...}}
//   %2 = batch_norm(%1, %g, %b, %mean, %var)   =>            (%x, %w, %shift, %factor, %skip)
//   %3 = add(%2, %skip)
//   %4 = maximum(%3, 0.0)
//
// A first sweep finds layer normalization, attention and quantization that is undone at once. In a second, each product
// or convolution takes in its user, again and again. Weights are never rewritten: a batch normalization becomes one
// factor and shift per channel. A third sweep joins the steps of activations that are left, outside of loops.
// Before all three, integer_layers.cpp joins quantization to integer convolutions.
//
// Limits: it leaves alone what takes part in the order of effects, and products so small that native code inlines them.
#include <cmath>
#include <graft/ops.hpp>
#include <graft/ops/quantized.hpp>
#include <graft/shape.hpp>

#include "../activation.hpp"
#include "../fused_ops.hpp"
#include "formulas.hpp"
#include "passes.hpp"

namespace graft::cpu {
namespace {

constexpr int64_t k_smallest_product = int64_t{1} << 15;
constexpr int64_t k_smallest_array = 1024;
constexpr size_t k_largest_group = 32;

bool contains(const Nodes& nodes, Node node) { return std::find(nodes.begin(), nodes.end(), node) != nodes.end(); }

bool is_small(Type type, int64_t limit) { return type.element_count().value_or(limit) < limit; }

/// The applications that compute a root from some operands.
class Group {
 public:
  Group(Node root, const Nodes& operands) : members_{root} {
    for (size_t next = 0; next < members_.size() && members_.size() <= k_largest_group; ++next) {
      for (const Node operand : members_[next].operands()) {
        if (operand.is_application() && !contains(operands, operand) && !contains(members_, operand))
          members_.push_back(operand);
      }
    }
  }

  /// Whether no member has a place in the order of effects.
  bool is_movable() const {
    return members_.size() <= k_largest_group && std::all_of(members_.begin(), members_.end(), [](Node node) {
             return node.tokens().empty() && !node.effects().has(effect::keep) &&
                    (node.effects() - effect::fail).ordered().empty();
           });
  }

  /// Whether nothing outside needs a member other than the root.
  bool is_closed() const {
    return std::all_of(members_.begin() + 1, members_.end(), [&](Node node) {
      const Nodes users = node.use_count() <= k_largest_group ? node.users() : Nodes{Node()};
      return std::all_of(users.begin(), users.end(), [&](Node user) { return contains(members_, user); });
    });
  }

  /// Replaces the root by one application, and erases the members that nothing uses any more.
  void replace(std::string_view op, const Nodes& operands, Attr attrs, Location location) const {
    const Node root = members_.front();
    Effects effects;
    for (const Node member : members_) effects |= member.effects();
    root.replace_uses(
        Builder::before(root).at(location).create(root.module().op(op), operands, attrs, root.type(), effects));
    for (bool erased = true; erased;) {
      erased = false;
      for (const Node member : members_) {
        if (member.exists() && member.use_count() == 0) member.erase(), erased = true;
      }
    }
  }

 private:
  Nodes members_;
};

/// Replaces what computes `root` from the operands, unless part of that is needed as it is.
bool try_replace(Node root, std::string_view op, const Nodes& operands, Attr attrs, Location location) {
  const Group group(root, operands);
  if (!group.is_movable() || !group.is_closed()) return false;
  group.replace(op, operands, attrs, location);
  return true;
}

bool is_vector_of(Node node, int64_t size) {
  return node.type().is_tensor() && node.type().rank() == 1 && is_fixed(size) && node.type().dim(0) == size;
}

bool is_absent(Node node) { return node.type().is(Kind::None); }

// The first sweep

bool fuse_formula(Node root) {
  if (is_small(root.type(), k_smallest_array)) return false;
  const Module module = root.module();
  const Builder builder = Builder::before(root);
  if (const auto norm = match_layer_norm(root)) {
    return try_replace(root, ops::layer_norm, {norm->input, norm->scale, builder.none(), builder.integer(-1)},
                       module.dict({{"epsilon", norm->epsilon}}), root.location());
  }
  if (const auto formula = match_requantization(root)) {
    return try_replace(root, fused::requantize, {formula->input, builder.none()}, formula->parameters.attr(module),
                       root.location());
  }
  for (const auto& [norm, bias] : either_order(root, ops::add)) {
    if (!norm.is(ops::layer_norm) || !is_absent(norm.operand(2)) || !is_vector_of(bias, norm.type().dim(-1))) continue;
    return try_replace(root, ops::layer_norm, {norm.operand(0), norm.operand(1), bias, norm.operand(3)}, norm.attrs(),
                       norm.location());
  }
  if (root.is(ops::transpose) && root.operand(0).is(fused::attention) &&
      known_ints(root.operand(1).type()) == Dims{0, 2, 1, 3}) {
    const Node heads = root.operand(0);
    return !heads.attr("heads_inside") && try_replace(root, fused::attention, heads.inputs(),
                                                      heads.attrs().with("heads_inside", true), heads.location());
  }
  const auto attention = root.type().dtype() == DType::F32 ? match_attention(root) : std::nullopt;
  return attention &&
         try_replace(
             root, fused::attention,
             {attention->query, attention->keys, attention->values, attention->mask ? attention->mask : builder.none()},
             module.dict({{"scale", attention->scale}, {"zero_nan", attention->zero_nan}}), root.location());
}

// The second sweep

/// The elements of a constant of float32.
std::optional<std::vector<float>> constant_floats(Node node) {
  const Type type = node.type();
  if (!type.is_numeric() || type.dtype() != DType::F32 || !type.value()) return std::nullopt;
  if (type.is_scalar()) return std::vector{static_cast<float>(type.value().real())};
  const auto* first = reinterpret_cast<const float*>(type.value().bytes().data());
  return std::vector(first, first + type.value().bytes().size() / sizeof(float));
}

/// A product, a convolution, a map of channels or a requantization, with what it has taken in so far.
struct Core {
  enum class Form : uint8_t { product, packed_product, convolution, affine, requantization };

  Node node;
  Form form;
  Attr attrs;
  Node input;
  Node bias;
  Node scale;
  Node residual;

  static std::optional<Core> of(Node node) {
    if (!node.is_application() || !node.type().is_tensor()) return std::nullopt;
    const auto at = [&](size_t index) {
      return index < node.inputs().size() ? node.operand(index) : Builder::before(node).none();
    };
    if (node.is(fused::affine)) return Core{node, Form::affine, node.attrs(), at(0), at(1), at(2), at(3)};
    if (node.is(fused::requantize)) return Core{node, Form::requantization, node.attrs(), at(0), {}, {}, at(1)};
    if ((node.is(ops::matmul, fused::matmul)) && is_large_product(node)) {
      return Core{node, Form::product, node.attrs(), at(0), at(2), {}, at(3)};
    }
    if (node.is(ops::packed_matmul, fused::packed_matmul) && is_tuned(node))
      return Core{node, Form::packed_product, node.attrs(), at(0), at(4), {}, at(5)};
    if (!(node.is(ops::conv, ops::conv_transpose, fused::conv)) || !is_tuned(node)) return std::nullopt;
    const Attr attrs = node.is(ops::conv_transpose) ? node.attrs().with("transposed", true) : node.attrs();
    return Core{node, Form::convolution, attrs, at(0), at(2), at(3), at(4)};
  }

  /// The map that changes nothing, as a start for the user `root` of an image.
  static Core identity(Node root, Node image) {
    const Node none = Builder::before(root).none();
    return {root, Form::affine, {root.raw_module(), {}}, image, none, none, none};
  }

  /// Whether its result is still a sum, to which more can be added.
  bool is_linear() const { return !attrs["activation"] && is_absent(residual); }

  bool has_channels() const { return form == Form::convolution || form == Form::affine; }

  OpName op() const {
    if (form == Form::requantization) return fused::requantize;
    if (form == Form::product) return fused::matmul;
    if (form == Form::packed_product) return fused::packed_matmul;
    if (form == Form::convolution) return fused::conv;
    return fused::affine;
  }

  Nodes operands() const {
    if (form == Form::requantization) return {input, residual};
    if (form == Form::affine) return {input, bias, scale, residual};
    if (form == Form::product) return {input, node.operand(1), bias, residual};
    if (form == Form::packed_product) return {input, node.operand(1), node.operand(2), node.operand(3), bias, residual};
    return {input, node.operand(1), bias, scale, residual};
  }

  /// Makes this, as it is now described, stand for `root`.
  bool replace(Node root) const { return try_replace(root, op(), operands(), attrs, node.location()); }

 private:
  static bool is_tuned(Node node) {
    return node.module().objection(node.module().literal("cpu"), node.application()).empty();
  }

  static bool is_large_product(Node node) {
    // In a loop, matrices of which nothing is known may well be tiny, and native code multiplies them without a launch.
    const auto is_unknown = [](Node operand) { return std::ranges::none_of(operand.type().dims(), is_fixed); };
    if (!node.function().is_root() && is_unknown(node.operand(0)) && is_unknown(node.operand(1))) return false;
    const int64_t depth = node.operand(0).type().dim(-1);
    return depth < 0 || (depth > 0 && !is_small(node.type(), k_smallest_product / depth));
  }
};

bool take_activation(Node root) {
  const auto activation = match_activation(root);
  auto core = activation ? Core::of(activation->input) : std::nullopt;
  if (!activation || !core) return false;
  UnaryFunction function = activation->function;
  if (const UnaryFunction first = read_activation(core->attrs["activation"]); !first.is_identity()) {
    // An upper bound may follow a lower one.
    const bool completes = first.kind == UnaryKind::clamp && function.kind == UnaryKind::clamp &&
                           first.beta == std::numeric_limits<double>::infinity() && function.alpha == -first.beta;
    if (!completes) return false;
    function.alpha = first.alpha;
  }
  core->attrs = core->attrs.with("activation", activation_attr(root.module(), function));
  return core->replace(root);
}

/// Makes the core also compute `result * factors + shifts`, where each list has one value or one per channel.
bool take_channel_map(Node root, Core core, const std::vector<float>& factors, const std::vector<float>& shifts) {
  if (!core.has_channels() || !core.is_linear()) return false;
  const int64_t channels = core.node.type().dim(1);
  if (channels < 1) return false;
  const auto count = static_cast<size_t>(channels);
  auto scale = is_absent(core.scale) ? std::vector(count, 1.0F) : constant_floats(core.scale);
  auto bias = is_absent(core.bias) ? std::vector(count, 0.0F) : constant_floats(core.bias);
  if (!scale || !bias) return false;
  for (size_t channel = 0; channel < count; ++channel) {
    const float factor = factors[channel % factors.size()];
    (*scale)[channel] *= factor;
    (*bias)[channel] = (*bias)[channel] * factor + shifts[channel % shifts.size()];
    // Multiplication does not distribute over sums with an infinity.
    if (!std::isfinite((*scale)[channel]) || !std::isfinite((*bias)[channel])) return false;
  }
  const Builder builder = Builder::before(root);
  core.scale = builder.tensor(DType::F32, {channels}, scale->data());
  core.bias = builder.tensor(DType::F32, {channels}, bias->data());
  return core.replace(root);
}

bool take_batch_norm(Node root) {
  if (!root.is(ops::batch_norm)) return false;
  const Node image = root.operand(0);
  std::array<std::vector<float>, 4> parameters;
  for (size_t i = 0; i < parameters.size(); ++i) {
    parameters[i] = constant_floats(root.operand(i + 1)).value_or(std::vector<float>());
    if (std::ssize(parameters[i]) != image.type().dim(1)) return false;
  }
  auto& [factors, shifts, mean, variance] = parameters;
  for (size_t channel = 0; channel < factors.size(); ++channel) {
    factors[channel] /= std::sqrt(variance[channel] + static_cast<float>(root.attr("epsilon").real(1e-5)));
    shifts[channel] -= mean[channel] * factors[channel];
  }
  if (const auto core = Core::of(image); core && take_channel_map(root, *core, factors, shifts)) return true;
  return image.type().rank() > 2 && take_channel_map(root, Core::identity(root, image), factors, shifts);
}

/// The values of a constant that varies along the channels of the image at most.
std::optional<std::vector<float>> channel_constant(Node node, Type image) {
  const Type type = node.type();
  const bool per_channel = type.rank() + 1 >= image.rank() && type.rank() <= image.rank() &&
                           type.dim(1 - static_cast<int64_t>(image.rank())) == image.dim(1) &&
                           type.element_count() == image.dim(1);
  return per_channel || (type.element_count() == 1 && type.rank() <= image.rank()) ? constant_floats(node)
                                                                                   : std::nullopt;
}

/// Whether the addend is likely to have the shape of the sum, so that it can be added as the sum is written.
bool has_like_shape(Type addend, Type sum) {
  return addend.is_tensor() &&
         std::equal(addend.dims().begin(), addend.dims().end(), sum.dims().begin(), sum.dims().end(),
                    [](int64_t a, int64_t b) { return a == b || (a != 1 && !is_fixed(b)) || (!is_fixed(a)); });
}

bool take_operand(Node root, Core core, Node other) {
  const Type type = core.node.type();
  const bool adds = root.is(ops::add);
  if (const auto values = core.has_channels() ? channel_constant(other, type) : std::nullopt) {
    return adds ? take_channel_map(root, core, {1}, *values) : take_channel_map(root, core, *values, {0});
  }
  if (!adds || !core.is_linear()) return false;
  const bool is_product = core.form == Core::Form::product || core.form == Core::Form::packed_product;
  const bool takes_bias = is_product && is_absent(core.bias) && core.node.operand(1).type().rank() >= 2;
  if (takes_bias && is_vector_of(other, type.dim(-1))) {
    core.bias = other;
  } else if (has_like_shape(other.type(), type)) {
    core.residual = other;
  } else {
    return false;
  }
  return core.replace(root);
}

bool take_arithmetic(Node root) {
  for (const auto& [first, other] : either_order(root, root.is(ops::add) ? OpName(ops::add) : OpName(ops::multiply))) {
    const auto core = first.use_count() == 1 ? Core::of(first) : std::nullopt;
    if (core && take_operand(root, *core, other)) return true;
  }
  return false;
}

/// A convolution copies its input to pad it, and can apply a cheap activation on the way. The activation goes once
/// all its users have done so.
bool take_input_activation(Node root) {
  if (!root.is(ops::conv, ops::conv_transpose)) return false;
  const Node input = root.operand(0);
  const auto activation = match_activation(input);
  auto core = Core::of(root);
  if (!activation || !core || activation->function.kind < UnaryKind::clamp || root.operand(1).type().dim(-1) == 1)
    return false;
  const Nodes users = input.use_count() <= k_largest_group ? input.users() : Nodes{input};
  if (!std::all_of(users.begin(), users.end(), [](Node user) { return user.is(ops::conv, ops::conv_transpose); }))
    return false;
  core->input = activation->input;
  const Nodes operands = core->operands();
  const Group group(root, operands);
  if (!group.is_movable()) return false;
  group.replace(core->op(), operands,
                core->attrs.with("input_activation", activation_attr(root.module(), activation->function)),
                root.location());
  return true;
}

bool fuse_into_core(Node root) {
  return take_input_activation(root) || take_batch_norm(root) || take_activation(root) || take_arithmetic(root);
}

// The third sweep

bool is_elementwise(Node node) { return node.op().has(GRAFT_OP_ELEMENTWISE) || node.is(ops::reduce); }

/// An activation of several steps becomes one, unless it is part of a longer chain, which native code fuses whole.
bool fuse_lone_activation(Node root) {
  if (is_small(root.type(), k_smallest_array) || root.use_count() > k_largest_group) return false;
  const auto activation = match_activation(root);
  if (!activation || (root.operand(0) == activation->input && !root.is(ops::multiply))) return false;
  const Nodes users = root.users();
  if (is_elementwise(activation->input) || std::any_of(users.begin(), users.end(), is_elementwise)) return false;
  const Attr attrs = root.module().dict({{"activation", activation_attr(root.module(), activation->function)}});
  return try_replace(root, fused::activate, {activation->input}, attrs, root.location());
}

bool sweep(Function function, bool (*rewrite)(Node)) {
  bool changed = false;
  for (const Node node : function.body()) {
    if (!node.exists() || !node.type().is_tensor() || node.type().is_mutable()) continue;
    if (node.type().dtype() == DType::F32 || node.type().dtype() == DType::F64) changed |= rewrite(node);
  }
  return changed;
}

}  // namespace

Outcome fuse(Module module, Attr /*options*/) {
  bool changed = false;
  for (const Function function : module.functions()) {
    module.poll();
    changed |= fuse_integer_layers(function);
    changed |= sweep(function, fuse_formula);
    changed |= sweep(function, fuse_into_core);
    if (function.is_root()) changed |= sweep(function, fuse_lone_activation);
  }
  return changed_if(changed);
}

}  // namespace graft::cpu
