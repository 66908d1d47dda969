// Two types that a plugin defines. Their values are opaque to graft, which counts their references.
//
// A sparse matrix never changes, so its operations are pure. A hash table does: its operations declare that they
// allocate, read or write, and that alone keeps them in order through every pass.
#include <graft/backend.hpp>
#include <unordered_map>

namespace {

using namespace graft;

constexpr const char* k_csr = "my_types.csr";
constexpr const char* k_table = "my_types.table";

struct SparseMatrix {
  int64_t width = 0;
  std::vector<size_t> row_starts{0};
  std::vector<int64_t> columns;
  std::vector<double> values;
};

using Table = std::unordered_map<int64_t, double>;

template <class T>
T& object(const Launch& launch) {
  return *static_cast<T*>(opaque_of(launch.input(0)).data);
}

/// Refuses operands that are not of the wanted kind, element type and rank.
void expect(const Application& application, const Types& wanted) {
  const auto fits = [](Type given, Type type) {
    return given.kind() == type.kind() && given.dtype() == type.dtype() && given.rank() == type.rank() &&
           given.name() == type.name();
  };
  const Types& given = application.operands;
  if (std::equal(given.begin(), given.end(), wanted.begin(), wanted.end(), fits)) return;
  const Module module = application.module();
  refuse(text(application.op.name(), " takes ", module.tuple_type(wanted), ", not ", module.tuple_type(given)));
}

Type infer_csr(Application& application) {
  const Module module = application.module();
  expect(application, {module.tensor_type(DType::F64, {k_unknown_dim, k_unknown_dim})});
  return module.opaque_type(k_csr);
}

void run_csr(Launch& launch) {
  const TensorView dense = launch.contiguous(0);
  SparseMatrix matrix{dense.dims[1]};
  for (int64_t row = 0; row < dense.dims[0]; ++row) {
    for (int64_t column = 0; column < matrix.width; ++column) {
      const double value = dense.as<double>()[row * matrix.width + column];
      if (value == 0) continue;
      matrix.columns.push_back(column);
      matrix.values.push_back(value);
    }
    matrix.row_starts.push_back(matrix.values.size());
  }
  launch.set_result(launch.new_opaque(k_csr, std::move(matrix)));
}

Type infer_product(Application& application) {
  const Type vector = application.module().tensor_type(DType::F64, {k_unknown_dim});
  expect(application, {application.module().opaque_type(k_csr), vector});
  application.may_fail();  // The matrix's type does not tell its width.
  return vector;
}

void run_product(Launch& launch) {
  const auto& matrix = object<SparseMatrix>(launch);
  const TensorView x = launch.contiguous(1);
  if (x.count() != matrix.width) raise_error("ValueError", text("the vector must have ", matrix.width, " elements"));
  const size_t rows = matrix.row_starts.size() - 1;
  auto* result = launch.make_result(std::array{static_cast<int64_t>(rows)}).as<double>();
  for (size_t row = 0; row < rows; ++row) {
    result[row] = 0;
    for (size_t i = matrix.row_starts[row]; i < matrix.row_starts[row + 1]; ++i) {
      result[row] += matrix.values[i] * x.as<double>()[matrix.columns[i]];
    }
  }
}

Type infer_table(Application& application) {
  expect(application, {});
  return application.module().opaque_type(k_table);
}

void run_table(Launch& launch) { launch.set_result(launch.new_opaque(k_table, Table())); }

Type infer_get(Application& application) {
  const Module module = application.module();
  expect(application, {module.opaque_type(k_table), module.int_type(), module.float_type()});
  return module.float_type();
}

void run_get(Launch& launch) {
  const Table& table = object<Table>(launch);
  const auto found = table.find(launch.integer(1));
  launch.set_result(found != table.end() ? float_value(found->second) : launch.input(2));
}

Type infer_put(Application& application) {
  infer_get(application);
  return application.module().none_type();
}

void run_put(Launch& launch) {
  object<Table>(launch)[launch.integer(1)] = launch.input(2).as.real;
  launch.set_result(none_value());
}

}  // namespace

GRAFT_PLUGIN("my_types", "0.1.0", plugin) {
  const Backend reference(plugin, "reference");
  const auto add = [&](const char* name, const char* help, Effects effects, auto infer, auto run) {
    plugin.add_op({.name = name, .help = help, .effects = effects, .infer = infer});
    reference.add_kernel({.operation = name, .run = run});
  };
  add("my_types.csr", "(dense): the matrix in compressed sparse rows.", {}, infer_csr, run_csr);
  add("my_types.product", "(csr, vector): their product.", {}, infer_product, run_product);
  add("my_types.table", "(): an empty table from int to float.", effect::allocate, infer_table, run_table);
  add("my_types.get", "(table, key, default): the key's value.", effect::read, infer_get, run_get);
  add("my_types.put", "(table, key, value): sets it.", effect::write, infer_put, run_put);
}
