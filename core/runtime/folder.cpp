#include "core/runtime/folder.hpp"

#include <graft/lattice.hpp>

namespace graft::host {
namespace {

/// A result may always have this many elements; a larger one must not be larger than its operands.
constexpr int64_t k_small_result = 4096;

int64_t count_elements(Type type) {
  int64_t count = type.is_tensor() ? type.element_count().value_or(k_small_result) : 0;
  for (const Type child : type.children()) count += std::min(count_elements(child), INT64_MAX - count);
  return count;
}

bool can_be_known(Type type) {
  return !contains(type, [](Type part) {
    return part.is_mutable() ||
           !(part.is_numeric() || part.is(Kind::String) || part.is(Kind::Tuple) || part.is_known());
  });
}

}  // namespace

bool Folder::is_worth_folding(const Application& application) {
  if (store_.backends().empty() || !can_be_known(application.result)) return false;
  if (!contains(application.result, [](Type part) { return part.is_tensor(); })) return true;
  int64_t given = 0;
  for (const Type operand : application.operands) given += count_elements(operand);
  return !store_.module().attr("mutable_arrays").boolean(false) &&
         count_elements(application.result) <= given + k_small_result;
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
  GraftValue value{};
  const GraftStatus status = context_.launch(site, inputs.data(), value);
  Linker::unbind(site);
  if (status == GRAFT_OK) {
    raw.result = known_type(value, application.result).raw();
    raw.effects = 0;
  }
  context_.heap().collect({});
  if (count_elements(application.result) > k_small_result) context_.heap().pool().trim();
  if (status != GRAFT_OK) throw context_.take_error();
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
