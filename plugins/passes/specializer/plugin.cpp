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
#include <graft/typing.hpp>

#include "dynamic_lines.hpp"
#include "emitter.hpp"
#include "interleaving.hpp"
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

/// The functions that the option names, whose parameters have their types.
std::vector<Function> named_functions(Module module, Attr names) {
  std::vector<Function> functions;
  for (const Attr name : names.items()) {
    functions.push_back(module.find_function(name.string()));
    if (!functions.back()) refuse(text("there is no function '", name.string(), "' to infer the types of"));
  }
  return functions;
}

Outcome infer_types(Module module, Attr options) {
  const Limits limits{count_option(options, "max_variants"), count_option(options, "max_copies")};
  std::vector<Function> roots = named_functions(module, options["functions"]);
  std::unordered_set<Function> kept;
  for (const Function function : roots.empty() ? roots : module.functions()) {
    if (std::ranges::count(roots, function) == 0) kept.insert(function);
  }
  if (roots.empty()) roots = prepare_roots(module);
  Growth growth;
  if (options["wide_integers"].string("") == "all") growth.integers.widen_all();
  while (true) {
    try {
      growth.begin_analysis();
      Analysis analysis(module, limits, growth);
      emit(module, analysis, analysis.run(roots), kept);
      module.set_attr("reconsidered", Attr());
      if (module.attr("file_access") == module.literal("offered")) module.set_attr("file_access", Attr());
      return Outcome::Changed;
    } catch (const Error& error) {
      if (error.name != k_restart_of_typing) throw;
    } catch (const Growth::Restart&) {
      module.log(GRAFT_LOG_DEBUG, "a type keeps growing, so the analysis begins again");
    }
  }
}

Outcome drop_unused_items(Module module, Attr /*options*/) {
  remove_unused_items(module);
  return Outcome::Changed;
}

Outcome find_mutable_tensors(Module module, Attr /*options*/) {
  settle_interleaving(module);
  mark_mutable_tensors(module, settle_memory_order(module));
  module.set_attr("mutable_arrays", Attr());
  return Outcome::Changed;
}

Outcome specialize(Module module, Attr options) {
  infer_types(module, options);
  if (options["unused_items"].string() == "remove") drop_unused_items(module, {});
  if (options["unused_items"].string() == "mark") mark_unused_items(module);
  give_nans_identity(module);
  return find_mutable_tensors(module, {});
}

}  // namespace
}  // namespace graft::specializer

GRAFT_PLUGIN("specializer", "1.0.0", plugin) {
  using namespace graft;
  using namespace graft::specializer;
  const Option variants = Option{"max_variants", OptionType::Integer, "8",
                                 "Copies of a function that differ only in numbers and sizes; further calls share one."}
                              .within(1);
  const Option copies =
      Option{"max_copies", OptionType::Integer, "5000", "A function that needs more copies is refused."}.within(1);
  plugin.add_pass(
      {.name = "specialize",
       .help = "Infers types, shapes and constants, and makes one typed copy of a function for each use.",
       .needs = "!monadic !ordered",
       .provides = "typed",
       .destroys = "effects-known",
       .options = {variants,
                   copies,
                   {"unused_items", OptionType::String, "remove", "What happens to tuple items that nothing reads.",
                    "remove mark keep"},
                   {"wide_integers", OptionType::String, "growing",
                    "Which operators on ints may exceed 64 bits. With `all`, loops are slower.", "growing all"}}},
      specialize);
  plugin.add_pass({.name = "infer-types",
                   .help = "The first part of `specialize`: makes the typed copies.",
                   .needs = "!ordered",
                   .destroys = "effects-known monadic",
                   .options = {variants,
                               copies,
                               {"functions", OptionType::List, "[]",
                                "Types only these functions, from the types of their parameters."}}},
                  infer_types);
  plugin.add_pass({.name = "drop-unused-items",
                   .help = "A part of `specialize`: replaces the tuple items that nothing reads by None.",
                   .needs = "typed !monadic !ordered",
                   .flags = GRAFT_PASS_OPTIONAL},
                  drop_unused_items);
  plugin.add_pass({.name = "find-mutable-tensors",
                   .help = "The last part of `specialize`: makes the tensors that may be written mutable.",
                   .needs = "!monadic !ordered",
                   .provides = "typed",
                   .destroys = "effects-known"},
                  find_mutable_tensors);
  plugin.add_pass({.name = "note-dynamic-lines",
                   .help = "Notes each source line that tests a type at run time, and why it has to.",
                   .needs = "typed",
                   .flags = GRAFT_PASS_OPTIONAL},
                  note_dynamic_lines);
}
