#include "core/runtime/context.hpp"

#include <graft/growth.hpp>

#include "core/io/resources.hpp"
#include "core/ir/sized.hpp"
#include "core/runtime/linker.hpp"

namespace graft::host {
namespace {

/// Runs a body for a C caller: an exception is recorded, and the result is then null.
template <class Body>
auto* or_null(GraftContext* context, const Body& body) noexcept {
  try {
    return body(Context::of(context).heap());
  } catch (...) {
    fail_with_current_error(context);
    return decltype(body(std::declval<Heap&>())){};
  }
}

template <class Body>
GraftStatus status_of(GraftContext* context, const Body& body) noexcept {
  try {
    body(Context::of(context));
    return GRAFT_OK;
  } catch (...) {
    return fail_with_current_error(context);
  }
}

/// Later kernels trust the types, so a result that does not have its type would make them read out of bounds.
const char* find_fault(const GraftValue& result, const GraftValue* inputs, const GraftSite& site) {
  if (is_object(result) && result.as.object == nullptr) return "it gave no result";
  const GraftTypeInfo& type = *site.result_type;
  if (type.kind != GRAFT_KIND_TENSOR || site.backend == nullptr) return nullptr;
  if (result.kind != type.kind || tensor_of(result).dtype != type.dtype) return "its result has the wrong type";
  const GraftTensor& tensor = tensor_of(result);
  const auto fits = [](int64_t size, int64_t dim) { return dim < 0 || dim == size; };
  const bool has_shape = std::equal(tensor.dims, tensor.dims + tensor.rank, type.dims, type.dims + type.rank, fits);
  const auto holds = [&](GraftSite::Tie tie) {
    return tensor.dims[tie.axis] == tensor_of(inputs[tie.input]).dims[tie.input_axis];
  };
  return has_shape && (site.ties == nullptr || std::ranges::all_of(*site.ties, holds))
             ? nullptr
             : "its result has the wrong shape";
}

constexpr GraftRuntime k_runtime{
    .size = sizeof(GraftRuntime),
    .fail = [](GraftContext* context,
               const GraftError* error) { return Context::of(context).fail(Error(read_sized(error))); },
    .poll = [](GraftContext* context, GraftLocation location) { return Context::of(context).poll(location); },
    .print =
        [](GraftContext* context, const char* text, size_t length) {
          return status_of(context, [&](const Context& self) {
            if (self.options().print) self.options().print({text, length});
          });
        },
    .tensor_create =
        [](GraftContext* context, uint32_t dtype, uint32_t rank, const int64_t* dims) {
          return or_null(context, [&](Heap& heap) { return heap.tensor(static_cast<DType>(dtype), {dims, rank}); });
        },
    .tensor_view =
        [](GraftContext* context, const GraftTensor* base, uint32_t rank, const int64_t* dims, const int64_t* strides,
           int64_t offset) {
          return or_null(context, [&](Heap& heap) { return heap.view(*base, {dims, rank}, {strides, rank}, offset); });
        },
    .tensor_copy =
        [](GraftContext* context, const GraftTensor* source) {
          return or_null(context, [&](Heap& heap) { return heap.copy(*source); });
        },
    .begin_write =
        [](GraftContext* context, const GraftTensor* target) {
          return status_of(context, [&](Context& self) { self.heap().begin_write(*target); });
        },
    .items_create = [](GraftContext* context, uint32_t kind,
                       int64_t count) { return or_null(context, [&](Heap& heap) { return heap.items(kind, count); }); },
    .string_create =
        [](GraftContext* context, const char* text, size_t length) {
          return or_null(context, [&](Heap& heap) {
            return text != nullptr || length == 0 ? heap.string({text, length}) : heap.blank_string(length);
          });
        },
    .opaque_create =
        [](GraftContext* context, const char* type_name, void* data, void (*destroy)(void*)) {
          return or_null(context, [&](Heap& heap) { return heap.opaque(type_name, data, destroy); });
        },
    .destroy = [](GraftContext* context, GraftObject* object) { Context::of(context).heap().destroy(object); },
    .workspace =
        [](GraftContext* context, size_t size) {
          return or_null(context, [&](Heap&) { return Context::of(context).workspace(size); });
        },
    .launch = [](GraftContext* context, const GraftSite* site, const GraftValue* inputs,
                 GraftValue* result) { return Context::of(context).launch(*site, inputs, *result); },
    .constant = [](const GraftSite* site) { return &site->value; },
    .mark = [](GraftContext* context, const GraftSite* site) { Context::of(context).mark(site); },
    .device_memory =
        [](GraftLaunch* launch, const GraftTensor* tensor, uint32_t access, size_t size) {
          return or_null(launch->context, [&](Heap& heap) {
            if (heap.residency == nullptr) broken_contract("a kernel that is not on a device asked for device memory");
            GrowingBuffer::of(*tensor).stop_growing();
            return heap.residency->device_memory(launch->queue, *tensor->buffer, access, size);
          });
        },
    .to_host =
        [](GraftContext* context, const GraftValue* value) {
          return status_of(context, [&](Context& self) {
            if (self.residency() != nullptr) self.residency()->to_host(*value);
          });
        },
    .last_failure = [](GraftContext* context) { return Context::of(context).last_failure(); },
    .begin_host_write =
        [](GraftContext* context, const GraftTensor* target) {
          return status_of(context, [&](Context& self) {
            if (self.residency() != nullptr) self.residency()->to_host(*target->buffer);
            self.heap().begin_write(*target);
            if (self.residency() != nullptr) self.residency()->forget(*target->buffer);
          });
        },
    .whereabouts = [](GraftContext* context, const GraftTensor* tensor) -> uint32_t {
      const Residency* residency = Context::of(context).residency();
      if (residency == nullptr || !residency->is_on_device(*tensor->buffer)) return GRAFT_ON_HOST;
      return GRAFT_ON_DEVICE | (residency->is_current_on_host(*tensor->buffer) ? GRAFT_ON_HOST : 0);
    },
};

}  // namespace

Context::Context(InstanceOptions options)
    : SuppliedContext{{&k_runtime, 0, std::max(options.threads, 1U), options.seed, options.stack_limit}},
      options_(std::move(options)),
      heap_(options_.heap) {
  supply = &heap_.objects().supply();
  supply->grow_list = [](GraftContext* context, GraftItems* list) {
    return status_of(context, [&](Context& self) { self.heap().reserve(*list, list->count + 1); });
  };
  // In a small container, endless recursion must end in RecursionError before the system kills the process.
  stack_limit = std::min(stack_limit, usable_memory() / 4);
  if (options_.heap.memory_limit != 0) stack_limit = std::min(stack_limit, options_.heap.memory_limit);
}

Context::~Context() {
  heap_.collect({});
  heap_.residency = nullptr;
  residency_.reset();
  if (workspace_.data != nullptr) heap_.pool().free(workspace_.data, workspace_.size);
  for (const auto& [backend, queue] : queues_) {
    if (backend->definition->queue_destroy != nullptr) backend->definition->queue_destroy(queue);
  }
}

GraftStatus Context::launch(const GraftSite& site, const GraftValue* inputs, GraftValue& result) {
  if (site.needs_care || profiling || residency_) [[unlikely]]
    return launch_with_care(site, inputs, result);
  GraftLaunch arguments{this, inputs, site.input_count, site.value, site.state, nullptr, site.stream};
  const GraftStatus status = site.launch(&arguments);
  const GraftValue& given = arguments.result;
  if (status != GRAFT_OK || (is_object(given) && given.as.object == nullptr)) [[unlikely]]
    return report(site, status);
  // The kernel has just written the fields, and one wide read would have to wait for those writes.
  result.kind = given.kind;
  result.dtype = given.dtype;
  std::atomic_signal_fence(std::memory_order_seq_cst);
  result.as = given.as;
  return GRAFT_OK;
}

[[gnu::noinline]] GraftStatus Context::report(const GraftSite& site, GraftStatus status) {
  return blame(site, status != GRAFT_OK ? take_error() : Error(ErrorKind::Contract, {}, "it gave no result"));
}

[[gnu::noinline]] GraftStatus Context::launch_with_care(const GraftSite& site, const GraftValue* inputs,
                                                        GraftValue& result) {
  if (site.on_host != nullptr && is_for_host(site, inputs)) return launch(*site.on_host, inputs, result);
  if (profiling) mark(&site);
  GraftLaunch arguments{this, inputs, site.input_count, site.value, site.state, nullptr, site.stream};
  if (site.backend != nullptr && site.backend->definition->queue_create != nullptr) {
    arguments.queue = queue(*site.backend);
    if (arguments.queue == nullptr) return locate(site.location);
  }
  if ((residency_ || arguments.queue != nullptr) &&
      status_of(this, [&](Context&) { place_inputs(site, arguments); }) != GRAFT_OK) {
    return locate(site.location);
  }
  if (site.launch(&arguments) != GRAFT_OK) return blame(site, take_error());
  if (const char* fault = find_fault(arguments.result, inputs, site))
    return blame(site, {ErrorKind::Contract, {}, fault});
  result = arguments.result;
  return GRAFT_OK;
}

GraftStatus Context::blame(const GraftSite& site, Error error) {
  if (error.kind == ErrorKind::Contract || error.kind == ErrorKind::Internal) {
    const char* operation = site.kernel->operation;
    error.message = text("plugin '", site.kernel->plugin, "': ", error.message,
                         operation != nullptr ? text(" (in its kernel for '", operation, "')") : "");
  }
  fail(std::move(error));
  return locate(site.location);
}

/// Work follows its data. So a small step among large ones stays on the device, and the host does not wait for it.
bool Context::is_for_host(const GraftSite& site, const GraftValue* inputs) const {
  if (residency_) {
    const auto is_away = [&](const GraftValue& value) {
      return value.kind == GRAFT_KIND_TENSOR && !residency_->is_current_on_host(*tensor_of(value).buffer);
    };
    for (const GraftValue& input : std::span(inputs, site.input_count)) {
      const bool is_sequence = input.kind == GRAFT_KIND_TUPLE || input.kind == GRAFT_KIND_LIST;
      if (is_sequence ? std::ranges::any_of(elements_of(input), is_away) : is_away(input)) return false;
    }
    // A write on the host would make the device fetch the whole array again.
    if (site.on_host->writes_on_host && inputs[0].kind == GRAFT_KIND_TENSOR &&
        residency_->is_on_device(*tensor_of(inputs[0]).buffer))
      return false;
  }
  return site.kernel->work(inputs, site.input_count) < site.least_work;
}

Residency& Context::use_device(const OpenBackend& backend, void* queue, uint32_t stream) {
  if (!residency_) residency_ = std::make_unique<Residency>(*this);
  heap_.residency = residency_.get();
  residency_->begin_launch(backend, queue, stream);
  return *residency_;
}

void Context::place_inputs(const GraftSite& site, const GraftLaunch& launch) {
  if (site.backend != nullptr && site.backend->definition->device != nullptr)
    use_device(*site.backend, launch.queue, site.stream);
  if (!residency_) return;
  for (size_t i = 0; i < launch.input_count; ++i) {
    if (((site.host_inputs >> std::min<size_t>(i, 63)) & 1) != 0) residency_->to_host(launch.inputs[i]);
  }
  if (site.writes_on_host && launch.inputs[0].kind == GRAFT_KIND_TENSOR)
    residency_->forget(*tensor_of(launch.inputs[0]).buffer);
}

void Context::interrupt(const char* name) {
  interruption_ = name;
  __atomic_store_n(&interrupted, 1, __ATOMIC_SEQ_CST);
}

void Context::clear_interrupt() { __atomic_store_n(&interrupted, 0, __ATOMIC_SEQ_CST); }

GraftStatus Context::poll(GraftLocation location) {
  if (__atomic_load_n(&interrupted, __ATOMIC_SEQ_CST) == 0) return GRAFT_OK;
  const std::string name = interruption_.load();
  return fail({ErrorKind::Interrupted,
               name,
               name == "TimeoutError" ? "the call passed its time limit" : "the call was cancelled",
               {},
               location});
}

GraftStatus Context::fail(Error error) {
  error_ = std::move(error);
  return GRAFT_FAILED;
}

GraftStatus Context::locate(GraftLocation location) {
  Error error = take_error();
  if (error.location.id == 0) error.location = location;
  return fail(std::move(error));
}

Error Context::take_error() {
  return std::exchange(error_, std::nullopt)
      .value_or(Error(ErrorKind::Contract, {}, "a kernel failed without saying why"));
}

const GraftValue& Context::global(size_t index) {
  if (index >= globals_.size()) globals_.resize(index + 1);
  if (!is_object(globals_[index]))
    globals_[index] = object_value(GRAFT_KIND_REF, &heap_.items(GRAFT_KIND_REF, 1)->object);
  return globals_[index];
}

void* Context::queue(const OpenBackend& backend) {
  for (const auto& [owner, queue] : queues_) {
    if (owner == &backend) return queue;
  }
  void* made = nullptr;
  const auto create = backend.definition->queue_create;
  if (create == nullptr || create(backend.state, this, &made) != GRAFT_OK) return nullptr;
  return queues_.emplace_back(&backend, made).second;
}

void* Context::workspace(size_t size) {
  if (workspace_.data == nullptr || size > workspace_.size) {
    const Block old = std::exchange(workspace_, {});
    if (old.data != nullptr) heap_.pool().free(old.data, old.size);
    workspace_ = {heap_.pool().allocate(size), size};
  }
  return workspace_.data;
}

void Context::mark(const GraftSite* site) {
  if (!profiling) return;
  if (running_ != nullptr) running_->time += std::chrono::steady_clock::now() - since_;
  running_ = site != nullptr ? &profile_[site] : nullptr;
  if (running_ != nullptr) ++running_->count;
  since_ = std::chrono::steady_clock::now();
}

}  // namespace graft::host
