// The kernel for complex linear systems.
#include <graft/ops/linalg.hpp>

#include "compute/complex_systems.hpp"
#include "compute/thread_pool.hpp"
#include "kernels.hpp"

namespace graft::cpu {
namespace {

void run_solve_complex(Launch& launch) {
  const auto poll = [&] { launch.poll(); };
  const PollScope cancellable(poll);
  const auto [real, imag] = ops::linalg::begin_solution(launch);
  const auto input = [&](size_t index) {
    const TensorView x = launch.tensor(index);
    return Matrix<const double>{x.as<double>(), x.strides[0], x.strides[1]};
  };
  const Index columns = real.dims[1];
  const ComplexMatrix<double> x{{real.as<double>(), columns}, {imag.as<double>(), columns}};
  const bool is_regular =
      solve({real.dims[0], columns, {input(0), input(1)}, {input(2), input(3)}, x}, threads_of(launch));
  ops::linalg::end_solution(launch, is_regular);
}

}  // namespace

void add_system_kernels(const Backend& backend) {
  backend.add_kernel({.operation = ops::linalg::solve_complex, .run = run_solve_complex});
}

}  // namespace graft::cpu
