// A backend with two kernels. All else falls back to the next backend of the pipeline, and
// `graft opt --placement` shows what runs where, and why.
#include <graft/backend.hpp>

namespace {

using namespace graft;

void run_tanh(Launch& launch) {
  const TensorView x = launch.contiguous(0);
  const TensorView result = launch.make_result(x.dims);
  std::transform(x.as<float>(), x.as<float>() + x.count(), result.as<float>(),
                 [](float value) { return std::tanh(value); });
}

const char* object_to_matmul(const Application& application) {
  return application.operand(0).rank() == 2 && application.operand(1).rank() == 2 ? nullptr
                                                                                  : "it only multiplies matrices";
}

void run_matmul(Launch& launch) {
  const TensorView a = launch.contiguous(0), b = launch.contiguous(1);
  const int64_t rows = a.dims[0], depth = a.dims[1], columns = b.dims[1];
  if (b.dims[0] != depth) raise_error("ValueError", text("matmul: the sizes ", depth, " and ", b.dims[0], " differ"));
  float* result = launch.make_result(std::array{rows, columns}).as<float>();
  std::fill_n(result, rows * columns, 0.0F);
  for (int64_t i = 0; i < rows; ++i) {
    launch.poll();  // Lets a long product be cancelled.
    for (int64_t k = 0; k < depth; ++k) {
      for (int64_t j = 0; j < columns; ++j)
        result[i * columns + j] += a.as<float>()[i * depth + k] * b.as<float>()[k * columns + j];
    }
  }
}

const char* object_to_scalars(const Application& application) {
  return application.result.is_tensor() ? nullptr : "it only computes tensors";
}

}  // namespace

GRAFT_PLUGIN("my_backend", "0.1.0", plugin) {
  constexpr uint32_t k_f32 = dtype_set(DType::F32);
  const Backend backend(plugin, {.name = "my_backend", .help = "tanh and matmul in float32."});
  backend.add_kernel({.operation = "tanh", .dtypes = k_f32, .objection = object_to_scalars, .run = run_tanh});
  backend.add_kernel({.operation = "matmul", .dtypes = k_f32, .objection = object_to_matmul, .run = run_matmul});
}
