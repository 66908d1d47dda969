// The plugin linalg_ops: applies a factorization to each matrix of a stack.
#include <graft/backend.hpp>
#include <graft/ops/linalg.hpp>
#include <graft/shape.hpp>

#include "factorizations.hpp"
#include "systems.hpp"

namespace graft::linalg {
namespace {

/// The sizes of the operand's matrices. In a type rule they may be unknown.
struct Extents {
  int64_t rows;
  int64_t columns;

  int64_t least() const {
    if (is_fixed(rows) && is_fixed(columns)) return std::min(rows, columns);
    return rows == columns ? rows : k_unknown_dim;
  }
};

/// One result for one matrix. It is None unless it is wanted.
struct Part {
  Dims dims;
  bool is_complex = false;
  bool is_wanted = true;
};

using Parts = std::vector<Part>;

template <class T>
using Routine = bool (*)(Matrix<T>&, const Options&, const Results&);

struct Factorization {
  const OpDeclaration& op;
  bool needs_square;
  Parts (*parts)(Extents, const Options&);
  Routine<double> real;
  Routine<Complex> complex;
};

constexpr std::array<Factorization, 4> k_factorizations = {{
    {ops::linalg::eigh, true,
     [](Extents a, const Options& options) {
       return Parts{{{a.rows}}, {{a.rows, a.rows}, options.complex, options.vectors}};
     },
     Factorizations<double>::eigh, Factorizations<Complex>::eigh},
    {ops::linalg::eig, true,
     [](Extents a, const Options& options) {
       return Parts{{{a.rows}, true}, {{a.rows, a.rows}, true, options.vectors}};
     },
     Factorizations<double>::eig, Factorizations<Complex>::eig},
    {ops::linalg::svd, false,
     [](Extents a, const Options& options) {
       return Parts{{{a.least()}},
                    {{a.rows, options.full ? a.rows : a.least()}, options.complex, options.vectors},
                    {{options.full ? a.columns : a.least(), a.columns}, options.complex, options.vectors}};
     },
     Factorizations<double>::svd, Factorizations<Complex>::svd},
    {ops::linalg::qr, false,
     [](Extents a, const Options& options) {
       const int64_t inner = options.full ? a.rows : a.least();
       return Parts{{{a.rows, inner}, options.complex}, {{inner, a.columns}, options.complex}};
     },
     Factorizations<double>::qr, Factorizations<Complex>::qr},
}};

Options options_of(const Application& application) {
  return {application.attr("complex").boolean(false), application.attr("vectors").boolean(true),
          application.attr("full").boolean(false), application.attr("upper").boolean(false)};
}

/// The operand's axes, divided into those of the stack and those of a matrix.
struct Stack {
  Stack(Sizes dims, const Options& options)
      : leading(dims.begin(), dims.end() - (options.complex ? 3 : 2)),
        extents{dims[leading.size()], dims[leading.size() + 1]} {}

  Dims dims_of(const Part& part) const {
    Dims dims = leading;
    dims.insert(dims.end(), part.dims.begin(), part.dims.end());
    if (part.is_complex) dims.push_back(2);
    return dims;
  }

  Dims leading;
  Extents extents;
};

Type infer(const Factorization& factorization, Application& application) {
  const Options options = options_of(application);
  const Type a = application.operand(0);
  if (!a.is_tensor() || a.dtype() != DType::F64 || a.rank() < (options.complex ? 3 : 2)) {
    type_error(text("'", factorization.op, "' takes a stack of f64 matrices, not ", a));
  }
  const Module module = application.module();
  const Stack stack(a.dims(), options);
  Types results;
  for (const Part& part : factorization.parts(stack.extents, options)) {
    results.push_back(part.is_wanted ? module.tensor_type(DType::F64, stack.dims_of(part)) : module.none_type());
  }
  application.may_fail();
  return module.tuple_type(results);
}

template <class T>
bool factorize(Routine<T> routine, const double* elements, Extents extents, const Options& options,
               const Results& results) {
  Matrix<T> a(static_cast<int>(extents.rows), static_cast<int>(extents.columns));
  const T* next = reinterpret_cast<const T*>(elements);
  for (int row = 0; row < a.rows; ++row) {
    for (int column = 0; column < a.columns; ++column) a(row, column) = *next++;
  }
  return routine(a, options, results);
}

/// Of a matrix without elements, only the square factors have any, and they are identities.
void fill_identities(const TensorView& result, const Part& part) {
  const int64_t width = part.is_complex ? 2 : 1;
  for (int64_t i = 0; i < result.count(); ++i) {
    const int64_t n = part.dims[0];
    result.as<double>()[i] = i % (n * n * width) % ((n + 1) * width) == 0 ? 1 : 0;
  }
}

void run(const Factorization& factorization, const Options& options, Launch& launch) {
  const TensorView a = launch.contiguous(0);
  const Stack stack(a.dims, options);
  const auto [rows, columns] = stack.extents;
  if ((options.complex && a.dims.back() != 2) || (factorization.needs_square && rows != columns)) {
    raise_error("ValueError", text("'", factorization.op, "' cannot take the shape ", shape_text(a.dims)));
  }
  if (rows * columns > INT32_MAX) raise_error("MemoryError", "the matrix is too large for LAPACK");
  const Parts parts = factorization.parts(stack.extents, options);
  const GraftValue tuple = launch.hold(launch.new_tuple(parts.size()));
  std::vector<TensorView> results;
  for (size_t i = 0; i < parts.size(); ++i) {
    GraftValue& item = elements_of(tuple)[i];
    item = parts[i].is_wanted ? launch.new_tensor(DType::F64, stack.dims_of(parts[i])) : none_value();
    if (parts[i].is_wanted) results.emplace_back(item);
    if (parts[i].is_wanted && a.count() == 0) fill_identities(results.back(), parts[i]);
  }
  const int64_t count = a.count() == 0 ? 0 : a.count() / (rows * columns * (options.complex ? 2 : 1));
  for (int64_t number = 0; number < count; ++number) {
    launch.poll();
    const auto place = [&](const TensorView& whole) { return whole.as<double>() + number * (whole.count() / count); };
    std::vector<double*> places(results.size());
    std::ranges::transform(results, places.begin(), place);
    const Results out(std::move(places));
    if (options.complex ? factorize(factorization.complex, place(a), stack.extents, options, out)
                        : factorize(factorization.real, place(a), stack.extents, options, out)) {
      continue;
    }
    for (const TensorView& result : results) {
      std::fill_n(place(result), result.count() / count, std::numeric_limits<double>::quiet_NaN());
    }
  }
  launch.set_result(retain(tuple));
}

}  // namespace
}  // namespace graft::linalg

GRAFT_PLUGIN("linalg_ops", "1.0.0", plugin) {
  using namespace graft;
  linalg::add_systems(plugin);
  for (const linalg::Factorization& factorization : linalg::k_factorizations) {
    const auto infer = [&factorization](Application& application) { return linalg::infer(factorization, application); };
    const auto prepare = [&factorization](const Application& application) -> Kernel {
      return [&factorization, options = linalg::options_of(application)](Launch& launch) {
        linalg::run(factorization, options, launch);
      };
    };
    plugin.add_op(factorization.op, {.infer = infer});
    Backend(plugin, "reference").add_kernel({.operation = factorization.op, .prepare = prepare});
  }
}
