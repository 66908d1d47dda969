#include "core/runtime/linker.hpp"

#include <graft/lattice.hpp>
#include <graft/ops.hpp>
#include <graft/tags.hpp>

#include "core/ir/sized.hpp"
#include "core/runtime/structural_kernels.hpp"

namespace graft::host {
namespace {

/// The first element type among the tensors of an application that is not in the set.
DType missing_dtype(const Application& application, uint32_t dtypes) {
  DType missing = DType::Invalid;
  const auto lacks = [&](Type type) {
    if (type.is_tensor() && (dtypes & dtype_set(type.dtype())) == 0) missing = type.dtype();
    return missing != DType::Invalid;
  };
  for (const Type operand : application.operands) contains(operand, lacks);
  if (application.result) contains(application.result, lacks);
  return missing;
}

uint64_t host_inputs_of(Op op, const GraftKernelDefinition& kernel, const OpenBackend* backend) {
  if (backend == nullptr) return op.is(ops::call_host) ? UINT64_MAX : 0;
  if (backend->definition->device != nullptr) return kernel.host_inputs;
  return op.has(GRAFT_OP_VIEW | GRAFT_OP_SHAPE_ONLY) ? ~uint64_t{1} : UINT64_MAX;
}

/// One for each operand, and then the result's.
std::vector<Attr> layouts_of(const GraftKernelDefinition& kernel, const Application& application) {
  const Module module = application.module();
  const size_t result = application.operands.size();
  std::vector<Attr> layouts(result + 1, module.literal("plain"));
  std::string_view rest = kernel.layouts != nullptr ? kernel.layouts : "";
  for (size_t position = 0, end = result; !rest.empty();) {
    const std::string_view word = rest.substr(0, rest.find(' '));
    rest.remove_prefix(std::min(word.size() + 1, rest.size()));
    if (word == "->") {
      position = result;
      end = result + 1;
    } else if (!word.empty() && position < end) {
      layouts[position++] = module.literal(word);
    }
  }
  return layouts;
}

std::vector<GraftSite::Tie> ties_of(const Application& application) {
  std::vector<GraftSite::Tie> ties;
  for (uint32_t axis = 0; application.result.is_tensor() && axis < application.result.rank(); ++axis) {
    const int64_t size = application.result.dims()[axis];
    for (uint32_t input = 0; is_symbol(size) && input < application.operands.size(); ++input) {
      const Type operand = application.operands[input];
      const auto found = std::ranges::find(operand.dims(), size);
      if (!operand.is_tensor() || found == operand.dims().end()) continue;
      ties.push_back({axis, input, static_cast<uint32_t>(found - operand.dims().begin())});
      break;
    }
  }
  return ties;
}

int64_t least_work_of(const OpenBackend& backend) {
  const auto ask = device_of(backend).least_work;
  return ask != nullptr ? ask(backend.state) : 0;
}

}  // namespace

GraftDevice device_of(const OpenBackend& backend) {
  return backend.definition->device != nullptr ? read_sized(backend.definition->device) : GraftDevice{};
}

Attr describe_kernel(ModuleStore& store, const OpenBackend& backend, const Application& application) {
  const auto* kernel = choose_kernel(store, backend, application).kernel;
  if (kernel == nullptr) return {};
  const Module module = store.module();
  return module.dict({{"plugin", kernel->plugin},
                      {"device", backend.definition->device != nullptr},
                      {"host_inputs", host_inputs_of(application.op, *kernel, &backend)},
                      {"layouts", module.list(layouts_of(*kernel, application))},
                      {"least_work", least_work_of(backend)}});
}

KernelChoice choose_kernel(ModuleStore& store, const OpenBackend& backend, const Application& application) {
  std::string objection;
  for (const auto& kernel : store.registry().kernels(application.op.name())) {
    if (std::string_view(kernel.backend) != backend.definition->name) continue;
    const auto ask = [&](auto& raw) { return kernel.objection(kernel.data, backend.state, &store, &raw); };
    if (const DType missing = kernel.dtypes != 0 ? missing_dtype(application, kernel.dtypes) : DType::Invalid;
        missing != DType::Invalid) {
      objection = text("its kernel does not take ", missing);
    } else if (const char* reason = kernel.objection != nullptr ? application.with_raw(ask) : nullptr) {
      objection = *reason != '\0' ? reason : "its kernel declines";
    } else {
      return {&kernel, {}};
    }
  }
  return {nullptr, objection.empty() ? "it has no kernel for the operation" : objection};
}

Linker::~Linker() {
  for (const auto& entry : prepared_) unbind(entry.second);
  for (const GraftSite& site : host_kernels_) unbind(site);
}

GraftSite Linker::prepare(const Application& application, const Defined<GraftKernelDefinition>& kernel,
                          const OpenBackend* backend) {
  const GraftTypeInfo& result = application.result.info();
  GraftSite site{kernel.launch,
                 kernel.data,
                 {result.kind, result.dtype, {0}},
                 static_cast<uint32_t>(application.operands.size()),
                 {},
                 application.op.raw(),
                 &result,
                 &kernel,
                 backend};
  site.host_inputs = host_inputs_of(application.op, kernel, backend);
  if (auto ties = ties_of(application); !ties.empty()) site.ties = &ties_.emplace_back(std::move(ties));
  site.writes_on_host =
      application.op.has(GRAFT_OP_WRITES) && backend != nullptr && backend->definition->device == nullptr;
  site.needs_care =
      backend != nullptr && (backend->definition->queue_create != nullptr || application.result.is_tensor());
  void* owner = backend != nullptr ? backend->state : this;
  const auto call = [&](auto& raw) { return kernel.prepare(kernel.data, owner, &store_, &raw, &site.state); };
  if (kernel.prepare != nullptr && application.with_raw(call) != GRAFT_OK) throw store_.take_error(kernel.plugin);
  return site;
}

void Linker::unbind(const GraftSite& site) {
  if (site.kernel->prepare != nullptr && site.kernel->destroy != nullptr) site.kernel->destroy(site.state);
}

GraftSite Linker::select_and_prepare(const Application& application, Attr wanted) {
  if (application.op.has(GRAFT_OP_STRUCTURAL)) return prepare(application, structural_kernel(), nullptr);
  std::string objections;
  for (const OpenBackend& backend : store_.backends()) {
    if (wanted && wanted.string() != backend.definition->name) continue;
    const KernelChoice choice = choose_kernel(store_, backend, application);
    if (choice.kernel != nullptr) return prepare(application, *choice.kernel, &backend);
    objections += text("; ", backend.definition->name, ": ", choice.objection);
  }
  // A saved program may name a backend that this machine's pipeline lacks, or that declines here.
  if (wanted) return select_and_prepare(application, {});
  refuse(text("no backend can run '", application.op.name(), "'", objections),
         application.op.has(GRAFT_OP_EXPANDS) ? "add a pass that expands it to the pipeline; `graft plugins` lists them"
                                              : "");
}

/// A kernel for the host may take long to prepare, so work that is known to be large gets none.
void Linker::add_host_kernel(GraftSite& site, const Application& application) {
  has_device_kernel_ = true;
  site.least_work = site.kernel->work != nullptr ? least_work_of(*site.backend) : 0;
  const auto is_large = [&](Type type) {
    return type.is_tensor() && type.element_count().value_or(0) >= site.least_work;
  };
  if (site.least_work <= 0 || is_large(application.result) || std::ranges::any_of(application.operands, is_large))
    return;
  for (const OpenBackend& backend : store_.backends()) {
    const auto* kernel =
        backend.definition->device == nullptr ? choose_kernel(store_, backend, application).kernel : nullptr;
    if (kernel == nullptr) continue;
    site.on_host = &host_kernels_.emplace_back(prepare(application, *kernel, &backend));
    return;
  }
}

const GraftSite& Linker::bind(Node node) {
  if (const GraftSite* site = bound_[node]) return *site;
  store_.count_work();
  GraftSite site;
  if (node.is_application()) {
    const Application application = node.application();
    const Attr wanted = node.notes()["backend"];
    std::u32string key = application.key() + char32_t{wanted.id()};
    const auto found = prepared_.find(key);
    GraftSite* shared = found != prepared_.end() ? &found->second : nullptr;
    try {
      if (shared == nullptr) {
        store_.poll();  // Preparing a kernel may pack its weights or compile it.
        shared = &prepared_.emplace(std::move(key), select_and_prepare(application, wanted)).first->second;
        if (shared->backend != nullptr && shared->backend->definition->device != nullptr)
          add_host_kernel(*shared, application);
      }
    } catch (Error& error) {
      if (error.location.id == 0) error.location = node.location();
      throw;
    }
    site = *shared;
    site.location = node.location();
    if (site.on_host != nullptr && node.notes()["pinned"]) site.on_host = nullptr;
    if (site.on_host != nullptr) {
      GraftSite& on_host = sites_.emplace_back(*site.on_host);
      on_host.location = site.location;
      site.on_host = &on_host;
    }
    site.stream = static_cast<uint32_t>(node.notes()["stream"].integer(0)) % GRAFT_MAX_STREAMS;
    if (site.kernel->layouts != nullptr && !store_.module().has_property("layouts-assigned")) {
      refuse(text("the kernel for '", application.op.name(), "' of backend '", site.kernel->backend,
                  "' has layouts of its own"),
             text("add ", store_.registry().describe_provider("layouts-assigned"), " to the pipeline"),
             node.location());
    }
  } else {
    site.value = constant(node.type());
  }
  return *(bound_[node] = &sites_.emplace_back(site));
}

GraftValue Linker::constant(Type known) {
  const GraftValue value = make_constant(known);
  heap_.immortalize();
  return value;
}

GraftValue Linker::make_constant(Type known) {
  if (!is_counted(known)) return plain_constant(known);
  if (const auto found = constants_.find(known); found != constants_.end()) return found->second;
  GraftValue value{};
  if (known.is(Kind::String)) {
    value = object_value(GRAFT_KIND_STRING, &heap_.string(known.value().string())->object);
  } else if (known.is_tensor()) {
    value = tensor_value(
        heap_.borrow(known.dtype(), known.dims(), {}, const_cast<std::byte*>(known.value().bytes().data())));
  } else {
    std::vector<GraftValue> items;
    if (known.is(Kind::Function)) items.push_back(int_value(known.function().id()));
    for (const Type child : known.children()) items.push_back(make_constant(child));
    GraftItems* made = heap_.items(known.info().kind, static_cast<int64_t>(items.size()));
    std::copy(items.begin(), items.end(), made->items);
    made->record = record(known);
    value = object_value(known.info().kind, &made->object);
  }
  return constants_[known] = value;
}

const GraftRecord* Linker::find_record(Type tuple) const {
  const auto found = records_.find({tuple.info().name.id, tuple.info().fields.id});
  return found != records_.end() ? &found->second : nullptr;
}

const GraftRecord* Linker::record(Type tuple) {
  if (!tuple.is(Kind::Tuple) || tuple.info().name.id == 0) return nullptr;
  if (const GraftRecord* existing = find_record(tuple)) return existing;
  Record& made = records_[{tuple.info().name.id, tuple.info().fields.id}];
  // The module's strings end in a zero byte.
  for (const Attr field : tuple.fields()) {
    made.names.push_back(field.string().data());
    made.lengths.push_back(std::ssize(field.string()));
    made.has_zero_byte |= field.string().find('\0') != std::string_view::npos;
  }
  static_cast<GraftRecord&>(made) = {tuple.name().data(), made.names.size(), made.names.data(), made.lengths.data()};
  return &made;
}

size_t Linker::global_index(Attr name) { return globals_.emplace(name, globals_.size()).first->second; }

}  // namespace graft::host
