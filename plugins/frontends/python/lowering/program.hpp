// The lowering of one program, or of a part of the library, into an IR module. It holds what functions share, and a
// work list of those that have been named, so code that nothing names is never lowered.
#pragma once

#include <unordered_set>

#include "sources.hpp"
#include "stop_leaks.hpp"

namespace graft::python {

class Program {
 public:
  /// A part of the library has no sources.
  explicit Program(Module module, const Sources* sources = nullptr) : module_(module), sources_(sources) {}

  Module module() const { return module_; }
  const Sources& sources() const { return *sources_; }
  const StopLeaks& stop_leaks() { return stop_leaks_ ? *stop_leaks_ : stop_leaks_.emplace(*sources_); }
  /// Library code has none, and so gets that of its caller.
  Location location(const SourceModule& source, const Syntax& node) const;

  /// The IR function of a `def` or a lambda. Its body is lowered by finish().
  Function function_for(const SourceModule& source, const Syntax& definition, std::string name = {});
  void finish();
  /// Makes the functions that import the program's own modules and reach their variables. See imports.cpp.
  void declare_modules();

  /// The value of a node for which is_literal holds.
  Node literal(const SourceModule& source, const Syntax& node) const;
  /// The value of a module variable that has a Global::definition.
  Node global_value(const Builder& builder, const SourceModule& source, const Variable& variable);
  Node imported(const Builder& builder, const SourceModule& source, const Syntax& statement, const Syntax& alias);
  Node library_value(const Builder& builder, std::string_view module, std::string_view name);
  Node module_attribute(const Builder& builder, std::string_view module, std::string_view name);
  /// Whether the library, the application or a plugin has the module.
  bool supplies(const SourceModule& source, std::string_view module) const;

  /// The name of the record of a new class. Classes of one name are numbered, so that each has a type of its own.
  std::string class_name(const SourceModule& source, const Syntax& definition);

  /// What the function that owns a variable has found out for the closures that capture it.
  std::unordered_set<const Variable*> perhaps_unbound;
  std::unordered_set<const Variable*> filled_cells;
  /// Module variables that the application calls, and those that it reads or writes.
  std::unordered_set<const Variable*> entries;
  std::unordered_set<const Variable*> state;
  /// The main file runs as `__main__`.
  /// Some handler has `as`.
  bool names_an_exception = false;
  bool is_script = false;
  /// Of some `yield` inside `with`, or inside `try` with `finally`.
  Location yield_before_cleanup;

 private:
  struct Task {
    const SourceModule* source;
    const Syntax* node;
    Function function;
    /// The function computes the value that a statement of the library binds.
    bool is_value = false;
  };

  Attr signature(const SourceModule& source, const Syntax& definition) const;
  Node library_member(const Builder& builder, const SourceModule& source, const Syntax& statement,
                      const std::string& name);

  Module module_;
  const Sources* sources_;
  std::optional<StopLeaks> stop_leaks_;
  std::unordered_map<const Syntax*, Function> functions_;
  std::deque<Task> tasks_;
  std::unordered_map<std::string_view, int> class_counts_;
  std::unordered_map<const Syntax*, int> class_numbers_;
};

/// The parameters of a `def` or a lambda.
/// What `__qualname__` gives for the function or the class with this scope.
std::string qualified_name(const syntax::Tree& tree, const Scope& scope);

inline const Syntax& parameters_of(const Syntax& definition) { return definition[definition.is(Form::lambda) ? 0 : 2]; }

bool is_built_in_exception(std::string_view name);
/// Whether every installation of Python has the module.
bool is_standard_module(std::string_view module);

/// The cell of the list `sys.argv`.
inline constexpr std::string_view k_command_line = "sys.argv";

/// Parts of a message about an import of the application that is missing. The list is empty if none is declared.
std::string list_imports(Module module);
std::string how_to_declare(std::string_view import);

/// Whether `word` is among the words of `list`, which spaces separate.
inline bool is_listed(std::string_view list, std::string_view word) {
  return text(' ', list, ' ').find(text(' ', word, ' ')) != std::string::npos;
}

/// Reads the Python file that the request names.
void read_program(Module module, Attr request);

/// Advice for a dotted name that is often used and that graft lacks; empty for any other.
std::string_view way_out_for(std::string_view path);

}  // namespace graft::python
