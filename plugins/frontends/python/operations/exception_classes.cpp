// The built-in exceptions as classes. Their methods are in library/builtins_objects.py.
#include <array>
#include <graft/typing.hpp>

#include "classes.hpp"
#include "lowering/program.hpp"

namespace graft::python {
namespace {

struct ExceptionFamily {
  std::string_view parent;
  std::string_view children;
};

/// It also has the exceptions of the library's modules.
constexpr auto k_exception_families = std::to_array<ExceptionFamily>({
    {"BaseException", "Exception GeneratorExit KeyboardInterrupt SystemExit"},
    {"Exception",
     "ArithmeticError AssertionError AttributeError BufferError EOFError ImportError LookupError MemoryError NameError "
     "OSError ReferenceError RuntimeError StopAsyncIteration StopIteration SyntaxError SystemError TypeError "
     "ValueError Warning re.error struct.error"},
    {"ArithmeticError", "FloatingPointError OverflowError ZeroDivisionError"},
    {"AttributeError", "FrozenInstanceError"},
    {"ImportError", "ModuleNotFoundError"},
    {"LookupError", "IndexError KeyError"},
    {"NameError", "UnboundLocalError"},
    {"OSError",
     "BlockingIOError ChildProcessError ConnectionError FileExistsError FileNotFoundError InterruptedError "
     "IsADirectoryError NotADirectoryError PermissionError ProcessLookupError TimeoutError UnsupportedOperation"},
    {"ConnectionError", "BrokenPipeError ConnectionAbortedError ConnectionRefusedError ConnectionResetError"},
    {"RuntimeError", "NotImplementedError RecursionError MPI.Exception"},
    {"TypeError", "UFuncTypeError"},
    {"SyntaxError", "IndentationError"},
    {"IndentationError", "TabError"},
    {"ValueError", "AxisError JSONDecodeError LinAlgError StatisticsError UnicodeError"},
    {"UnicodeError", "UnicodeDecodeError UnicodeEncodeError UnicodeTranslateError"},
    {"Warning",
     "BytesWarning DeprecationWarning EncodingWarning FutureWarning ImportWarning PendingDeprecationWarning "
     "ResourceWarning RuntimeWarning SyntaxWarning UnicodeWarning UserWarning"},
});

struct ExceptionMember {
  std::string_view exceptions;
  std::string_view name;
  std::string_view function;
  bool is_property = false;
};

constexpr auto k_exception_members = std::to_array<ExceptionMember>({
    {"BaseException", "__str__", "_exception_str"},
    {"BaseException", "__repr__", "_exception_repr"},
    {"BaseException", "with_traceback", "_itself"},
    {"KeyError", "__str__", "_key_error_str"},
    {"OSError SyntaxError UnicodeDecodeError UnicodeEncodeError UnicodeTranslateError", "__str__", "_detailed_str"},
    {"StopIteration", "value", "_exception_value", true},
    {"SystemExit", "code", "_exception_value", true},
});

Node exception_body(const Builder& builder, std::span<const std::string_view> lineage) {
  const Module module = builder.module();
  const auto listed = [&](std::span<const std::string_view> exceptions) {
    RecordParts list(records::layout);
    for (const std::string_view name : exceptions)
      list.set(module.literal(text("builtins.", name)).string(), builder.none());
    return list.build(builder);
  };
  RecordParts body(text(records::class_, "builtins.", lineage[0]));
  RecordParts layout(records::layout);
  for (const std::string_view attribute : lineage.size() == 1 ? Names{"args", "__cause__"} : Names())
    layout.set(attribute, make_marker(module, records::unbound));
  if (lineage.size() == 1 && is_reconsidered(module, k_causes_are_read))
    layout.set("__context__", make_marker(module, records::unbound));
  body.set("", layout.build(builder));
  body.set("__init__", library_value(builder, "builtins", "_exception_init"));
  for (const ExceptionMember& member : k_exception_members) {
    if (!is_listed(member.exceptions, lineage[0])) continue;
    const Node function = library_value(builder, "builtins", member.function);
    body.set(member.name, member.is_property ? make_record(builder, records::property, {function}) : function);
  }
  if (lineage.size() == 1) {
    body.set("__cause__", builder.none());
    body.set("__context__", builder.none());
  } else {
    body.set(k_bases_field, listed(lineage.subspan(1, 1)));
    body.set(k_lineage_field, listed(lineage));
  }
  return body.build(builder);
}

}  // namespace

Names exception_lineage(std::string_view name) {
  Names lineage{name};
  while (lineage.back() != "BaseException") {
    const auto* family = std::ranges::find_if(
        k_exception_families, [&](const ExceptionFamily& known) { return is_listed(known.children, lineage.back()); });
    if (family == k_exception_families.end()) return {};
    lineage.push_back(family->parent);
    if (lineage.size() == 2 && name == "UnsupportedOperation") lineage.emplace_back("ValueError");  // a second base
    if (lineage.size() == 2 && name == "AxisError") lineage.emplace_back("IndexError");
  }
  return lineage;
}

Node exception_class(const Builder& builder, std::string_view name) {
  Names lineage = exception_lineage(name);
  // A plugin may raise an error of any name.
  if (lineage.empty()) lineage = {name, "Exception", "BaseException"};
  Nodes bodies;
  for (size_t index = 0; index < lineage.size(); ++index)
    bodies.push_back(exception_body(builder, std::span(lineage).subspan(index)));
  return assemble_class(builder, bodies);
}

bool is_exception_instance(Type type) {
  if (is_record(type, records::object)) return descends_from(class_type_of(type), "builtins.BaseException");
  return is_record(type, records::exception) && !type.children().empty();
}

}  // namespace graft::python
