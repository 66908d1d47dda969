// A write must act as if all its values had been computed first, also where it reads the memory that it writes.
#pragma once

#include "nest.hpp"

namespace graft::native {

/// Whether the nest would only store each element where it has read it, as the last step of `x[i] += y` does.
bool changes_nothing(const Nest& nest);

class Overlaps {
 public:
  /// `reads` are the parts of mutable tensors that the nest reads, each with the position of its term.
  Overlaps(const Nest& nest, const std::vector<std::pair<Memory, size_t>>& reads, const Memory& target);

  /// Emits the nest, whose steps are settled. `stack_bytes` is the size of a target that fits the stack, or else 0.
  void emit_write(Values& values, Nest nest, size_t stack_bytes) const;

 private:
  struct Hazard {
    Memory memory;
    size_t term;
    /// Whether it reads the very element that is then written, which does no harm.
    Ssa is_harmless;
    /// Of a row or a column that is broadcast, the one loop along which it moves. Copying it is cheap.
    std::optional<size_t> only_loop;
  };

  void write_through_workspace(Values& values, Nest nest) const;

  Memory target_;
  std::vector<Hazard> hazards_;
};

}  // namespace graft::native
