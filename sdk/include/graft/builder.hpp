// Makes nodes at one place in a function.
#pragma once

#include "element.hpp"
#include "ir.hpp"
#include "ops/structural.hpp"

namespace graft {

/// New nodes get the builder's location. `apply` infers their types, so each step can look at the last one's.
class Builder {
 public:
  /// Appends to the function.
  explicit Builder(Function function, Location location = {}) : Builder(function.terminator(), location) {}

  /// Inserts next to the node, with its location.
  static Builder before(Node node) { return {node, node.location()}; }
  static Builder after(Node node) {
    return {node.is_parameter() ? node.function().first() : node.next(), node.location()};
  }

  Module module() const { return before_.module(); }
  Function function() const { return before_.function(); }
  Location location() const { return location_; }
  /// The node before which it inserts.
  Node position() const { return before_; }
  /// The same place with another location.
  Builder at(Location location) const { return {before_, location}; }

  // Constants

  Node constant(Type known) const { return module().constant(known); }
  Node none() const { return constant(module().none_type()); }
  Node boolean(bool value) const { return known(module().bool_type(), value); }
  Node integer(int64_t value) const { return known(module().int_type(), value); }
  Node real(double value) const { return known(module().float_type(), value); }
  Node string(std::string_view value) const { return known(module().string_type(), value); }
  Node dtype(DType value) const { return constant(module().dtype_type(value)); }

  /// A NumPy scalar; the value is rounded or wrapped to the element type.
  template <class Number>
  Node scalar(DType element, Number value) const {
    int64_t storage = 0;
    if (is_float(element)) {
      write_real(element, &storage, static_cast<double>(value));
      return known(module().scalar_type(element), read_real(element, &storage));
    }
    if (element == DType::Bool) return known(module().scalar_type(element), value != Number{});
    write_integer(element, &storage, static_cast<int64_t>(value));
    return known(module().scalar_type(element), read_integer(element, &storage));
  }

  /// A tuple of Python ints.
  Node integers(const std::vector<int64_t>& values) const {
    Types items;
    for (const int64_t value : values) items.push_back(integer(value).type());
    return constant(module().tuple_type(items));
  }

  /// Copies row-major elements.
  Node tensor(DType element, const Dims& dims, const void* data) const {
    const Type type = module().tensor_type(element, dims);
    const auto size = static_cast<size_t>(type.element_count().value_or(0)) * size_of(element);
    return known(type, module().bytes(data, size));
  }

  // Applications

  /// Infers the type and the effects. The result may be a constant, or the operand of a check that is proved.
  /// With an untyped operand, or a generic operation, the node stays untyped for the specializer.
  Node apply(std::string_view op, const Nodes& operands, const Entries& attrs = {}) const {
    return apply(module().op(op), operands, module().dict(attrs));
  }

  Node apply(Op op, const Nodes& operands, Attr attrs = {}) const {
    Application application{op, attrs};
    application.operands.reserve(operands.size());
    for (const Node operand : operands) application.operands.push_back(operand.type());
    module().infer(application);
    if (application.effects.empty()) {
      if (op.has(GRAFT_OP_CHECK) && !application.result.is(Kind::Any)) return operands.at(0);
      if (application.result.is_known()) return constant(application.result);
    }
    return create(op, operands, attrs, application.result, application.effects);
  }

  /// Takes the type and the effects as given.
  Node create(Op op, const Nodes& operands, Attr attrs, Type type, Effects effects = {}) const {
    const auto ids = detail::raw_ids(operands);
    const GraftApplication raw{sizeof raw, op.raw(),   attrs.raw(),   static_cast<uint32_t>(ids.size()),
                               nullptr,    type.raw(), effects.bits()};
    GraftModule* host = before_.raw_module();
    return detail::created<Node>(host, host->api->node_create(host, &raw, ids.data(), location_, before_.raw()));
  }

  Node create(const OpName& op, const Nodes& operands, Attr attrs, Type type, Effects effects = {}) const {
    return create(module().op(op), operands, attrs, type, effects);
  }

  /// Leaves all typing to the specializer, as a front end does.
  Node untyped(std::string_view op, const Nodes& operands, const Entries& attrs = {}) const {
    return create(module().op(op), operands, module().dict(attrs), module().any_type());
  }

  /// A copy of an application, with other operands.
  Node clone(Node original, const Nodes& operands) const {
    const Builder builder = original.location() ? at(original.location()) : *this;
    const Node copy = builder.create(original.op(), operands, original.attrs(), original.type(), original.effects());
    if (original.notes()) copy.set_notes(original.notes());
    return copy;
  }

  Node tuple(const Nodes& items) const { return apply(ops::tuple, items); }
  Node item(Node tuple, int64_t index) const { return apply(ops::item, {tuple, integer(index)}); }
  Node call(Function callee, const Nodes& arguments) const { return call(callee.value(), arguments); }

  Node call(Node callee, Nodes arguments) const {
    arguments.insert(arguments.begin(), callee);
    return apply(ops::call, arguments);
  }

  /// Calls one of two functions, by a Python or NumPy bool.
  Node branch(Node condition, Function if_true, Function if_false, const Nodes& arguments) const {
    return call(apply(ops::switch_, {condition, if_false.value(), if_true.value()}), arguments);
  }

  Node raise(std::string_view error, std::string_view message) const {
    return apply(ops::raise, {string(message)}, {{"error", error}});
  }

  /// Makes the node the function's result.
  void finish(Node result) const { function().set_result(result); }

 private:
  Builder(Node before, Location location) : before_(before), location_(location) {}

  Node known(Type type, const Literal& value) const { return constant(type.with_value(module().literal(value))); }

  Node before_;
  Location location_;
};

}  // namespace graft
