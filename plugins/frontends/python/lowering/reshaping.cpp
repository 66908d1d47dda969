// Assigning to an array's `shape` changes its rank, which is part of its type. That works while only one variable can
// reach the array, because a view can then take its place:
//
//   a = np.arange(6)              a = np.arange(6)
//   a.shape = 2, 3       =>       a = a.reshape(2, 3)
#include "function.hpp"

namespace graft::python {
namespace {

/// Decides from the statements before an assignment to `NAME.shape` whether the array is still unshared.
class SharingFinder {
 public:
  /// Code that is called can read a variable that is not `is_private`.
  SharingFinder(const SourceModule& source, const Scope& scope, Symbol name, bool is_private)
      : source_(source), scope_(scope), name_(name), is_private_(is_private) {}

  bool is_unshared_after(std::span<const Syntax> statements) const {
    for (auto statement = statements.rbegin(); statement != statements.rend(); ++statement) {
      if (statement->is(Form::assignment) && statement->size() == 2) {
        const Syntax& target = (*statement)[1];
        if (is_name(target)) return makes_array((*statement)[0]);
        const auto is_target = [&](const Syntax& item) { return is_name(item); };
        if (target.is(Form::tuple) && std::any_of(target.begin(), target.end(), is_target))
          return makes_grids((*statement)[0]);
      }
      if (!keeps_unshared(*statement)) return false;
    }
    return false;
  }

 private:
  bool is_name(const Syntax& node) const { return node.is(Form::name) && node.symbol() == name_; }

  /// Whether it is one of these attributes of the module numpy.
  bool is_of_numpy(const Syntax& node, std::string_view names) const {
    if (!node.is(Form::attribute) || !is_listed(names, source_.tree().text(node)) || !node[0].is(Form::name))
      return false;
    const Variable* variable = scope_.find(node[0].symbol());
    if (variable == nullptr || variable->owner->kind != ScopeKind::module) return false;
    const Syntax* alias = source_.global(*variable).alias;
    return alias != nullptr && source_.tree().text(*alias) == "numpy";
  }

  bool makes_grids(const Syntax& value) const {
    return (value.is(Form::subscript) && is_of_numpy(value[0], "mgrid ogrid")) ||
           (value.is(Form::call) && is_of_numpy(value[0], "indices meshgrid"));
  }

  /// An operator of the program's own classes could return an array that they keep.
  bool is_plain_operator(const Syntax& node) const {
    const auto is_class = [](const Syntax& part) { return part.is(Form::class_definition); };
    return node.is(Form::arithmetic) && !any_node(source_.tree().root(), is_class);
  }

  bool makes_array(const Syntax& value) const {
    if (value.is(Form::subscript)) return makes_array(value[0]) || makes_grids(value);
    if (!value.is(Form::call)) return is_plain_operator(value);
    const Syntax& callee = value[0];
    const auto may_reuse = [&](const Syntax& argument) {
      return argument.is(Form::double_starred) ||
             (argument.is(Form::keyword) && is_listed("copy out", source_.tree().text(argument)));
    };
    if (std::any_of(value.begin() + 1, value.end(), may_reuse)) return false;
    // The last argument of these may be the array that they fill.
    if (is_of_numpy(callee, "concatenate cos cumsum dot exp log outer sin sqrt stack") &&
        std::count_if(value.begin() + 1, value.end(), [](const Syntax& part) { return !part.is(Form::keyword); }) >
            (is_of_numpy(callee, "cos exp log sin sqrt") ? 1 : 2))
      return false;
    if (callee.is(Form::attribute) && is_listed("astype copy flatten ravel reshape", source_.tree().text(callee)) &&
        !is_of_numpy(callee, "copy"))
      return makes_array(callee[0]);
    return is_of_numpy(callee,
                       "append arange array column_stack concatenate copy cos cumsum dot empty empty_like exp eye "
                       "fromfile fromiter full full_like hstack identity kron linspace loadtxt log logspace "
                       "ones ones_like outer repeat roll sin sort sqrt stack tile vstack where zeros zeros_like") ||
           (callee.is(Form::attribute) && is_of_numpy(callee[0], "random"));
  }

  /// Whether the node uses the name only for a description of the array, in a subscript or as an operand.
  bool keeps_unshared(const Syntax& node) const {
    if (is_name(node) || (node.is(Form::call) && !is_private_)) return false;
    if (node.is(Form::attribute) && is_name(node[0]))
      return is_listed("dtype ndim shape size", source_.tree().text(node));
    const auto keeps = [&](const Syntax& part) { return keeps_unshared(part); };
    const auto keeps_as_operand = [&](const Syntax& part) {
      const Syntax& operand = part.is(Form::step) ? part[0] : part;
      return is_name(operand) || keeps_unshared(operand);
    };
    if (node.is(Form::subscript) || node.is(Form::arithmetic))
      return std::all_of(node.begin(), node.end(), keeps_as_operand);
    return std::all_of(node.begin(), node.end(), keeps);
  }

  const SourceModule& source_;
  const Scope& scope_;
  Symbol name_;
  bool is_private_;
};

}  // namespace

void FunctionLowering::note_reshaped_arrays(const Syntax& statement, std::span<const Syntax> earlier) {
  if (!statement.is(Form::assignment) || source_.is_library()) return;
  for (const Syntax& target : statement.from(1)) {
    if (!target.is(Form::attribute) || !target[0].is(Form::name) || text_of(target) != "shape") continue;
    const Variable* variable = scope_->find(target[0].symbol());
    if (variable == nullptr || variable->owner != scope_) continue;
    const SharingFinder finder(source_, *scope_, variable->name, lives_in_slot(*variable));
    if (finder.is_unshared_after(earlier)) growths_.insert(&target);
  }
}

void FunctionLowering::reshape_array(const Syntax& target, Node shape) {
  const Node reshape = program_.library_value(at(target), "numpy", "_with_shape");
  write_name(target[0], invoke(target, reshape, {{read_name(target[0]), shape}}));
}

}  // namespace graft::python
