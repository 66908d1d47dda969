// The table of element types in data files.
#include "core/io/array.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <bit>

#include "core/io/file.hpp"

namespace graft::host {

static_assert(std::endian::native == std::endian::little, "the readers and writers assume a little-endian machine");

std::span<const ElementFormat> element_formats() {
  static constexpr auto k_formats = std::to_array<ElementFormat>({
      {"bool", 9, 'b', 1},
      {"i8", 3, 'i', 1},
      {"i16", 5, 'i', 2},
      {"i32", 6, 'i', 4},
      {"i64", 7, 'i', 8},
      {"u8", 2, 'u', 1},
      {"u16", 4, 'u', 2},
      {"u32", 12, 'u', 4},
      {"u64", 13, 'u', 8},
      {"f16", 10, 'f', 2},
      {"f32", 1, 'f', 4},
      {"f64", 11, 'f', 8},
  });
  return k_formats;
}

size_t byte_size(const ElementFormat& element, std::span<const int64_t> shape) {
  if (shape.size() > k_max_file_rank) throw IoError(fmt::format("it has more than {} dimensions", k_max_file_rank));
  auto size = static_cast<int64_t>(element.size);
  for (const int64_t dimension : shape) {
    if (dimension < 0) throw IoError(fmt::format("it has the negative dimension {}", dimension));
    // The strides of an empty array must not overflow either.
    if (__builtin_mul_overflow(size, std::max<int64_t>(dimension, 1), &size)) throw IoError("its shape is too large");
  }
  return std::find(shape.begin(), shape.end(), 0) == shape.end() ? static_cast<size_t>(size) : 0;
}

void normalize_truth_values(Array& array) {
  if (array.element->numpy_kind != 'b') return;
  for (char& byte : array.data) byte = byte != 0 ? 1 : 0;
}

}  // namespace graft::host
