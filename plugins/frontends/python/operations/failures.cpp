// Raising an exception. A failure has only a name and a message, so in a program that catches, the exception object
// waits in a global beside it. library/builtins_failures.py takes it from there.
#include <graft/ops/failures.hpp>
#include <graft/typing.hpp>

#include "classes.hpp"
#include "lowering/program.hpp"

namespace graft::python {
namespace {

bool has_one_string(Type exception) {
  const Type arguments = exception.child();
  return is_tuple(arguments) && arguments.children().size() == 1 && arguments.child().is(Kind::String);
}

/// Whether a handler can make the exception again from the failure. Most of the library's are such, which keeps them
/// out of the type of the global.
bool is_told_by_message(Type exception) {
  const std::string_view name = record_subject(exception);
  return (name == "ValueError" || name == "TypeError" || name == "IndexError" || name == "ZeroDivisionError" ||
          name == "OverflowError" || name == "NotImplementedError") &&
         has_one_string(exception);
}

/// Whether the library chooses the words of such an exception, and does not just put a value of the program into it.
bool is_worded_by_library(std::string_view name) {
  return !is_listed("KeyError StopIteration SystemExit GeneratorExit", name) && !name.ends_with("Warning");
}

/// A report also names the nearest built-in ancestor, as in "TooMany (a kind of ValueError)".
std::string error_name_of(Type object) {
  if (is_record(object, records::exception)) {
    const std::string_view name = record_subject(object);
    return text(name, name == "LinAlgError" ? " (a ValueError)"
                      : name == "AxisError" ? " (a ValueError and an IndexError)"
                                            : "");
  }
  constexpr std::string_view k_built_in = "builtins.";
  const Names ancestors = field_names(field_type(class_type_of(object), k_bodies_field));
  const auto base =
      std::ranges::find_if(ancestors, [&](std::string_view name) { return name.starts_with(k_built_in); });
  return text(class_name_of(object), " (a kind of ", base->substr(k_built_in.size()), ")");
}

Node expand_raise(const Expansion& at) {
  const Type type = at.type(0);
  if (type.is(Kind::None))
    refuse("'raise' without an exception is supported only inside 'except'", "name the exception");
  if (is_record(type, records::class_) || (is_record(type, records::exception) && type.children().empty())) {
    return at.create(ops::py::raise, {call_value(at, at.operand(0), {})}, at.attrs(), at.module().any_type());
  }
  if (!is_exception_instance(type)) reject(type, "exceptions must derive from BaseException");
  const bool is_built_in = is_record(type, records::exception);
  const Entries error{{ops::raise.error, error_name_of(type)}};
  const bool shows_its_argument = is_built_in && record_subject(type) != "KeyError" && has_one_string(type);
  const Node message =
      shows_its_argument ? at.item(at.item(at.operand(0), 0), 0) : call_builtin(at, "_message_of", {at.operand(0)});
  const bool is_of_library = !ops::py::raise.strict(at);
  if (!is_reconsidered(at.module(), k_exceptions_are_kept) ||
      (is_of_library && is_built_in && is_told_by_message(type))) {
    return at.untyped(ops::raise, {message}, error);
  }
  const bool is_worded = is_of_library && is_built_in && is_worded_by_library(record_subject(type));
  call_builtin(at, "_note_raised",
               {is_worded ? call_builtin(at, "_reworded", {at.operand(0), message}) : at.operand(0)});
  return at.untyped(ops::throw_, {message}, error);
}

Node expand_caught(const Expansion& at) {
  if (!is_reconsidered(at.module(), k_exceptions_are_kept)) reconsider(at.module(), k_exceptions_are_kept);
  return at.untyped(ops::caught, {});
}

}  // namespace

Node readable_arguments(const Builder& builder, Node exception) {
  const Node arguments = builder.item(exception, 0);
  if (is_reconsidered(builder.module(), k_exceptions_are_kept))
    builder.untyped(ops::require_pythons_words, {arguments});
  return arguments;
}

Operations failure_operations() {
  return {
      {ops::py::arguments_for_text,
       [](const Expansion& at) {
         return is_record(at.type(0), records::exception)
                    ? readable_arguments(at, at.operand(0))
                    : at.untyped(ops::py::getattr, {at.operand(0)}, {{"name", "args"}});
       }},
      {ops::py::raise, expand_raise},
      {ops::py::raise_own,
       [](const Expansion& at) { return at.untyped(ops::py::raise, at.operands(), {{ops::py::raise.strict, true}}); }},
      {ops::py::may_catch,
       [](const Expansion& at) { return at.boolean(is_reconsidered(at.module(), k_exceptions_are_kept)); }},
      {ops::py::caught, expand_caught},
      {ops::py::global_cell,
       [](const Expansion& at) { return at.create(ops::global, {}, at.attrs(), at.module().any_type()); }}};
}

}  // namespace graft::python
