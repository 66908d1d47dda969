#include "expansions.hpp"

#include <graft/clone.hpp>
#include <graft/lattice.hpp>
#include <graft/ops.hpp>

namespace graft::specializer {
namespace {

constexpr int k_max_flatten_depth = 16;

std::u32string key_of(const Application& application, const Path& path = {}) {
  std::u32string key = application.key() + U'\0';
  for (const size_t position : path) key += static_cast<char32_t>(position);
  return key;
}

bool needs_analysis(Type type) {
  return contains(type, [](Type part) {
    return part.is(Kind::Any) || part.is(Kind::List) || part.is(Kind::Ref) ||
           (part.is(Kind::Tuple) && part.is_mutable());
  });
}

Node part_at(const Builder& builder, Node whole, std::span<const size_t> path) {
  for (const size_t position : path)
    whole = builder.untyped(ops::item, {whole, builder.integer(static_cast<int64_t>(position))});
  return whole;
}

/// A copy of `whole`, which has the given type, with the value at the path narrowed to `member`.
Node narrowed(const Builder& builder, Node whole, Type type, std::span<const size_t> path, Type member) {
  if (path.empty()) return builder.untyped(ops::narrow, {whole}, {{"type", member}});
  Nodes items;
  for (size_t i = 0; i < type.children().size(); ++i) items.push_back(part_at(builder, whole, {&i, 1}));
  items[path[0]] = narrowed(builder, items[path[0]], type.child(path[0]), path.subspan(1), member);
  if (type.is_mutable()) return builder.untyped(ops::list, items);
  GraftModule* module = type.raw_module();
  return builder.untyped(ops::tuple, items,
                         {{"name", Attr(module, type.info().name)}, {"fields", Attr(module, type.info().fields)}});
}

Function untyped_function(Module module, std::string_view name, size_t parameter_count) {
  const Function function = module.create_function(name);
  for (size_t i = 0; i < parameter_count; ++i) function.add_parameter(module.any_type());
  return function;
}

}  // namespace

Path find_nested_union(const Types& types) {
  for (size_t i = 0; i < types.size(); ++i) {
    if (types[i].is(Kind::Union)) return {i};
    Path inner = types[i].is(Kind::Tuple) ? find_nested_union(types[i].children()) : Path();
    if (inner.empty()) continue;
    inner.insert(inner.begin(), i);
    return inner;
  }
  return {};
}

Type type_at(const Types& operands, const Path& path) {
  Type type = operands[path[0]];
  for (const size_t position : std::span(path).subspan(1)) type = type.child(position);
  return type;
}

Expansions::Expansions(Module module)
    : module_(module), plain_structural_{module.op(ops::tuple), module.op(ops::item), module.op(ops::switch_)} {}

Expansion Expansions::expand(const Application& application, bool closed) {
  std::u32string key = key_of(application);
  if (const auto found = made_.find(key); found != made_.end()) return found->second;
  const Function function = module_.expand(application);
  return made_[std::move(key)] = {function, closed && flatten(function, 0)};
}

/// Types the function in place, with the expansions of its own generic operations. It gives up at whatever needs the
/// full analysis, errors included; what it did until then is still right.
bool Expansions::flatten(Function function, int depth) {
  try {
    const Nodes body = function.body();
    return depth < k_max_flatten_depth &&
           std::all_of(
               body.begin(), body.end(), [&](Node node) { return flatten(node, depth); }) &&
           !needs_analysis(function.result().type());
  } catch (const Error& error) {
    if (error.kind == ErrorKind::Interrupted) throw;
    return false;
  }
}

bool Expansions::flatten(Node node, int depth) {
  const Op op = node.op();
  if (op.has(GRAFT_OP_STRUCTURAL) && std::count(plain_structural_.begin(), plain_structural_.end(), op) == 0)
    return false;
  if (!node.type().is(Kind::Any)) return !needs_analysis(node.type()) && !node.type().is(Kind::Never);
  const Application application = node.application();
  if (!find_nested_union(application.operands).empty()) return false;
  const Builder builder = Builder::before(node);
  if (!op.has(GRAFT_OP_GENERIC)) {
    const Node typed = builder.apply(op, node.operands(), node.attrs());
    node.replace(typed);
    return !needs_analysis(typed.type()) && !typed.type().is(Kind::Never);
  }
  const Function inner = module_.expand(application);
  const bool is_leaf = flatten(inner, depth + 1);
  if (is_leaf) node.replace(inline_body(builder, inner, node.operands()));
  if (inner.value().use_count() == 0) module_.erase({inner});
  return is_leaf;
}

Function Expansions::dispatch(const Application& application, const Path& path) {
  Expansion& made = made_[key_of(application, path)];
  if (made.function) return made.function;
  const size_t count = application.operands.size();
  const std::span<const size_t> inside = std::span(path).subspan(1);
  const Types members = type_at(application.operands, path).children();
  const Function function = untyped_function(module_, "dispatch", count);
  const Builder builder(function);
  const Node value = part_at(builder, function.parameter(path[0]), inside);
  Nodes choices{builder.untyped(ops::which, {value}, {{"type", module_.tuple_type(members)}})};
  for (const Type member : members) {
    const Function block = untyped_function(module_, "case", count);
    block.set_attr("block", 0);
    const Builder inner(block);
    Nodes operands = block.parameters();
    operands[path[0]] = narrowed(inner, operands[path[0]], application.operands[path[0]], inside, member);
    inner.finish(inner.create(application.op, operands, application.attrs, module_.any_type()));
    choices.push_back(block.value());
  }
  Nodes call = function.parameters();
  call.insert(call.begin(), builder.untyped(ops::switch_, choices));
  builder.finish(builder.untyped(ops::call, call));
  return made.function = function;
}

}  // namespace graft::specializer
