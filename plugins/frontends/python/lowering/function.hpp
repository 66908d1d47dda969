// Lowers the body of one function, or the top level, to untyped IR. Whatever depends on types is left to the generic
// operations in operations/. A construct outside the subset becomes `py.refuse`, which only counts if it is reached.
#pragma once

#include <functional>
#include <optional>

#include "flow.hpp"
#include "objects.hpp"
#include "program.hpp"

namespace graft::python {

class FunctionLowering {
 public:
  FunctionLowering(Program& program, const SourceModule& source, Function function);

  void lower_function(const Syntax& definition);
  void lower_top_level();
  void lower_library_value(const Syntax& statement);
  /// Returns the call of a module variable, its value, or None after storing a value in it.
  void lower_entry(const Variable& variable, const Syntax& place, const Arguments& arguments);
  void lower_state_access(const Variable& variable, Node stored);
  /// The functions of an imported module that imports.cpp describes.
  void lower_module();
  void lower_getter(const Variable& variable);
  void lower_setter(const Variable& variable);
  void lower_submodule();

 private:
  using Exits = Flow::Exits;
  using Body = std::function<void(Node)>;

  struct Loop {
    Exits breaks;
    Exits continues;
  };

  /// Code inside `try` or `with`.
  struct Region {
    Exits* outer_handler;
    /// The innermost loop around it.
    Loop* loop;
    /// Lowers what must run when a jump leaves it. May be empty.
    std::function<void()> cleanup;
  };

  /// How for_each walks.
  struct Iteration {
    /// Ranges and arrays of at most this known length are unrolled, as tuples always are.
    int64_t unroll = 0;
    /// What a comprehension has gathered: a tuple while all its loops are unrolled, and else a list.
    std::optional<Slot> collected;
    /// Runs once, after the outermost iterable has been evaluated.
    std::function<void()> on_start;
    /// It stays a tuple even with a condition.
    bool picks_axes = false;
  };

  // Nodes and variables: variables.cpp.
  std::string_view text_of(const Syntax& node) const { return source_.tree().text(node); }
  Location location(const Syntax& node) const { return program_.location(source_, node); }
  Builder at(const Syntax& node) { return flow_.builder(location(node)); }
  Nodes here(Nodes values);
  Node emit(const Syntax& place, std::string_view op, Nodes operands, const Entries& attrs = {});
  Node tuple(const Syntax& place, Nodes items);
  Node refusal(const Syntax& place, std::string_view cause, std::string_view way_out);
  Node supported(const Syntax& place, Node value);
  Node exported(const Syntax& place, Node value);
  Node read_name(const Syntax& name);
  Node built_in(const Syntax& place, std::string_view name);
  std::string_view built_in_name(const Syntax& node) const;
  bool is_library_name(const Syntax& name) const;
  bool is_constant_global(const Variable& variable) const;
  bool lives_in_global_cell(const Variable& variable) const;
  bool lives_in_slot(const Variable& variable) const;
  Node global_cell(const Syntax& place, const Variable& variable);
  Node read_global(const Syntax& place, const Variable& variable, Moment moment);
  void write_name(const Syntax& name, Node value);
  void create_cells(const Scope& scope);
  void finish(Node result);

  // Expressions: expressions.cpp.
  Node expression(const Syntax& node);
  Node unsupported_expression(const Syntax& node);
  Node sequence(const Syntax& place, std::span<const Syntax> elements, bool is_list);
  Node dict(const Syntax& node);
  Node formatted_string(const Syntax& node);
  Node attribute(const Syntax& node, bool is_called = false);
  Node unary(const Syntax& node);
  Node binary(const Syntax& place, Operator op, Node left, Node right);
  Node arithmetic(const Syntax& node);
  Node comparison(const Syntax& node);
  Node boolean(const Syntax& node);
  Node conditional(const Syntax& node);
  Node meet(const Syntax& place, Slot result, const Exits& exits);
  Node truth(const Syntax& place, Node value);
  void branch(const Syntax& place, Node value, Exits& if_true, Exits& if_false);
  void test(const Syntax& node, Exits& if_true, Exits& if_false);
  void narrow(const Syntax& name, Node pattern, bool matches, Exits& exits);
  bool test_type(const Syntax& node, Exits& if_true, Exits& if_false);
  void choose(const Syntax& node, const std::function<void(const Syntax&)>& lower_arm, Exits& done);

  // Calls: calls.cpp.
  Node call(const Syntax& node, bool is_consumed = false);
  Node call_with(const Syntax& node, Node callee, const Nodes& leading);
  Node with_rules_of_source(Node step) const;
  Node invoke(const Syntax& place, Node callee, Arguments arguments);
  Node call_library(const Syntax& place, std::string_view name, const Nodes& arguments);
  Node call_built_in(const Syntax& node, std::string_view name, bool is_consumed);
  Node zip_rows(const Syntax& node, bool is_consumed);
  Node make_iterator(const Syntax& node, std::string_view name, bool is_consumed);
  Node consume_iterable(const Syntax& node, std::string_view name);
  Node intrinsic(const Syntax& node, const std::string& op);
  Node any_or_all(const Syntax& node, bool is_any);
  Node first_of_generator(const Syntax& node);
  Node fold_generator(const Syntax& node, std::string_view name);

  // Loops and comprehensions: loops.cpp.
  Node iterable(const Syntax& node, int64_t unroll = 0);
  void for_each(const Syntax& node, Iteration& iteration, const Body& body);
  bool count_through(const Syntax& node, Iteration& iteration, const Body& body);
  bool enumerate_generator(const Syntax& node, Iteration& iteration, const Body& body);
  Node begin_iteration(const Syntax& place, Iteration& iteration, Node iterator);
  void generate(const Syntax& node, size_t clause, Iteration& iteration, const Body& body);
  Node collect(const Syntax& node, int64_t unroll);
  void loop_body(const Syntax& body, Loop& loop);
  void for_statement(const Syntax& node);
  void while_statement(const Syntax& node);

  // Statements: statements.cpp.
  void block(const Syntax& statements);
  void statement(const Syntax& node);
  void return_statement(const Syntax& node);
  void return_expression(const Syntax& node);
  void unsupported_statement(const Syntax& node);
  void assignment(const Syntax& node);
  void assign(const Syntax& target, Node value);
  void augmented_assignment(const Syntax& node);
  void assert_statement(const Syntax& node);
  bool only_silences_warnings(const Syntax& with_statement) const;

  // Imports: imports.cpp.
  void import_statement(const Syntax& node);
  void check_import(const Syntax& place, std::string_view module);
  Node import_own(const Syntax& place, std::string_view name);
  void import_from_own(const Syntax& node, const std::string& name);
  Node supplied_global(const Syntax& name);

  // Sets and dicts: sets.cpp.
  Node set(const Syntax& node);
  Node looped_set(const Syntax& node);
  Node searched(const Syntax& container);
  bool may_have_string_keys(const Syntax& dict_comprehension) const;

  // Exceptions: failures.cpp.
  void note_caught_errors(const Syntax& pattern);
  Exits protect(const Syntax& place, const std::function<void()>& body, std::function<void()> cleanup = {});
  void unwind(bool leaves_function, const std::function<void()>& leave);
  Node begin_handler(const Syntax& place, const Exits& failed);
  bool tracks_handling() const;
  void while_handling(const Syntax& place, Node caught, const std::function<void()>& body);
  void raise_again(const Syntax& place, Node caught);
  void raise_statement(const Syntax& node);
  void try_statement(const Syntax& node);
  void try_and_except(const Syntax& node);
  void with_statement(const Syntax& node, size_t index);

  // Generators: generators.cpp.
  Node begin_generator(const Syntax& place, Exits& creator);
  void end_generator(const Syntax& place, Node result);
  void lower_generator(const Syntax& definition);
  bool may_leak_stop(const Syntax& code) const;
  void contain_stop(const Syntax& place, const std::function<void()>& code);
  void outside_generator(const std::function<void()>& consumer);
  Node generator_expression(const Syntax& node);
  Node suspend(const Syntax& place, Node value, Node inner = {});
  bool has_pending_cleanup() const;
  Node yield(const Syntax& node);

  // Containers that nothing shares yet: unshared.cpp.
  void note_unshared_containers(const Syntax& statement, std::span<const Syntax> later);
  void note_unshared_container(const Syntax& target, const Syntax& value, std::span<const Syntax> later);
  void grow_dict(const Syntax& target, Node value);
  void grow_list(const Syntax& call);

  // Assignments to the shape of an array that nothing shares: reshaping.cpp.
  void note_reshaped_arrays(const Syntax& statement, std::span<const Syntax> earlier);
  void reshape_array(const Syntax& target, Node shape);

  // Functions and classes: definitions.cpp.
  Node closure(const Syntax& definition);
  Node decorated(const Syntax& definition);
  Node class_value(const Syntax& definition);
  Node class_layout(const Syntax& definition, bool is_named_tuple);
  Node check_class(const Syntax& definition, bool is_named_tuple);
  void class_body(const Syntax& definition);
  Node class_members(const Syntax& definition, bool is_named_tuple);
  Node annotations(const Syntax& definition);
  Node implicit_super(const Syntax& call);

  // `match` and `del`: patterns.cpp.
  /// The names that a pattern captures, and the slots that hold their values until the whole pattern has matched.
  using Captures = std::vector<std::pair<const Syntax*, Slot>>;
  void match_statement(const Syntax& node);
  Node match_pattern(const Syntax& pattern, Node value, Captures& captures, Exits& fails);
  Node match_sequence(const Syntax& pattern, Node value, Captures& captures, Exits& fails);
  Node match_mapping(const Syntax& pattern, Node value, Captures& captures, Exits& fails);
  Node match_class(const Syntax& pattern, Node value, Captures& captures, Exits& fails);
  void require(const Syntax& place, Node condition, Exits& fails);
  void delete_target(const Syntax& target);
  Node unless_deleted(const Syntax& name, Node value, std::string_view error);

  Program& program_;
  const SourceModule& source_;
  Function function_;
  Flow flow_;
  const Scope* scope_;
  Loop* loop_ = nullptr;
  std::vector<Region> regions_;
  /// What the `except` clauses around the code have caught.
  Nodes handled_;
  /// Inside a generator, where it is.
  std::optional<Slot> generator_;
  /// The variables captured so far, with the value that each closure got.
  std::unordered_multimap<const Variable*, Node> captured_;
  std::unordered_set<const Variable*> bound_members_;
  /// The targets and statements that change the type of a value which only its variable reaches.
  std::unordered_set<const Syntax*> growths_;
};

/// The longest range or array that `tuple`, `*` and unpacking take apart at compile time.
constexpr int64_t k_unroll_for_tuple = 256;
/// The same for `list`, which has a choice.
constexpr int64_t k_unroll_for_list = 16;

inline bool is_plain_argument(const Syntax& argument) {
  return !argument.is(Form::starred) && !argument.is(Form::keyword) && !argument.is(Form::double_starred);
}

/// As np.binary and py.binary spell it.
std::string_view operator_text(Operator op);

}  // namespace graft::python
