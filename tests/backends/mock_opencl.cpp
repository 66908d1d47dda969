// Preloaded over a real OpenCL driver, it behaves in ways that the specification allows and that PoCL does not show.
//
//   MOCK_OLD_GPU         there is also a GPU with this version, such as "OpenCL 1.1 mock"
//   MOCK_F32_LACKS       these bits of CL_DEVICE_SINGLE_FP_CONFIG are cleared
//   MOCK_LARGEST_BLOCK   the device's CL_DEVICE_MAX_MEM_ALLOC_SIZE
//   MOCK_MEMORY          only this many bytes are free, which shows at a buffer's first use and no sooner
//   MOCK_FAILS_LATE      and then not when the command is enqueued, but in its event
#include <CL/cl.h>
#include <dlfcn.h>

#include <cstdlib>
#include <cstring>
#include <map>
#include <numeric>
#include <set>

#define INTERPOSED extern "C" __attribute__((visibility("default")))
#define REAL(function) reinterpret_cast<decltype(&function)>(dlsym(RTLD_NEXT, #function))

namespace {

cl_ulong setting(const char* name) {
  const char* digits = std::getenv(name);
  return digits != nullptr ? std::strtoull(digits, nullptr, 10) : 0;
}

char old_gpu_object;
cl_device_id const old_gpu = reinterpret_cast<cl_device_id>(&old_gpu_object);
cl_device_id real_device;

std::map<cl_mem, size_t> sizes;
std::set<cl_mem> resident;
std::map<cl_kernel, std::map<cl_uint, cl_mem>> kernel_buffers;

bool make_resident(cl_mem buffer) {
  if (setting("MOCK_MEMORY") == 0 || !sizes.contains(buffer) || resident.contains(buffer)) return true;
  const auto add = [](size_t sum, cl_mem other) { return sum + sizes[other]; };
  if (std::accumulate(resident.begin(), resident.end(), sizes[buffer], add) > setting("MOCK_MEMORY")) return false;
  return resident.insert(buffer).second;
}

/// A command that fails late is accepted and never runs.
cl_int fail_command(cl_command_queue queue, cl_event* event) {
  if (setting("MOCK_FAILS_LATE") == 0) return CL_MEM_OBJECT_ALLOCATION_FAILURE;
  if (event == nullptr) return CL_SUCCESS;
  cl_context context = nullptr;
  clGetCommandQueueInfo(queue, CL_QUEUE_CONTEXT, sizeof(cl_context), static_cast<void*>(&context), nullptr);
  *event = clCreateUserEvent(context, nullptr);
  return clSetUserEventStatus(*event, CL_MEM_OBJECT_ALLOCATION_FAILURE);
}

}  // namespace

INTERPOSED cl_int clGetDeviceIDs(cl_platform_id platform, cl_device_type type, cl_uint room, cl_device_id* devices,
                                 cl_uint* count) {
  const cl_int status = REAL(clGetDeviceIDs)(platform, type, room, devices, count);
  if (status != CL_SUCCESS || std::getenv("MOCK_OLD_GPU") == nullptr || count == nullptr || *count >= room)
    return status;
  real_device = devices[0];
  devices[(*count)++] = old_gpu;
  return status;
}

INTERPOSED cl_int clGetDeviceInfo(cl_device_id device, cl_device_info what, size_t room, void* value, size_t* size) {
  if (device == old_gpu && (what == CL_DEVICE_VERSION || what == CL_DEVICE_NAME)) {
    const char* words = what == CL_DEVICE_NAME ? "old GPU" : std::getenv("MOCK_OLD_GPU");
    if (size != nullptr) *size = std::strlen(words) + 1;
    if (value != nullptr) std::memcpy(value, words, std::strlen(words) + 1);
    return CL_SUCCESS;
  }
  const cl_int status = REAL(clGetDeviceInfo)(device == old_gpu ? real_device : device, what, room, value, size);
  auto* number = static_cast<cl_ulong*>(value);
  if (number == nullptr) return status;
  if (device == old_gpu && what == CL_DEVICE_TYPE) *number = CL_DEVICE_TYPE_GPU;
  if (what == CL_DEVICE_SINGLE_FP_CONFIG) *number &= ~setting("MOCK_F32_LACKS");
  if (what == CL_DEVICE_MAX_MEM_ALLOC_SIZE && setting("MOCK_LARGEST_BLOCK") != 0)
    *number = setting("MOCK_LARGEST_BLOCK");
  return status;
}

INTERPOSED cl_context clCreateContext(const cl_context_properties* properties, cl_uint count,
                                      const cl_device_id* devices,
                                      void (*notify)(const char*, const void*, size_t, void*), void* user,
                                      cl_int* status) {
  if (devices[0] != old_gpu) return REAL(clCreateContext)(properties, count, devices, notify, user, status);
  *status = CL_INVALID_DEVICE;
  return nullptr;
}

INTERPOSED cl_mem clCreateBuffer(cl_context context, cl_mem_flags flags, size_t size, void* host, cl_int* status) {
  cl_mem buffer = REAL(clCreateBuffer)(context, flags, size, host, status);
  sizes[buffer] = size;
  return buffer;
}

INTERPOSED cl_int clReleaseMemObject(cl_mem buffer) {
  sizes.erase(buffer);
  resident.erase(buffer);
  return REAL(clReleaseMemObject)(buffer);
}

INTERPOSED cl_int clEnqueueWriteBuffer(cl_command_queue queue, cl_mem buffer, cl_bool blocks, size_t offset,
                                       size_t size, const void* from, cl_uint wait_count, const cl_event* waits,
                                       cl_event* event) {
  if (!make_resident(buffer)) return fail_command(queue, event);
  return REAL(clEnqueueWriteBuffer)(queue, buffer, blocks, offset, size, from, wait_count, waits, event);
}

INTERPOSED cl_int clSetKernelArg(cl_kernel kernel, cl_uint index, size_t size, const void* value) {
  if (size == sizeof(cl_mem) && value != nullptr) kernel_buffers[kernel][index] = *static_cast<const cl_mem*>(value);
  return REAL(clSetKernelArg)(kernel, index, size, value);
}

INTERPOSED cl_int clEnqueueNDRangeKernel(cl_command_queue queue, cl_kernel kernel, cl_uint axes, const size_t* offsets,
                                         const size_t* grid, const size_t* group, cl_uint wait_count,
                                         const cl_event* waits, cl_event* event) {
  for (const auto& [index, buffer] : kernel_buffers[kernel]) {
    if (!make_resident(buffer)) return fail_command(queue, event);
  }
  return REAL(clEnqueueNDRangeKernel)(queue, kernel, axes, offsets, grid, group, wait_count, waits, event);
}
