// `specialize` turns generic functions into typed, first-order copies, by abstract interpretation from the entries.
//
//   function @twice(%f, %x) {                 function @twice(%f: record<"closure inc">(), %x: int) -> int {
//     %1 = call(%f, %x)                 =>      %1 = call(@inc, %x) : int
//     %2 = call(%f, %1)                         %2 = call(@inc, %1) : int
//     return %2 }                               return %2 }
//
// A function value that is used at two types needs a copy per use, so no one function can stand for it. Closures
// therefore become records here, and a call of one of several becomes a switch on which it is.
#include <graft/plugin.hpp>

#include "emitter.hpp"
#include "memory_order.hpp"
#include "mutation.hpp"
#include "nan_identity.hpp"
#include "unused_items.hpp"

namespace graft::specializer {
namespace {

/// Names each unknown dimension, so that `x + x` is known to broadcast.
Type with_symbols(Type type, const std::string& name) {
  if (type.is(Kind::Tuple)) {
    size_t position = 0;
    return map_children(type, [&](Type child) { return with_symbols(child, text(name, '.', position++)); });
  }
  if (!type.is_tensor() || type.is_known()) return type;
  Dims dims = type.shape();
  for (size_t axis = 0; axis < dims.size(); ++axis) {
    if (dims[axis] == k_unknown_dim) dims[axis] = type.module().symbol(text(name, ".shape.", axis));
  }
  return type.with_dims(dims);
}

void prepare_entry(Function entry) {
  const Range<Attr> names = entry.attr("parameters").items();
  for (size_t i = 0; i < entry.parameters().size(); ++i) {
    const Node parameter = entry.parameter(i);
    const std::string name = i < names.size() ? std::string(names[i].string()) : text("argument", i);
    if (parameter.type().is(Kind::Any)) {
      refuse(text("the type of '", name, "' is not known"),
             text("give it with --input ", name, "=... or --type ", name, "=..."), parameter.location());
    }
    parameter.set_type(with_symbols(parameter.type(), name));
  }
}

/// The initializer comes first, so that entries find the globals typed.
std::vector<Function> prepare_roots(Module module) {
  std::vector<Function> roots;
  for (const Function function : module.functions()) {
    if (!function.is_root()) continue;
    prepare_entry(function);
    roots.insert(function.attr("initializer") ? roots.begin() : roots.end(), function);
  }
  if (roots.empty()) refuse("the module has no entry", "give a function the attribute `entry`");
  return roots;
}

size_t count_option(Attr options, std::string_view name) { return static_cast<size_t>(options[name].integer()); }

void replace_by_typed_copies(Module module, Limits limits) {
  const std::vector<Function> roots = prepare_roots(module);
  for (Growth growth;;) {
    try {
      Analysis analysis(module, limits, growth);
      return emit(module, analysis, analysis.run(roots));
    } catch (const Growth::Restart&) {
      module.log(GRAFT_LOG_DEBUG, "a tuple keeps growing, so the analysis begins again");
    }
  }
}

Outcome specialize(Module module, Attr options) {
  replace_by_typed_copies(module, {count_option(options, "max_variants"), count_option(options, "max_copies")});
  if (options["unused_items"].string() == "remove") remove_unused_items(module);
  if (options["unused_items"].string() == "mark") mark_unused_items(module);
  give_nans_identity(module);
  mark_mutable_tensors(module, settle_memory_order(module));
  module.set_attr("mutable_arrays", Attr());
  return Outcome::Changed;
}

}  // namespace
}  // namespace graft::specializer

GRAFT_PLUGIN("specializer", "1.0.0", plugin) {
  using graft::OptionType;
  plugin.add_pass(
      {.name = "specialize",
       .help = "Infers types, shapes and constants, and makes one typed copy of a function for each use.",
       .needs = "!monadic !ordered",
       .provides = "typed",
       .destroys = "effects-known",
       .options = {graft::Option{"max_variants", OptionType::Integer, "8",
                                 "Copies of a function that differ only in numbers and sizes; further calls share one."}
                       .within(1),
                   graft::Option{"max_copies", OptionType::Integer, "5000",
                                 "A function that needs more copies is refused."}
                       .within(1),
                   {"unused_items", OptionType::String, "remove", "What happens to tuple items that nothing reads.",
                    "remove mark keep"}}},
      graft::specializer::specialize);
}
