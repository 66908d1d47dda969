#include "device.hpp"

#include "queue.hpp"

namespace graft::cuda {
namespace {

constexpr int64_t k_group_size = 256;
constexpr int64_t k_warp_size = 32;
constexpr double k_turns_per_moved_element = 8;
constexpr int32_t k_dlpack_cuda = 2;

void check_process() {
  if (!gpu::is_forked()) return;
  throw Error(ErrorKind::Raised, "RuntimeError", "CUDA does not work in a child of the process that started it",
              "fork before the first CUDA program is made, or start processes by 'spawn'");
}

int device_count() {
  int count = 0;
  check(driver().device_count(&count), "cuDeviceGetCount");
  return count;
}

int handle_of(int number) {
  int handle = 0;
  check(driver().device(&handle, number), "cuDeviceGet");
  return handle;
}

int attribute_of(int device, int attribute) {
  int value = 0;
  check(driver().device_attribute(&value, attribute, device), "cuDeviceGetAttribute");
  return value;
}

int architecture_of(int device) {
  return 10 * attribute_of(device, k_capability_major) + attribute_of(device, k_capability_minor);
}

std::string device_name(int device) {
  std::array<char, 256> name{};
  check(driver().device_name(name.data(), name.size() - 1, device), "cuDeviceGetName");
  return name.data();
}

size_t memory_of(int device) {
  size_t bytes = 0;
  check(driver().device_memory(&bytes, device), "cuDeviceTotalMem");
  return bytes;
}

int choose_device(int64_t number) {
  driver();
  check_process();
  if (number >= device_count())
    refuse(text("there is no CUDA device ", number), text("the devices present are:\n", describe_devices()));
  return static_cast<int>(number);
}

// Saved kernels are the compiler's identity, and then each source and its binary. Each of these follows its size.

void add_field(std::string& saved, std::string_view field) {
  const uint64_t size = field.size();
  saved.append(reinterpret_cast<const char*>(&size), sizeof size).append(field);
}

std::string_view take_field(std::string_view& saved) {
  uint64_t size = 0;
  saved.remove_prefix(saved.copy(reinterpret_cast<char*>(&size), sizeof size));
  const std::string_view field = saved.substr(0, size);
  saved.remove_prefix(field.size());
  return field;
}

}  // namespace

std::string describe_devices() {
  std::string lines;
  try {
    for (int number = 0; number < device_count(); ++number) {
      const int device = handle_of(number);
      lines += text(number == 0 ? "" : "\n", number, ": ", device_name(device), ", sm_", architecture_of(device), ", ",
                    memory_of(device) >> 20, " MiB");
    }
  } catch (const Error& error) {
    return error.message;
  }
  return lines.empty() ? "no CUDA device is present" : lines;
}

InContext::InContext(const CudaDevice& device) {
  check_process();
  check(driver().push_context(device.context()), "cuCtxPushCurrent");
}

InContext::~InContext() {
  ContextHandle ours = nullptr;
  driver().pop_context(&ours);
}

CudaDevice::CudaDevice(Attr options)
    : number_(choose_device(options["device"].integer())),
      handle_(handle_of(number_)),
      least_work_(options["least_work"].integer()),
      memory_limit_(memory_of(handle_)),
      allows_tf32_(options["tf32"].boolean()),
      replays_(options["graphs"].boolean()),
      compiler_(architecture_of(handle_), k_group_size, options["build_options"].string()),
      cache_(options["cache"].string(), "cuda"),
      cache_prefix_(text(device_name(handle_), '\n', compiler_.identity())) {
  target_ = {.dialect = &gpu::k_cuda_cpp,
             .group_size = k_group_size,
             .neighbours = k_warp_size,
             .busy_threads = int64_t{attribute_of(handle_, k_multiprocessors)} *
                             attribute_of(handle_, k_threads_per_multiprocessor),
             .least_nest_work = least_work_,
             .turns_per_moved_element = k_turns_per_moved_element};
  const auto limit = static_cast<size_t>(options["memory_limit"].integer());
  if (limit != 0 && limit <= memory_limit_ >> 20) memory_limit_ = limit << 20;
  check(driver().retain_context(&context_, handle_), "cuDevicePrimaryCtxRetain");
}

CudaDevice::~CudaDevice() {
  tidy_up(*this, [&] {
    for (const auto& [source, code] : kernels_) {
      if (code.module != nullptr) driver().unload_module(code.module);
    }
  });
  if (!gpu::is_forked()) driver().release_context(handle_);
}

std::unique_ptr<Queue> CudaDevice::create_queue() { return std::make_unique<CudaQueue>(*this); }

std::optional<std::pair<int32_t, int32_t>> CudaDevice::identity() const noexcept {
  return std::pair(k_dlpack_cuda, number_);
}

void CudaDevice::expect(const gpu::KernelSource& source) {
  const std::lock_guard lock(mutex_);
  kernels_.try_emplace(source.text);
}

void CudaDevice::build(const std::string& source, Code& code) {
  code.binary = compiler_.compile(source);
  if (cache_.is_enabled()) cache_.write(cache_prefix_ + source, code.binary);
}

FunctionHandle CudaDevice::function(const std::string& source) {
  const std::lock_guard lock(mutex_);
  Code& code = kernels_[source];
  if (code.function != nullptr) return code.function;
  if (code.binary.empty()) code.binary = cache_.read(cache_prefix_ + source);
  // The driver may reject what another NVRTC has made.
  ModuleHandle module = nullptr;
  if (code.binary.empty() || driver().load_module(&module, code.binary.c_str()) != 0) {
    build(source, code);
    check(driver().load_module(&module, code.binary.c_str()), "cuModuleLoadData");
  }
  code.module = module;
  FunctionHandle found = nullptr;
  check(driver().find_function(&found, module, "run"), "cuModuleGetFunction");
  return code.function = found;
}

std::string CudaDevice::save() {
  const std::lock_guard lock(mutex_);
  std::string saved;
  add_field(saved, compiler_.identity());
  for (auto& [source, code] : kernels_) {
    if (code.binary.empty()) code.binary = cache_.read(cache_prefix_ + source);
    if (code.binary.empty()) build(source, code);
    add_field(saved, source);
    add_field(saved, code.binary);
  }
  return saved;
}

void CudaDevice::restore(std::string_view saved) {
  if (take_field(saved) != compiler_.identity()) return;
  while (!saved.empty()) {
    Code& code = kernels_[std::string(take_field(saved))];
    code.binary = take_field(saved);
  }
}

}  // namespace graft::cuda
