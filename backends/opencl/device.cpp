// The opencl backend: opens a device, builds its programs, and moves data. See docs/devices.md.
#include "device.hpp"

#include <graft/ops.hpp>

#include <clblast_c.h>

#include <bit>

#include "selection.hpp"

namespace graft::opencl {
namespace {

/// Commands that may be enqueued before the host waits. It bounds their memory, and the time to cancel a call.
constexpr size_t k_longest_backlog = 1024;
constexpr size_t k_group_size = 64;

bool is_out_of_memory(cl_int status) {
  return status == CL_MEM_OBJECT_ALLOCATION_FAILURE || status == CL_OUT_OF_RESOURCES || status == CL_OUT_OF_HOST_MEMORY;
}

void check_process() {
  if (!is_forked()) return;
  throw Error(ErrorKind::Raised, "RuntimeError",
              "an OpenCL driver does not work in a child of the process that opened it",
              "fork before the first OpenCL program is made");
}

cl_device_id open_device(Attr options) {
  check_process();
  return choose_device(options["platform"].string(), options["device"].string());
}

gpu::Target target_of(cl_device_id device) {
  constexpr int64_t k_neighbours = 32, k_groups_per_gpu_unit = 16;
  // From here on CLBlast pays for its slow first build and its calls per matrix.
  constexpr int64_t k_large_product = int64_t{1} << 20;
  constexpr int64_t k_large_nest = 16384;
  const auto group_size = static_cast<int64_t>(
      std::bit_floor(std::min({k_group_size, device_value<size_t>(device, CL_DEVICE_MAX_WORK_GROUP_SIZE),
                               device_value<std::array<size_t, 16>>(device, CL_DEVICE_MAX_WORK_ITEM_SIZES)[0]})));
  const bool is_cpu = (device_value<cl_device_type>(device, CL_DEVICE_TYPE) & CL_DEVICE_TYPE_CPU) != 0;
  const int64_t units = std::max<cl_uint>(device_value<cl_uint>(device, CL_DEVICE_MAX_COMPUTE_UNITS), 1);
  return {.dialect = &gpu::k_opencl_c,
          .group_size = group_size,
          .neighbours = is_cpu ? 1 : std::min(k_neighbours, group_size),
          .busy_threads = units * group_size * (is_cpu ? 1 : k_groups_per_gpu_unit),
          .least_library_product = k_large_product,
          .least_nest_work = k_large_nest};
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
  if (is_out_of_memory(status)) {
    throw Error(ErrorKind::Interrupted, "MemoryError", text("the OpenCL device ran out of memory in ", call));
  }
  throw Error(ErrorKind::Raised, "RuntimeError", text("OpenCL failed in ", call, " with error ", status));
}

ClDevice::ClDevice(Attr options)
    : id_(open_device(options)),
      f32_abilities_(device_value<cl_device_fp_config>(id_, CL_DEVICE_SINGLE_FP_CONFIG)),
      allows_inexact_(options["inexact"].boolean()),
      largest_block_(device_value<cl_ulong>(id_, CL_DEVICE_MAX_MEM_ALLOC_SIZE)),
      memory_(device_value<cl_ulong>(id_, CL_DEVICE_GLOBAL_MEM_SIZE)),
      cache_(options["cache"].string(), "opencl") {
  target_ = target_of(id_);
  target_.has_f64 = supports_f64(id_) && options["float64"].boolean();
  const int64_t limit = options["memory_limit"].integer();
  if (limit < 0) refuse("the option 'memory_limit' of the opencl backend must not be negative");
  if (limit != 0 && static_cast<size_t>(limit) <= memory_ >> 20) memory_ = static_cast<size_t>(limit) << 20;
  const bool exact = (f32_abilities_ & CL_FP_CORRECTLY_ROUNDED_DIVIDE_SQRT) != 0;
  build_options_ = text("-cl-std=CL1.2 -w -DGROUP_SIZE=", target_.group_size, ' ',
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
ClDevice::~ClDevice() {
  if (!is_forked()) CLBlastClearCache();
}

// The specification demands all of this for f64, and leaves it to the device for f32, in which f16 is computed too.
const char* ClDevice::arithmetic_objection(const Application& application) const {
  const auto is_single = [](Type type) {
    return type.is_numeric() && (type.dtype() == DType::F32 || type.dtype() == DType::F16);
  };
  if (allows_inexact_ || (!is_single(application.result) && std::ranges::none_of(application.operands, is_single)))
    return nullptr;
  const auto lacks = [&](cl_device_fp_config ability) { return (f32_abilities_ & ability) == 0; };
  if (lacks(CL_FP_DENORM)) return "the device flushes subnormal f32 to zero; opencl.inexact=true accepts that";
  if (lacks(CL_FP_INF_NAN)) return "the device has no f32 infinity or NaN; opencl.inexact=true accepts that";
  if (lacks(CL_FP_ROUND_TO_NEAREST))
    return "the device does not round f32 to nearest; opencl.inexact=true accepts that";
  const std::string_view name = application.op.name();
  if (lacks(CL_FP_CORRECTLY_ROUNDED_DIVIDE_SQRT) && (name == ops::divide || name == ops::sqrt))
    return "the device does not round f32 division and square root correctly; opencl.inexact=true accepts that";
  return nullptr;
}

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
  check_process();
  if (!device_.has_room(size, held_)) return nullptr;
  Owned<cl_mem, clReleaseMemObject> buffer(
      clCreateBuffer(device_.context(), CL_MEM_READ_WRITE, size, nullptr, nullptr));
  if (!buffer || !claim_memory(buffer.get(), size)) return nullptr;
  held_ += size;
  return buffer.release();
}

/// A driver may look for a buffer's memory only at its first use, and then fail that command, perhaps while it runs.
/// So the first use is here, where the host can still make room. Its own queue spares it a wait for the streams.
bool ClQueue::claim_memory(cl_mem buffer, size_t size) {
  if (!claims_) claims_ = create_commands();
  constexpr char k_zero = 0;
  cl_event event = nullptr;
  cl_int status = clEnqueueWriteBuffer(claims_.get(), buffer, CL_TRUE, size - 1, 1, &k_zero, 0, nullptr, &event);
  const Owned<cl_event, clReleaseEvent> owned(event);
  if (status == CL_SUCCESS) status = clWaitForEvents(1, &event);
  if (status == CL_SUCCESS) return true;
  claims_.reset();  // What a queue does after a failed command is up to the driver.
  if (!is_out_of_memory(status) && status != CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST)
    check(status, "an allocation");
  return false;
}

void ClQueue::free(void* memory) noexcept {
  if (is_forked()) return;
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
  check_process();
  backlog_ = 0;
  for (const auto& stream : streams_) {
    if (stream) check(clFinish(stream.get()), "clFinish");
  }
}

cl_command_queue ClQueue::commands(uint32_t stream) {
  check_process();
  if (++backlog_ > k_longest_backlog) finish();
  Commands& queue = streams_.at(stream);
  if (!queue) queue = create_commands();
  return queue.get();
}

ClQueue::Commands ClQueue::create_commands() const {
  cl_int status = CL_SUCCESS;
  Commands queue(clCreateCommandQueue(device_.context(), device_.id(), 0, &status));
  check(status, "clCreateCommandQueue");
  return queue;
}

void ClQueue::run(uint32_t stream, gpu::KernelRun kernel) {
  cl_kernel function = kernel_for(kernel.source, kernel.steps);
  cl_uint position = 0;
  const auto pass = [&](const void* data, size_t size) {
    check(clSetKernelArg(function, position++, size, data), "clSetKernelArg");
  };
  for (void* const& memory : kernel.memories) pass(static_cast<const void*>(&memory), sizeof(cl_mem));
  pass(kernel.words.data(), kernel.words.size() * sizeof(int64_t));
  const auto group_size = static_cast<size_t>(device_.target().group_size);
  const size_t threads = static_cast<size_t>(kernel.groups) * group_size;
  check(clEnqueueNDRangeKernel(commands(stream), function, 1, nullptr, &threads, &group_size, 0, nullptr, nullptr),
        "clEnqueueNDRangeKernel");
}

cl_kernel ClQueue::kernel_for(const gpu::KernelSource& source, gpu::Steps steps) {
  auto& kernel = kernels_[{source.id, steps}];
  if (!kernel) {
    cl_int status = CL_SUCCESS;
    const std::string constants = text("#define UNIT_STEPS ", steps.unit, "\n#define ZERO_STEPS ", steps.zero, '\n');
    kernel.reset(clCreateKernel(device_.program(constants + source.text), "run", &status));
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
                           {"inexact", OptionType::Bool, "false",
                            "Whether to compute in float32 on a device that flushes subnormals or divides inexactly."},
                           {"cache", OptionType::String, "user", "The folder for compiled kernels; 'user' or 'none'."},
                           {"build_options", OptionType::String, "''", "Further options for the device's compiler."}},
               .open = [](graft::Attr options) { return std::make_unique<ClDevice>(options); },
               .describe = describe_devices});
  graft::gpu::add_kernels(backend);
  graft::gpu::add_product(backend);
  add_stored_group(plugin, backend);
  plugin.add_pass({.name = "opencl-fuse",
                   .help = "Joins elementwise operations, gathers and reductions on the opencl backend.",
                   .needs = "ordered kernels-selected !owned",
                   .flags = GRAFT_PASS_OPTIONAL},
                  [](graft::Module module, graft::Attr) { return graft::gpu::fuse(module, "opencl"); });
}
