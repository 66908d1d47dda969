// Matrix products: CLBlast for large matrices of f32 and f64, and a generated reduction for the rest.
#include <clblast_c.h>
#include <graft/ops.hpp>

#include "generator.hpp"

namespace graft::opencl {
namespace {

/// Multiplications in one product from which CLBlast pays for its slow first build and its calls per matrix.
constexpr int64_t k_large_product = int64_t{1} << 20;

/// The batch axes of an operand, and the steps along its two matrix axes. A vector has one step of 0.
struct Matrices {
  DeviceTensor batch;
  int64_t row_step;
  int64_t column_step;

  Matrices(const DeviceTensor& tensor, bool is_left) : batch(tensor) {
    const size_t rank = tensor.dims.size();
    batch.dims = batch_of(tensor.dims);
    row_step = rank > 1 ? tensor.strides[rank - 2] : (is_left ? 0 : tensor.strides[0]);
    column_step = rank > 1 || is_left ? tensor.strides[rank - 1] : 0;
  }

  bool is_by_rows(int64_t columns) const { return column_step == 1 && row_step >= columns; }
  bool suits_blas(int64_t rows, int64_t columns) const {
    return is_by_rows(columns) || (row_step == 1 && column_step >= rows);
  }
};

/// Room for CLBlast's padded copies, which lasts for the launch. It comes from the host's pool, since memory that
/// CLBlast took by itself would fail while the pool still holds unused blocks.
class Scratch {
 public:
  cl_mem at_least(Launch& launch, size_t size) {
    if (size > size_) {
      const GraftValue bytes = launch.hold(launch.new_tensor(DType::U8, Extents(1, static_cast<int64_t>(size))));
      memory_ = static_cast<cl_mem>(device_create(launch, bytes).memory);
      size_ = size;
    }
    return memory_;
  }

 private:
  cl_mem memory_ = nullptr;
  size_t size_ = 0;
};

Formula product_formula(DType dtype) {
  // Products of f16 are not rounded before they are summed.
  const DType wide = dtype == DType::F16 ? DType::F32 : dtype;
  Formula formula;
  formula.apply(ops::multiply, {formula.load(dtype), formula.load(dtype)}, wide);
  return formula;
}

class Product {
 public:
  explicit Product(DType dtype) : dtype_(dtype), reduction_(product_formula(dtype), ops::add, dtype), mover_(dtype) {}

  void operator()(Launch& launch) const {
    const ProductSizes sizes(sizes_of(launch.input(0)), sizes_of(launch.input(1)));
    const DeviceTensor result = device_result(launch, sizes.result);
    if (count_of(sizes.result) == 0) return;
    const bool large = count_of(std::array{sizes.rows, sizes.depth, sizes.columns}) >= k_large_product;
    if (large && sizes.rows > 1 && sizes.columns > 1 && (dtype_ == DType::F32 || dtype_ == DType::F64)) {
      return multiply_with_blas(launch, sizes, result);
    }
    const Matrices a(device_read(launch, launch.input(0)), true);
    const Matrices b(device_read(launch, launch.input(1)), false);
    Work work{sizes.batch, {Operand::of(a.batch, sizes.batch), Operand::of(b.batch, sizes.batch)}};
    work.reduced = 1U << (sizes.batch.size() + 2);
    work.dims.append(std::array{sizes.rows, sizes.columns, sizes.depth});
    work.tensors[0].strides.append(std::array<int64_t, 3>{a.row_step, 0, a.column_step});
    work.tensors[1].strides.append(std::array<int64_t, 3>{0, b.column_step, b.row_step});
    reduction_.run(launch, std::move(work), result);
  }

 private:
  Matrices blas_input(Launch& launch, size_t index, int64_t rows, int64_t columns) const {
    const Matrices given(device_read(launch, launch.input(index)), index == 0);
    if (given.suits_blas(rows, columns)) return given;
    return {device_read(launch, mover_.temporary_copy(launch, launch.input(index))), index == 0};
  }

  void multiply_with_blas(Launch& launch, const ProductSizes& sizes, const DeviceTensor& result) const {
    const Matrices a = blas_input(launch, 0, sizes.rows, sizes.depth);
    const Matrices b = blas_input(launch, 1, sizes.depth, sizes.columns);
    const bool a_by_rows = a.is_by_rows(sizes.depth);
    const bool b_by_rows = b.is_by_rows(sizes.columns);
    const CLBlastTranspose a_order = a_by_rows ? CLBlastTransposeNo : CLBlastTransposeYes;
    const CLBlastTranspose b_order = b_by_rows ? CLBlastTransposeNo : CLBlastTransposeYes;
    const int64_t a_step = a_by_rows ? a.row_step : a.column_step, b_step = b_by_rows ? b.row_step : b.column_step;
    Scratch scratch;
    const auto multiply = [&](auto scratch_size, auto gemm, size_t a_offset, size_t b_offset, size_t result_offset) {
      cl_command_queue commands = queue_of<ClQueue>(launch).commands(launch.raw().stream);
      size_t needed = 0;
      check(scratch_size(CLBlastLayoutRowMajor, a_order, b_order, sizes.rows, sizes.columns, sizes.depth, a_offset,
                         a_step, b_offset, b_step, result_offset, sizes.columns, &commands, &needed),
            "CLBlast's matrix product");
      check(gemm(CLBlastLayoutRowMajor, a_order, b_order, sizes.rows, sizes.columns, sizes.depth, 1,
                 static_cast<cl_mem>(a.batch.memory), a_offset, a_step, static_cast<cl_mem>(b.batch.memory), b_offset,
                 b_step, 0, static_cast<cl_mem>(result.memory), result_offset, sizes.columns, &commands, nullptr,
                 scratch.at_least(launch, needed)),
            "CLBlast's matrix product");
    };
    const Operand left = Operand::of(a.batch, sizes.batch);
    const Operand right = Operand::of(b.batch, sizes.batch);
    int64_t done = 0;
    for (Rows rows(sizes.batch, {left.strides, right.strides}); rows; ++rows) {
      for (int64_t i = 0; i < rows.length(); ++i, done += sizes.rows * sizes.columns) {
        const int64_t a_offset = left.offset + rows.offset(0) + i * rows.step(0);
        const int64_t b_offset = right.offset + rows.offset(1) + i * rows.step(1);
        dtype_ == DType::F32
            ? multiply(CLBlastSGemmTempBufferSize, CLBlastSgemmWithTempBuffer, a_offset, b_offset, done)
            : multiply(CLBlastDGemmTempBufferSize, CLBlastDgemmWithTempBuffer, a_offset, b_offset, done);
      }
    }
  }

  DType dtype_;
  Reduction reduction_;
  Mover mover_;
};

const char* product_objection(Device& device, const Application& application) {
  const char* objection = tensor_objection(device, application);
  return objection != nullptr ? objection : static_cast<ClDevice&>(device).arithmetic_objection(application);
}

}  // namespace

void add_product(const DeviceBackend& backend) {
  backend.add_kernel({.operation = ops::matmul,
                      .dtypes = ~dtype_set(DType::BF16),
                      .objection = product_objection,
                      .prepare = [](Device&, const Application& node) { return Product(node.result.dtype()); }});
}

}  // namespace graft::opencl
