// The .pb files in which ONNX test data comes. The functions throw IoError, without the file's name.
#pragma once

#include <string_view>
#include <vector>

#include "core/io/array.hpp"

namespace graft::host {

Array parse_tensor_proto(std::string_view bytes);

/// The bytes do not say which message they are, but a sequence has neither dimensions nor data of its own.
bool is_sequence_proto(std::string_view bytes);

std::vector<Array> parse_sequence_proto(std::string_view bytes);

}  // namespace graft::host
