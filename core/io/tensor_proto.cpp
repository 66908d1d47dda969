// Decodes ONNX's TensorProto with protozero.
#include "core/io/tensor_proto.hpp"

#include <fmt/core.h>

#include <protozero/pbf_reader.hpp>

#include "core/io/file.hpp"

namespace graft::host {
namespace {

using protozero::pbf_reader;
using Wire = protozero::pbf_wire_type;

// Field numbers of onnx.proto.
constexpr uint32_t k_dims = 1, k_data_type = 2, k_float_data = 4, k_int32_data = 5, k_int64_data = 7, k_raw_data = 9,
                   k_double_data = 10, k_uint64_data = 11, k_external_data = 13;
constexpr uint32_t k_sequence_tensors = 3;

struct Fields {
  std::vector<int64_t> shape;
  int64_t type_code = 0;
  std::string bytes;              ///< Raw data, floats and doubles: already as an array holds them.
  std::vector<int64_t> integers;  ///< Integers of all widths, and the bits of 16-bit floats.
};

void expect(const pbf_reader& message, Wire wire) {
  if (message.wire_type() != wire) throw protozero::unknown_pbf_wire_type_exception();
}

std::string_view read_bytes(pbf_reader& message) {
  expect(message, Wire::length_delimited);
  const protozero::data_view view = message.get_view();
  return {view.data(), view.size()};
}

/// A repeated field comes either packed or one value at a time.
void append_integers(pbf_reader& message, std::vector<int64_t>& values) {
  if (message.wire_type() == Wire::varint) return values.push_back(message.get_int64());
  expect(message, Wire::length_delimited);
  for (const int64_t value : message.get_packed_int64()) values.push_back(value);
}

void append_bytes(pbf_reader& message, std::string& bytes) {
  const auto append = [&](auto bits) { bytes.append(reinterpret_cast<const char*>(&bits), sizeof bits); };
  switch (message.wire_type()) {
    case Wire::fixed32: return append(message.get_fixed32());
    case Wire::fixed64: return append(message.get_fixed64());
    default: bytes += read_bytes(message);
  }
}

/// Calls `visit` at each field of a message.
template <typename Visit>
void for_each_field(std::string_view bytes, const Visit& visit) {
  try {
    for (pbf_reader message(bytes.data(), bytes.size()); message.next();) visit(message);
  } catch (const protozero::end_of_buffer_exception&) {
    throw IoError("it is truncated, or it is not an ONNX tensor");
  } catch (const protozero::exception&) {
    throw IoError("it is damaged, or it is not an ONNX tensor");
  }
}

Fields read_fields(std::string_view bytes) {
  Fields fields;
  for_each_field(bytes, [&](pbf_reader& message) {
    switch (message.tag()) {
      case k_dims: return append_integers(message, fields.shape);
      case k_data_type:
        expect(message, Wire::varint);
        fields.type_code = message.get_int64();
        return;
      case k_float_data:
      case k_double_data:
      case k_raw_data: return append_bytes(message, fields.bytes);
      case k_int32_data:
      case k_int64_data:
      case k_uint64_data: return append_integers(message, fields.integers);
      case k_external_data: throw IoError("its data is in another file; save the tensor with its data");
      default: message.skip();
    }
  });
  return fields;
}

DType dtype_of_code(int64_t code) {
  if (code > 0 && code <= GRAFT_BF16 && size_of(static_cast<DType>(code)) != 0) return static_cast<DType>(code);
  if (code == 0) throw IoError("it is not an ONNX tensor: it has no element type");
  throw IoError(fmt::format("its ONNX element type {} is not a bool, an integer, or a float of 16 to 64 bits", code));
}

}  // namespace

Array parse_tensor_proto(std::string_view bytes) {
  Fields fields = read_fields(bytes);
  Array array{dtype_of_code(fields.type_code), std::move(fields.shape), std::move(fields.bytes)};
  if (!fields.integers.empty() && is_float(array.dtype) && size_of(array.dtype) > 2) {
    throw IoError("it is a tensor of floats, but it holds integers");
  }
  for (const int64_t& value : fields.integers)
    array.data.append(reinterpret_cast<const char*>(&value), size_of(array.dtype));
  if (const size_t size = byte_size(array.dtype, array.shape); array.data.size() != size) {
    throw IoError(fmt::format("its shape needs {} bytes of data, but it has {}", size, array.data.size()));
  }
  normalize_truth_values(array);
  return array;
}

bool is_sequence_proto(std::string_view bytes) {
  // Field 1 is a sequence's name, which is text, but a tensor's dimensions, which ONNX never packs.
  bool has_tensor_field = false, has_element_type = false;
  for_each_field(bytes, [&](pbf_reader& message) {
    has_tensor_field |=
        message.tag() > k_sequence_tensors || (message.tag() == k_dims && message.wire_type() == Wire::varint);
    has_element_type |= message.tag() == k_data_type;
    message.skip();
  });
  return has_element_type && !has_tensor_field;
}

std::vector<Array> parse_sequence_proto(std::string_view bytes) {
  std::vector<Array> tensors;
  for_each_field(bytes, [&](pbf_reader& message) {
    if (message.tag() > k_sequence_tensors) throw IoError("it is not an ONNX sequence of tensors");
    if (message.tag() < k_sequence_tensors) return message.skip();
    tensors.push_back(parse_tensor_proto(read_bytes(message)));
  });
  return tensors;
}

}  // namespace graft::host
