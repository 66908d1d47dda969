#include "core/runtime/instance.hpp"

#include "core/runtime/container_watch.hpp"

#include <graft/records.hpp>

#include "core/ir/text.hpp"
#include "core/runtime/executor.hpp"
#include "core/runtime/structural_kernels.hpp"

namespace graft::host {
namespace {

constexpr const char* k_separate_sizes =
    "if these sizes may differ, compile again with a type that gives one of them another name, as in "
    "--type 'mask=i64[batch,total]'";

/// In the notation of types.
std::string describe(const GraftValue& value, int depth = 0);

std::string describe_tuple(const GraftValue& tuple, int depth) {
  const GraftRecord* record = items_of(tuple).record;
  const bool is_dict = record != nullptr && records::dict.covers(record->name);
  std::string parts;
  for (size_t i = 0; i < elements_of(tuple).size(); ++i) {
    parts += text(i == 0 ? "" : ", ", is_dict ? text(Record::of(*record).field(i), ": ") : "",
                  describe(elements_of(tuple)[i], depth + 1));
  }
  return is_dict ? text('{', parts, '}') : text('(', parts, ')');
}

std::string describe_list(const GraftValue& list, int depth) {
  constexpr size_t k_most_kinds = 4;
  std::vector<std::string> kinds;
  std::string parts;
  for (const GraftValue& item : elements_of(list)) {
    const std::string kind = describe(item, depth + 1);
    if (std::ranges::count(kinds, kind) != 0) continue;
    if (kinds.size() == k_most_kinds) return text("list<", parts, " or others>");
    parts += text(kinds.empty() ? "" : " or ", kind);
    kinds.push_back(kind);
  }
  return kinds.empty() ? "[]" : text("list<", parts, '>');
}

std::string describe(const GraftValue& value, int depth) {
  constexpr int k_deepest = 8;
  if (depth > k_deepest) return "...";
  const auto dtype = static_cast<DType>(value.dtype);
  std::string parts;
  switch (value.kind) {
    case GRAFT_KIND_NONE: return "none";
    case GRAFT_KIND_STRING: return "str";
    case GRAFT_KIND_NUMBER: return dtype == DType::Bool ? "bool" : dtype == DType::I64 ? "int" : "float";
    case GRAFT_KIND_SCALAR: return text(dtype);
    case GRAFT_KIND_TENSOR:
      for (const int64_t dim : TensorView(value).dims) parts += text(parts.empty() ? "" : ",", dim);
      return text(dtype, '[', parts, ']');
    case GRAFT_KIND_TUPLE: return describe_tuple(value, depth);
    case GRAFT_KIND_LIST: return describe_list(value, depth);
    case GRAFT_KIND_REF: return describe(elements_of(value)[0], depth);
    default: return "another kind of value";
  }
}

/// Checks arguments against their types, and gives them the form that the types promise.
class ArgumentFitter {
 public:
  ArgumentFitter(Heap& heap, const Linker& linker, std::vector<std::pair<int64_t, int64_t>>& symbols)
      : heap_(heap), linker_(linker), symbols_(symbols) {
    symbols_.clear();
  }

  bool fit(GraftValue& value, Type type) {
    if (type.is(Kind::Union)) {
      const Range<Type> members = type.children();
      return std::any_of(members.begin(), members.end(), [&](Type member) { return fit(value, member); });
    }
    if (value.kind == GRAFT_KIND_LIST && is_record(type, records::fixed_list)) freeze(value, type);
    if (!looks_like(value, type, type.is(Kind::Tuple) ? linker_.find_record(type) : nullptr)) return false;
    if (type.is_tensor()) return fit_tensor(value, type);
    if (type.is(Kind::String) && type.value()) return string_of(value) == type.value().string();
    if (type.is_scalar() && type.value()) return read_real(type.dtype(), &value.as) == type.value().real();
    if (type.children().empty()) return true;
    size_t position = 0;
    for (GraftValue& item : elements_of(value)) {
      if (!fit(item, type.child(type.is(Kind::Tuple) ? position++ : 0))) return false;
    }
    return true;
  }

  /// Checks only the named dimensions, of a value that fits its type in the IR.
  bool fit_names(const GraftValue& value, Type declared) {
    if (declared.is(Kind::Union)) {
      const Range<Type> members = declared.children();
      return std::all_of(members.begin(), members.end(), [&](Type member) { return fit_names(value, member); });
    }
    if (!looks_like(value, declared, declared.is(Kind::Tuple) ? linker_.find_record(declared) : nullptr)) return true;
    for (size_t axis = 0; declared.is_tensor() && axis < declared.rank(); ++axis) {
      const int64_t dim = declared.dims()[axis];
      if (is_symbol(dim) && !fit_dim(tensor_of(value).dims[axis], dim, declared.module())) return false;
    }
    if (declared.children().empty()) return true;
    size_t position = 0;
    return std::ranges::all_of(elements_of(value), [&](const GraftValue& item) {
      return fit_names(item, declared.child(declared.is(Kind::Tuple) ? position++ : 0));
    });
  }

  /// About a symbolic dimension that got two sizes.
  std::string remark;

 private:
  void freeze(GraftValue& list, Type record) {
    GraftItems* tuple = heap_.items(GRAFT_KIND_TUPLE, items_of(list).count);
    std::transform(elements_of(list).begin(), elements_of(list).end(), tuple->items, retain);
    tuple->record = linker_.find_record(record);
    heap_.release(list);
    list = object_value(GRAFT_KIND_TUPLE, &tuple->object);
  }

  bool fit_dim(int64_t size, int64_t dim, Module module) {
    if (!is_symbol(dim)) return dim == k_unknown_dim || dim == size;
    for (const auto& [symbol, bound] : symbols_) {
      if (symbol != dim) continue;
      if (bound != size) remark = text(", where ", module.symbol_name(dim), " is already ", bound);
      return bound == size;
    }
    symbols_.emplace_back(dim, size);
    return true;
  }

  bool fit_tensor(GraftValue& value, Type type) {
    const GraftTensor& tensor = tensor_of(value);
    for (size_t axis = 0; axis < tensor.rank; ++axis) {
      if (!fit_dim(tensor.dims[axis], type.dims()[axis], type.module())) return false;
    }
    const uint16_t wanted = type.is_mutable() ? GRAFT_TENSOR_MUTABLE : 0;
    if (tensor.flags == wanted || tensor.flags == (wanted | GRAFT_TENSOR_READ_ONLY)) return true;
    if (type.is_mutable() && heap_.residency != nullptr) heap_.residency->to_host(*tensor.buffer);
    GraftTensor* made = type.is_mutable() ? heap_.copy_in_order(TensorView(tensor))
                                          : heap_.view(tensor, {tensor.dims, tensor.rank},
                                                       {tensor.strides, tensor.rank}, tensor.offset);
    made->flags = wanted;
    heap_.release(value);
    value = tensor_value(made);
    return true;
  }

  Heap& heap_;
  const Linker& linker_;
  std::vector<std::pair<int64_t, int64_t>>& symbols_;
};

}  // namespace

Instance::Instance(std::shared_ptr<const Program> program, InstanceOptions options)
    : program_(std::move(program)), context_(std::move(options)) {
  context_.profiling = program_->profiles();
}

Instance::~Instance() = default;

void Instance::initialize() {
  if (program_->initializer()) finish([&] { run(program_->initializer(), nullptr); });
}

const GraftValue& Instance::call(const Entry& entry, std::span<GraftValue> arguments) {
  finish([&] {
    check_arguments(entry, arguments);
    run(entry.function, arguments.data());
  });
  return result_;
}

void Instance::exchange(const Entry& entry, std::span<GraftValue> arguments, bool are_checked, Observer& observer) {
  const auto work = [&] {
    if (!are_checked) check_arguments(entry, arguments);
    for (size_t i = 0; i < arguments.size(); ++i) {
      const bool is_watched = !watched_.empty() && std::ranges::binary_search(watched_, i);
      if (arguments[i].kind != GRAFT_KIND_LIST && !is_watched) continue;
      lists_.resize(arguments.size());
      lists_[i] = is_watched ? watch_containers(heap(), arguments[i]) : retain(arguments[i]);
    }
    run(entry.function, arguments.data());
  };
  finish(work, &observer);
}

/// Drops what would otherwise keep the arguments' memory alive, and have it copied.
void Instance::end_call(Observer* observer) {
  for (const size_t index : program_->call_globals()) heap().release(elements_of(context_.global(index))[0]);
  if (observer != nullptr) {
    for (; !watched_.empty(); watched_.pop_back()) {
      const size_t index = watched_.back();
      if (index < lists_.size() && lists_[index].kind == GRAFT_KIND_LIST) note_changes(heap(), lists_[index]);
    }
    for (const GraftValue& list : lists_) heap().settle(list);
    observer->observe(result_, lists_);
    heap().release(result_);
    for (; !lists_.empty(); lists_.pop_back()) heap().release(lists_.back());
  }
  heap().end_borrows();
}

template <class Work>
void Instance::finish(const Work& work, Observer* observer) {
  // The arguments may borrow from the last result, so it goes only after they have.
  GraftValue previous = std::exchange(result_, {});
  try {
    work();
    heap().settle(result_);
    end_call(observer);
  } catch (...) {
    context_.mark(nullptr);
    context_.clear_interrupt();
    context_.stack = std::vector<GraftValue>();
    result_ = previous;
    collect();
    previous = std::exchange(result_, {});
    end_call(observer);
    heap().release(previous);
    throw;
  }
  heap().release(previous);
  // Counting alone never frees a cycle, such as a nested function that calls itself.
  if (heap().objects().bytes_in_use() > collect_at_) collect();
}

void Instance::run(Function function, GraftValue* arguments) {
  if (context_.poll() != GRAFT_OK || program_->executor().call(context_, function, arguments, result_) != GRAFT_OK) {
    throw context_.take_error();
  }
  context_.mark(nullptr);
}

void Instance::check_arguments(const Entry& entry, std::span<GraftValue> arguments) {
  Range<Node> parameters = entry.function.parameters();
  while (!parameters.empty() && parameters.back().is_token()) parameters = parameters.take(parameters.size() - 1);
  if (arguments.size() != parameters.size()) {
    refuse(text("'", entry.name, "' takes ", parameters.size(), " arguments, but got ", arguments.size()));
  }
  ArgumentFitter fitter(heap(), program_->linker(), symbols_);
  for (size_t i = 0; i < arguments.size(); ++i) {
    if (fitter.fit(arguments[i], parameters[i].type()) &&
        (entry.declared_types.empty() || fitter.fit_names(arguments[i], entry.parameter_type(i)))) {
      continue;
    }
    const Range<Attr> names = entry.function.attr("parameters").items();
    const std::string argument = i < names.size() ? text("'", names[i].string(), "'") : text(i);
    const std::string subject = entry.name.starts_with("set:") ? text("the state '", entry.name.substr(4))
                                                               : text("the argument ", argument, " of '", entry.name);
    refuse(text(subject, "' must be ", print_interface_type(entry.parameter_type(i)), fitter.remark, ", but is ",
                describe(arguments[i])),
           fitter.remark.empty() ? "" : k_separate_sizes, parameters[i].location());
  }
}

void Instance::collect() {
  std::vector<GraftValue> roots(context_.globals().begin(), context_.globals().end());
  roots.push_back(result_);
  roots.insert(roots.end(), lists_.begin(), lists_.end());
  heap().collect(roots);
  // A collection reads all slabs, however empty they are.
  collect_at_ = 2 * heap().objects().bytes_in_use() + heap().objects().bytes_in_slabs() / 4 + k_bytes_of_slack;
}

}  // namespace graft::host
