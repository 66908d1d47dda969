// How the values of a program are held in generated code, and how they cross to the runtime.
#pragma once

#include <graft/ir.hpp>
#include <graft/tags.hpp>
#include <unordered_map>

#include "../frame.hpp"
#include "code.hpp"

namespace graft::native {

enum class Form : uint8_t {
  Nothing,   ///< The type says it all.
  Scalar,    ///< `word` is the number.
  Object,    ///< `word` points to a counted object of the type's kind.
  Tagged,    ///< `tag` and `word` are the two halves of a GraftValue.
  Elements,  ///< `word` points to the row-major elements of a small tensor, on the stack. It has no count.
  Items,     ///< A tuple that is not built.
};

/// A value's form need not be the one that its type prefers: it changes only at variables, calls and launches.
struct Value {
  Type type;
  Form form = Form::Nothing;
  Ssa word;
  Ssa tag;
  std::vector<Value> items;
  /// The fields of a tensor object, where they were read ahead of a loop; see read_header.
  Ssas header;
  /// Inside a QuietLoop: the address of the first element, and for a tensor that is written, whether it may be.
  Ssa first_element;
  Ssa writable;
  /// An integer that is not negative.
  bool natural = false;
  /// The node, if it is a constant.
  Node constant;
  /// The elements are a variable's, so the next assignment changes them.
  bool transient = false;
  /// Unless it is 0, values with the same one are the same object; see Counts.
  uint32_t identity = 0;
};

/// Whether the type prefers the form Elements.
bool is_small(Type type);
size_t size_in_bytes(Type tensor);

/// A value in the form that its type prefers, whose parts are still to be set.
Value blank(Type type);

/// Calls `use(part, its LLVM type, size)` for each register of the value. `size` is set where it points to elements.
void for_each_part(Code& code, Value& value, const std::function<void(Ssa&, LLVMTypeRef, std::optional<size_t>)>& use);

Ssa scalar_from_payload(Ssa payload, DType dtype);
/// The second half of a GraftValue that holds the number, in each lane.
Ssa payload_of_scalar(Ssa number);

/// Reads the flag anew each time. Once it is set, it stays so until the call ends.
Ssa is_interrupted(Ssa context);

/// What all generated code of a program shares.
struct Tables {
  Nodes links;
  std::unordered_map<Node, size_t> link_positions;
  std::unordered_map<Attr, size_t> global_positions;
};

/// A batch of functions, which becomes one object file.
struct Unit {
  Tables& tables;
  bool profile = false;
  Code code;
  size_t proved_loops = 0;
  std::unordered_map<Type, Ssa> constant_elements;

  size_t link(Node node);
};

class Counts;

/// Operations on values inside one generated function.
class Values {
 public:
  /// `failure` is the block that leaves the function once an error has been recorded.
  Values(Unit& unit, Ssa frame, Block failure);

  Unit& unit() const { return unit_; }
  Code& code() const { return code_; }
  Ssa frame() const { return frame_; }
  Block failure() const { return failure_; }

  /// Hot code is made quick, and other code short.
  bool is_hot() const { return is_hot_; }
  void set_hot(bool is_hot) { is_hot_ = is_hot; }
  /// Makes its code safe on any thread: it changes no reference count, and goes to the failure block in place of any
  /// call of the runtime.
  void isolate() { is_isolated_ = true; }
  bool is_isolated() const { return is_isolated_; }

  Value constant(Node node);
  /// The address of the elements of a small tensor whose type is known.
  Ssa constant_elements(Type known);

  // These borrow.

  /// Reads the GraftValue at an address.
  Value read(Ssa address, Type type);
  /// The value as one of a type that it is known to have.
  Value narrow(const Value& value, Type type);
  Value item(const Value& tuple, size_t index);
  /// An integer scalar or the only element of a tensor, as a word.
  Ssa integer(const Value& value);
  /// A scalar or the only element of a tensor.
  Ssa scalar(const Value& value);
  /// Where the elements start (for an immutable tensor, its buffer and offset, since the data may move), then the
  /// dimensions, then the strides.
  Ssas read_header(const Value& tensor);
  /// Beside a device, it also brings the elements to the host.
  Ssa first_element(const Value& tensor, const Ssas& header);

  /// Whether a mutable tensor is not read-only.
  Ssa is_writable(const Value& tensor);
  /// Moves a snapshot of a writable tensor away, which the program cannot notice.
  void begin_write(const Value& tensor);

  Value share(const Value& value);
  void release(const Value& value);
  /// From now on, `share` and `release` leave the changes to `counts`. With null they make them at once.
  void put_off_counts(Counts* counts) { counts_ = counts; }
  void add_reference(const Value& value);
  void drop_reference(const Value& value);

  // These take over.

  /// The value in the form that the type prefers.
  Value convert(const Value& value, Type type);
  Value tagged(const Value& value);
  void write(const Value& value, Ssa address);
  /// Puts the elements of a small tensor at an address.
  void unbox(const Value& value, Ssa address);

  // Kernels

  /// Runs the node's kernel on borrowed operands.
  Value launch(Node node, const std::vector<Value>& operands);
  /// The same for a node that is certain to fail. It ends the block.
  void launch_to_fail(Node node, const std::vector<Value>& operands);
  /// Memory for passing words to a support function, valid until the next request.
  Ssa pass(const Ssas& words);
  /// Calls a support function with the frame before the arguments.
  Ssa support(const std::string& name, LLVMTypeRef result, Ssas arguments);
  /// The same for one that returns null or 0 on failure.
  Ssa checked_support(const std::string& name, LLVMTypeRef result, Ssas arguments);

  // Cancellation

  Ssa context() const { return context_; }
  /// Sets the step whose place an interruption reports.
  void reach(Node step) { step_ = step; }
  /// Fails if the call has been interrupted.
  void poll();

 private:
  void describe(const Value& value, std::vector<int32_t>& recipe, Ssas& words);
  Ssas prepare_launch(Node node, const std::vector<Value>& operands);
  Value launch_quickly(Node node, const std::vector<Value>& operands);
  Value boxed(const Value& value);
  Ssa payload(const Value& value);
  void with_object(const Value& value, const std::function<void(Ssa)>& use);

  Unit& unit_;
  Code& code_;
  Ssa frame_;
  Ssa context_;
  Block failure_;
  Node step_;
  Ssa words_;
  size_t word_count_ = 0;
  bool is_hot_ = false;
  bool is_isolated_ = false;
  Counts* counts_ = nullptr;
};

/// Storage in the frame for values of one type, in its preferred form.
class Variable {
 public:
  Variable() = default;
  /// With `open`, it also holds the header of a tensor.
  Variable(Values& values, Type type, bool open = false);

  Value read(Values& values) const;
  /// Takes over the value.
  void write(Values& values, const Value& value) const;

 private:
  Value storage_;
};

}  // namespace graft::native
