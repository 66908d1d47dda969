// Divides work among a device's threads, and launches the kernel; kernel_source.hpp has the terms.
#include "generator.hpp"

#include <graft/analysis/placement.hpp>
#include <graft/lattice.hpp>
#include <graft/ops.hpp>

#include <atomic>
#include <bit>

namespace graft::gpu {

struct Axis {
  int64_t size = 1;
  std::array<int64_t, k_most_tensors + 1> strides{};  // of the formula's tensors, and then of the output
};

namespace {

/// The elements that one thread takes of large elementwise work, on a GPU and on a CPU.
constexpr int64_t k_turns_on_gpu = 4;
constexpr int64_t k_turns_on_cpu = 256;
/// In a reduction, a task gets more lanes only while each has about so many elements.
constexpr int64_t k_good_turns = 8;
/// A reduction takes a further stage only for threads with more elements than the first. None has more than the second.
constexpr int64_t k_fewest_staged_turns = 32;
constexpr int64_t k_most_turns = 1024;
/// Below these, sharing a compiled kernel is worth more than a fast one.
constexpr int64_t k_large_work = 4096, k_long_row = 32;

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

int64_t power_of_two_from(int64_t count) { return static_cast<int64_t>(std::bit_ceil(static_cast<uint64_t>(count))); }
int64_t bits_below(int64_t power_of_two) { return std::countr_zero(static_cast<uint64_t>(power_of_two)); }

/// The lanes of a task, where they are neighbouring threads that should have about `turns` elements each.
int64_t neighbouring_lanes(const Target& target, int64_t length, int64_t turns) {
  const int64_t wanted = std::max(divide_up(length, turns), std::min(length, target.neighbours));
  return std::min(power_of_two_from(wanted), target.group_size);
}

/// Whether the tensors' elements are neighbours along the walk, rather than from one task to the next.
bool lies_along(const Axis& walked, const Axis& outer) {
  bool along = false;
  for (size_t i = 0; i < walked.strides.size(); ++i) {
    if (std::abs(outer.strides[i]) == 1 && std::abs(walked.strides[i]) > 1) return false;
    along = along || std::abs(walked.strides[i]) == 1;
  }
  return along;
}

Steps steps_along(const Axis& axis) {
  Steps steps;
  for (size_t i = 0; i < axis.strides.size(); ++i) {
    if (axis.strides[i] == 1) steps.unit |= 1U << i;
    if (axis.strides[i] == 0) steps.zero |= 1U << i;
  }
  return steps;
}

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

/// How work is cut into tasks. The axes are listed from the innermost.
struct Division {
  std::vector<Axis> walked;
  std::vector<Axis> outer;
  int64_t lanes = 1;
  bool has_neighbouring_lanes = true;
  int64_t turns = 1;
  /// Each part of a reduction has results of its own, this far from those of the next. 0 for elementwise work.
  int64_t part_stride = 0;
  Steps steps;

  int64_t parts() const { return std::max<int64_t>(divide_up(product_of(walked), lanes * turns), 1); }

  static Division of_elementwise(const Target& target, const Work& work) {
    Division division{{Axis()}, merged_axes(work, false)};
    if (!division.outer.empty()) {
      division.walked[0] = division.outer.front();
      division.outer.erase(division.outer.begin());
    }
    const bool on_cpu = target.neighbours == 1;
    division.turns =
        on_cpu ? k_turns_on_cpu : std::clamp<int64_t>(count_of(work.dims) / target.busy_threads, 1, k_turns_on_gpu);
    if (!on_cpu) division.lanes = neighbouring_lanes(target, division.walked[0].size, division.turns);
    if (on_cpu && count_of(work.dims) >= k_large_work && division.walked[0].size >= k_long_row)
      division.steps = steps_along(division.walked[0]);
    return division;
  }

  static Division of_reduction(const Target& target, const Work& work) {
    Division division{merged_axes(work, true), merged_axes(work, false)};
    if (division.walked.empty()) division.walked.emplace_back();
    const int64_t length = product_of(division.walked);
    const int64_t outputs = division.part_stride = product_of(division.outer);
    division.has_neighbouring_lanes =
        target.neighbours > 1 && (division.outer.empty() || lies_along(division.walked[0], division.outer[0]));
    if (division.has_neighbouring_lanes) {
      division.lanes = neighbouring_lanes(target, length, k_good_turns);
    } else {
      // Neighbouring threads take neighbouring tasks. More lanes serve only to keep the device busy.
      const int64_t most = target.group_size / power_of_two_from(std::min(outputs, target.neighbours));
      const int64_t wanted = std::min(target.busy_threads / outputs, length / k_good_turns);
      division.lanes = std::min(power_of_two_from(wanted), most);
    }
    division.turns = std::clamp(count_of(work.dims) / target.busy_threads, k_fewest_staged_turns, k_most_turns);
    return division;
  }
};

std::shared_ptr<const KernelSource> announce(GpuDevice& device, std::string source) {
  static std::atomic<uint64_t> count = 0;
  auto kernel = std::make_shared<KernelSource>(KernelSource{++count, std::move(source)});
  device.expect(*kernel);
  return kernel;
}

Generator::Generator(Device& device, const Formula& formula, DType output, std::string_view combine)
    : target_(static_cast<GpuDevice&>(device).target()),
      source_(announce(static_cast<GpuDevice&>(device), write_kernel(*target_.dialect, formula, output, combine))) {}

void Generator::run(const Launch& launch, const Work& work) const {
  if (count_of(work.dims) != 0) run(launch, work, Division::of_elementwise(target_, work));
}

void Generator::run(const Launch& launch, const Work& work, const Division& division) const {
  const int64_t parts = division.parts();
  const int64_t slots = target_.group_size / division.lanes;
  Schedule schedule{.tasks = product_of(division.outer) * parts,
                    .length = product_of(division.walked),
                    .chain = division.lanes * division.turns,
                    .lane_bits = bits_below(division.lanes),
                    .lane_shift = division.has_neighbouring_lanes ? 0 : bits_below(slots),
                    .walked_axes = std::ssize(division.walked),
                    .part_axis = -1};
  std::vector<Axis> axes = division.walked;
  axes.insert(axes.end(), division.outer.begin(), division.outer.end());
  if (parts > 1) {
    // Neighbouring tasks should be neighbours in memory: the parts of one row, or the same part of several sums.
    Axis counter{parts};
    counter.strides.at(work.tensors.size()) = division.part_stride;
    schedule.part_axis = division.part_stride == 0 ? schedule.walked_axes : std::ssize(axes);
    axes.insert(axes.begin() + schedule.part_axis, counter);
  }
  schedule.axes = std::ssize(axes);
  if (axes.size() > k_kernel_axes) internal_error("work has more axes than a kernel takes");
  axes.resize(k_kernel_axes);

  const auto header = std::bit_cast<std::array<int64_t, sizeof schedule / sizeof(int64_t)>>(schedule);
  KernelRun kernel{*source_, divide_up(schedule.tasks, slots), division.steps};
  std::vector<int64_t>& words = kernel.words;
  words.reserve(header.size() + (k_kernel_axes + 1) * (work.tensors.size() + 2) + work.scalars.size());
  words.assign(header.begin(), header.end());
  for (size_t i = 0; i <= work.tensors.size(); ++i) {
    const Operand& tensor = i < work.tensors.size() ? work.tensors[i] : work.output;
    words.push_back(tensor.offset);
    if (tensor.memory != nullptr) kernel.memories.push_back(tensor.memory);
  }
  for (const Axis& axis : axes) words.push_back(axis.size);
  for (const Axis& axis : axes) words.insert(words.end(), axis.strides.data(), &axis.strides[work.tensors.size()] + 1);
  words.insert(words.end(), work.scalars.begin(), work.scalars.end());
  words.push_back(0);  // C has no empty arrays.
  queue_of<GpuQueue>(launch).run(launch.raw().stream, std::move(kernel));
}

Reduction::Reduction(Device& device, const Formula& formula, std::string_view combine, DType result)
    : result_(result),
      partial_(accumulator_of(result_)),
      first_(stage_for(device, formula, combine)),
      later_(stage_for(device, formula_of(&Formula::load, partial_), combine)) {}

Reduction::Stage Reduction::stage_for(Device& device, const Formula& formula, std::string_view combine) const {
  const Generator to_result(device, formula, result_, combine);
  return {to_result, partial_ == result_ ? to_result : Generator(device, formula, partial_, combine)};
}

void Reduction::run(Launch& launch, Work work, const DeviceTensor& result) const {
  const int64_t outputs = count_of(result.dims);
  if (outputs == 0) return;
  for (const Stage* stage = &first_;; stage = &later_) {
    Extents kept = work.dims;
    for (size_t axis = 0; axis < kept.size(); ++axis) kept[axis] = has_axis(work.reduced, axis) ? 1 : kept[axis];
    work.output = {result.memory, 0, broadcast_strides(kept, row_major_strides(kept), work.dims)};
    const Division division = Division::of_reduction(stage->to_result.target(), work);
    if (division.parts() == 1) return stage->to_result.run(launch, work, division);
    const std::array dims{division.parts(), outputs};
    const GraftValue partials = launch.hold(launch.new_tensor(partial_, dims));
    work.output.memory = device_create(launch, partials).memory;
    stage->to_partials.run(launch, work, division);
    work = {Extents(dims), {Operand::of(device_read(launch, partials), dims)}, {}, {}, 1};
  }
}

Mover::Mover(Device& device, DType dtype)
    : copy_(device, formula_of(&Formula::load, bits_of(dtype)), bits_of(dtype)),
      fill_(device, formula_of(&Formula::scalar, bits_of(dtype)), bits_of(dtype)) {}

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
  if (stays_on_host(application.module())) return "no work in the program reaches the option 'least_work'";
  if (!anywhere(is_data)) return "short integer vectors are mostly shapes, which the host reads";
  if (anywhere([](Type type) { return type.rank() > k_most_axes; })) return "its kernels take at most 8 axes";
  if (!static_cast<const GpuDevice&>(device).target().has_f64 &&
      anywhere([](Type type) { return type.is_numeric() && type.dtype() == DType::F64; })) {
    return "the device does not compute in f64";
  }
  return nullptr;
}

}  // namespace graft::gpu
