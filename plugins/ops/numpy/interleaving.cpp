// The kernels of graft/ops/interleaving.hpp.
#include <graft/ops/interleaving.hpp>
#include <numeric>

#include "memory_order.hpp"

namespace graft::numpy {
namespace {

Type infer_part(Application& application) {
  const Type part = application.operand(0);
  const auto is_like_part = [&](Type other) { return other.is_tensor() && other.dtype() == part.dtype(); };
  bool fits = part.is_tensor() && (part.dtype() == DType::F32 || part.dtype() == DType::F64);
  if (application.operands.size() > 1) {
    const Type others = application.operand(1);
    const size_t count = application.op.name() == ops::np::beside ? 2 : 1;
    fits = fits && others.is(Kind::Tuple) && others.children().size() >= count &&
           std::ranges::all_of(others.children().take(count), is_like_part);
  }
  if (!fits) type_error("expected the parts of a complex array");
  if (part.is_mutable()) application.effects |= effect::read | effect::allocate;
  return part.without_value();
}

bool lie_interleaved(const TensorView& real, const TensorView& imag) {
  return imag.data == real.at(1) && std::ranges::equal(real.strides, imag.strides);
}

/// Those of a dense array of pairs, whose axes have the same order in memory as the model's.
Dims strides_of_pairs(const TensorView& model) {
  std::vector<size_t> axes(model.rank());
  std::iota(axes.rbegin(), axes.rend(), size_t{0});
  std::ranges::stable_sort(axes, {}, [&](size_t axis) { return std::abs(model.strides[axis]); });
  Dims strides(model.rank());
  int64_t step = 2;
  for (const size_t axis : axes) strides[axis] = std::exchange(step, step * std::max<int64_t>(model.dims[axis], 1));
  return strides;
}

template <class Part>
void copy_pairs(Part* pairs, const Dims& strides, const TensorView& real, const TensorView& imag, size_t axis,
                int64_t real_at, int64_t imag_at) {
  const bool is_single = real.rank() == 0;
  const int64_t count = is_single ? 1 : real.dims[axis];
  const auto [step, real_step, imag_step] =
      is_single ? std::array<int64_t, 3>() : std::array{strides[axis], real.strides[axis], imag.strides[axis]};
  if (axis + 1 < real.rank()) {
    for (int64_t i = 0; i < count; ++i)
      copy_pairs(pairs + i * step, strides, real, imag, axis + 1, real_at + i * real_step, imag_at + i * imag_step);
    return;
  }
  const auto* reals = static_cast<const Part*>(real.at(real_at));
  const auto* imags = static_cast<const Part*>(imag.at(imag_at));
  for (int64_t i = 0; i < count; ++i) {
    pairs[i * step] = reals[i * real_step];
    pairs[i * step + 1] = imags[i * imag_step];
  }
}

void run_interleave(Launch& launch) {
  const GraftValue& given = launch.input(0);
  const std::span<const GraftValue> others = elements_of(launch.input(1));
  const TensorView real(given);
  const TensorView imag(others[0]);
  if (!std::ranges::equal(real.dims, imag.dims)) raise_error("ValueError", "the parts differ in their shapes");
  const auto is_viewed = [&](const GraftValue& other) {
    return other.kind == GRAFT_KIND_TENSOR && tensor_of(other).buffer == tensor_of(given).buffer;
  };
  if (std::ranges::any_of(others.subspan(1), is_viewed) || (real.count() > 0 && lie_interleaved(real, imag)))
    return launch.set_result(retain(given));
  // The operand of a view may still be on a device.
  Launch::check(launch.runtime().to_host(launch.context(), &given));
  const GraftValue pairs = launch.hold(launch.new_tensor(real.dtype, Dims{real.count(), 2}));
  tensor_of(pairs).flags |= GRAFT_TENSOR_MUTABLE;
  const Dims strides = strides_of_pairs(real);
  if (real.count() > 0 && real.dtype == DType::F32)
    copy_pairs(static_cast<float*>(TensorView(pairs).data), strides, real, imag, 0, 0, 0);
  if (real.count() > 0 && real.dtype == DType::F64)
    copy_pairs(static_cast<double*>(TensorView(pairs).data), strides, real, imag, 0, 0, 0);
  launch.set_result(launch.new_view(pairs, real.dims, strides));
}

void run_beside(Launch& launch) {
  const std::span<const GraftValue> reals = elements_of(launch.input(1));
  if (tensor_of(reals[0]).buffer == tensor_of(reals[1]).buffer) return launch.set_result(retain(launch.input(0)));
  const TensorView placed(reals[1]);
  launch.set_result(launch.new_view(reals[1], placed.dims, placed.strides, placed.count() > 0 ? 1 : 0));
}

void run_contiguous_part(Launch& launch) {
  const GraftValue& part = launch.input(0);
  if (is_dense_part(TensorView(part), false)) return launch.set_result(retain(part));
  GraftTensor* copy = Launch::checked(launch.runtime().tensor_copy(launch.context(), &tensor_of(part)));
  copy->flags |= GRAFT_TENSOR_MUTABLE;
  launch.set_result(tensor_value(copy));
}

}  // namespace

bool is_dense_part(const TensorView& part, bool is_column_major) {
  int64_t expected = 2;
  for (size_t place = 0; place < part.rank(); ++place) {
    const size_t axis = is_column_major ? place : part.rank() - 1 - place;
    if (part.dims[axis] != 1 && part.strides[axis] != expected) return false;
    expected *= part.dims[axis];
  }
  return true;
}

void add_interleaving(const Backend& reference) {
  const auto add = [&](const OpDeclaration& op, void (*run)(Launch&)) {
    reference.plugin().add_op(op, {.flags = GRAFT_OP_VIEW, .infer = infer_part});
    reference.add_kernel({.operation = op, .run = run});
  };
  add(ops::np::interleave, run_interleave);
  add(ops::np::beside, run_beside);
  add(ops::np::contiguous_part, run_contiguous_part);
}

}  // namespace graft::numpy
