// Runs ensembles of decision trees, with bands of rows on all threads.
#include <graft/tree_ensemble.hpp>

#include "compute/memory.hpp"
#include "compute/thread_pool.hpp"
#include "kernels.hpp"

namespace graft::cpu {
namespace {

constexpr Index k_descents_per_thread = 1024;

Kernel prepare_trees(const Application& application) {
  return with_float(application.operand(0).dtype(), [&]<typename Real>(Real) -> Kernel {
    return [ensemble = trees::Ensemble<Real>(application)](Launch& launch) {
      const auto poll = [&] { launch.poll(); };
      const PollScope cancellable(poll);
      ensemble.run(launch, [&](const trees::Workload& work, const auto& score_rows) {
        const int threads = threads_for(threads_of(launch), work.rows * work.trees, k_descents_per_thread);
        const Index band =
            balanced_piece(work.rows, std::min(work.band, divide_up(work.rows, threads)), trees::k_lanes);
        parallel_for(threads, divide_up(work.rows, band), [&](Index task) {
          const Scratch<trees::Key<Real>> keys(band * work.keys_in_row);
          score_rows(task * band, std::min(work.rows, (task + 1) * band), keys.data());
        });
      });
    };
  });
}

}  // namespace

void add_tree_kernels(const Backend& backend) {
  backend.add_kernel({ops::tree_ensemble, 0, trees::unless_tables_are_known, prepare_trees});
}

}  // namespace graft::cpu
