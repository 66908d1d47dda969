// The plugin tree_ops: defines ensembles of decision trees, and runs them on one thread.
#include <graft/tree_ensemble.hpp>

namespace graft::trees {
namespace {

Type infer(Application& application) {
  const auto& op = ops::tree_ensemble;
  const Type x = application.operand(op.x);
  if (!x.is_tensor() || x.rank() != 2 || (x.dtype() != DType::F32 && x.dtype() != DType::F64))
    type_error(text("trees take a matrix of f32 or f64, got ", x));
  const auto require = [&](size_t index, DType dtype, int64_t width) {
    const Type table = application.operand(index);
    if (table.is_tensor() && table.dtype() == dtype && table.rank() == (width == 1 ? 1U : 2U) &&
        (width == 1 || table.dim(1) == width))
      return;
    type_error(text("operand ", index, " of 'tree_ensemble' must have rows of ", width, ' ', dtype));
  };
  require(op.columns, DType::I64, 1);
  require(op.nodes, x.dtype() == DType::F32 ? DType::I32 : DType::I64, 3);
  require(op.roots, DType::I64, 1);
  require(op.votes, DType::I32, 2);
  require(op.weights, DType::F64, 1);
  if (op.targets(application) < 1) refuse("trees need at least one target");
  application.may_fail(true);
  return application.module().tensor_type(DType::F64, {x.dim(0), op.targets(application)});
}

template <class Real>
Kernel prepare_as(const Application& application) {
  return [ensemble = Ensemble<Real>(application)](Launch& launch) {
    ensemble.run(launch, [&](const Workload& work, const auto& score_rows) {
      auto* const keys = launch.workspace<Key<Real>>(std::min(work.band, work.rows) * work.keys_in_row + 1);
      for (int64_t first = 0; first < work.rows; first += work.band) {
        launch.poll();
        score_rows(first, std::min(first + work.band, work.rows), keys);
      }
    });
  };
}

Kernel prepare(const Application& application) {
  return (application.operand(0).dtype() == DType::F32 ? prepare_as<float> : prepare_as<double>)(application);
}

}  // namespace
}  // namespace graft::trees

GRAFT_PLUGIN("tree_ops", "1.0.0", plugin) {
  using namespace graft;
  plugin.add_op(ops::tree_ensemble, {.infer = trees::infer});
  Backend(plugin, "reference")
      .add_kernel(
          {.operation = ops::tree_ensemble, .objection = trees::unless_tables_are_known, .prepare = trees::prepare});
}
