// Conversions between the forms of values, reference counts, and launches.
#include "values.hpp"

#include <graft/analysis/placement.hpp>
#include <graft/element.hpp>
#include <graft/lattice.hpp>

#include "counts.hpp"
#include "objects.hpp"

namespace graft::native {
namespace {

/// Beyond this, copying a tensor on each assignment costs more than allocating it.
constexpr int64_t k_largest_small_tensor = 4096;
/// Up to here, elements may end up in registers, provided that their address is never passed on.
constexpr size_t k_largest_in_registers = 256;
constexpr size_t k_most_items = 12;

/// Counts down the items of a tuple and of the tuples in it.
bool has_few_items(Type tuple, size_t& budget) {
  for (const Type item : tuple.children()) {
    if (budget-- == 0 || (item.is(Kind::Tuple) && !has_few_items(item, budget))) return false;
  }
  return true;
}

/// The form that a value has when it comes from the runtime.
Form boxed_form(Type type) {
  if (type.is_scalar()) return Form::Scalar;
  if (type.is(Kind::Union) || type.is(Kind::Any)) return Form::Tagged;
  return is_counted(type) ? Form::Object : Form::Nothing;
}

bool may_have_count(const Value& value) {
  return !value.constant && (value.form == Form::Object || (value.form == Form::Tagged && is_counted(value.type)));
}

bool looks_like(Type a, Type b) {
  return tag_of(a) == tag_of(b) && a.rank() == b.rank() &&
         (!a.is(Kind::Tuple) || a.children().size() == b.children().size());
}

size_t header_size(Type tensor) { return (tensor.is_mutable() ? 1 : 2) + 2 * tensor.rank(); }

Ssa scalar_constant(Code& code, Type type) {
  const Ssa zero = code.zero(code.type_of(type.dtype()));
  if (!is_float(type.dtype())) return zero.like(type.value().integer());
  int64_t bits = 0;
  write_real(type.dtype(), &bits, type.value().real());
  const Ssa pattern = code.zero(code.bits(static_cast<unsigned>(size_of(type.dtype())) * 8)).like(bits);
  return convert(LLVMBitCast, pattern, zero.type());
}

}  // namespace

Ssa scalar_from_payload(Ssa payload, DType dtype) {
  Code& code = payload.code();
  LLVMTypeRef bits = code.bits(dtype == DType::Bool ? 1 : static_cast<unsigned>(size_of(dtype)) * 8);
  return convert(LLVMBitCast, convert(LLVMTrunc, payload, payload.lanes_of(bits)),
                 code.type_of(dtype, payload.lanes()));
}

Ssa payload_of_scalar(Ssa number) {
  Code& code = number.code();
  const unsigned size = number.element_type() == code.type_of(DType::F32) ? 32 : 64;
  if (number.is_real()) number = convert(LLVMBitCast, number, number.lanes_of(code.bits(size)));
  return convert(LLVMZExt, number, number.lanes_of(code.word()));
}

bool is_small(Type type) {
  if (!type.is_tensor() || type.is_mutable() || has_device_work(type.module())) return false;
  const int64_t count = type.element_count().value_or(0);
  return count > 0 && count <= k_largest_small_tensor / static_cast<int64_t>(size_of(type.dtype()));
}

size_t size_in_bytes(Type tensor) { return static_cast<size_t>(*tensor.element_count()) * size_of(tensor.dtype()); }

Value blank(Type type) {
  Value value{type, is_small(type) ? Form::Elements : boxed_form(type)};
  size_t budget = k_most_items;
  if (type.is(Kind::Tuple) && type.name().empty() && has_few_items(type, budget)) {
    value.form = Form::Items;
    for (const Type item : type.children()) value.items.push_back(blank(item));
  }
  return value;
}

void for_each_part(Code& code, Value& value, const std::function<void(Ssa&, LLVMTypeRef, std::optional<size_t>)>& use) {
  switch (value.form) {
    case Form::Nothing: return;
    case Form::Scalar: return use(value.word, code.type_of(value.type.dtype()), {});
    case Form::Elements: return use(value.word, code.pointer(), size_in_bytes(value.type));
    case Form::Tagged: use(value.tag, code.word(), {}); return use(value.word, code.word(), {});
    case Form::Object:
      use(value.word, code.pointer(), {});
      for (Ssa& field : value.header) use(field, &field == value.header.data() ? code.pointer() : code.word(), {});
      return;
    case Form::Items:
      for (Value& item : value.items) for_each_part(code, item, use);
  }
}

size_t Unit::link(Node node) {
  const auto [entry, added] = tables.link_positions.emplace(node, tables.links.size());
  if (added) tables.links.push_back(node);
  return entry->second;
}

Values::Values(Unit& unit, Ssa frame, Block failure)
    : unit_(unit),
      code_(unit.code),
      frame_(frame),
      context_(code_.load(code_.pointer(), frame, offsetof(Frame, context))),
      failure_(failure) {}

// Reading

Value Values::constant(Node node) {
  const Type type = node.type();
  Value value{type, boxed_form(type)};
  if (value.form == Form::Scalar) value.word = scalar_constant(code_, type);
  if (value.form != Form::Object) return value;
  const Ssa links = code_.load(code_.pointer(), frame_, offsetof(Frame, links));
  value.word = code_.load(code_.pointer(), links, unit_.link(node) * sizeof(Link) + offsetof(GraftValue, as));
  value.constant = node;
  return value;
}

Ssa Values::constant_elements(Type known) {
  Ssa& address = unit_.constant_elements[known];
  if (!address) address = code_.data(known.value().bytes().data(), size_in_bytes(known), 32);
  return address;
}

Value Values::read(Ssa address, Type type) {
  Value value{type, boxed_form(type)};
  const Ssa payload = code_.offset(address, offsetof(GraftValue, as));
  if (value.form == Form::Scalar) {
    value.word = type.value() ? scalar_constant(code_, type) : code_.load_elements(type.dtype(), payload);
  }
  if (value.form == Form::Object) value.word = code_.load(code_.pointer(), payload);
  if (value.form == Form::Tagged) {
    value.tag = code_.load(code_.word(), address);
    value.word = code_.load(code_.word(), payload);
  }
  return value;
}

Value Values::narrow(const Value& value, Type type) {
  const bool is_definite = boxed_form(type) != Form::Tagged && value.form != Form::Tagged;
  if (value.type.is(Kind::Never) || (is_definite && !looks_like(value.type, type))) {
    // No such value arrives: it is, say, an item of a list that is always empty.
    Value placeholder = blank(type);
    for_each_part(code_, placeholder, [&](Ssa& part, LLVMTypeRef part_type, std::optional<size_t> size) {
      part = size ? code_.stack_memory(*size) : code_.zero(part_type);
    });
    return placeholder;
  }
  if (value.form != Form::Tagged) return value;
  Value narrowed{type, boxed_form(type), value.word, value.tag};
  narrowed.identity = value.identity;
  if (narrowed.form == Form::Scalar) narrowed.word = scalar_from_payload(value.word, type.dtype());
  if (narrowed.form == Form::Object) narrowed.word = native::convert(LLVMIntToPtr, value.word, code_.pointer());
  return narrowed;
}

Value Values::item(const Value& tuple, size_t index) {
  if (tuple.form == Form::Items) return tuple.items.at(index);
  const Ssa items = code_.load(code_.pointer(), tuple.word, offsetof(GraftItems, items));
  return read(code_.offset(items, index * sizeof(GraftValue)), tuple.type.child(index));
}

Ssa Values::scalar(const Value& value) {
  if (value.form == Form::Scalar) return value.word;
  const DType dtype = value.type.dtype();
  if (value.type.value()) return code_.load_elements(dtype, constant_elements(value.type));
  if (value.form == Form::Elements) return code_.load_elements(dtype, value.word);
  return code_.load_elements(dtype, first_element(value, read_header(value)));
}

Ssa Values::integer(const Value& value) {
  const DType dtype = value.type.dtype();
  if (value.type.is_tensor() && value.type.value()) {
    const int64_t known = read_integer(dtype, value.type.value().bytes().data());
    if (known >= 0 || dtype != DType::U64) return code_.integer(known);
  }
  const Ssa word = native::convert(is_signed(dtype) ? LLVMSExt : LLVMZExt, scalar(value), code_.word());
  return dtype == DType::U64 ? select(word < 0, code_.integer(INT64_MAX), word) : word;
}

Ssas Values::read_header(const Value& tensor) {
  if (!tensor.header.empty()) return tensor.header;
  const Type type = tensor.type;
  Ssas header{code_.load(code_.pointer(), tensor.word, offsetof(GraftTensor, buffer)),
              code_.load(code_.word(), tensor.word, offsetof(GraftTensor, offset))};
  if (type.is_mutable()) {
    header = {
        code_.element(code_.load(code_.pointer(), header[0], offsetof(GraftBuffer, data)), type.dtype(), header[1])};
  }
  const Ssa dims = code_.load(code_.pointer(), tensor.word, offsetof(GraftTensor, dims));
  const Ssa strides = code_.load(code_.pointer(), tensor.word, offsetof(GraftTensor, strides));
  for (size_t axis = 0; axis < type.rank(); ++axis) {
    const int64_t size = type.dims()[axis];
    header.push_back(is_fixed(size) ? code_.integer(size) : code_.load(code_.word(), dims, axis * sizeof(int64_t)));
  }
  for (size_t axis = 0; axis < type.rank(); ++axis) {
    header.push_back(code_.load(code_.word(), strides, axis * sizeof(int64_t)));
  }
  return header;
}

Ssa Values::first_element(const Value& tensor, const Ssas& header) {
  if (tensor.first_element) return tensor.first_element;
  if (has_device_work(tensor.type.module()) && !tensor.constant)
    checked_support("graft_to_host", code_.bits(32), {tensor.word});
  if (tensor.type.is_mutable()) return header[0];
  return code_.element(code_.load(code_.pointer(), header[0], offsetof(GraftBuffer, data)), tensor.type.dtype(),
                       header[1]);
}

Ssa Values::is_writable(const Value& tensor) {
  if (tensor.writable) return tensor.writable;
  return equal(code_.load(code_.bits(16), tensor.word, offsetof(GraftTensor, flags)), int{GRAFT_TENSOR_MUTABLE});
}

void Values::begin_write(const Value& tensor) {
  if (tensor.writable) return;
  if (has_device_work(tensor.type.module())) {
    checked_support("graft_begin_host_write", code_.bits(32), {tensor.word});
    return;
  }
  const Ssa buffer = code_.load(code_.pointer(), tensor.word, offsetof(GraftTensor, buffer));
  code_.when(differ(code_.load(code_.word(), buffer, offsetof(GraftBuffer, snapshot)), 0), Odds::Unlikely,
             [&] { checked_support("graft_begin_write", code_.bits(32), {tensor.word}); });
}

// Reference counts

void Values::with_object(const Value& value, const std::function<void(Ssa)>& use) {
  if (value.constant || is_isolated_) return;
  if (value.form == Form::Object) use(value.word);
  if (value.form != Form::Tagged || !is_counted(value.type)) return;
  code_.when(native::convert(LLVMTrunc, value.tag, code_.bits(32)) >= int{GRAFT_KIND_STRING}, Odds::Even,
             [&] { use(native::convert(LLVMIntToPtr, value.word, code_.pointer())); });
}

Value Values::share(const Value& value) {
  Value shared = value;
  for (Value& item : shared.items) item = share(item);
  if (value.form == Form::Elements && value.transient) {
    shared.word = code_.stack_memory(size_in_bytes(value.type));
    shared.transient = false;
    code_.copy(shared.word, value.word, size_in_bytes(value.type));
  }
  if (!may_have_count(value)) return shared;
  if (counts_ != nullptr) counts_->identify(shared);
  counts_ != nullptr ? counts_->add(shared) : add_reference(value);
  return shared;
}

void Values::release(const Value& value) {
  for (const Value& item : value.items) release(item);
  if (may_have_count(value)) counts_ != nullptr ? counts_->subtract(value) : drop_reference(value);
}

void Values::add_reference(const Value& value) {
  with_object(value, [&](Ssa object) {
    const Ssa count = code_.load(code_.word(), object);
    code_.when(differ(count, GRAFT_IMMORTAL), Odds::Likely, [&] { code_.store(count + 1, object); });
  });
}

void Values::drop_reference(const Value& value) {
  with_object(value, [&](Ssa object) {
    const Ssa count = code_.load(code_.word(), object);
    Block shared = code_.new_block();
    Block last = code_.new_block();
    Block next = code_.new_block();
    code_.branch(count > 1, shared, last, Odds::Likely);
    code_.move_to(shared);
    code_.store(count - 1, object);
    code_.jump(next);
    code_.move_to(last);
    support("graft_release", code_.nothing(), {object});
    code_.jump(next);
    code_.move_to(next);
  });
}

// Conversions

Value Values::boxed(const Value& value) {
  if (value.form != Form::Elements && value.form != Form::Items) return value;
  if (value.form == Form::Items && is_hot_)
    return {value.type, Form::Object, make_items(*this, GRAFT_KIND_TUPLE, value.items.size(), value.items)};
  std::vector<int32_t> recipe;
  Ssas words;
  describe(value, recipe, words);
  const Ssa text = code_.data(recipe.data(), recipe.size() * sizeof(int32_t), alignof(int32_t));
  const Ssa object = checked_support("graft_box", code_.pointer(), {text, pass(words)});
  release(value);
  return {value.type, Form::Object, object};
}

Ssa Values::payload(const Value& value) {
  if (value.form == Form::Nothing) return code_.integer(0);
  if (value.form == Form::Object) return native::convert(LLVMPtrToInt, value.word, code_.word());
  return payload_of_scalar(value.word);
}

Value Values::tagged(const Value& value) {
  if (value.form == Form::Tagged) return value;
  return {value.type, Form::Tagged, payload(boxed(value)), code_.integer(tag_of(value.type))};
}

void Values::write(const Value& value, Ssa address) {
  const Value halves = tagged(value);
  code_.store(halves.tag, address);
  code_.store(halves.word, address, offsetof(GraftValue, as));
}

void Values::unbox(const Value& value, Ssa address) {
  const size_t size = size_in_bytes(value.type);
  if (value.form == Form::Elements) return code_.copy(address, value.word, size);
  if (value.constant) return code_.copy(address, constant_elements(value.type), size);
  const Ssa staged = size <= k_largest_in_registers ? code_.stack_memory(size) : address;
  support("graft_unbox", code_.nothing(), {value.word, staged});
  if (staged != address) code_.copy(address, staged, size);
}

Value Values::convert(const Value& value, Type type) {
  Value result = blank(type);
  Value source = narrow(value, type);
  switch (result.form) {
    case Form::Nothing: return result;
    case Form::Tagged: source = tagged(source); break;
    case Form::Object: source = boxed(source); break;
    case Form::Scalar: break;
    case Form::Elements:
      if (source.form == Form::Elements) break;
      if (!source.constant) source.type = type;
      result.word = source.constant ? constant_elements(source.type) : code_.stack_memory(size_in_bytes(type));
      if (!source.constant) unbox(source, result.word);
      return result;
    case Form::Items:
      for (size_t i = 0; i < result.items.size(); ++i) {
        result.items[i] = convert(source.form == Form::Items ? source.items[i] : share(item(source, i)), type.child(i));
        result.items[i].header.clear();
      }
      if (source.form != Form::Items) release(source);
      return result;
  }
  source.type = type;
  return source;
}

// Kernels

void Values::describe(const Value& value, std::vector<int32_t>& recipe, Ssas& words) {
  const auto say = [&](auto... numbers) { (recipe.push_back(static_cast<int32_t>(numbers)), ...); };
  if (value.constant) return say(Packing::Constant, unit_.link(value.constant));
  if (value.form == Form::Items) {
    say(Packing::Items, value.items.size());
    for (const Value& item : value.items) describe(item, recipe, words);
  } else if (value.form == Form::Elements) {
    say(Packing::Elements, value.type.dtype(), value.type.rank());
    for (const int64_t size : value.type.dims()) say(size);
    Value staged = value;
    staged.transient = size_in_bytes(value.type) <= k_largest_in_registers;
    words.push_back(share(staged).word);
  } else if (value.form == Form::Tagged) {
    say(Packing::Tagged);
    words.insert(words.end(), {value.tag, value.word});
  } else {
    say(Packing::Word, value.type.kind(), tag_of(value.type) >> 32);
    words.push_back(value.form == Form::Object ? value.word : payload(value));
  }
}

Ssa Values::pass(const Ssas& words) {
  if (!words_ || words.size() > word_count_) {
    word_count_ = 2 * words.size() + 8;
    words_ = code_.stack_memory(word_count_ * sizeof(int64_t), false);
  }
  for (size_t i = 0; i < words.size(); ++i) code_.store(words[i], words_, i * sizeof(int64_t));
  return words_;
}

Ssas Values::prepare_launch(Node node, const std::vector<Value>& operands) {
  std::vector<int32_t> recipe{static_cast<int32_t>(unit_.link(node)), static_cast<int32_t>(operands.size())};
  Ssas words;
  for (const Value& operand : operands) describe(operand, recipe, words);
  return {code_.data(recipe.data(), recipe.size() * sizeof(int32_t), alignof(int32_t)), pass(words)};
}

/// Reading a recipe takes longer than most kernels that work on no tensor.
Value Values::launch_quickly(Node node, const std::vector<Value>& operands) {
  Ssas words(2, code_.integer(0));
  std::vector<Value> built;
  for (const Value& operand : operands) {
    const Value halves = tagged(operand.form == Form::Items ? built.emplace_back(boxed(share(operand))) : operand);
    words.insert(words.end(), {halves.tag, halves.word});
  }
  const Ssa values = pass(words);
  const Ssa link = code_.integer(static_cast<int64_t>(unit_.link(node)));
  code_.require(equal(support("graft_launch_on", code_.bits(32), {link, values}), int{GRAFT_OK}), failure_);
  const Value result = read(values, node.type());
  for (const Value& tuple : built) release(tuple);
  return result;
}

Value Values::launch(Node node, const std::vector<Value>& operands) {
  const auto has_tensor = [](const Value& value) {
    return value.form == Form::Items ? contains(value.type, [](Type type) { return type.is_tensor(); })
                                     : value.type.is_tensor() && !value.type.is_mutable();
  };
  if (is_hot_ && !node.type().is_tensor() && std::ranges::none_of(operands, has_tensor))
    return launch_quickly(node, operands);
  const Ssas arguments = prepare_launch(node, operands);
  checked_support("graft_launch", code_.bits(32), arguments);
  return read(arguments.back(), node.type());
}

void Values::launch_to_fail(Node node, const std::vector<Value>& operands) {
  support("graft_launch_to_fail", code_.nothing(), prepare_launch(node, operands));
  code_.jump(failure_);
}

Ssa Values::support(const std::string& name, LLVMTypeRef result, Ssas arguments) {
  if (is_isolated_) {
    code_.jump(failure_);
    code_.move_to(code_.new_block());
    return result == code_.nothing() ? Ssa() : code_.zero(result);
  }
  arguments.insert(arguments.begin(), frame_);
  return code_.call(name, result, arguments);
}

Ssa Values::checked_support(const std::string& name, LLVMTypeRef result, Ssas arguments) {
  const Ssa answer = support(name, result, std::move(arguments));
  code_.require(differ(answer, code_.zero(result)), failure_);
  return answer;
}

// Cancellation

Ssa is_interrupted(Ssa context) {
  Code& code = context.code();
  const Ssa flag = code.load(code.bits(32), context, offsetof(GraftContext, interrupted));
  LLVMSetVolatile(flag.raw(), 1);
  return differ(flag, 0);
}

void Values::poll() {
  if (is_isolated_) {
    const Ssa flag = code_.load(code_.word(), code_.load(code_.pointer(), frame_, offsetof(Frame, has_handed_over)));
    LLVMSetVolatile(flag.raw(), 1);
    return code_.require(~(is_interrupted(context_) | differ(flag, 0)), failure_);
  }
  code_.when(is_interrupted(context_), Odds::Unlikely, [&] {
    support("graft_interrupt", code_.nothing(), {code_.integer(static_cast<int64_t>(unit_.link(step_)))});
    code_.jump(failure_);
  });
}

// Variables

Variable::Variable(Values& values, Type type, bool open) : storage_(blank(type)) {
  Code& code = values.code();
  if (open && type.is_tensor() && storage_.form == Form::Object) storage_.header.resize(header_size(type));
  for_each_part(code, storage_, [&](Ssa& part, LLVMTypeRef part_type, std::optional<size_t> size) {
    part = size ? code.stack_memory(*size) : code.variable(part_type);
  });
}

Value Variable::read(Values& values) const {
  Value value = storage_;
  for_each_part(values.code(), value, [&](Ssa& part, LLVMTypeRef type, std::optional<size_t> size) {
    if (!size) part = values.code().load(type, part);
  });
  for (std::vector<Value*> work{&value}; !work.empty();) {
    Value& next = *work.back();
    work.pop_back();
    next.transient = true;
    for (Value& item : next.items) work.push_back(&item);
  }
  return value;
}

void Variable::write(Values& values, const Value& value) const {
  Code& code = values.code();
  Value converted = values.convert(value, storage_.type);
  converted.header = storage_.header.empty() ? Ssas() : values.read_header(converted);
  Ssas addresses;
  Value storage = storage_;
  for_each_part(code, storage, [&](Ssa& part, LLVMTypeRef, std::optional<size_t>) { addresses.push_back(part); });
  auto address = addresses.begin();
  for_each_part(code, converted, [&](Ssa& part, LLVMTypeRef, std::optional<size_t> size) {
    size ? code.copy(*address++, part, *size) : code.store(part, *address++);
  });
}

}  // namespace graft::native
