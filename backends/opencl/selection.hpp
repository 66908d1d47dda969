// Finds the OpenCL devices, tells what they can do, and chooses one.
#pragma once

#include "device.hpp"

namespace graft::opencl {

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

bool supports_f64(cl_device_id device);

/// The devices present, one on each line.
std::string describe_devices();

/// The first device that matches and that the backend can use. `wanted` is a part of its name, or its number.
cl_device_id choose_device(std::string_view platform, std::string_view wanted);

}  // namespace graft::opencl
