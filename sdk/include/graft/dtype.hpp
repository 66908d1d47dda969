// Element types.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <string_view>

#include "c/ir.h"

namespace graft {

enum class DType : uint32_t {
  Invalid = 0,
  Bool = GRAFT_BOOL,
  I8 = GRAFT_I8,
  I16 = GRAFT_I16,
  I32 = GRAFT_I32,
  I64 = GRAFT_I64,
  U8 = GRAFT_U8,
  U16 = GRAFT_U16,
  U32 = GRAFT_U32,
  U64 = GRAFT_U64,
  F16 = GRAFT_F16,
  BF16 = GRAFT_BF16,
  F32 = GRAFT_F32,
  F64 = GRAFT_F64,
};

struct DTypeInfo {
  DType dtype = DType::Invalid;
  std::string_view name;
  std::string_view numpy_name;
  size_t size = 0;
  char family = 0;  // NumPy's letter: b, i, u or f
};

/// Indexed by the element type's number; numbers without a type have an invalid entry.
inline constexpr std::array<DTypeInfo, 17> k_dtypes = {{
    {},
    {DType::F32, "f32", "float32", 4, 'f'},
    {DType::U8, "u8", "uint8", 1, 'u'},
    {DType::I8, "i8", "int8", 1, 'i'},
    {DType::U16, "u16", "uint16", 2, 'u'},
    {DType::I16, "i16", "int16", 2, 'i'},
    {DType::I32, "i32", "int32", 4, 'i'},
    {DType::I64, "i64", "int64", 8, 'i'},
    {},
    {DType::Bool, "bool", "bool", 1, 'b'},
    {DType::F16, "f16", "float16", 2, 'f'},
    {DType::F64, "f64", "float64", 8, 'f'},
    {DType::U32, "u32", "uint32", 4, 'u'},
    {DType::U64, "u64", "uint64", 8, 'u'},
    {},
    {},
    {DType::BF16, "bf16", "bfloat16", 2, 'f'},
}};

constexpr const DTypeInfo& info(DType dtype) {
  const auto index = static_cast<size_t>(dtype);
  return k_dtypes[index < k_dtypes.size() ? index : 0];
}

constexpr size_t size_of(DType dtype) { return info(dtype).size; }
constexpr std::string_view name_of(DType dtype) { return info(dtype).name; }
constexpr bool is_float(DType dtype) { return info(dtype).family == 'f'; }
constexpr bool is_signed(DType dtype) { return info(dtype).family == 'i'; }
constexpr bool is_unsigned(DType dtype) { return info(dtype).family == 'u'; }
constexpr bool is_integer(DType dtype) { return is_signed(dtype) || is_unsigned(dtype); }

/// By graft's or NumPy's name; Invalid if there is none.
constexpr DType find_dtype(std::string_view name) {
  for (const DTypeInfo& entry : k_dtypes) {
    if (entry.name == name || entry.numpy_name == name) return entry.dtype;
  }
  return DType::Invalid;
}

/// A set of element types, as kernels declare it.
template <class... DTypes>
constexpr uint32_t dtype_set(DTypes... dtypes) {
  return ((1U << static_cast<uint32_t>(dtypes)) | ...);
}

}  // namespace graft
