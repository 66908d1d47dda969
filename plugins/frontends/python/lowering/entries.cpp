// Answers a request: reads the file, and makes the initializer and one typed function for each entry.
#include <graft/lattice.hpp>
#include <graft/ops.hpp>
#include <graft/ops/complex.hpp>
#include <graft/ops/failures.hpp>

#include "function.hpp"
#include "objects.hpp"
#include "origins.hpp"

namespace graft::python {
namespace {

/// An input is a run-time value, whatever the example that gave its type.
Type without_values(Type type) {
  return type.is(Kind::Tuple) ? map_children(type, without_values) : type.without_value();
}

bool is_complex_argument(Type type) { return is_record(type, records::complex_parts) && type.children().size() == 2; }

/// A list of a fixed length and a complex value arrive as plain records. The program gets values like its own.
Node with_own_lists(const Builder& builder, Node value, Type type) {
  if (type.is(Kind::List) && contains(type, is_complex_argument))
    refuse("an entry cannot take a list of complex values", "pass a tuple, or an array");
  if (!type.is(Kind::Tuple) || !(contains(type, is_fixed_list) || contains(type, is_complex_argument))) return value;
  Nodes items;
  for (const Type child : type.children()) {
    const Node item = builder.untyped(ops::item, {value, builder.integer(std::ssize(items))});
    items.push_back(is_dict(type) ? with_own_lists(builder, builder.untyped(ops::load, {item}), child.child())
                                  : with_own_lists(builder, item, child));
  }
  if (is_complex_argument(type)) {
    return type.child(0).is(Kind::Number) ? make_complex(builder, items[0], items[1])
                                          : builder.untyped(ops::np::complex, items, {{"is_argument", true}});
  }
  if (is_dict(type)) return make_dict(builder, field_names(type), items);
  return is_fixed_list(type) ? builder.untyped(ops::list, items)
                             : make_record(builder, type.name(), items, field_names(type));
}

/// Lists the keys of each dict that the application passes. Their order counts only if the program loops over them.
void note_passed_keys(Type type) {
  const Module module = type.module();
  if (is_dict(type) && type.children().size() > 1) {
    std::vector<Attr> passed = module.attr("passed_keys").items().to_vector();
    const Attr keys(module.raw(), type.info().fields);
    if (std::ranges::count(passed, keys) == 0) passed.push_back(keys);
    module.set_attr("passed_keys", module.list(passed));
  }
  for (const Type child : type.children()) note_passed_keys(child);
}

class EntryMaker {
 public:
  EntryMaker(Program& program, const SourceModule& source) : program_(program), source_(source) {}

  const Variable& variable(std::string_view name, std::string_view role, std::string_view way_out) const {
    if (const Variable* found = source_.find_global(name)) return *found;
    refuse(text("the file defines no ", role, " named '", name, "'"), std::string(way_out),
           program_.location(source_, source_.tree().root()));
  }

  void make_entry(Attr entry) {
    const std::string_view name = entry["name"].string();
    const Variable& callee = *source_.find_global(name);
    const Syntax* definition = last_definition(callee);
    const Syntax& place = definition != nullptr ? *definition : source_.tree().root();
    begin(name, entry);
    if (definition != nullptr) take_parameters(*definition);
    const bool takes_any = definition == nullptr ||
                           std::any_of((*definition)[2].begin(), (*definition)[2].end(), [](const Syntax& parameter) {
                             return parameter.op == Operator::variadic_keywords;
                           });
    for (const Attr given : {entry["types"], entry["hints"]}) {
      for (const auto& [input, type] : given.entries()) {
        if (std::find(names_.begin(), names_.end(), input) != names_.end()) continue;
        if (!takes_any) {
          refuse(text("'", name, "' has no parameter named '", input, "'"), "check the names of the inputs",
                 program_.location(source_, place));
        }
        pass(input, true);
      }
    }
    declare(name);
    FunctionLowering(program_, source_, function_).lower_entry(callee, place, arguments_);
  }

  /// A script has done its work when the top level ends.
  void make_empty_entry(Attr entry) {
    begin(entry["name"].string(), entry);
    declare(entry["name"].string());
    function_.set_result(Builder(function_).none());
  }

  /// "get:NAME" or "set:NAME".
  void make_accessor(std::string_view name, Attr entry) {
    const Variable& state = *source_.find_global(name.substr(4));
    begin(name, entry);
    if (name.starts_with("set:")) {
      const auto given = entry[entry["types"].entries().empty() ? "hints" : "types"].entries();
      if (given.size() != 1) refuse(text("'", name, "' needs the type of one value"));
      pass(given[0].first, false);
    }
    declare(name);
    FunctionLowering(program_, source_, function_)
        .lower_state_access(state, names_.empty() ? Node() : arguments_.positional[0]);
  }

 private:
  const Syntax* last_definition(const Variable& callee) const {
    const Syntax* found = nullptr;
    for (const Syntax& statement : source_.tree().root()) {
      if (statement.is(Form::function_definition) && statement[0].symbol() == callee.name) found = &statement;
    }
    return found;
  }

  void begin(std::string_view name, Attr entry) {
    function_ = program_.module().create_function(text("entry.", name));
    entry_ = entry;
    names_.clear();
    defaults_.clear();
    arguments_ = {};
  }

  void declare(std::string_view name) const {
    const Module module = program_.module();
    function_.set_attrs(module.dict(
        {{"entry", name}, {"parameters", string_list(module, names_)}, {"defaults", module.dict(defaults_)}}));
  }

  Type type_of(std::string_view input) const {
    const Attr type = entry_["types"][input] ? entry_["types"][input] : entry_["hints"][input];
    return type ? without_values(type.type()) : Type();
  }

  /// The type that an annotation such as `n: int` gives to a parameter without a default.
  Type annotated_type(const Syntax& parameter) const {
    const Module module = program_.module();
    if (!parameter[0].is(Form::name) || parameter[1].present()) return {};
    const std::string_view name = source_.tree().text(parameter[0]);
    if (name == "int" || name == "bool") return name == "int" ? module.int_type() : module.bool_type();
    return name == "float" ? module.float_type() : name == "str" ? module.string_type() : Type();
  }

  void pass(std::string_view input, bool by_keyword, Type type = {}) {
    names_.push_back(input);
    if (by_keyword) arguments_.keywords.push_back(input);
    const Node parameter = function_.add_parameter(type ? type : type_of(input));
    note_passed_keys(parameter.type());
    (by_keyword ? arguments_.keyword_values : arguments_.positional)
        .push_back(with_own_lists(Builder(function_), parameter, parameter.type()));
  }

  void take_parameters(const Syntax& definition) {
    bool by_keyword = false;
    for (const Syntax& parameter : definition[2]) {
      const std::string_view name = source_.tree().text(parameter);
      const bool is_variadic = parameter.op == Operator::variadic || parameter.op == Operator::variadic_keywords;
      const Type type = is_variadic ? Type() : type_of(name) ? type_of(name) : annotated_type(parameter);
      if (!type && !is_variadic && !parameter[1].present()) {
        refuse(
            text("the parameter '", name, "' of '", source_.tree().text(definition[0]), "' has no value and no type"),
            text("give it with --input ", name, "=VALUE or --type ", name, "=TYPE"),
            program_.location(source_, parameter));
      }
      by_keyword = by_keyword || !type || parameter.op == Operator::keyword_only;
      if (!type) continue;
      pass(name, by_keyword, type);
      if (!parameter[1].present() || !is_literal(source_.tree(), parameter[1])) continue;
      const Type fallback = program_.literal(source_, parameter[1]).type();
      if (includes(type, fallback)) defaults_.emplace_back(name, fallback);
    }
  }

  Program& program_;
  const SourceModule& source_;
  Function function_;
  Attr entry_;
  Names names_;
  Entries defaults_;
  Arguments arguments_;
};

bool is_accessor(std::string_view name) { return name.starts_with("get:") || name.starts_with("set:"); }

/// Whether the file is to run as `__main__`: because the request says so, or because it comes with a command line and
/// has no `main` that could be called.
bool is_script(Attr request, const SourceModule& source) {
  if (request["entries"].items().size() != 1) return false;
  const Attr entry = request["entries"].items()[0];
  if (entry["name"].string() == "__main__") return true;
  if (!request["arguments"] || entry["name"].string() != "main" || !entry["types"].entries().empty() ||
      !entry["hints"].entries().empty())
    return false;
  const Variable* main = source.find_global("main");
  const Syntax* definition = main == nullptr ? nullptr : source.global(*main).definition;
  const auto is_required = [](const Syntax& parameter) {
    return !parameter[1].present() && parameter.op != Operator::variadic && parameter.op != Operator::variadic_keywords;
  };
  const bool asks_for_its_name = source.tree().find("__main__") != Symbol{};
  if (main == nullptr) {
    // A file that only defines things would do nothing, so the entry's name is more likely to be wrong.
    return asks_for_its_name || std::ranges::any_of(source.tree().root(), [](const Syntax& statement) {
             return !statement.is(Form::function_definition) && !statement.is(Form::class_definition) &&
                    any_node(statement, [](const Syntax& node) { return node.is(Form::call); });
           });
  }
  return asks_for_its_name && definition != nullptr && definition->is(Form::function_definition) &&
         std::ranges::any_of((*definition)[2], is_required);
}

/// Sets `sys.argv` and runs the top level. A script ends well at `sys.exit(0)`.
void make_initializer(Program& program, Attr request) {
  const Module module = program.module();
  const Sources& sources = program.sources();
  const bool has_arguments = sources.mention("argv") || sources.mention("argparse");
  const bool may_exit = program.is_script && (sources.mention("exit") || sources.mention("quit") ||
                                              sources.mention("SystemExit") || sources.mention("argparse"));
  const Function top_level = module.create_function("top_level");
  FunctionLowering(program, sources.main(), top_level).lower_top_level();
  if (!has_arguments && !may_exit) return top_level.set_attr("initializer", true);

  const Function initializer = module.create_function("start");
  initializer.set_attr("initializer", true);
  const Builder builder(initializer);
  if (has_arguments) {
    Nodes words{builder.string(request["path"].string())};
    for (const Attr word : request["arguments"].items()) words.push_back(builder.string(word.string()));
    builder.untyped(ops::store,
                    {builder.untyped(ops::global, {}, {{"name", k_command_line}}), builder.untyped(ops::list, words)});
  }
  initializer.set_result(builder.untyped(
      ops::call, may_exit ? Nodes{program.library_value(builder, "builtins", "_run_script"), top_level.value()}
                          : Nodes{top_level.value()}));
}

void require_cleanups(Program& program) {
  for (const Function function : program.module().functions()) {
    if (!function.attr("entry") || is_accessor(function.attr("entry").string())) continue;
    const Builder builder(function, program.yield_before_cleanup);
    builder.untyped(ops::call, {program.library_value(builder, "builtins", "_require_cleanups")});
  }
  program.finish();
}

/// Compilation ends at the first refusal that it reaches. So that a port takes few runs, each names the others too.
void list_other_refusals(Module module) {
  constexpr size_t k_most_listed = 20;
  Nodes refusals;
  std::map<std::string_view, Location> first_places;
  for (const Function function : module.functions()) {
    for (const Node node : function.body()) {
      if (!node.is(ops::py::refuse) || !node.location()) continue;
      refusals.push_back(node);
      first_places.try_emplace(node.operand(0).type().value().string(), node.location());
    }
  }
  for (const Node refusal : first_places.size() > 1 ? refusals : Nodes()) {
    std::string hint =
        text(refusal.operand(1).type().value().string(), "\nThese are refused too, if the program reaches them:");
    size_t count = 0;
    for (const auto& [cause, place] : first_places) {
      if (cause == refusal.operand(0).type().value().string()) continue;
      if (++count <= k_most_listed)
        hint += text("\n  ", place.file(), ':', place.line(), ':', place.column(), ": ", cause);
    }
    if (count > k_most_listed) hint += text("\n  and ", count - k_most_listed, " more");
    refusal.set_operand(1, Builder::before(refusal).string(hint));
  }
}

void lower_program(Module module, Attr request, const Sources& sources) {
  const SourceModule& source = sources.main();
  Program program(module, &sources);
  program.is_script = is_script(request, source);
  EntryMaker maker(program, source);
  module.set_attr("mutable_arrays", true);
  if (request["file_access"]) module.set_attr("file_access", "offered");
  const auto declare_state = [&](std::string_view name) {
    program.state.insert(&maker.variable(name, "module variable", "assign it at the top level"));
  };
  for (const Attr name : request["state"].items()) declare_state(name.string());
  for (const Attr entry : request["entries"].items()) {
    const std::string_view name = entry["name"].string();
    if (is_accessor(name)) {
      declare_state(name.substr(4));
    } else if (!program.is_script) {
      program.entries.insert(&maker.variable(name, "function", "define it, or choose another entry with --entry"));
    }
  }

  program.declare_modules();
  make_initializer(program, request);
  for (const Attr entry : request["entries"].items()) {
    if (const std::string_view name = entry["name"].string(); is_accessor(name)) {
      maker.make_accessor(name, entry);
    } else if (program.is_script) {
      maker.make_empty_entry(entry);
    } else {
      maker.make_entry(entry);
    }
  }
  for (const Attr name : request["state"].items()) {
    const std::string getter = text("get:", name.string());
    if (!module.find_function(text("entry.", getter))) maker.make_accessor(getter, {});
  }
  program.finish();
  if (program.yield_before_cleanup) require_cleanups(program);
  list_other_refusals(module);
  if (program.names_an_exception ||
      (module.attr(ops::k_caught_errors) && (sources.mention("__exit__") || sources.mention("contextlib"))))
    note_origins(module);
}

}  // namespace

void read_program(Module module, Attr request) {
  module.set_attr("imports", request["imports"]);
  lower_program(module, request, Sources(module, request));
}

}  // namespace graft::python
