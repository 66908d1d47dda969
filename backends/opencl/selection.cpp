#include "selection.hpp"

#include <cstdio>

namespace graft::opencl {
namespace {

struct FoundDevice {
  cl_device_id id;
  std::string platform;
  std::string name;
  std::string obstacle;  ///< Why the backend cannot use it; empty if it can.
};

bool has_extension(cl_device_id device, const char* name) {
  return info_text(clGetDeviceInfo, device, CL_DEVICE_EXTENSIONS).find(name) != std::string::npos;
}

/// The specification fixes how a version starts: "OpenCL MAJOR.MINOR", or "OpenCL C MAJOR.MINOR" for the language.
bool is_before_1_2(const std::string& version) {
  std::pair<int, int> number{};
  std::sscanf(version.c_str(), "%*[^0-9]%d.%d", &number.first, &number.second);
  return number < std::pair(1, 2);
}

std::string find_obstacle(cl_device_id device) {
  // In this order, since a device of version 1.0 does not know the second question.
  for (const cl_device_info what : {CL_DEVICE_VERSION, CL_DEVICE_OPENCL_C_VERSION}) {
    if (const std::string version = info_text(clGetDeviceInfo, device, what); is_before_1_2(version))
      return text("it has ", version, ", and graft needs OpenCL 1.2");
  }
  if (device_value<cl_bool>(device, CL_DEVICE_AVAILABLE) == CL_FALSE) return "it is not available";
  if (device_value<cl_bool>(device, CL_DEVICE_COMPILER_AVAILABLE) == CL_FALSE) return "its driver has no compiler";
  if (device_value<cl_bool>(device, CL_DEVICE_ENDIAN_LITTLE) == CL_FALSE) return "it is not little-endian";
  const bool is_embedded = info_text(clGetDeviceInfo, device, CL_DEVICE_PROFILE) == "EMBEDDED_PROFILE";
  return is_embedded && !has_extension(device, "cles_khr_int64") ? "it has no 64-bit integers" : "";
}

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
                       info_text(clGetDeviceInfo, device, CL_DEVICE_NAME), find_obstacle(device)});
    }
  }
  std::stable_partition(found.begin(), found.end(), [](const FoundDevice& device) {
    return (device_value<cl_device_type>(device.id, CL_DEVICE_TYPE) & CL_DEVICE_TYPE_GPU) != 0;
  });
  return found;
}

}  // namespace

bool supports_f64(cl_device_id device) { return has_extension(device, "cl_khr_fp64"); }

std::string describe_devices() {
  std::string lines;
  int position = 0;
  for (const FoundDevice& device : find_devices()) {
    lines += text(position == 0 ? "" : "\n", position, ": ", device.name, " (", device.platform, "), ",
                  device_value<cl_ulong>(device.id, CL_DEVICE_GLOBAL_MEM_SIZE) >> 20, " MiB",
                  supports_f64(device.id) ? ", float64" : "",
                  device.obstacle.empty() ? "" : "; not usable: ", device.obstacle);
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
  std::string cause = text("no OpenCL device matches platform '", platform, "' and device '", wanted, "'");
  for (size_t i = 0; i < devices.size(); ++i) {
    const FoundDevice& device = devices[i];
    const bool matches = by_position ? wanted == text(i) : device.name.find(wanted) != std::string::npos;
    if (!matches || device.platform.find(platform) == std::string::npos) continue;
    if (device.obstacle.empty()) return device.id;
    cause = text("the OpenCL device '", device.name, "' cannot be used: ", device.obstacle);
  }
  refuse(cause, text("the devices present are:\n", describe_devices()));
}

}  // namespace graft::opencl
