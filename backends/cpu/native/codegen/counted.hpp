// A loop over the elements of arrays checks each index, each sum and the cancel flag on every turn, which keeps LLVM
// from vectorizing it. Where indices are linear in the counter, testing the first and the last turn covers all.
// Such a loop is generated twice, and the copy without those checks runs if the test passes.
#pragma once

#include "memory.hpp"
#include "quiet_loops.hpp"

namespace graft::native {

struct CountedLoop {
  /// Its step is 1 or -1.
  Counter counter;
  /// A longer run keeps its checks.
  int64_t most_turns = 0;
  /// The loop's integer steps that are linear in the counter, in order.
  Nodes linear;
  /// Its reads and writes of elements whose indices are all linear.
  Nodes accesses;
};

/// Nothing unless the loop is short, works on scalars alone, and has an access that moves with the counter.
std::optional<CountedLoop> as_counted(Module module, const Blocks& blocks, const QuietLoop& loop);

/// The test before one run of a counted loop, and the steps that it frees of their checks.
class Proof {
 public:
  /// Generates the test. `value_of` gives what is defined outside the loop, and slots.
  Proof(Values& values, const CountedLoop& loop, const std::function<Value(Node)>& value_of);

  Ssa holds() const { return holds_; }
  bool covers(Node step) const { return covered_.contains(step); }
  Value emit(Node step, const std::vector<Value>& operands) const;

 private:
  /// A value on the first and on the last turn.
  using Ends = std::array<Ssa, 2>;

  void require(Ssa condition) { holds_ = holds_ & condition; }
  Ends ends_of(Node node);
  void follow(Node step);
  void prove_access(Node access);
  void separate_tensors();
  void mark_access(Node tensor, LLVMValueRef after) const;

  Values& values_;
  Code& code_;
  const std::function<Value(Node)>& value_of_;
  Ssa holds_;
  std::unordered_map<Node, Ends> ends_;
  std::unordered_set<Node> covered_;
  std::vector<std::pair<Node, Memory>> tensors_;
  std::unordered_set<Node> written_;
  std::vector<LLVMMetadataRef> scopes_;
};

}  // namespace graft::native
