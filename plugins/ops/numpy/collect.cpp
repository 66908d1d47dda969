// An array from nested tuples and lists whose lengths or element types are known only at run time.
//
// The element type and the rank of such an array depend on what the lists hold: `list<f32[3]>` gives `f32[?,3]`,
// or `f64[0]` if it is empty. The type of the result is the union of all that can come out.
#include <graft/large_integer.hpp>

#include "emitter.hpp"

namespace graft::numpy {
namespace {

/// An array that a value may give. The element type is invalid as long as only empty sequences were seen.
struct Form {
  DType dtype = DType::Invalid;
  Dims dims;
};

using Forms = std::vector<Form>;

DType promote_seen(DType a, DType b) {
  if (a == DType::Invalid) return b;
  return b == DType::Invalid ? a : promote(a, b);
}

[[noreturn]] void raise_ragged() {
  raise_error("ValueError",
              "setting an array element with a sequence. The requested array has an inhomogeneous shape.");
}

void add_form(Forms& forms, const Form& added) {
  for (Form& form : forms) {
    if (form.dtype != added.dtype || form.dims.size() != added.dims.size()) continue;
    for (size_t axis = 0; axis < form.dims.size(); ++axis) {
      if (form.dims[axis] != added.dims[axis]) form.dims[axis] = k_unknown_dim;
    }
    return;
  }
  forms.push_back(added);
}

/// What two items of one sequence can agree on.
Forms shared_forms(const Forms& first, const Forms& second) {
  Forms shared;
  for (const Form& a : first) {
    for (const Form& b : second) {
      Form both{promote_seen(a.dtype, b.dtype), {}};
      bool may_fail = false;
      for (size_t axis = 0; a.dims.size() == b.dims.size() && axis < a.dims.size(); ++axis) {
        if (const auto size = unify_dims(a.dims[axis], b.dims[axis], may_fail)) both.dims.push_back(*size);
      }
      if (both.dims.size() == std::max(a.dims.size(), b.dims.size())) add_form(shared, both);
    }
  }
  return shared;
}

Forms possible_forms(Type type, size_t depth);

Forms forms_of_sequence(Type type, size_t depth) {
  if (depth == GRAFT_MAX_RANK) refuse(text("an array has at most ", GRAFT_MAX_RANK, " axes"));
  const Form empty{DType::Invalid, {0}};
  if (type.children().empty()) return {empty};
  Forms forms = possible_forms(type.child(), depth + 1);
  for (const Type item : type.children().drop(1)) forms = shared_forms(forms, possible_forms(item, depth + 1));
  for (size_t before = 0; type.is(Kind::List) && before != forms.size();) {
    before = forms.size();
    for (const Form& form : shared_forms(forms, forms)) add_form(forms, form);
  }
  const int64_t length = type.is(Kind::List) ? k_unknown_dim : static_cast<int64_t>(type.children().size());
  for (Form& form : forms) form.dims.insert(form.dims.begin(), length);
  if (type.is(Kind::List)) add_form(forms, empty);
  return forms;
}

Forms possible_forms(Type type, size_t depth) {
  // A list that starts as [None] * n is usually full by now, and one that shares its type with others may hold only
  // numbers. The kernel checks that.
  const bool is_mixed = std::ranges::any_of(type.alternatives(), [&](Type member) {
    return type.is(Kind::Union) && (member.is_numeric() || is_sequence(member) || is_open_tuple(member));
  });
  Forms forms;
  for (const Type member : type.alternatives()) {
    if (member.is_numeric()) {
      add_form(forms, {member.dtype(), member.shape()});
    } else if (is_large(member)) {
      add_form(forms, {DType::I64, {}});
    } else if (is_sequence(member) || is_open_tuple(member)) {
      for (const Form& form : forms_of_sequence(is_open_tuple(member) ? member.child() : member, depth))
        add_form(forms, form);
    } else if (member.is(Kind::Any)) {
      // Lists that nest without a bound, as those from JSON do, are expected to hold numbers here.
      for (const DType dtype : {DType::I64, DType::F64}) add_form(forms, {dtype, {}});
    } else if (!is_mixed) {
      refuse(text("an array cannot hold '", python_name(member), "'"), "use numbers, and tuples and lists of them");
    }
  }
  return forms;
}

/// The element type of the result, given that of the items.
struct DTypeChoice {
  DType given;
  DType if_empty;

  explicit DTypeChoice(Attr attrs)
      : given(attrs["dtype"] ? attrs["dtype"].dtype() : DType::Invalid),
        if_empty(attrs["empty"] ? attrs["empty"].dtype() : DType::F64) {}

  DType operator()(DType seen) const {
    if (given != DType::Invalid) return given;
    return seen == DType::Invalid ? if_empty : seen;
  }
};

Type infer_collect(Application& application) {
  const Module module = application.module();
  const DTypeChoice choose(application.attrs);
  Type result = module.never_type();
  for (const Form& form : possible_forms(application.operand(0), 0)) {
    if (form.dims == Dims{0} && application.attr("never_empty").boolean(false)) continue;
    result = join(result, module.tensor_type(choose(form.dtype), form.dims));
  }
  if (result.is(Kind::Never)) raise_ragged();
  application.may_fail();
  return result;
}

bool has_items(const GraftValue& value) { return value.kind == GRAFT_KIND_TUPLE || value.kind == GRAFT_KIND_LIST; }

std::span<const GraftValue> sequence_items(const GraftValue& value) {
  const GraftRecord* record = items_of(value).record;
  const bool is_open = record != nullptr && records::open_tuple.covers(record->name);
  return elements_of(is_open ? elements_of(value)[0] : value);
}

/// A number, a tensor, a list, or a tuple that is no dict or object.
bool can_be_part(const GraftValue& value) {
  if (!has_items(value))
    return value.kind == GRAFT_KIND_NUMBER || value.kind == GRAFT_KIND_SCALAR || value.kind == GRAFT_KIND_TENSOR;
  const std::string_view name = items_of(value).record != nullptr ? items_of(value).record->name : "";
  return records::open_tuple.covers(name) || (name.find(' ') == std::string_view::npos && !records::dict.covers(name));
}

/// It also bounds the depth of the recursion in fill_elements.
Form actual_form(const GraftValue& value, DType given, size_t depth = 0) {
  if (is_large(value)) {
    // NumPy would make an array of objects, unless the element type is given.
    if (given == DType::Invalid || given == DType::Bool) raise_error("OverflowError", std::string(k_needs_word));
    return {DType::I64, {}};
  }
  if (value.kind == GRAFT_KIND_NONE) raise_error("NotImplementedError", "graft has no arrays that hold None");
  if (!can_be_part(value) || depth > GRAFT_MAX_RANK)
    raise_error("NotImplementedError", "graft has only arrays of numbers, with at most 16 axes");
  if (!has_items(value)) {
    const TensorView view(value);
    return {view.dtype, {view.dims.begin(), view.dims.end()}};
  }
  const std::span<const GraftValue> items = sequence_items(value);
  Form form = items.empty() ? Form() : actual_form(items[0], given, depth + 1);
  for (size_t i = 1; i < items.size(); ++i) {
    const Form other = actual_form(items[i], given, depth + 1);
    if (other.dims != form.dims) raise_ragged();
    form.dtype = promote_seen(form.dtype, other.dtype);
  }
  form.dims.insert(form.dims.begin(), std::ssize(items));
  return form;
}

/// See Emitter::to_element.
void check_fits(const GraftValue& value, DType dtype) {
  const auto source = static_cast<DType>(value.dtype);
  if (value.kind == GRAFT_KIND_NUMBER ? !is_integer(dtype) : !is_signed(dtype)) return;
  const double real = read_real(source, &value.as);
  if (std::isnan(real)) raise_error("ValueError", "cannot convert float NaN to integer");
  const bool is_int64 =
      is_float(source) ? real >= -0x1p63 && real < 0x1p63 : source != DType::U64 || value.as.integer >= 0;
  if (!is_int64 ||
      !IntegerRange(dtype).contains(is_float(source) ? static_cast<int64_t>(real) : read_integer(source, &value.as))) {
    const std::string shown = is_int64 && !is_float(source) ? text(read_integer(source, &value.as), ' ') : "";
    raise_error("OverflowError", text("Python integer ", shown, "out of bounds for ", info(dtype).numpy_name));
  }
}

void convert_element(DType from, const void* source, DType to, void* target) {
  if (!is_float(from) && !is_float(to)) return write_integer(to, target, read_integer(from, source));
  const double real = read_real(from, source);
  if (is_float(to)) return write_real(to, target, real);
  if (to == DType::Bool) return write_integer(to, target, real != 0 ? 1 : 0);
  if (to == DType::U64 && real >= 0x1p63 && real < 0x1p64) {
    return write_integer(to, target, static_cast<int64_t>(static_cast<uint64_t>(real)));
  }
  write_integer(to, target, std::fabs(real) < 0x1p63 ? static_cast<int64_t>(real) : INT64_MIN);
}

void fill_elements(Launch& launch, const GraftValue& value, const TensorView& result, int64_t& filled) {
  if (is_large(value)) {
    const LargeInteger large(value);
    if (is_float(result.dtype)) return write_real(result.dtype, result.at(filled++), large.to_float());
    if (result.dtype != DType::U64) raise_error("OverflowError", "Python int too large to convert to C long");
    return write_integer(result.dtype, result.at(filled++), static_cast<int64_t>(large.to_unsigned()));
  }
  if (has_items(value)) {
    for (const GraftValue& item : sequence_items(value)) fill_elements(launch, item, result, filled);
    return;
  }
  const TensorView source = launch.contiguous(value);
  const int64_t count = source.count();
  if (count == 0) return;
  if (source.dtype == result.dtype) {
    std::memcpy(result.at(filled), source.data, static_cast<size_t>(count) * size_of(result.dtype));
  } else {
    if (value.kind != GRAFT_KIND_TENSOR) check_fits(value, result.dtype);
    for (int64_t i = 0; i < count; ++i)
      convert_element(source.dtype, source.at(i), result.dtype, result.at(filled + i));
  }
  filled += count;
}

Kernel prepare_collect(const Application& application) {
  std::vector<std::pair<DType, size_t>> expected;
  for (const Type member : application.result.alternatives()) expected.emplace_back(member.dtype(), member.rank());
  return [choose = DTypeChoice(application.attrs), expected,
          never_empty = application.attr("never_empty").boolean(false)](Launch& launch) {
    const Form form = actual_form(launch.input(0), choose.given);
    if (never_empty && form.dims == Dims{0}) raise_error("ValueError", "need at least one array to stack");
    if (std::ranges::count(expected, std::pair(choose(form.dtype), form.dims.size())) == 0)
      raise_error("NotImplementedError",
                  "graft did not expect these lists to nest so deep; convert each row by itself");
    const GraftValue result = launch.new_tensor(choose(form.dtype), form.dims);
    int64_t filled = 0;
    fill_elements(launch, launch.input(0), TensorView(result), filled);
    launch.set_result(result);
  };
}

}  // namespace

void add_collect(const Backend& reference) {
  reference.plugin().add_op(ops::np::collect,
                            {.flags = GRAFT_OP_ACCEPTS_UNIONS, .effects = effect::read, .infer = infer_collect});
  reference.add_kernel({.operation = ops::np::collect, .prepare = prepare_collect});
}

}  // namespace graft::numpy
