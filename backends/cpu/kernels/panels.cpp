#include "panels.hpp"

#include <graft/ops/quantized.hpp>

#include "compute/simd/packed_routines.hpp"
#include "compute/simd/routines.hpp"
#include "kernels.hpp"
#include "weight_cache.hpp"

namespace graft::cpu {
namespace {

Type constant_of(Module module, DType element, const Dims& dims, AlignedBytes memory) {
  const auto size = static_cast<size_t>(count_of(dims)) * size_of(element);
  const void* const data = memory.get();
  const Attr bytes = module.bytes(
      data, size, [](void* owner) { delete static_cast<AlignedBytes*>(owner); }, new AlignedBytes(std::move(memory)));
  return module.tensor_type(element, dims).with_value(bytes);
}

struct ResizedPanels {
  ResizedPanels(Type panels, Index columns, Index width) {
    const Index depth = panels.dim(1);
    const Index given = panels.dim(2);
    const auto size = static_cast<Index>(size_of(panels.dtype()));
    const Index bytes = round_up(columns, width) * depth * size;
    memory = allocate_weights(bytes);
    auto* const target = static_cast<std::byte*>(memory.get());
    std::fill_n(target, bytes, std::byte{});
    const std::byte* const source = panels.value().bytes().data();
    for (Index column = 0, count = 0; column < columns; column += count) {
      count = std::min({columns - column, given - column % given, width - column % width});
      const auto place = [&](Index row, Index step) { return ((column / step * depth + row) * step + column % step); };
      for (Index row = 0; row < depth; ++row)
        std::copy_n(source + place(row, given) * size, count * size, target + place(row, width) * size);
    }
  }

  AlignedBytes memory;
};

bool multiplies_floats(Op op) { return op.is(ops::matmul) || op.is(fused::matmul); }

Type infer_in_panels(Application& application) {
  if (application.operands.size() < 2) type_error("'cpu.in_panels' needs an input and the panels");
  Application plain = plain_application(application);
  const bool floats = multiplies_floats(plain.op);
  if (!floats && !plain.op.is(ops::integer_conv) && !plain.op.is(fused::integer_conv) &&
      !plain.op.is(ops::centered_conv))
    refuse(text("the weights of '", plain.op.name(), "' cannot be in panels"));
  application.module().infer(plain);
  const Type weights = plain.operand(1);
  const Type panels = application.operand(1);
  const auto fits = [&](DType element, Index depth, Index columns) {
    return panels.is_tensor() && panels.value() && panels.dtype() == element && panels.rank() == 3 &&
           panels.dim(1) == depth && panels.dim(2) > 0 && panels.dim(0) == divide_up(columns, panels.dim(2));
  };
  const auto fits_bytes = [&](const ByteWeights& bytes) { return fits(DType::I32, bytes.quads(), bytes.outputs); };
  const bool fits_floats = floats && weights.rank() == 2 && (dtype_set(weights.dtype()) & k_floats) != 0 &&
                           weights.element_count().value_or(0) > 0 &&
                           fits(weights.dtype(), weights.dim(0), weights.dim(1));
  if (floats ? !fits_floats : !fits_bytes(byte_weights(plain.op, weights)))
    type_error(text("the panels ", panels.without_value(), " are not constant, or do not fit weights ", weights));
  application.effects |= plain.effects;
  return plain.result;
}

Kernel prepare_in_panels(const Application& application) {
  const Application plain = plain_application(application);
  return (multiplies_floats(plain.op) ? prepare_float_product : prepare_byte_product)(plain, application.operand(1));
}

}  // namespace

ByteWeights byte_weights(Op op, Type weights) {
  const bool outputs_last = op.is(ops::centered_conv) && weights.rank() == 2;
  return {.data = weights.value() ? reinterpret_cast<const uint8_t*>(weights.value().bytes().data()) : nullptr,
          .outputs = weights.dim(outputs_last ? 1 : 0),
          .channels = weights.dim(outputs_last ? 0 : 1),
          .taps = count_of(weights.dims().subspan(2)),
          .is_signed = is_signed(weights.dtype()),
          .outputs_last = outputs_last};
}

Type float_panels(Type weights) {
  return with_float(weights.dtype(), [&]<typename T>(T) {
    const Index depth = weights.dim(0);
    const Index columns = weights.dim(1);
    const Index width = simd::product_routines<T>().panel_width;
    PackedMatrix<T> packed({reinterpret_cast<const T*>(weights.value().bytes().data()), columns}, depth, columns, 1);
    return constant_of(weights.module(), weights.dtype(), {divide_up(columns, width), depth, width},
                       std::move(packed).take());
  });
}

Type byte_panels(Op op, Type weights) {
  const ByteWeights bytes = byte_weights(op, weights);
  const Index width = simd::byte_routines().panel_width;
  return constant_of(weights.module(), DType::I32, {divide_up(bytes.outputs, width), bytes.quads(), width},
                     bytes.pack());
}

Application plain_application(const Application& packed) {
  Application plain = packed;
  plain.op = packed.module().op(fused::in_panels.operation(packed));
  plain.attrs = packed.attr("attributes");
  plain.operands[1] = packed.attr("weights").type();
  return plain;
}

std::shared_ptr<const void> panels_of_width(Type panels, Index columns, Index width) {
  static WeightCache<ResizedPanels> cache;
  const void* const data = panels.value().bytes().data();
  if (panels.dim(2) == width) return {std::shared_ptr<const void>(), data};
  const auto resized = cache.find_or_make(data, {panels.dim(1), columns}, panels, columns, width);
  return {resized, resized->memory.get()};
}

void add_panel_kernels(const Backend& backend) {
  backend.plugin().add_op(fused::in_panels, {.infer = infer_in_panels});
  backend.add_kernel({.operation = fused::in_panels, .prepare = prepare_in_panels});
}

}  // namespace graft::cpu
