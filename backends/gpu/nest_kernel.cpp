// The kernel for `offload`. It runs all turns of a nest on the device, or declines and leaves the program as it was.
//
// If the host cannot show that every check passes, it first copies what the nest may write, and waits for the outcome.
// After a failure it puts that copy back and declines. The stream's own loop then raises the error, with its line and
// with exactly the writes that come before it.
#include "generator.hpp"
#include "nest_forecast.hpp"
#include "nest_source.hpp"

namespace graft::gpu {
namespace {

/// Work counts turns. Between launches of so much, the host waits and looks for a cancellation.
constexpr double k_work_of_launch = 0x1p34;
/// Kernels number their threads in 32 bits.
constexpr double k_most_threads = 0x1p30;
/// With fewer threads, or with less work in a turn that has a tail, one thread of the device is the bottleneck.
constexpr double k_fewest_threads = 256, k_least_work_before_tail = 32;
/// A turn repays the upload of so many elements.
constexpr double k_uploads_per_turn = 16;
/// Enough for all of the arrays that a loop swaps to reach the device.
constexpr uint64_t k_tries = 3;

/// The turns of a spread loop that one launch takes.
struct Stretch {
  int64_t first;
  int64_t count;
};

/// The addresses of a tensor's elements, from the lowest to past the highest.
std::pair<const void*, const void*> extent_of(const TensorView& tensor) {
  int64_t lowest = 0, highest = 0;
  for (size_t axis = 0; axis < tensor.rank(); ++axis)
    (tensor.strides[axis] < 0 ? lowest : highest) += (tensor.dims[axis] - 1) * tensor.strides[axis];
  return {tensor.at(lowest), tensor.at(tensor.count() == 0 ? lowest : highest + 1)};
}

struct CompiledNest {
  NestPlan plan;
  std::map<NestKernel, std::shared_ptr<const KernelSource>> sources;
  std::map<DType, Mover> movers;
  const Target& target;
};

class NestRun {
 public:
  NestRun(Launch& launch, const CompiledNest& nest)
      : launch_(launch), nest_(nest), plan_(nest.plan), forecast_(plan_, launch.inputs()) {}

  /// Whether it has run the nest. `variables` then has what the loop leaves in them.
  bool run(std::span<GraftValue> variables) {
    if (!forecast_.is_complete() || !count_threads()) return false;
    forecast_.look_inside();
    estimate_work();
    if (!pays() || !are_turns_independent()) return false;
    foresee_failures();
    open_tensors();
    const std::vector<std::pair<GraftValue, GraftValue>> backups = may_fail_ ? back_up() : decltype(backups)();
    std::vector<Stretch> stretches;
    run_stretches(stretches);
    if (plan_.logged_count) enqueue(NestKernel::Tails, std::vector<Stretch>(plan_.spread_count, {0, 1}));
    const int64_t* outcome =
        may_fail_ || plan_.logged_count ? TensorView(on_host(launch_, outcome_)).as<int64_t>() : nullptr;
    if (outcome != nullptr && outcome[0] != 0) {
      for (const auto& [part, copy] : backups) mover_for(part).assign(launch_, copy, device_update(launch_, part));
      return false;
    }
    set_variables(variables, outcome);
    return true;
  }

 private:
  const GraftValue& value_of(const PlannedTensor& tensor) const { return forecast_.fetched(tensor.value); }
  const Mover& mover_for(const GraftValue& tensor) const { return nest_.movers.at(static_cast<DType>(tensor.dtype)); }
  const loops::NestCounter& counter_of(size_t loop) const { return plan_.loops[loop].counter.value(); }
  int64_t counter_at(size_t loop, int64_t turn) const { return starts_[loop] + turn * counter_of(loop).step; }

  // Whether to run

  bool count_threads() {
    for (size_t loop = 0; loop < plan_.spread_count; ++loop) {
      const std::optional<int64_t> start = forecast_.of(counter_of(loop).start).integer();
      const std::optional<int64_t> bound = forecast_.of(counter_of(loop).bound).integer();
      const int64_t turns = forecast_.most_turns(loop).value_or(0);
      if (!start || !bound || turns == 0 || std::max(*start, *bound) > INT64_MAX / 4 ||
          std::min(*start, *bound) < INT64_MIN / 4)
        return false;
      starts_.push_back(*start);
      turns_.push_back(turns);
      threads_ *= static_cast<double>(turns);
    }
    return threads_ / static_cast<double>(turns_[0]) <= k_most_threads;
  }

  /// A bound that comes from the data, as in a sparse matrix, is far above the real number of turns.
  void estimate_work() {
    std::vector<double> runs(plan_.loops.size(), 1);
    for (size_t loop = plan_.spread_count; loop < plan_.loops.size(); ++loop) {
      const int64_t most = forecast_.most_turns(loop).value_or(INT64_MAX);
      may_fail_ |= most >= INT32_MAX;
      runs[loop] =
          runs[plan_.loops[loop].parent] * static_cast<double>(most >= INT32_MAX ? loops::k_usual_turns : most);
      work_of_thread_ += runs[loop];
    }
  }

  /// Work follows its data: a small nest runs here if the host would have to wait for an array.
  bool pays() const {
    const auto least = static_cast<double>(nest_.target.least_nest_work);
    if (work_of_thread_ > static_cast<double>(k_most_turns_of_thread)) return false;
    if (least == 0) return true;
    const bool has_long_tails = plan_.logged_count && threads_ > least && work_of_thread_ < k_least_work_before_tail;
    if (has_long_tails || (threads_ < k_fewest_threads && work_of_thread_ > least)) return false;
    // These count elements. One that is written while the host has it will probably go back there.
    double resident = 0, uploads = 0, moved = 0;
    for (const PlannedTensor& tensor : plan_.tensors) {
      const GraftTensor& raw = tensor_of(value_of(tensor));
      const uint32_t places = launch_.runtime().whereabouts(launch_.context(), &raw);
      const double elements = static_cast<double>(raw.buffer->size) / static_cast<double>(size_of(tensor.dtype));
      if (places == GRAFT_ON_HOST) uploads += elements;
      if (places == GRAFT_ON_DEVICE) {
        resident += elements;
      } else if (places == GRAFT_ON_HOST || tensor.is_written) {
        moved += elements;
      }
    }
    const double work = threads_ * work_of_thread_;
    if (resident == 0 && work < std::max(least, uploads / k_uploads_per_turn)) return false;
    return may_try(moved >= resident && moved * nest_.target.turns_per_moved_element > work);
  }

  /// Moving the arrays pays only if they then stay. Where the host keeps taking them back, as for `a[0, 0] = t` between
  /// two runs, the device gets just a few tries after each power of two.
  bool may_try(bool moves_too_much) const {
    uint64_t& trips = queue_of<GpuQueue>(launch_).round_trips[nest_.sources.at(NestKernel::Plain)->id];
    trips = moves_too_much ? trips + 1 : 0;
    return trips - std::bit_floor(trips) < k_tries;
  }

  bool are_turns_independent() const {
    const auto is_natural = [&](const Polynomial& margin) { return forecast_.of(margin).least >= 0; };
    const auto has_its_pivot = [&](const PlannedLoop& loop) {
      return !loop.pivot || forecast_.of(*loop.pivot).integer();
    };
    const auto stands_alone = [&](const PlannedTensor& tensor) { return !tensor.is_written || can_write(tensor); };
    return std::ranges::all_of(plan_.margins, is_natural) && std::ranges::all_of(plan_.loops, has_its_pivot) &&
           std::ranges::all_of(plan_.tensors, stands_alone);
  }

  /// A snapshot of the same memory does no harm, since a write moves it away first.
  bool can_write(const PlannedTensor& tensor) const {
    const TensorView written(value_of(tensor));
    const auto overlaps = [&, own = extent_of(written)](const PlannedTensor& other) {
      if (other.value == tensor.value || (tensor_of(value_of(other)).flags & GRAFT_TENSOR_MUTABLE) == 0) return false;
      const auto [first, end] = extent_of(TensorView(value_of(other)));
      return std::less()(first, own.second) && std::less()(own.first, end);
    };
    return (tensor_of(value_of(tensor)).flags & GRAFT_TENSOR_READ_ONLY) == 0 &&
           has_distinct_elements(written.dims, written.strides) && std::ranges::none_of(plan_.tensors, overlaps);
  }

  Interval::End size_under(const PlannedIndex& index) const {
    const PlannedValue& tensor = plan_.values[index.tensor];
    return tensor.role == Role::Scratch ? forecast_.of(tensor.operands[index.axis]).least
                                        : sizes_of(forecast_.fetched(index.tensor))[index.axis];
  }

  void foresee_failures() {
    may_fail_ |= !forecast_.checks_pass();
    bool wraps = false;
    for (const PlannedIndex& index : plan_.indices) {
      if (!forecast_.may_reach(index.block)) continue;
      const auto [least, most] = forecast_.of(index);
      const Interval::End size = size_under(index);
      may_fail_ |= most >= size || least < (index.may_wrap ? -size : 0);
      wraps |= least < 0;
    }
    kind_ = may_fail_ || wraps ? NestKernel::Checked : NestKernel::Plain;
  }

  // Running

  /// Every write may move a snapshot, so all begin before any memory is asked for.
  void open_tensors() {
    for (const PlannedTensor& tensor : plan_.tensors) {
      if (tensor.is_written)
        Launch::check(launch_.runtime().begin_write(launch_.context(), &tensor_of(value_of(tensor))));
    }
    for (const size_t value : plan_.words) words_.push_back(forecast_.fetched(value).as.integer);
    for (const PlannedTensor& tensor : plan_.tensors) {
      const DeviceTensor opened = (tensor.is_written ? device_update : device_read)(launch_, value_of(tensor));
      memories_.push_back(opened.memory);
      words_.push_back(opened.offset);
      for (const Sizes numbers : {opened.dims, opened.strides})
        words_.insert(words_.end(), numbers.begin(), numbers.end());
    }
    words_.push_back(0);  // C has no empty arrays.
    const auto new_words = [&](size_t count) {
      return launch_.hold(launch_.new_tensor(DType::I64, std::array{static_cast<int64_t>(count)}));
    };
    if (kind_ == NestKernel::Checked || plan_.logged_count) {
      outcome_ = new_words(1 + 2 * plan_.variables.size());
      const DeviceTensor outcome = device_create(launch_, outcome_);
      mover_for(outcome_).assign(launch_, int_value(0), outcome);
      outcome_memory_ = outcome.memory;
    }
    if (plan_.logged_count)
      log_memory_ = device_create(launch_, new_words(*plan_.logged_count * static_cast<size_t>(turns_[0]))).memory;
  }

  /// The box of a tensor that holds all the elements which may be written.
  GraftValue written_part(const PlannedTensor& tensor) const {
    const GraftValue& whole = value_of(tensor);
    const Sizes dims = sizes_of(whole);
    Extents firsts(dims), ends(dims.size(), 0);
    for (const PlannedIndex& index : plan_.indices) {
      if (index.tensor != tensor.value || !index.writes) continue;
      const auto [least, most] = forecast_.of(index);
      const Interval::End size = dims[index.axis];
      const auto clamped = [&](Interval::End end) {
        return static_cast<int64_t>(std::clamp<Interval::End>(end, 0, size));
      };
      firsts[index.axis] = std::min(firsts[index.axis], clamped(least));
      ends[index.axis] = std::max(ends[index.axis], clamped(least < 0 ? size : most + 1));
    }
    int64_t offset = 0;
    for (size_t axis = 0; axis < dims.size(); ++axis) {
      ends[axis] = std::max<int64_t>(ends[axis] - firsts[axis], 0);
      offset += ends[axis] > 0 ? firsts[axis] * strides_of(whole)[axis] : 0;
    }
    return launch_.hold(launch_.new_view(whole, ends, strides_of(whole), offset));
  }

  std::vector<std::pair<GraftValue, GraftValue>> back_up() const {
    std::vector<std::pair<GraftValue, GraftValue>> backups;
    for (const PlannedTensor& tensor : plan_.tensors) {
      if (!tensor.is_written) continue;
      const GraftValue part = written_part(tensor);
      backups.emplace_back(part, mover_for(part).temporary_copy(launch_, part));
    }
    return backups;
  }

  /// Cuts the next spread loop before and after its pivot, and the root also into launches of bounded work.
  void run_stretches(std::vector<Stretch>& stretches) {
    const size_t loop = stretches.size();
    if (loop == plan_.spread_count) return enqueue(kind_, stretches);
    const double threads_of_turn = threads_ / static_cast<double>(turns_[0]);
    const double fitting = std::min(k_work_of_launch / work_of_thread_, k_most_threads) / threads_of_turn;
    const int64_t longest = loop == 0 ? std::max<int64_t>(static_cast<int64_t>(fitting), 1) : turns_[loop];
    const std::optional<Polynomial>& pivot = plan_.loops[loop].pivot;
    const Interval::End alone = pivot ? (forecast_.of(*pivot).least - starts_[loop]) * counter_of(loop).step : -1;
    for (int64_t first = 0, count = 0; first < turns_[loop]; first += count) {
      count = std::min(longest, turns_[loop] - first);
      if (first <= alone && alone < first + count) count = std::max<int64_t>(static_cast<int64_t>(alone) - first, 1);
      stretches.push_back({first, count});
      run_stretches(stretches);
      stretches.pop_back();
      if (longest >= turns_[loop]) continue;
      queue_of<GpuQueue>(launch_).finish();
      launch_.poll();
    }
  }

  void enqueue(NestKernel kind, const std::vector<Stretch>& stretches) const {
    KernelRun kernel{*nest_.sources.at(kind), 1, {}, memories_};
    for (size_t loop = 0; loop < stretches.size(); ++loop) {
      kernel.words.insert(kernel.words.end(), {counter_at(loop, stretches[loop].first), stretches[loop].count});
      kernel.groups *= stretches[loop].count;
    }
    kernel.groups = (kernel.groups + nest_.target.group_size - 1) / nest_.target.group_size;
    kernel.words.insert(kernel.words.end(), {stretches[0].first, turns_[0]});
    kernel.words.insert(kernel.words.end(), words_.begin(), words_.end());
    if (kind != NestKernel::Plain) kernel.memories.push_back(outcome_memory_);
    if (plan_.logged_count) kernel.memories.push_back(log_memory_);
    queue_of<GpuQueue>(launch_).run(launch_.raw().stream, std::move(kernel));
  }

  void set_variables(std::span<GraftValue> variables, const int64_t* outcome) const {
    size_t position = 1;
    for (size_t i = 0; i < variables.size(); ++i) {
      const auto& [joins, fixed_tag] = plan_.variables[i];
      const bool counts = joins[0] == counter_of(0).value || outcome == nullptr;
      const int64_t payload = counts ? counter_at(0, turns_[0]) : outcome[position];
      const int64_t tag = counts || joins.size() == 1 ? fixed_tag : outcome[position + 1];
      variables[i] = {static_cast<uint32_t>(tag), static_cast<uint32_t>(tag >> 32), {payload}};
      position += joins.size();
    }
  }

  Launch& launch_;
  const CompiledNest& nest_;
  const NestPlan& plan_;
  Forecast forecast_;
  /// Of the spread loops.
  Extents starts_, turns_;
  double threads_ = 1;
  double work_of_thread_ = 1;
  bool may_fail_ = false;
  NestKernel kind_ = NestKernel::Checked;
  std::vector<void*> memories_;
  std::vector<int64_t> words_;
  GraftValue outcome_{};
  void* outcome_memory_ = nullptr;
  void* log_memory_ = nullptr;
};

Function body_of(const Application& application) { return application.operand(ops::offload.body).function(); }

const char* nest_objection(Device& device, const Application& application) {
  try {
    plan_nest(static_cast<const GpuDevice&>(device), body_of(application), *analyze_offloaded(body_of(application)));
    return nullptr;
  } catch (const loops::Obstacle& obstacle) {
    // The module keeps the text, which ends in a zero byte.
    return application.module().literal(obstacle.reason).string().data();
  }
}

Kernel prepare_nest(Device& device, const Application& application) {
  auto& gpu = static_cast<GpuDevice&>(device);
  const std::unique_ptr<loops::Analysis> analysis = analyze_offloaded(body_of(application));
  CompiledNest nest{plan_nest(gpu, body_of(application), *analysis), {}, {}, gpu.target()};
  for (const NestKernel kind : {NestKernel::Plain, NestKernel::Checked, NestKernel::Tails}) {
    if (kind == NestKernel::Tails && !analysis->tail) continue;
    nest.sources[kind] = announce(gpu, write_nest(*gpu.target().dialect, *analysis, nest.plan, kind));
  }
  nest.movers.try_emplace(DType::I64, device, DType::I64);
  for (const PlannedTensor& tensor : nest.plan.tensors) {
    if (tensor.is_written) nest.movers.try_emplace(tensor.dtype, device, tensor.dtype);
  }
  return [nest = std::move(nest)](Launch& launch) {
    const GraftValue outcome = launch.hold(launch.new_tuple(1 + nest.plan.variables.size()));
    std::ranges::fill(elements_of(outcome), int_value(0));
    elements_of(outcome)[0] = bool_value(NestRun(launch, nest).run(elements_of(outcome).subspan(1)));
    launch.set_result(retain(outcome));
  };
}

}  // namespace

void add_nests(const DeviceBackend& backend) {
  backend.add_kernel({.operation = ops::offload, .objection = nest_objection, .prepare = prepare_nest});
}

}  // namespace graft::gpu
