// How a device runs a nest of loops (see graft/loops/nest.hpp), as plain data that a launch can read.
//
// The root, and the independent loops that lie directly inside it, are *spread*: each combination of their turns gets
// one thread. All other loops and branches run inside that thread.
#pragma once

#include <graft/loops/schedule.hpp>
#include <graft/tags.hpp>

#include "gpu.hpp"

namespace graft::gpu {

using loops::k_none;
using loops::Polynomial;
using loops::Role;

/// A thread that takes more turns of its inner loops gives up, since nothing can cancel it.
inline constexpr int64_t k_most_turns_of_thread = int64_t{1} << 24;

struct PlannedValue {
  Role role;
  /// The key of its operation. For a `check_overflow`, that of the arithmetic which it checks.
  uint64_t operation = 0;
  DType dtype = DType::Invalid;
  Vertices operands;
  /// Of an input: its position among the operands of `offload`, or else the constant.
  size_t input = k_none;
  GraftValue constant{};
  /// The position of a field, or the tags of the members that a `which` tells apart.
  std::vector<int64_t> numbers;
  /// Of a join: the loop whose header it is in.
  size_t loop = k_none;
  size_t block = 0;

  template <class... Names>
  bool is(const Names&... names) const {
    return ((operation == names.key()) || ...);
  }
};

struct PlannedBlock : loops::NestBlock {
  /// Whether it has a step that only the host can do, for a rare case.
  bool gives_up = false;
};

struct PlannedLoop {
  size_t parent;
  std::optional<loops::NestCounter> counter;
  /// The counter of the turn that must run alone.
  std::optional<Polynomial> pivot;
};

/// A bound on an index. It counts only if none of the values in `compared` has wrapped round.
struct Limit {
  Polynomial bound;
  Vertices compared;
};

/// One index of one access.
struct PlannedIndex {
  size_t block;
  size_t value;
  size_t tensor;
  size_t axis;
  bool writes;
  /// Whether it may count from the end.
  bool may_wrap;
  std::vector<Limit> lower, upper;
};

struct PlannedTensor {
  size_t value;
  DType dtype;
  bool is_written;
};

struct NestPlan {
  std::vector<PlannedValue> values;
  std::vector<PlannedBlock> blocks;
  std::vector<PlannedLoop> loops;
  /// The spread loops are the first so many. Neighbouring threads take neighbouring turns of the loop `fastest`.
  size_t spread_count = 1;
  size_t fastest = 0;
  std::vector<PlannedIndex> indices;
  std::vector<PlannedTensor> tensors;
  /// The scalars that the host passes.
  Vertices words;
  /// None of these may be negative, or the turns depend on each other.
  std::vector<Polynomial> margins;
  /// The values that each turn leaves for its tail; absent if the nest has none.
  std::optional<size_t> logged_count;
  /// For each variable of the result, its joins; see loops::Carried. The tag of a scalar is fixed.
  struct Variable {
    Vertices joins;
    int64_t tag;
  };
  std::vector<Variable> variables;
};

/// Whether the host works the value out, and not the kernel.
bool is_from_host(const loops::Nest& nest, size_t value);

/// Both throw a loops::Obstacle.
std::unique_ptr<loops::Analysis> analyze_offloaded(Function body);
NestPlan plan_nest(const GpuDevice& device, Function body, loops::Analysis& analysis);

}  // namespace graft::gpu
