// The opencl backend: finds and opens a device, builds its programs, and moves data. See docs/devices.md.
#include "device.hpp"

#include <clblast_c.h>

namespace graft::opencl {
namespace {

/// Commands that may be enqueued before the host waits. It bounds their memory, and the time to cancel a call.
constexpr size_t k_longest_backlog = 1024;
constexpr size_t k_group_size = 64;

template <class T>
T device_value(cl_device_id device, cl_device_info what) {
  T value{};
  check(clGetDeviceInfo(device, what, sizeof(T), static_cast<void*>(&value), nullptr), "clGetDeviceInfo");
  return value;
}

/// Asks a `clGet*Info` function for a string.
template <class Query, class... Subject>
std::string info_text(Query query, Subject... subject) {
  size_t size = 0;
  check(query(subject..., 0, nullptr, &size), "a query");
  std::string buffer(size, '\0');
  check(query(subject..., size, buffer.data(), nullptr), "a query");
  return buffer.substr(0, buffer.find('\0'));
}

struct FoundDevice {
  cl_device_id id;
  std::string platform;
  std::string name;
};

/// Graphics processors come first. Having no platform at all is not an error.
std::vector<FoundDevice> find_devices() {
  constexpr cl_uint k_most = 64;
  std::array<cl_platform_id, k_most> platforms{};
  cl_uint platform_count = 0;
  if (clGetPlatformIDs(k_most, platforms.data(), &platform_count) != CL_SUCCESS) return {};
  std::vector<FoundDevice> found;
  for (cl_platform_id platform : std::span(platforms).first(std::min(platform_count, k_most))) {
    std::array<cl_device_id, k_most> devices{};
    cl_uint count = 0;
    if (clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, k_most, devices.data(), &count) != CL_SUCCESS) continue;
    for (cl_device_id device : std::span(devices).first(std::min(count, k_most))) {
      found.push_back({device, info_text(clGetPlatformInfo, platform, CL_PLATFORM_NAME),
                       info_text(clGetDeviceInfo, device, CL_DEVICE_NAME)});
    }
  }
  std::stable_partition(found.begin(), found.end(), [](const FoundDevice& device) {
    return (device_value<cl_device_type>(device.id, CL_DEVICE_TYPE) & CL_DEVICE_TYPE_GPU) != 0;
  });
  return found;
}

bool supports_f64(cl_device_id device) {
  return info_text(clGetDeviceInfo, device, CL_DEVICE_EXTENSIONS).find("cl_khr_fp64") != std::string::npos;
}

std::string describe_devices() {
  std::string lines;
  int position = 0;
  for (const FoundDevice& device : find_devices()) {
    lines += text(position == 0 ? "" : "\n", position, ": ", device.name, " (", device.platform, "), ",
                  device_value<cl_ulong>(device.id, CL_DEVICE_GLOBAL_MEM_SIZE) >> 20, " MiB",
                  supports_f64(device.id) ? ", float64" : "");
    ++position;
  }
  return lines.empty() ? "no OpenCL device is present" : lines;
}

cl_device_id choose_device(std::string_view platform, std::string_view wanted) {
  const bool by_position = !wanted.empty() && wanted.find_first_not_of("0123456789") == std::string_view::npos;
  const std::vector<FoundDevice> devices = find_devices();
  if (devices.empty()) {
    refuse("no OpenCL device is present",
           "install a driver, such as Debian's pocl-opencl-icd, or use another pipeline");
  }
  for (size_t i = 0; i < devices.size(); ++i) {
    const bool matches = by_position ? wanted == text(i) : devices[i].name.find(wanted) != std::string::npos;
    if (matches && devices[i].platform.find(platform) != std::string::npos) return devices[i].id;
  }
  refuse(text("no OpenCL device matches platform '", platform, "' and device '", wanted, "'"),
         text("the devices present are:\n", describe_devices()));
}

std::string binary_of(cl_program program) {
  size_t size = 0;
  if (clGetProgramInfo(program, CL_PROGRAM_BINARY_SIZES, sizeof size, &size, nullptr) != CL_SUCCESS) return {};
  std::string binary(size, '\0');
  char* data = binary.data();
  const cl_int status = clGetProgramInfo(program, CL_PROGRAM_BINARIES, sizeof data, static_cast<void*>(&data), nullptr);
  return status == CL_SUCCESS ? binary : std::string();
}

cl_mem buffer_of(void* memory) { return static_cast<cl_mem>(memory); }

}  // namespace

void check(cl_int status, const char* call) {
  if (status == CL_SUCCESS) return;
  if (status == CL_MEM_OBJECT_ALLOCATION_FAILURE || status == CL_OUT_OF_RESOURCES || status == CL_OUT_OF_HOST_MEMORY) {
    throw Error(ErrorKind::Interrupted, "MemoryError", text("the OpenCL device ran out of memory in ", call));
  }
  throw Error(ErrorKind::Raised, "RuntimeError", text("OpenCL failed in ", call, " with error ", status));
}

ClDevice::ClDevice(Attr options)
    : id_(choose_device(options["platform"].string(), options["device"].string())),
      has_f64_(supports_f64(id_) && options["float64"].boolean()),
      group_size_(std::min({k_group_size, device_value<size_t>(id_, CL_DEVICE_MAX_WORK_GROUP_SIZE),
                            device_value<std::array<size_t, 16>>(id_, CL_DEVICE_MAX_WORK_ITEM_SIZES)[0]})),
      largest_block_(device_value<cl_ulong>(id_, CL_DEVICE_MAX_MEM_ALLOC_SIZE)),
      memory_(device_value<cl_ulong>(id_, CL_DEVICE_GLOBAL_MEM_SIZE)),
      cache_(options["cache"].string()) {
  const int64_t limit = options["memory_limit"].integer();
  if (limit < 0) refuse("the option 'memory_limit' of the opencl backend must not be negative");
  if (limit != 0 && static_cast<size_t>(limit) <= memory_ >> 20) memory_ = static_cast<size_t>(limit) << 20;
  if (device_value<cl_bool>(id_, CL_DEVICE_ENDIAN_LITTLE) == CL_FALSE) refuse("the OpenCL device is not little-endian");
  const auto rounding = device_value<cl_device_fp_config>(id_, CL_DEVICE_SINGLE_FP_CONFIG);
  const bool exact = (rounding & CL_FP_CORRECTLY_ROUNDED_DIVIDE_SQRT) != 0;
  build_options_ = text("-cl-std=CL1.2 -w -DGROUP_SIZE=", group_size_, ' ',
                        exact ? "-cl-fp32-correctly-rounded-divide-sqrt " : "", options["build_options"].string());
  for (const cl_device_info what : {CL_DEVICE_NAME, CL_DEVICE_VERSION, CL_DRIVER_VERSION}) {
    identity_ += text(info_text(clGetDeviceInfo, id_, what), '\n');
  }
  identity_ += text(build_options_, '\n');
  cl_int status = CL_SUCCESS;
  context_.reset(clCreateContext(nullptr, 1, &id_, nullptr, nullptr, &status));
  check(status, "clCreateContext");
}

// CLBlast's programs would keep the context alive.
ClDevice::~ClDevice() { CLBlastClearCache(); }

std::unique_ptr<Queue> ClDevice::create_queue() { return std::make_unique<ClQueue>(*this); }

cl_program ClDevice::program(const std::string& source) {
  const std::lock_guard lock(mutex_);
  Program& program = programs_[source];
  if (!program) program = load(cache_.read(identity_ + source));
  if (!program) {
    program = compile(source);
    if (cache_.is_enabled()) cache_.write(identity_ + source, binary_of(program.get()));
  }
  return program.get();
}

ClDevice::Program ClDevice::load(const std::string& binary) const {
  if (binary.empty()) return nullptr;
  const size_t size = binary.size();
  const auto* data = reinterpret_cast<const unsigned char*>(binary.data());
  Program program(clCreateProgramWithBinary(context(), 1, &id_, &size, &data, nullptr, nullptr));
  if (program && clBuildProgram(program.get(), 1, &id_, build_options_.c_str(), nullptr, nullptr) != CL_SUCCESS) {
    return nullptr;
  }
  return program;
}

ClDevice::Program ClDevice::compile(const std::string& source) const {
  const char* characters = source.c_str();
  cl_int status = CL_SUCCESS;
  Program program(clCreateProgramWithSource(context(), 1, &characters, nullptr, &status));
  check(status, "clCreateProgramWithSource");
  status = clBuildProgram(program.get(), 1, &id_, build_options_.c_str(), nullptr, nullptr);
  if (status != CL_SUCCESS) {
    constexpr size_t k_longest_log = 1000;
    const std::string log = info_text(clGetProgramBuildInfo, program.get(), id_, CL_PROGRAM_BUILD_LOG);
    throw Error(ErrorKind::Raised, "RuntimeError",
                text("the OpenCL driver could not build a kernel (error ", status, "): ", log.substr(0, k_longest_log)),
                "check the backend's option 'build_options', or pin the operation to another backend");
  }
  return program;
}

void* ClQueue::allocate(size_t size) {
  if (!device_.has_room(size, held_)) return nullptr;
  cl_mem buffer = clCreateBuffer(device_.context(), CL_MEM_READ_WRITE, size, nullptr, nullptr);
  if (buffer != nullptr) held_ += size;
  return buffer;
}

void ClQueue::free(void* memory) noexcept {
  size_t size = 0;
  clGetMemObjectInfo(buffer_of(memory), CL_MEM_SIZE, sizeof size, &size, nullptr);
  held_ -= size;
  clReleaseMemObject(buffer_of(memory));
}

void ClQueue::upload(uint32_t stream, void* memory, const void* from, size_t size) {
  check(clEnqueueWriteBuffer(commands(stream), buffer_of(memory), CL_TRUE, 0, size, from, 0, nullptr, nullptr),
        "an upload");
}

void ClQueue::download(uint32_t stream, void* to, void* memory, size_t size) {
  check(clEnqueueReadBuffer(commands(stream), buffer_of(memory), CL_TRUE, 0, size, to, 0, nullptr, nullptr),
        "a download");
}

void ClQueue::copy(uint32_t stream, void* to, void* from, size_t size) {
  check(clEnqueueCopyBuffer(commands(stream), buffer_of(from), buffer_of(to), 0, 0, size, 0, nullptr, nullptr),
        "a copy");
}

void ClQueue::wait(uint32_t stream, uint32_t other) {
  cl_event event = nullptr;
  check(clEnqueueMarkerWithWaitList(commands(other), 0, nullptr, &event), "clEnqueueMarkerWithWaitList");
  const Owned<cl_event, clReleaseEvent> owned(event);
  // A driver may hold commands back until a flush, and the other queue would then wait forever.
  check(clFlush(commands(other)), "clFlush");
  check(clEnqueueBarrierWithWaitList(commands(stream), 1, &event, nullptr), "clEnqueueBarrierWithWaitList");
}

void ClQueue::finish() {
  backlog_ = 0;
  for (const auto& stream : streams_) {
    if (stream) check(clFinish(stream.get()), "clFinish");
  }
}

cl_command_queue ClQueue::commands(uint32_t stream) {
  if (++backlog_ > k_longest_backlog) finish();
  auto& queue = streams_.at(stream);
  if (!queue) {
    cl_int status = CL_SUCCESS;
    queue.reset(clCreateCommandQueue(device_.context(), device_.id(), 0, &status));
    check(status, "clCreateCommandQueue");
  }
  return queue.get();
}

cl_kernel ClQueue::kernel(uint64_t owner, uint64_t variant, const std::function<std::string()>& source) {
  auto& kernel = kernels_[{owner, variant}];
  if (!kernel) {
    cl_int status = CL_SUCCESS;
    kernel.reset(clCreateKernel(device_.program(source()), "run", &status));
    check(status, "clCreateKernel");
  }
  return kernel.get();
}

}  // namespace graft::opencl

GRAFT_PLUGIN("opencl", "1.0.0", plugin) {
  using graft::OptionType;
  using namespace graft::opencl;
  const graft::DeviceBackend backend(
      plugin, {.name = "opencl",
               .help = "Generated kernels and CLBlast on an OpenCL 1.2 device.",
               .options = {{"platform", OptionType::String, "''", "A part of the platform's name."},
                           {"device", OptionType::String, "''",
                            "A part of the device's name, or its number in 'graft plugins'."},
                           graft::Option{"memory_limit", OptionType::Integer, "0",
                                         "MiB of the device's memory for each instance; 0 for all."}
                               .within(0),
                           {"float64", OptionType::Bool, "true", "Whether to compute in float64 on a device that can."},
                           {"cache", OptionType::String, "user", "The folder for compiled kernels; 'user' or 'none'."},
                           {"build_options", OptionType::String, "''", "Further options for the device's compiler."}},
               .open = [](graft::Attr options) { return std::make_unique<ClDevice>(options); },
               .describe = describe_devices});
  add_kernels(backend);
  add_product(backend);
  add_fusion(plugin);
}
