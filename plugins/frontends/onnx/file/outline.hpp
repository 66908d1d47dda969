// A model's file without its weights. Those are read one tensor at a time, straight into the memory that keeps them,
// so they are never in memory twice.
#pragma once

#include "input_file.hpp"

namespace graft::onnx {

/// Raw data of this size or more may be left out.
inline constexpr size_t k_least_left_out = size_t{64} << 10;

/// Has the size of the file, and everything at its offset. What is left out is not initialized, and takes no memory.
Bytes read_outline(Module module, const InputFile& file);

}  // namespace graft::onnx
