// Writes and launches the kernel around a formula. For `x + y` on long rows it is, in short:
//
//   kernel void run(global const float* x0, global const float* x1, global float* output, Arguments arguments) {
//     long index = get_global_id(0);
//     long o0 = arguments.offsets[0] + index, o1 = ..., o2 = ...;
//     float v0 = x0[o0], v1 = x1[o1], v2 = v0 + v1;
//     output[o2] = v2;
//   }
//
// Sizes and strides are arguments. Only the number of axes, and for large work the inner steps, are compiled in.
#include "generator.hpp"

#include <graft/lattice.hpp>
#include <graft/ops.hpp>

#include <atomic>

namespace graft::opencl {
namespace {

/// Below this many elements, sharing a compiled kernel is worth more than a fast one.
constexpr int64_t k_large_work = 4096;
constexpr int64_t k_long_row = 32;
/// The most elements that one work item reduces.
constexpr int64_t k_longest_chain = 1024;

constexpr const char* k_prelude =
    "#pragma OPENCL FP_CONTRACT OFF\n"
    "#ifdef cl_khr_fp64\n#pragma OPENCL EXTENSION cl_khr_fp64 : enable\n#endif\n"
    "float widen_half(ushort bits) { return vload_half(0, (const half*)&bits); }\n";

struct Axis {
  int64_t size = 1;
  std::array<int64_t, k_most_tensors + 1> strides{};  // of the formula's tensors, and then of the output
};

/// The reduced axes or the others, innermost first. Neighbours that every tensor walks evenly become one.
std::vector<Axis> merged_axes(const Work& work, bool reduced) {
  std::vector<Axis> axes;
  for (size_t axis = work.dims.size(); axis-- > 0;) {
    if (has_axis(work.reduced, axis) != reduced || work.dims[axis] == 1) continue;
    Axis outer{work.dims[axis]};
    bool even = !axes.empty();
    for (size_t i = 0; i <= work.tensors.size(); ++i) {
      outer.strides.at(i) = (i < work.tensors.size() ? work.tensors[i] : work.output).strides[axis];
      even = even && outer.strides[i] == axes.back().strides[i] * axes.back().size;
    }
    if (even) {
      axes.back().size *= outer.size;
    } else {
      axes.push_back(outer);
    }
  }
  return axes;
}

int64_t product_of(const std::vector<Axis>& axes) {
  int64_t count = 1;
  for (const Axis& axis : axes) count *= axis.size;
  return count;
}

int64_t divide_up(int64_t a, int64_t b) { return (a + b - 1) / b; }

/// Statements that take the indices along some axes out of `rest`, and move the offsets `o<i>` by them.
std::string advance(size_t first, size_t end, size_t tensor_count, bool keep_rest) {
  std::string code;
  for (size_t axis = first; axis < end; ++axis) {
    const std::string size = text("arguments.dims[", axis, ']');
    code += axis + 1 == end && !keep_rest ? "  index = rest;\n"
                                          : text("  index = rest % ", size, "; rest /= ", size, ";\n");
    for (size_t i = 0; i < tensor_count; ++i)
      code += text("  o", i, " += index * arguments.strides[", axis, "][", i, "];\n");
  }
  return code;
}

std::string identity_of(std::string_view combine, DType dtype) {
  if (combine == ops::add || combine == ops::multiply) return combine == ops::add ? "0" : "1";
  const bool lowest = combine == ops::maximum;
  if (is_float(dtype)) return lowest ? "-INFINITY" : "INFINITY";
  if (!is_signed(dtype)) return lowest ? "0" : "-1";
  return text(lowest ? "LONG_MIN" : "LONG_MAX", " >> ", 64 - 8 * size_of(dtype));
}

uint64_t next_id() {
  static std::atomic<uint64_t> count = 0;
  return ++count;
}

DType accumulator_of(DType dtype) { return dtype == DType::F16 ? DType::F32 : dtype; }

Formula formula_of(Formula::Value (Formula::*leaf)(DType), DType dtype) {
  Formula formula;
  (formula.*leaf)(dtype);
  return formula;
}

DType bits_of(DType dtype) {
  switch (size_of(dtype)) {
    case 1: return DType::U8;
    case 2: return DType::U16;
    case 4: return DType::U32;
    default: return DType::U64;
  }
}

}  // namespace

/// What is compiled into a kernel.
struct Generator::Variant {
  uint8_t kept_axes = 0;
  uint8_t reduced_axes = 0;
  /// The innermost axis is the first dimension of the grid, and the two sets below tell the tensors' steps along it.
  uint16_t by_rows = 0;
  uint16_t unit_steps = 0;
  uint16_t zero_steps = 0;

  /// Adds axes of size 1 to small work, so that most of it has one variant.
  Variant(std::vector<Axis>& kept, std::vector<Axis>& reduced, bool reduces) {
    const bool small = product_of(kept) * product_of(reduced) < k_large_work && kept.size() <= 4 && reduced.size() <= 2;
    kept.resize(small ? 4 : std::max<size_t>(kept.size(), 1));
    if (reduces) reduced.resize(small ? 2 : std::max<size_t>(reduced.size(), 1));
    kept_axes = static_cast<uint8_t>(kept.size());
    reduced_axes = static_cast<uint8_t>(reduced.size());
    by_rows = !small && !reduces && kept[0].size >= k_long_row ? 1 : 0;
    for (size_t i = 0; by_rows != 0 && i < kept[0].strides.size(); ++i) {
      if (kept[0].strides[i] == 1) unit_steps |= 1U << i;
      if (kept[0].strides[i] == 0) zero_steps |= 1U << i;
    }
  }

  std::string step(size_t tensor) const {
    if (by_rows == 0 || has_axis(zero_steps, tensor)) return "0";
    return has_axis(unit_steps, tensor) ? "1" : text("arguments.strides[0][", tensor, ']');
  }
};

Generator::Generator(Formula formula, DType output, std::string_view combine)
    : id_(next_id()), formula_(std::move(formula)), output_(output), combine_(combine) {}

std::string Generator::signature(const Variant& variant) const {
  const size_t axes = variant.kept_axes + variant.reduced_axes;
  const size_t count = formula_.tensors().size() + 1;
  std::string code =
      text("typedef struct {\n  long items, length, chain, part_stride, offsets[", count, "], dims[", axes,
           "], strides[", axes, "][", count, "], scalars[", formula_.scalar_count() + 1, "];\n} Arguments;\n",
           "kernel __attribute__((reqd_work_group_size(GROUP_SIZE, 1, 1))) void run(");
  for (size_t i = 0; i + 1 < count; ++i) {
    const DType dtype = formula_.tensors()[i];
    if (dtype != DType::Invalid) code += text("global const ", storage_type(dtype), "* restrict x", i, ", ");
  }
  return text(code, "global ", storage_type(output_), "* restrict output, Arguments arguments)");
}

/// On entry `rest` is the part. It leaves the result in `total`.
std::string Generator::reduction_loop(const Variant& variant) const {
  const size_t count = formula_.tensors().size();
  const Formula::Value total{"total", accumulator_of(formula_.result().dtype)};
  std::string code = text("  o", count, " += rest * arguments.part_stride;\n  ", variable_type(total.dtype),
                          " total = ", identity_of(combine_, total.dtype), ";\n");
  std::string offsets;
  for (size_t i = 0; i < count; ++i) {
    code += text("  const long start", i, " = o", i, ";\n");
    offsets += text("  o", i, " = start", i, ";\n");
  }
  return text(code, "  const long end = min(arguments.length, (rest + 1) * arguments.chain);\n",
              "  for (long next = rest * arguments.chain; next < end; ++next) {\n  rest = next;\n", offsets,
              advance(variant.kept_axes, variant.kept_axes + variant.reduced_axes, count, false), formula_.statements(),
              Formula::assignment(total, combine_, {total, {formula_.result().name, total.dtype}}), "  }\n");
}

std::string Generator::source(const Variant& variant) const {
  const size_t output = formula_.tensors().size();
  const bool reduces = !combine_.empty();
  std::string code =
      text(k_prelude, signature(variant), " {\n  long index = get_global_id(0);\n",
           "  if (index >= arguments.items) return;\n  long rest = get_global_id(", variant.by_rows, ");\n");
  for (size_t i = 0; i <= output; ++i) {
    code += text("  long o", i, " = arguments.offsets[", i, "] + index * ", variant.step(i), ";\n");
  }
  code += advance(variant.by_rows, variant.kept_axes, output + 1, reduces);
  code += reduces ? reduction_loop(variant) : formula_.statements();
  const std::string value = reduces ? "total" : formula_.result().name;
  if (output_ == DType::F16) return text(code, "  vstore_half_rte(", value, ", o", output, ", output);\n}\n");
  return text(code, "  output[o", output, "] = ", value, output_ == DType::Bool ? " != 0" : "", ";\n}\n");
}

void Generator::run(const Launch& launch, const Work& work, int64_t parts, int64_t part_stride) const {
  std::vector<Axis> axes = merged_axes(work, false);
  std::vector<Axis> reduced = merged_axes(work, true);
  const int64_t count = product_of(axes) * parts;
  const int64_t length = product_of(reduced);
  if (count == 0) return;
  const Variant variant(axes, reduced, !combine_.empty());
  const int64_t items = variant.by_rows != 0 ? axes[0].size : count;
  axes.insert(axes.end(), reduced.begin(), reduced.end());

  std::vector<int64_t> arguments{items, length, divide_up(length, parts), part_stride};
  for (const Operand& tensor : work.tensors) arguments.push_back(tensor.offset);
  arguments.push_back(work.output.offset);
  for (const Axis& axis : axes) arguments.push_back(axis.size);
  for (const Axis& axis : axes)
    arguments.insert(arguments.end(), axis.strides.data(), &axis.strides[work.tensors.size()] + 1);
  arguments.insert(arguments.end(), work.scalars.begin(), work.scalars.end());
  arguments.push_back(0);  // C has no empty arrays, so there is one scalar to spare.

  auto& queue = queue_of<ClQueue>(launch);
  cl_kernel kernel = queue.kernel(id_, std::bit_cast<uint64_t>(variant), [&] { return source(variant); });
  cl_uint position = 0;
  const auto pass = [&](const void* data, size_t size) {
    check(clSetKernelArg(kernel, position++, size, data), "clSetKernelArg");
  };
  for (const Operand& tensor : work.tensors) {
    if (tensor.memory != nullptr) pass(static_cast<const void*>(&tensor.memory), sizeof(cl_mem));
  }
  pass(static_cast<const void*>(&work.output.memory), sizeof(cl_mem));
  pass(arguments.data(), arguments.size() * sizeof(int64_t));
  const size_t group_size = queue.device().group_size();
  const auto groups = static_cast<size_t>(divide_up(items, static_cast<int64_t>(group_size)));
  const std::array grid{groups * group_size, static_cast<size_t>(count / items)};
  const std::array group{group_size, size_t{1}};
  check(clEnqueueNDRangeKernel(queue.commands(launch.raw().stream), kernel, 2, nullptr, grid.data(), group.data(), 0,
                               nullptr, nullptr),
        "clEnqueueNDRangeKernel");
}

Reduction::Reduction(const Formula& formula, std::string_view combine, DType result)
    : result_(result),
      partial_(accumulator_of(result_)),
      first_(stage_for(formula, combine)),
      later_(stage_for(formula_of(&Formula::load, partial_), combine)) {}

Reduction::Stage Reduction::stage_for(const Formula& formula, std::string_view combine) const {
  return {{formula, result_, combine}, {formula, partial_, combine}};
}

void Reduction::run(Launch& launch, Work work, const DeviceTensor& result) const {
  const int64_t outputs = count_of(result.dims);
  if (outputs == 0) return;
  for (const Stage* stage = &first_;; stage = &later_) {
    Extents kept = work.dims;
    for (size_t axis = 0; axis < kept.size(); ++axis) kept[axis] = has_axis(work.reduced, axis) ? 1 : kept[axis];
    work.output = {result.memory, 0, broadcast_strides(kept, row_major_strides(kept), work.dims)};
    const int64_t parts = divide_up(count_of(work.dims) / outputs, k_longest_chain);
    if (parts <= 1) return stage->to_result.run(launch, work);
    const std::array dims{parts, outputs};
    const GraftValue partials = launch.hold(launch.new_tensor(partial_, dims));
    work.output.memory = device_create(launch, partials).memory;
    stage->to_partials.run(launch, work, parts, outputs);
    work = {Extents(dims), {Operand::of(device_read(launch, partials), dims)}, {}, {}, 1};
  }
}

Mover::Mover(DType dtype)
    : copy_(formula_of(&Formula::load, bits_of(dtype)), bits_of(dtype)),
      fill_(formula_of(&Formula::scalar, bits_of(dtype)), bits_of(dtype)) {}

void Mover::assign(const Launch& launch, const GraftValue& from, const DeviceTensor& to) const {
  const Operand output = Operand::of(to, to.dims);
  if (!is_object(from)) return fill_.run(launch, {Extents(to.dims), {}, {from.as.integer}, output});
  copy_.run(launch, {Extents(to.dims), {Operand::of(device_read(launch, from), to.dims)}, {}, output});
}

GraftValue Mover::temporary_copy(Launch& launch, const GraftValue& tensor) const {
  const GraftValue copy = launch.hold(launch.new_tensor(static_cast<DType>(tensor.dtype), sizes_of(tensor)));
  assign(launch, tensor, device_create(launch, copy));
  return copy;
}

const char* tensor_objection(const Device& device, const Application& application) {
  constexpr int64_t k_longest_shape = GRAFT_MAX_RANK;
  const auto anywhere = [&](const auto& test) {
    const auto holds = [&](Type type) { return contains(type, test); };
    return holds(application.result) || std::any_of(application.operands.begin(), application.operands.end(), holds);
  };
  const auto is_data = [](Type type) {
    return type.is_tensor() &&
           (is_float(type.dtype()) || type.rank() > 1 || type.element_count().value_or(INT64_MAX) > k_longest_shape);
  };
  if (!anywhere([](Type type) { return type.is_tensor(); })) return "scalars stay on the host";
  if (!anywhere(is_data)) return "short integer vectors are mostly shapes, which the host reads";
  if (anywhere([](Type type) { return type.rank() > k_most_axes; })) return "its kernels take at most 8 axes";
  if (!static_cast<const ClDevice&>(device).has_f64() &&
      anywhere([](Type type) { return type.is_numeric() && type.dtype() == DType::F64; })) {
    return "the device does not compute in f64";
  }
  return nullptr;
}

}  // namespace graft::opencl
