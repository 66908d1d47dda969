// Reading and writing single elements whose type is known only at run time.
#pragma once

#include <bit>
#include <cmath>
#include <cstring>
#include <limits>

#include "dtype.hpp"

namespace graft {

inline float half_to_float(uint16_t bits) {
  const int exponent = (bits >> 10) & 31;
  const int fraction = bits & 1023;
  float magnitude = 0;
  if (exponent == 31) {
    magnitude = fraction != 0 ? std::numeric_limits<float>::quiet_NaN() : std::numeric_limits<float>::infinity();
  } else if (exponent == 0) {
    magnitude = static_cast<float>(fraction) * 0x1p-24F;
  } else {
    magnitude = std::bit_cast<float>(static_cast<uint32_t>(((exponent + 112) << 23) | (fraction << 13)));
  }
  return (bits & 0x8000) != 0 ? -magnitude : magnitude;
}

/// Rounds to nearest, ties to even.
inline uint16_t to_half(double value) {
  const int sign = std::signbit(value) ? 0x8000 : 0;
  const double magnitude = std::fabs(value);
  if (std::isnan(value)) return static_cast<uint16_t>(sign | 0x7e00);
  if (magnitude >= 65520.0) return static_cast<uint16_t>(sign | 0x7c00);
  const int exponent = magnitude < 0x1p-14 ? -14 : std::ilogb(magnitude);
  const auto units = static_cast<int>(std::nearbyint(std::ldexp(magnitude, 10 - exponent)));
  return static_cast<uint16_t>(sign | (((exponent + 14) << 10) + units));
}

inline float bfloat_to_float(uint16_t bits) { return std::bit_cast<float>(static_cast<uint32_t>(bits) << 16); }

inline uint16_t to_bfloat(float value) {
  const auto bits = std::bit_cast<uint32_t>(value);
  return static_cast<uint16_t>(std::isnan(value) ? (bits >> 16) | 64 : (bits + 0x7fff + ((bits >> 16) & 1)) >> 16);
}

namespace detail {
template <class T>
T read_as(const void* data) {
  T value;
  std::memcpy(&value, data, sizeof value);
  return value;
}

template <class T>
void write_as(void* data, T value) {
  std::memcpy(data, &value, sizeof value);
}
}  // namespace detail

/// Reads a bool or an integer. A u64 keeps its bits.
inline int64_t read_integer(DType dtype, const void* data) {
  switch (dtype) {
    case DType::Bool: return detail::read_as<uint8_t>(data) != 0 ? 1 : 0;
    case DType::I8: return detail::read_as<int8_t>(data);
    case DType::U8: return detail::read_as<uint8_t>(data);
    case DType::I16: return detail::read_as<int16_t>(data);
    case DType::U16: return detail::read_as<uint16_t>(data);
    case DType::I32: return detail::read_as<int32_t>(data);
    case DType::U32: return detail::read_as<uint32_t>(data);
    default: return detail::read_as<int64_t>(data);
  }
}

/// Reads an element of any type.
inline double read_real(DType dtype, const void* data) {
  switch (dtype) {
    case DType::F16: return half_to_float(detail::read_as<uint16_t>(data));
    case DType::BF16: return bfloat_to_float(detail::read_as<uint16_t>(data));
    case DType::F32: return detail::read_as<float>(data);
    case DType::F64: return detail::read_as<double>(data);
    case DType::U64: return static_cast<double>(detail::read_as<uint64_t>(data));
    default: return static_cast<double>(read_integer(dtype, data));
  }
}

/// Writes a floating-point element.
inline void write_real(DType dtype, void* data, double value) {
  switch (dtype) {
    case DType::F16: return detail::write_as(data, to_half(value));
    case DType::BF16: return detail::write_as(data, to_bfloat(static_cast<float>(value)));
    case DType::F32: return detail::write_as(data, static_cast<float>(value));
    default: return detail::write_as(data, value);
  }
}

/// Writes an element of any type; integers wrap.
inline void write_integer(DType dtype, void* data, int64_t value) {
  static_assert(std::endian::native == std::endian::little);
  if (is_float(dtype)) return write_real(dtype, data, static_cast<double>(value));
  if (dtype == DType::Bool) value = value != 0 ? 1 : 0;
  std::memcpy(data, &value, size_of(dtype));
}

}  // namespace graft
