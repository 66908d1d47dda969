// `try`, `with` and `raise`. Flow protects the blocks, and the pass lower-failures later draws the edges to the
// handlers. As in CPython, a `finally` block is lowered once for each way out of its `try`.
#include <graft/ops/failures.hpp>

#include "function.hpp"

namespace graft::python {
namespace {

/// The errors of kernels that a handler for this built-in class catches; nothing if it may be any.
std::optional<Names> errors_under(std::string_view name) {
  if (name == "LookupError") return Names{"IndexError", "KeyError", "AxisError"};
  if (name == "ArithmeticError") return Names{"ZeroDivisionError", "OverflowError", "FloatingPointError"};
  if (name == "ValueError")
    return Names{"ValueError",         "AxisError",          "LinAlgError",         "UnicodeError",
                 "UnicodeDecodeError", "UnicodeEncodeError", "UnsupportedOperation"};
  if (name == "IndexError") return Names{"IndexError", "AxisError"};
  if (name == "NameError") return Names{"NameError", "UnboundLocalError"};
  const bool has_subclasses = is_listed("Exception BaseException OSError RuntimeError ImportError UnicodeError", name);
  return is_built_in_exception(name) && !has_subclasses ? std::optional(Names{name}) : std::nullopt;
}

void note_caught(Module module, std::string_view error) {
  module.set_attr(ops::k_caught_errors, module.attr(ops::k_caught_errors).with(error, true));
}

}  // namespace

/// Tells the later passes which errors need edges. A type error that the program expects is no reason to refuse it.
void FunctionLowering::note_caught_errors(const Syntax& pattern) {
  const Module module = program_.module();
  if (pattern.is(Form::tuple)) {
    for (const Syntax& element : pattern) note_caught_errors(element);
    return;
  }
  const std::string_view name = built_in_name(pattern);
  if (is_listed("TypeError AttributeError", name) && !source_.is_library()) module.set_attr("raises_type_errors", true);
  for (const std::string_view error : errors_under(name).value_or(Names{ops::k_any_error})) note_caught(module, error);
}

/// Lowers `body`, whose failures lead to the exits that it returns. `cleanup` runs on `return`, `break` and `continue`.
FunctionLowering::Exits FunctionLowering::protect(const Syntax& place, const std::function<void()>& body,
                                                  std::function<void()> cleanup) {
  Exits failed;
  const Module module = program_.module();
  if (!module.find_op(ops::catch_point)) {
    flow_.return_value(refusal(place, "the pipeline cannot catch exceptions",
                               "add the plugin 'failure_edges', and its pass 'lower-failures' after 'specialize'"));
    return failed;
  }
  // The library's handlers are lowered while the specializer runs, and tell it themselves if they are reached.
  if (!source_.is_library())
    module.set_attr("reconsidered", module.attr("reconsidered").with(k_exceptions_are_kept, true));
  if (tracks_handling()) module.set_attr("reconsidered", module.attr("reconsidered").with(k_causes_are_read, true));
  call_library(place, "_forget_raised", {});
  regions_.push_back({flow_.handler(), loop_, std::move(cleanup)});
  flow_.set_handler(&failed);
  body();
  flow_.set_handler(regions_.back().outer_handler);
  regions_.pop_back();
  return failed;
}

/// Runs the cleanups on the way out of the innermost loop, or else of the function, and then `leave`.
void FunctionLowering::unwind(bool leaves_function, const std::function<void()>& leave) {
  const std::vector<Region> regions = regions_;
  Exits* handler = flow_.handler();
  Loop* loop = loop_;
  while (!regions_.empty() && (leaves_function || regions_.back().loop == loop) && flow_.is_reachable()) {
    const Region region = regions_.back();
    regions_.pop_back();
    flow_.set_handler(region.outer_handler);
    loop_ = region.loop;
    if (region.cleanup) region.cleanup();
  }
  if (flow_.is_reachable()) leave();
  regions_ = regions;
  loop_ = loop;
  flow_.set_handler(handler);
}

/// Continues at the exits, and returns the failure together with the exception object, if the program made one.
Node FunctionLowering::begin_handler(const Syntax& place, const Exits& failed) {
  flow_.merge(failed, location(place));
  const Node caught = call_library(place, "_caught", {emit(place, ops::py::caught, {})});
  return tracks_handling() ? call_library(place, "_with_context", {caught}) : caught;
}

/// Only a program that can tell which exception is being handled keeps track of that.
bool FunctionLowering::tracks_handling() const {
  const auto is_mentioned = [&](std::string_view word) { return program_.sources().mention(word, nullptr); };
  return !source_.is_library() && std::ranges::any_of(Names{"__context__", "exc_info", "print_exc"}, is_mentioned);
}

/// Lowers `body`, which stands for `place` and runs while the failure that was `caught` is being handled.
void FunctionLowering::while_handling(const Syntax& place, Node caught, const std::function<void()>& body) {
  if (!tracks_handling()) return body();
  if (any_node(place, [](const Syntax& node) { return node.is(Form::yield) || node.is(Form::yield_from); })) {
    flow_.return_value(refusal(place, "a handler cannot yield in a program that asks which exception is being handled",
                               "yield after the handler"));
    return;
  }
  note_caught(program_.module(), ops::k_any_error);
  const Node outer = call_library(place, "_begin_handling", {caught});
  const auto restore = [this, &place, outer] { call_library(place, "_end_handling", {outer}); };
  const Exits failed = protect(place, body, restore);
  if (flow_.is_reachable()) restore();
  if (failed.empty()) return;
  Exits done;
  flow_.leave(done);
  const Node newer = begin_handler(place, failed);
  restore();
  raise_again(place, newer);
  flow_.merge(done, location(place));
}

void FunctionLowering::raise_again(const Syntax& place, Node caught) {
  if (flow_.is_reachable()) flow_.return_value(call_library(place, "_raise_again", {caught}));
}

void FunctionLowering::raise_statement(const Syntax& node) {
  if (!node[0].present() && !handled_.empty()) return raise_again(node, handled_.back());
  Node exception = expression(node[0]);
  if (node[1].present() && !node[1].is(Form::none)) {
    exception = emit(node, ops::py::by_type,
                     {program_.library_value(at(node), "builtins", "_with_cause"), exception, expression(node[1])});
  }
  if (tracks_handling() && node[0].present())
    exception = emit(node, ops::py::by_type, {program_.library_value(at(node), "builtins", "_raised_now"), exception});
  flow_.return_value(with_rules_of_source(emit(node, ops::py::raise, {exception})));
}

void FunctionLowering::try_statement(const Syntax& node) {
  if (!node.back().present()) return try_and_except(node);
  note_caught(program_.module(), ops::k_any_error);
  const auto final_block = [this, &node] { block(node.back()); };
  const Exits failed = protect(node, [&] { try_and_except(node); }, final_block);
  final_block();
  if (failed.empty()) return;
  Exits done;
  flow_.leave(done);
  const Node caught = begin_handler(node, failed);
  while_handling(node.back(), caught, final_block);
  raise_again(node, caught);
  flow_.merge(done, location(node));
}

/// The statement without its `finally`.
void FunctionLowering::try_and_except(const Syntax& node) {
  const std::span<const Syntax> clauses = node.from(1).first(node.size() - 3);
  if (clauses.empty()) return block(node[0]);
  // A handler that a dropped generator would run counts as a cleanup, though a jump out of the `try` runs nothing.
  const auto names_exit = [&](const Syntax& pattern) {
    return is_listed("GeneratorExit BaseException", built_in_name(pattern));
  };
  std::function<void()> cleanup;
  for (size_t index = 0; index < clauses.size(); index += 2) {
    const Syntax& pattern = clauses[index][0];
    if (!pattern.present() ||
        (pattern.is(Form::tuple) ? std::any_of(pattern.begin(), pattern.end(), names_exit) : names_exit(pattern)))
      cleanup = [] {};
  }
  const Exits failed = protect(node, [&] { block(node[0]); }, std::move(cleanup));
  block(node[node.size() - 2]);
  if (failed.empty()) return;
  Exits done;
  flow_.leave(done);
  const Node caught = begin_handler(node, failed);
  handled_.push_back(caught);
  for (size_t index = 0; index < clauses.size() && flow_.is_reachable(); index += 2) {
    const Syntax& clause = clauses[index];
    note_caught_errors(clause[0]);
    Exits other;
    if (clause[0].present()) {
      const Node pattern = expression(clause[0]);
      Exits matching;
      branch(clause, call_library(clause, "_handles", {caught, pattern}), matching, other);
      flow_.merge(matching, location(clause));
      program_.names_an_exception = program_.names_an_exception || clause[1].present();
      if (clause[1].present()) assign(clause[1], call_library(clause, "_exception", {caught, pattern}));
    }
    while_handling(clauses[index + 1], caught, [&] { block(clauses[index + 1]); });
    if (clause[0].present() && clause[1].present() && flow_.is_reachable())
      write_name(clause[1], make_marker(program_.module(), records::unbound));
    flow_.leave(done);
    flow_.merge(other, location(clause));
  }
  handled_.pop_back();
  raise_again(node, caught);
  flow_.merge(done, location(node));
}

/// Lowers the items from the one at `index` on, and the block inside them.
void FunctionLowering::with_statement(const Syntax& node, size_t index) {
  if (index + 1 == node.size()) return block(node.back());
  const Syntax& item = node[index];
  note_caught(program_.module(), ops::k_any_error);
  const Node manager = expression(item[0]);
  const Node leave = emit(item, ops::py::getattr, {manager}, {{ops::py::getattr.name, "__exit__"}});
  const Node entered =
      invoke(item, emit(item, ops::py::getattr, {manager}, {{ops::py::getattr.name, "__enter__"}}), {});
  const auto leave_normally = [this, &item, leave] { invoke(item, leave, {Nodes(3, at(item).none())}); };
  const Exits failed = protect(
      item,
      [&] {
        if (item[1].present()) assign(item[1], entered);
        with_statement(node, index + 1);
      },
      leave_normally);
  if (flow_.is_reachable()) leave_normally();
  if (failed.empty()) return;
  Exits done;
  flow_.leave(done);
  const Node caught = begin_handler(item, failed);
  Exits passed_on;
  const std::string_view helper = tracks_handling() ? "_leave_while_handling" : "_leave_after_failure";
  branch(item, call_library(item, helper, {leave, caught}), done, passed_on);
  flow_.merge(passed_on, location(item));
  raise_again(item, caught);
  flow_.merge(done, location(node));
}

}  // namespace graft::python
