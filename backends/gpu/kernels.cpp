// The kernels of a GPU backend, apart from the matrix product. They check on the host all that can fail, so that an
// error keeps its place in the program although the device runs later.
#include <graft/ops.hpp>
#include <graft/ops/reduction_kinds.hpp>

#include "generator.hpp"
#include "steps.hpp"

namespace graft::gpu {
namespace {

// Elementwise operations, gathers and reductions

/// A tensor that a formula reads: an input, or what a gather takes from one.
struct Source {
  size_t input = 0;
  std::optional<size_t> indices;
  size_t axis = 0;
  bool per_element = false;
};

/// The shape of a source, and how the input and the indices lie in it.
struct Placement {
  Extents dims;
  Extents strides;
  Extents index_strides;
};

void check_indices(const TensorView& indices, int64_t size, size_t axis) {
  for (Rows rows(indices.dims, {indices.strides}); rows; ++rows) {
    for (int64_t i = 0; i < rows.length(); ++i) {
      const int64_t index = read_integer(indices.dtype, indices.at(rows.offset(0) + i * rows.step(0)));
      normalize_index(index < 0 && indices.dtype == DType::U64 ? INT64_MAX : index, size, axis);
    }
  }
}

/// `outer` with the one at `axis` replaced by all of `inner`.
Extents spliced(Sizes outer, size_t axis, Sizes inner) {
  Extents values(outer.first(axis));
  values.append(inner);
  values.append(outer.subspan(axis + 1));
  return values;
}

Placement lay_out(const Launch& launch, const Source& source) {
  const Sizes dims = sizes_of(launch.input(source.input));
  const Sizes strides = strides_of(launch.input(source.input));
  if (!source.indices) return {Extents(dims), Extents(strides), {}};
  const TensorView indices(on_host(launch, launch.input(*source.indices)));
  const size_t axis = source.axis;
  check_indices(indices, dims[axis], axis);
  if (!source.per_element) {
    return {spliced(dims, axis, indices.dims), spliced(strides, axis, Extents(indices.rank(), 0)),
            spliced(Extents(dims.size(), 0), axis, indices.strides)};
  }
  for (size_t other = 0; other < dims.size(); ++other) {
    if (other != axis && indices.dims[other] > dims[other]) {
      raise_error("IndexError",
                  text("indices of shape ", shape_text(indices.dims), " exceed an array of shape ", shape_text(dims)));
    }
  }
  return {Extents(indices.dims), spliced(strides, axis, Extents(1, 0)), Extents(indices.strides)};
}

/// A formula made from steps, and where its tensors and scalars come from.
class Computation {
 public:
  Computation(const Device& device, const Application& application)
      : Computation(static_cast<const GpuDevice&>(device).steps_of(application), application.operands.size()) {}

  Computation(const std::vector<Step>& steps, size_t input_count) : values_(input_count) {
    if (!is_well_formed(steps, input_count)) objection = "its kernels do not take these steps together";
    for (const Step& step : steps) {
      if (objection == nullptr) add(step);
    }
    if (formula.tensors().size() > k_most_tensors || formula.scalar_count() > k_most_scalars)
      objection = "it has too many inputs";
  }

  /// Checks the inputs and brings them to the device. The output is left to the caller.
  Work bind(const Launch& launch) const {
    Work work;
    std::vector<Placement> placements;
    try {
      for (const Source& source : sources_)
        work.dims = broadcast_sizes(work.dims, placements.emplace_back(lay_out(launch, source)).dims);
    } catch (const Error&) {
      fail_at_first_step(launch);
      throw;
    }
    for (size_t i = 0; i < sources_.size(); ++i) {
      const auto add_tensor = [&](size_t input, Sizes strides) {
        const DeviceTensor tensor = device_read(launch, launch.input(input));
        work.tensors.push_back(
            {tensor.memory, tensor.offset, broadcast_strides(placements[i].dims, strides, work.dims)});
      };
      if (sources_[i].indices) add_tensor(*sources_[i].indices, placements[i].index_strides);
      add_tensor(sources_[i].input, placements[i].strides);
    }
    for (const Source& scalar : scalars_) {
      const GraftValue& value = launch.input(scalar.input);
      work.scalars.push_back(scalar.indices ? sizes_of(value)[scalar.axis] : value.as.integer);
      if (scalar.indices) work.scalars.push_back(strides_of(value)[scalar.axis]);
    }
    return work;
  }

  Formula formula;
  const char* objection = nullptr;
  std::optional<Step> reduction;

 private:
  /// What a step checks: its gather, or that its operands broadcast.
  struct Check {
    std::vector<int64_t> operands;
    std::optional<Source> gather;
    GraftLocation location;
  };

  /// Goes through the steps one by one, for the error that the program would have without fusion, and its place.
  void fail_at_first_step(const Launch& launch) const {
    std::vector<Extents> shapes;
    for (const GraftValue& input : launch.inputs()) shapes.emplace_back(sizes_of(input));
    for (const Check& check : checks_) {
      try {
        Extents dims = check.gather ? lay_out(launch, *check.gather).dims : Extents();
        for (const int64_t operand : check.operands) dims = broadcast_sizes(dims, shapes[static_cast<size_t>(operand)]);
        shapes.push_back(dims);
      } catch (Error& error) {
        error.location = check.location;
        throw;
      }
    }
  }

  void add(const Step& step) {
    const Application& application = step.application;
    const auto is_brain = [](Type type) { return type.dtype() == DType::BF16; };
    if (std::any_of(application.operands.begin(), application.operands.end(), is_brain)) {
      objection = "its kernels do not take bf16";
    } else if (!application.result.is_tensor() || !application.operand(0).is_numeric()) {
      objection = "scalars stay on the host";
    } else if (application.op.is(ops::reduce)) {
      value_of(step, 0);
      reduction = step;
    } else if (is_gather(application.op)) {
      add_gather(step);
    } else if (!Formula::has(application.op.name(), application.operands.back().dtype(), application.result.dtype())) {
      objection = "it has no formula for this element type";
    } else {
      std::vector<Formula::Value> operands;
      for (size_t i = 0; i < step.operands.size(); ++i) operands.push_back(value_of(step, i));
      values_.push_back(formula.apply(application.op.name(), operands, application.result.dtype()));
      checks_.push_back({step.operands, std::nullopt, step.location});
    }
  }

  void add_gather(const Step& step) {
    const Type x = step.application.operand(0);
    const Type indices = step.application.operand(1);
    const auto axis = known_int(step.application.operand(2));
    if (!axis || !indices.is_tensor()) {
      objection = "its gather needs a known axis and a tensor of indices";
      return;
    }
    sources_.push_back({static_cast<size_t>(step.operands[0]), step.operands[1], normalize_axis(*axis, x.rank()),
                        !step.application.op.is(ops::gather)});
    scalars_.push_back(sources_.back());
    checks_.push_back({{}, sources_.back(), step.location});
    values_.push_back(formula.gather(x.dtype(), formula.load(indices.dtype())));
  }

  /// An input is loaded on its first use.
  Formula::Value value_of(const Step& step, size_t operand) {
    const auto position = static_cast<size_t>(step.operands[operand]);
    const Type type = step.application.operand(operand);
    if (values_[position].name.empty()) {
      (type.is_tensor() ? sources_ : scalars_).push_back({position});
      values_[position] = type.is_tensor() ? formula.load(type.dtype()) : formula.scalar(type.dtype());
    }
    return values_[position];
  }

  std::vector<Formula::Value> values_;
  std::vector<Source> sources_;
  std::vector<Source> scalars_;  // scalar inputs, and gathers for their size and stride
  std::vector<Check> checks_;
};

Kernel prepare_reduction(Device& device, Computation computation) {
  const Step step = *std::exchange(computation.reduction, std::nullopt);
  const std::string_view kind = ops::reduce.kind(step.application);
  const Reduction reduction(device, computation.formula, combining_op(kind), step.application.result.dtype());
  return [computation = std::move(computation), reduction, may_be_empty = has_identity(kind), location = step.location,
          axes = static_cast<size_t>(step.operands[1]),
          keep = step.application.attr("keepdims").boolean(false)](Launch& launch) {
    Work work = computation.bind(launch);
    work.reduced = axis_set(extents_of(on_host(launch, launch.input(axes))), work.dims.size());
    Extents dims;
    for (size_t axis = 0; axis < work.dims.size(); ++axis) {
      const bool reduced = has_axis(work.reduced, axis);
      if (reduced && work.dims[axis] == 0 && !may_be_empty) {
        throw Error(ErrorKind::Raised, "ValueError", "zero-size array to a reduction operation which has no identity",
                    {}, location);
      }
      if (!reduced || keep) dims.push_back(reduced ? 1 : work.dims[axis]);
    }
    reduction.run(launch, std::move(work), device_result(launch, dims));
  };
}

Kernel prepare_computation(Device& device, const Application& application) {
  Computation computation(device, application);
  if (computation.reduction) return prepare_reduction(device, std::move(computation));
  const Generator generator(device, computation.formula, application.result.dtype());
  return [computation = std::move(computation), generator](Launch& launch) {
    Work work = computation.bind(launch);
    work.output = Operand::of(device_result(launch, work.dims), work.dims);
    generator.run(launch, work);
  };
}

const char* computation_objection(Device& device, const Application& application) {
  if (const char* objection = tensor_objection(device, application)) return objection;
  const auto& gpu = static_cast<const GpuDevice&>(device);
  for (const Step& step : gpu.steps_of(application)) {
    if (const char* objection = gpu.arithmetic_objection(step.application)) return objection;
  }
  return Computation(device, application).objection;
}

/// The elements of the shape to which all inputs would broadcast.
int64_t computation_work(const GraftValue* inputs, size_t count) {
  Extents reversed(GRAFT_MAX_RANK, 1);
  for (const GraftValue& input : std::span(inputs, count)) {
    const Sizes dims = sizes_of(input);
    for (size_t back = 0; back < dims.size(); ++back)
      reversed[back] = std::max(reversed[back], dims[dims.size() - 1 - back]);
  }
  return count_of(reversed);
}

Kernel prepare_iota(Device& device, const Application& /*application*/) {
  Formula formula;
  formula.position();
  return [generator = Generator(device, formula, DType::I64)](Launch& launch) {
    const Extents dims(1, std::max<int64_t>(int_of(launch.input(0)), 0));
    generator.run(launch, {dims, {{nullptr, 0, Extents(1, 1)}}, {}, Operand::of(device_result(launch, dims), dims)});
  };
}

// Moving elements

DeviceTensor window(const DeviceTensor& whole, Sizes dims, Sizes strides, int64_t offset = 0) {
  return {whole.dtype, whole.memory, whole.offset + offset, dims, strides};
}

void run_copy(Launch& launch, const Mover& mover) {
  mover.assign(launch, launch.input(0), device_result(launch, sizes_of(launch.input(0))));
}

const GraftValue& single_input(const Launch& launch, size_t index) {
  if (count_of(sizes_of(launch.input(index))) != 1)
    raise_error("ValueError", "can only convert an array of size 1 to a scalar");
  return launch.input(index);
}

void run_full(Launch& launch, const Mover& mover) {
  const GraftValue& value = single_input(launch, 1);
  mover.assign(launch, value, device_result(launch, extents_of(launch.input(0))));
}

void run_reshape(Launch& launch, const Mover& mover) {
  const GraftValue& x = launch.input(0);
  const Extents dims = reshaped_sizes(extents_of(launch.input(1)), count_of(sizes_of(x)));
  if (const auto strides = reshaped_strides(sizes_of(x), strides_of(x), dims); strides && is_object(x)) {
    return launch.set_result(launch.new_view(x, dims, *strides));
  }
  mover.assign(launch, x, window(device_result(launch, dims), sizes_of(x), row_major_strides(sizes_of(x))));
  if (is_object(x)) tensor_of(launch.raw().result).flags |= tensor_of(x).flags & GRAFT_TENSOR_MUTABLE;
}

template <bool Stacks>
void run_join(Launch& launch, const Mover& mover) {
  const std::span<const GraftValue> parts = elements_of(launch.input(0));
  const auto [axis, dims] = joined_sizes(parts, int_of(launch.input(1)), Stacks);
  const DeviceTensor result = device_result(launch, dims);
  Extents strides(result.strides);
  if (Stacks) strides.erase(axis);
  int64_t position = 0;
  for (const GraftValue& part : parts) {
    mover.assign(launch, part, window(result, sizes_of(part), strides, position * result.strides[axis]));
    position += Stacks ? 1 : sizes_of(part)[axis];
  }
}

void run_pad(Launch& launch, const Mover& mover) {
  const GraftValue& x = launch.input(0);
  const GraftValue& value = single_input(launch, 3);
  const Padding padding(sizes_of(x), strides_of(x), extents_of(launch.input(1)), extents_of(launch.input(2)));
  const DeviceTensor result = device_result(launch, padding.dims);
  mover.assign(launch, value, result);
  const GraftValue kept = is_object(x) ? launch.hold(launch.new_view(x, padding.kept, strides_of(x), padding.from)) : x;
  mover.assign(launch, kept, window(result, padding.kept, result.strides, padding.to));
}

void run_write(Launch& launch, const Mover& mover) {
  const DeviceTensor target = device_update(launch, launch.input(0));
  const GraftValue& values = launch.input(1);
  const bool overlaps = is_object(values) && device_read(launch, values).memory == target.memory;
  mover.assign(launch, overlaps ? mover.temporary_copy(launch, values) : values, target);
}

int64_t elements_of_first(const GraftValue* inputs, size_t /*count*/) { return count_of(sizes_of(inputs[0])); }
int64_t elements_of_shape(const GraftValue* inputs, size_t /*count*/) { return count_of(extents_of(inputs[0])); }

int64_t elements_of_parts(const GraftValue* inputs, size_t /*count*/) {
  int64_t total = 0;
  for (const GraftValue& part : elements_of(inputs[0])) total += std::min(count_of(sizes_of(part)), INT64_MAX - total);
  return total;
}

struct Move {
  OpName operation;
  void (*run)(Launch&, const Mover&);
  uint64_t host_inputs = 0;
  int64_t (*work)(const GraftValue*, size_t) = elements_of_first;
};

constexpr Move k_moves[] = {
    {ops::copy, run_copy},
    {ops::to_tensor, run_copy},
    {ops::full, run_full, 0b1, elements_of_shape},
    {ops::reshape, run_reshape, 0b10},
    {ops::concat, run_join<false>, 0b10, elements_of_parts},
    {ops::stack, run_join<true>, 0b10, elements_of_parts},
    {ops::pad, run_pad, 0b110},
    {ops::write, run_write},
};

/// Only the condition comes back to the host. On the host, the guarded value would too.
Kernel prepare_check(Device& /*device*/, const Application& application) {
  return [error = std::string(application.attr("error").string("ValueError")),
          message = std::string(application.attr("message").string(""))](Launch& launch) {
    const TensorView condition = launch.contiguous(1);
    const std::span flags(condition.as<const uint8_t>(), static_cast<size_t>(condition.count()));
    if (std::find(flags.begin(), flags.end(), 0) != flags.end()) raise_error(error, message);
    launch.set_result(retain(launch.input(0)));
  };
}

}  // namespace

bool fits_one_kernel(const std::vector<Step>& steps, size_t input_count) {
  return Computation(steps, input_count).objection == nullptr;
}

void add_computation(const DeviceBackend& backend, OpName operation) {
  backend.add_kernel({.operation = operation,
                      .objection = computation_objection,
                      .prepare = prepare_computation,
                      .work = computation_work});
}

void add_kernels(const DeviceBackend& backend) {
  std::vector<OpName> computed = Formula::operations();
  computed.insert(computed.end(), {ops::gather, ops::gather_elements, ops::reduce, ops::fused});
  for (const OpName operation : computed) add_computation(backend, operation);
  for (const Move& move : k_moves) {
    const auto prepare = [&move](Device& device, const Application& application) -> Kernel {
      const Type moved = application.result.is_tensor() ? application.result : application.operand(0);
      return [&move, mover = Mover(device, moved.dtype())](Launch& launch) { move.run(launch, mover); };
    };
    backend.add_kernel({move.operation, 0, move.host_inputs, nullptr, tensor_objection, prepare, move.work});
  }
  backend.add_kernel({ops::iota, 0, 0b1, nullptr, tensor_objection, prepare_iota, elements_of_shape});
  backend.add_kernel({ops::check, 0, 0b10, nullptr, tensor_objection, prepare_check, elements_of_first});
  add_nests(backend);
  add_derivatives(backend);
}

}  // namespace graft::gpu
