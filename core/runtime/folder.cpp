#include "core/runtime/folder.hpp"

#include <cmath>
#include <future>
#include <graft/lattice.hpp>

namespace graft::host {
namespace {

/// A result of up to this many elements or characters is small: it is folded whatever the budget.
constexpr int64_t k_small_result = 4096;
constexpr int64_t k_longest_string = 65536;
/// Each element of the program's own constants pays for this many elements of folded results. Weights often go through
/// several steps, such as a cast, a transposition and a scaling.
constexpr int64_t k_results_per_given_element = 8;
/// Past this many elements in its operands, a kernel may run long enough to pass a time limit.
constexpr int64_t k_quick_operands = 65536;
constexpr auto k_poll_interval = std::chrono::milliseconds(10);

/// The elements of its tensors and the characters of its strings, as far as the type tells.
int64_t size_of_value(Type type) {
  int64_t size = type.is_tensor() ? type.element_count().value_or(k_small_result) : 0;
  if (type.is(Kind::String) && type.value()) size = std::ssize(type.value().string());
  for (const Type child : type.children()) size += std::min(size_of_value(child), INT64_MAX - size);
  return size;
}

int64_t size_of_operands(const Application& application) {
  int64_t size = 0;
  for (const Type operand : application.operands) size += size_of_value(operand);
  return size;
}

/// A NaN that is computed must stay apart from every other, which a shared constant would not.
bool is_nan(const GraftValue& value) {
  const auto dtype = static_cast<DType>(value.dtype);
  const bool is_scalar = value.kind == GRAFT_KIND_NUMBER || value.kind == GRAFT_KIND_SCALAR;
  return is_scalar && is_float(dtype) && std::isnan(read_real(dtype, &value.as));
}

bool can_be_known(Type type) {
  return !contains(type, [](Type part) {
    return part.is_mutable() ||
           !(part.is_numeric() || part.is(Kind::String) || part.is(Kind::Tuple) || part.is_known());
  });
}

}  // namespace

/// Adds the large constants that the folder sees for the first time to the budget, times `factor`.
void Folder::account_for(Type type, int64_t factor) {
  contains(type, [&](Type part) {
    const int64_t size = part.value() ? size_of_value(part) : 0;
    if (size > k_small_result && seen_.insert(part.value()).second) budget_ += factor * size;
    return false;
  });
}

bool Folder::is_worth_folding(const Application& application) {
  if (store_.backends().empty() || !can_be_known(application.result)) return false;
  const int64_t given = size_of_operands(application);
  const auto result_has = [&](Kind kind) {
    return contains(application.result, [&](Type part) { return part.is(kind); });
  };
  if (result_has(Kind::String) && given > k_longest_string) return false;
  if (!result_has(Kind::Tensor)) return true;
  const int64_t made = size_of_value(application.result);
  if (store_.module().attr("mutable_arrays").boolean(false) || made > given + k_small_result) return false;
  for (const Type operand : application.operands) account_for(operand, k_results_per_given_element);
  return made <= std::max(budget_, k_small_result);
}

/// Only the compiling thread may poll, so another runs the kernel.
GraftStatus Folder::launch_under_limits(const GraftSite& site, const GraftValue* inputs, GraftValue& result) {
  std::future<GraftStatus> status =
      std::async(std::launch::async, [&] { return context_.launch(site, inputs, result); });
  try {
    while (status.wait_for(k_poll_interval) != std::future_status::ready) store_.poll();
  } catch (...) {
    context_.interrupt("KeyboardInterrupt");
    status.wait();
    context_.clear_interrupt();
    throw;
  }
  return status.get();
}

void Folder::fold(GraftApplication& raw) {
  const Application application = Application::from(&store_, raw);
  if ((application.result.is_known() && application.effects.empty()) || !is_worth_folding(application)) return;
  const OpenBackend& backend = store_.backends().back();
  if (backend.definition->device != nullptr) return;
  const KernelChoice choice = choose_kernel(store_, backend, application);
  if (choice.kernel == nullptr) return;
  std::vector<GraftValue> inputs;
  inputs.reserve(application.operands.size());
  for (const Type operand : application.operands) inputs.push_back(linker_.constant(operand));
  const GraftSite site = linker_.prepare(application, *choice.kernel, &backend);
  const std::unique_ptr<const GraftSite, void (*)(const GraftSite*)> unbinder(
      &site, [](const GraftSite* bound) { Linker::unbind(*bound); });
  const bool is_quick = size_of_operands(application) <= k_quick_operands;
  GraftValue value{};
  const GraftStatus status =
      is_quick ? context_.launch(site, inputs.data(), value) : launch_under_limits(site, inputs.data(), value);
  if (status == GRAFT_OK && !is_nan(value)) {
    const Type known = known_type(value, application.result);
    account_for(known, -1);
    raw.result = known.raw();
  }
  if (status == GRAFT_OK) raw.effects = 0;
  context_.heap().collect({});
  if (size_of_value(application.result) > k_small_result) context_.heap().pool().trim();
  if (status != GRAFT_OK) throw context_.take_error();
  if (!is_quick) store_.poll();
}

Type Folder::known_type(const GraftValue& value, Type declared) {
  const Module module = store_.module();
  if (value.kind != declared.info().kind || value.dtype != declared.info().dtype) {
    throw Error(ErrorKind::Contract, {}, text("a kernel's result does not have its type, ", declared));
  }
  const DType dtype = declared.dtype();
  switch (declared.kind()) {
    case Kind::String: return declared.with_value(module.literal(string_of(value)));
    case Kind::Number:
    case Kind::Scalar:
      if (is_float(dtype)) return declared.with_value(module.literal(read_real(dtype, &value.as)));
      if (dtype == DType::Bool) return declared.with_value(module.literal(read_integer(dtype, &value.as) != 0));
      return declared.with_value(module.literal(read_integer(dtype, &value.as)));
    case Kind::Tensor: {
      TensorView view(value);
      if (!view.is_contiguous()) view = TensorView(*context_.heap().copy(tensor_of(value)));
      return declared.with_dims(view.dims).with_value(
          module.bytes(view.data, static_cast<size_t>(view.count()) * size_of(dtype)));
    }
    case Kind::Tuple: {
      Types items;
      for (const GraftValue& item : elements_of(value)) items.push_back(known_type(item, declared.child(items.size())));
      return declared.with_children(items);
    }
    default: return declared;
  }
}

}  // namespace graft::host
