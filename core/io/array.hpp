// A dense array as data files hold it.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace graft::host {

/// An element type that data files can hold, with its code in each format.
struct ElementFormat {
  std::string_view name;  ///< As in --type.
  int onnx_code;
  char numpy_kind;  ///< 0 where NumPy has no such type.
  size_t size;
};

std::span<const ElementFormat> element_formats();

inline constexpr size_t k_max_file_rank = 64;

struct Array {
  const ElementFormat* element = nullptr;
  std::vector<int64_t> shape;
  std::string data;  ///< Row-major, in this machine's byte order. Truth values are 0 or 1.
};

/// The size of the data for `shape`. Throws IoError for a negative dimension or a size past 63 bits.
size_t byte_size(const ElementFormat& element, std::span<const int64_t> shape);

/// Files may hold any non-zero byte for true, which kernels do not expect.
void normalize_truth_values(Array& array);

}  // namespace graft::host
