// The operations with which a gradient runs backwards through the reads and writes of an array, for whole views.
#include <graft/ops/gradients.hpp>

#include "generator.hpp"

namespace graft::gpu {
namespace {

const char* view_objection(Device& device, const Application& application) {
  if (!application.operand(1).is(Kind::None)) return "coordinates are followed on the host";
  if (application.operand(0).dtype() == DType::BF16) return "its kernels do not take bf16";
  if (const char* objection = tensor_objection(device, application)) return objection;
  return static_cast<const GpuDevice&>(device).arithmetic_objection(application);
}

class Accumulator {
 public:
  Accumulator(Device& device, const Application& application)
      : takes_tensor_(application.operand(ops::ad::accumulate.values).is_tensor()),
        dtype_(application.operand(0).dtype()),
        adder_(device, sum_formula(), dtype_),
        mover_(device, dtype_) {}

  void operator()(Launch& launch) const {
    // The view may be read-only, because the one that it shadows is.
    const GraftValue& view = launch.input(0);
    const GraftValue target = launch.hold(launch.new_view(view, sizes_of(view), strides_of(view)));
    tensor_of(target).flags &= static_cast<uint16_t>(~GRAFT_TENSOR_READ_ONLY);
    const DeviceTensor whole = device_update(launch, target);
    const GraftValue& values = launch.input(ops::ad::accumulate.values);
    Work work{Extents(whole.dims), {Operand::of(whole, whole.dims)}};
    takes_tensor_ ? work.tensors.push_back(Operand::of(device_read(launch, values), whole.dims))
                  : work.scalars.push_back(values.as.integer);
    add(launch, work);
    launch.set_result(none_value());
  }

 private:
  Formula sum_formula() const {
    Formula formula;
    const Formula::Value old = formula.load(dtype_);
    formula.apply(ops::add, {old, takes_tensor_ ? formula.load(dtype_) : formula.scalar(dtype_)}, dtype_);
    return formula;
  }

  /// Where a view shows an element twice, as a sliding window does, its shortest axis goes one position at a time.
  void add(Launch& launch, Work work) const {
    const Operand target = work.tensors[0];
    if (has_distinct_elements(work.dims, target.strides)) {
      const GraftValue sums = launch.hold(launch.new_tensor(dtype_, work.dims));
      work.output = Operand::of(device_create(launch, sums), work.dims);
      adder_.run(launch, work);
      return mover_.assign(launch, sums, {dtype_, target.memory, target.offset, work.dims, target.strides});
    }
    const auto rank_of = [](int64_t size) { return size > 1 ? size : INT64_MAX; };
    const auto axis = static_cast<size_t>(std::ranges::min_element(work.dims, {}, rank_of) - work.dims.begin());
    for (int64_t left = std::exchange(work.dims[axis], 1); left > 0; --left) {
      Launch own(launch.raw());  // It releases the sums of this position.
      add(own, work);
      for (Operand& tensor : work.tensors) tensor.offset += tensor.strides[axis];
    }
  }

  bool takes_tensor_;
  DType dtype_;
  Generator adder_;
  Mover mover_;
};

Kernel prepare_drain(Device& device, const Application& application) {
  return [mover = Mover(device, application.operand(0).dtype())](Launch& launch) {
    const DeviceTensor target = device_update(launch, launch.input(0));
    mover.assign(launch, launch.input(0), device_result(launch, target.dims));
    mover.assign(launch, int_value(0), target);
  };
}

int64_t elements_of_target(const GraftValue* inputs, size_t /*count*/) { return count_of(sizes_of(inputs[0])); }

}  // namespace

void add_derivatives(const DeviceBackend& backend) {
  const auto drain_objection = [](Device& device, const Application& application) {
    return application.result.is_tensor() ? view_objection(device, application) : "scalars stay on the host";
  };
  backend.add_kernel(
      {.operation = ops::ad::accumulate,
       .objection = view_objection,
       .prepare = [](Device& device, const Application& each) -> Kernel { return Accumulator(device, each); },
       .work = elements_of_target});
  backend.add_kernel({.operation = ops::ad::drain,
                      .objection = drain_objection,
                      .prepare = prepare_drain,
                      .work = elements_of_target});
}

}  // namespace graft::gpu
