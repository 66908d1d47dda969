// Functions, constants and imports of a program.
#include "program.hpp"

#include <graft/ops.hpp>

#include "function.hpp"
#include "objects.hpp"

namespace graft::python {
namespace {

constexpr std::string_view k_standard_modules =
    "__future__ abc argparse array ast asyncio atexit base64 binascii bisect builtins bz2 cProfile calendar cmath "
    "codecs colorsys "
    "collections concurrent configparser contextlib copy csv ctypes dataclasses datetime decimal difflib dis doctest "
    "enum "
    "errno fnmatch fractions functools gc getopt glob graphlib gzip hashlib heapq importlib inspect io itertools json "
    "locale logging lzma math mmap multiprocessing numbers operator optparse os pathlib pdb pickle platform pprint "
    "pstats "
    "queue random re resource secrets shlex shutil signal socket sqlite3 statistics string struct subprocess sys "
    "tempfile "
    "textwrap threading time timeit tomllib traceback tracemalloc types typing unicodedata unittest urllib uuid "
    "warnings "
    "weakref xml zipfile zlib";

constexpr std::string_view k_typing_backport = "typing_extensions";

std::string qualified_name(const SourceModule& source, const Syntax& definition) {
  std::string name;
  for (const Scope* scope = &source.scopes().opened_by(definition); scope->parent != nullptr; scope = scope->parent) {
    if (scope->kind == ScopeKind::comprehension) continue;
    const Syntax& node = *scope->node;
    name = text(node.is(Form::lambda) ? "lambda" : source.tree().text(node[0]), name.empty() ? "" : ".", name);
  }
  return source.is_library() ? text(source.library_name(), '.', name) : name;
}

/// The statement of a library class, which serves as a submodule, that binds the name.
const Syntax* find_member(const SourceModule& source, const Syntax& definition, std::string_view name) {
  if (!definition.is(Form::class_definition)) return nullptr;
  const Syntax& body = definition.back();
  const Syntax* found = std::find_if(body.begin(), body.end(), [&](const Syntax& member) {
    if (member.is(Form::assignment)) return source.tree().text(member[1]) == name;
    return (member.is(Form::function_definition) || member.is(Form::class_definition)) &&
           source.tree().text(member[0]) == name;
  });
  return found == body.end() ? nullptr : found;
}

/// A .gir file holds functions from the library of the release that wrote it, which may take other arguments. Such a
/// function goes on serving its callers, but gives up its name.
bool is_of_this_library(Function function) {
  if (function.attr("library").string("") == GRAFT_RELEASE) return true;
  function.set_name(text(function.name(), " (stored)"));
  return false;
}

}  // namespace

bool is_built_in_exception(std::string_view name) {
  return !exception_lineage(name).empty() &&
         !is_listed("AxisError FrozenInstanceError LinAlgError StatisticsError UnsupportedOperation", name);
}

bool is_standard_module(std::string_view module) {
  return is_listed(k_standard_modules, module.substr(0, module.find('.')));
}

Location Program::location(const SourceModule& source, const Syntax& node) const {
  if (source.is_library()) return {};
  const syntax::Position position = source.tree().source().position(node.offset);
  return module_.location(module_.literal(source.linkage().path), position.line, position.column);
}

std::string Program::class_name(const SourceModule& source, const Syntax& definition) {
  const std::string_view name = source.tree().text(definition[0]);
  if (source.is_library()) return text(records::class_, source.library_name(), '.', name);
  int& count = class_numbers_[&definition];
  if (count == 0) count = ++class_counts_[name];
  return count == 1 ? records::class_.named(name) : text(records::class_, name, '#', count);
}

std::string qualified_name(const syntax::Tree& tree, const Scope& scope) {
  const bool is_named = scope.node->is(Form::function_definition) || scope.node->is(Form::class_definition);
  const std::string_view name = is_named                       ? tree.text((*scope.node)[0])
                                : scope.node->is(Form::lambda) ? "<lambda>"
                                                               : "<comprehension>";
  if (scope.parent->kind == ScopeKind::module) return std::string(name);
  return text(qualified_name(tree, *scope.parent), scope.parent->kind == ScopeKind::function ? ".<locals>." : ".",
              name);
}

Attr Program::signature(const SourceModule& source, const Syntax& definition) const {
  std::vector<Attr> names;
  Entries defaults;
  size_t positional = 0;
  size_t positional_only = 0;
  const Scope& scope = source.scopes().opened_by(definition);
  size_t next_bound = source.captures(scope).size();
  for (const Syntax& parameter : parameters_of(definition)) {
    const std::string_view name = source.tree().text(parameter);
    const size_t stars = parameter.op == Operator::variadic_keywords ? 2 : parameter.op == Operator::variadic ? 1 : 0;
    names.push_back(module_.literal(text(std::string(stars, '*'), name)));
    if (parameter.op == Operator::positional_only) ++positional_only;
    if (parameter.op == Operator::positional_or_keyword) ++positional;
    if (!parameter[1].present()) continue;
    const bool is_simple = is_literal(source.tree(), parameter[1]);
    defaults.emplace_back(name, is_simple ? Literal(literal(source, parameter[1]).type()) : Literal(next_bound++));
  }
  const std::string_view name = definition.is(Form::lambda) ? "<lambda>" : source.tree().text(definition[0]);
  const std::string qualified = qualified_name(source.tree(), scope);
  return module_.dict(
      {{"name", name},
       {"qualified_name", source.is_library() || qualified == name ? Attr() : module_.literal(qualified)},
       {"doc",
        source.tree().find("__doc__") == Symbol{} ? Literal(Attr()) : literal(source, docstring_of(definition)).type()},
       {"parameters", module_.list(names)},
       {"positional", positional + positional_only},
       {"positional_only", positional_only},
       {"nested",
        scope.parent->frame->kind == ScopeKind::function || scope.is_in_loop ? module_.literal(true) : Attr()},
       {"defaults", module_.dict(defaults)}});
}

Function Program::function_for(const SourceModule& source, const Syntax& definition, std::string name) {
  Function& function = functions_[&definition];
  if (function) return function;
  const bool is_named = !name.empty() || !definition.is(Form::lambda);
  if (name.empty()) name = qualified_name(source, definition);
  // An earlier expansion may have lowered it. Only nested functions share their names.
  if (source.is_library() && source.scopes().opened_by(definition).parent->frame->kind == ScopeKind::module &&
      is_named) {
    const Function earlier = module_.find_function(name);
    if (earlier && (earlier.attr("inline") || earlier.attr("library")) && is_of_this_library(earlier))
      return function = earlier;
  }
  // A function of the library that is annotated `-> "recursive"` may call itself to any depth, as a program's may.
  // One that is annotated `-> "wide"` computes with the program's own ints, which may outgrow a word. So do all of
  // the modules that are named here.
  const std::string_view annotation =
      !definition.is(Form::lambda) && definition[3].is(Form::string) ? source.tree().text(definition[3]) : "";
  const bool is_recursive = annotation == "recursive";
  const bool is_wide =
      source.is_library() &&
      (annotation == "wide" || is_listed("decimal fractions operator statistics", source.library_name()));
  function = module_.create_function(name);
  function.set_attrs(module_.dict({{"signature", signature(source, definition)},
                                   {"inline", source.is_library() && !is_recursive ? module_.literal(true) : Attr()},
                                   {"library", source.is_library() ? module_.literal(GRAFT_RELEASE) : Attr()}}));
  if (is_wide) function.set_attr("wide_integers", true);
  tasks_.push_back({&source, &definition, function});
  return function;
}

void Program::finish() {
  for (; !tasks_.empty(); tasks_.pop_front()) {
    module_.poll();
    const Task task = tasks_.front();
    FunctionLowering lowering(*this, *task.source, task.function);
    if (task.is_value) {
      lowering.lower_library_value(*task.node);
    } else {
      lowering.lower_function(*task.node);
    }
  }
}

Node Program::literal(const SourceModule& source, const Syntax& node) const {
  const auto known = [&](Type type, const Literal& value) {
    return module_.constant(type.with_value(module_.literal(value)));
  };
  const syntax::Tree& tree = source.tree();
  switch (node.kind) {
    case Form::true_literal:
    case Form::false_literal: return known(module_.bool_type(), node.is(Form::true_literal));
    case Form::ellipsis: return make_marker(module_, records::ellipsis);
    case Form::integer: return known(module_.int_type(), tree.integer(node));
    case Form::real: return known(module_.float_type(), tree.real(node));
    case Form::string: return known(module_.string_type(), tree.text(node));
    case Form::unary:
      return node[0].is(Form::real) ? known(module_.float_type(), -tree.real(node[0]))
                                    : known(module_.int_type(), uint64_t{0} - tree.integer(node[0]));
    case Form::tuple: {
      Types items;
      for (const Syntax& element : node) items.push_back(literal(source, element).type());
      return module_.constant(module_.tuple_type(items));
    }
    default: return module_.constant(module_.none_type());
  }
}

Node Program::global_value(const Builder& builder, const SourceModule& source, const Variable& variable) {
  const Global& global = source.global(variable);
  const Syntax& statement = *global.definition;
  if (global.alias != nullptr) return imported(builder, source, statement, *global.alias);
  if (source.is_library()) {
    return library_member(builder, source, statement,
                          text(source.library_name(), '.', source.tree().text(variable.name)));
  }
  if (statement.is(Form::function_definition)) return function_for(source, statement).value();
  return literal(source, statement[statement.is(Form::assignment) ? 0 : 2]);
}

/// The library has no top level that runs. A name that needs computing is computed at each use.
Node Program::library_member(const Builder& builder, const SourceModule& source, const Syntax& statement,
                             const std::string& name) {
  if (statement.is(Form::class_definition) && statement[2].size() == 0 &&
      find_member(source, statement, "__init__") == nullptr) {
    if (find_member(source, statement, "__new__") != nullptr) return make_value_class(module_, name);
    return make_marker(module_, records::module.named(name));
  }
  if (is_plain_definition(source.tree(), statement)) return function_for(source, statement).value();
  if (statement.is(Form::assignment)) {
    const Syntax& value = statement[0];
    if (is_literal(source.tree(), value)) return literal(source, value);
    if (value.is(Form::lambda) && has_literal_defaults(source.tree(), value[0])) {
      return function_for(source, value, name).value();
    }
    if (value.is(Form::name) && library_defines(source.library_name(), source.tree().text(value))) {
      return library_value(builder, source.library_name(), source.tree().text(value));
    }
  }
  const std::string function_name = text("value of ", name);
  Function function = module_.find_function(function_name);
  if (!function || !is_of_this_library(function)) {
    function = module_.create_function(function_name);
    function.set_attrs(module_.dict({{"inline", true}, {"library", GRAFT_RELEASE}}));
    tasks_.push_back({&source, &statement, function, true});
  }
  return builder.untyped(ops::call, {function.value()});
}

Node Program::library_value(const Builder& builder, std::string_view module, std::string_view name) {
  const size_t dot = module.find('.');
  const std::string_view path = dot == std::string_view::npos ? name : module.substr(dot + 1);
  const std::string_view outer = path.substr(0, path.find('.'));
  const SourceModule* source = find_in_library(module.substr(0, dot), outer);
  const Variable* variable = source == nullptr ? nullptr : source->find_global(outer);
  const Syntax* definition = variable == nullptr ? nullptr : source->global(*variable).definition;
  if (definition == nullptr || (dot == std::string_view::npos && outer != name)) return {};
  if (dot == std::string_view::npos) return global_value(builder, *source, *variable);
  // A submodule may hold one more, as numpy.lib holds stride_tricks.
  if (outer != path) definition = find_member(*source, *definition, path.substr(outer.size() + 1));
  const Syntax* member = definition == nullptr ? nullptr : find_member(*source, *definition, name);
  return member == nullptr ? Node() : library_member(builder, *source, *member, text(module, '.', name));
}

Node Program::module_attribute(const Builder& builder, std::string_view module, std::string_view name) {
  if (module == k_typing_backport) module = "typing";
  const std::string path = text(module, '.', name);
  if (has_operation(module_, path)) return make_marker(module_, records::operation.named(path));
  if (path == k_command_line)
    return builder.untyped(ops::load, {builder.untyped(ops::global, {}, {{"name", k_command_line}})});
  if (const Node value = library_value(builder, module, name)) {
    return module == "numpy" && !value.is_constant() ? builder.untyped(ops::py::scalar_type, {value}) : value;
  }
  if (path == "collections.abc") return make_marker(module_, records::module.named(path));
  // Annotations are ignored, but aliases of types such as `Pair = Tuple[int, int]` are ordinary statements.
  if (is_listed("typing numpy.typing collections.abc", module) || path == "numpy.typing") {
    return make_marker(module_, path == "numpy.typing" ? std::string(k_typing) : text(k_typing, '.', name));
  }
  return make_marker(module_, records::unsupported.named(path));
}

Node Program::imported(const Builder& builder, const SourceModule& source, const Syntax& statement,
                       const Syntax& alias) {
  const std::string_view name = source.tree().text(alias);
  if (statement.is(Form::import_from)) return module_attribute(builder, source.tree().text(statement), name);
  return make_marker(module_,
                     text(records::module, alias.op == Operator::renamed ? name : name.substr(0, name.find('.'))));
}

bool Program::supplies(const SourceModule& source, std::string_view module) const {
  if (has_library(module.substr(0, module.find('.'))) || module == k_typing_backport) return true;
  const auto names = source.tree().texts();
  return std::any_of(names.begin(), names.end(),
                     [&](std::string_view name) { return has_operation(module_, text(module, '.', name)); });
}

Node library_value(const Builder& builder, std::string_view module, std::string_view name) {
  Program program(builder.module());
  const Node value = program.library_value(builder, module, name);
  program.finish();
  return value;
}

Node call_builtin(const Builder& builder, std::string_view name, const Nodes& arguments) {
  return call_function(builder, library_value(builder, "builtins", name), {arguments});
}

Node module_attribute(const Builder& builder, std::string_view module, std::string_view name) {
  Program program(builder.module());
  const Node value = program.module_attribute(builder, module, name);
  program.finish();
  return value;
}

std::string list_imports(Module module) {
  std::string list;
  for (const auto& import : module.attr("imports").entries())
    list += text(list.empty() ? "; the imports declared for the application are '" : ", '", import.first, "'");
  return list;
}

std::string how_to_declare(std::string_view import) {
  return text("declare the import with 'graft compile --import ", import, "=RESULT_TYPE' or in 'imports' of the ",
              "compile options");
}

std::pair<std::string, std::string> explain_unsupported(Type record) {
  const std::string_view path = record_subject(record), package = path.substr(0, path.find('.') + 1);
  const auto imports = record.module().attr("imports").entries();
  const auto is_in_package = [&](const auto& import) { return import.first.starts_with(package); };
  if (!package.empty() && std::any_of(imports.begin(), imports.end(), is_in_package)) {
    return {text("'", path, "' is not supported or declared", list_imports(record.module())),
            text("correct the name, or ", how_to_declare(path))};
  }
  if (const std::string_view advice = way_out_for(path); !advice.empty())
    return {text("'", path, "' is not supported"), std::string(advice)};
  const std::string_view module = path.substr(0, path.find('.'));
  if (!package.empty() && !has_library(module) && !is_standard_module(module)) {
    return {
        text("'", path, "' is used, but the module '", module, "' cannot be imported", list_imports(record.module())),
        text("if it is a file of the program, put it beside the main file or give its folder with --module-path; if "
             "the application supplies it, ",
             how_to_declare(path), "; if a plugin defines it, add that to the pipeline")};
  }
  return {text("'", record_subject(record), "' is not supported"),
          "write it with the functions that the language reference lists"};
}

}  // namespace graft::python
