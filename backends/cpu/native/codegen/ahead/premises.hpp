// The test before a nest. It covers what makes the turns independent, and all the checks that can be made in advance:
// an index or a sum that is a polynomial in the counters is tested at its two extremes.
#pragma once

#include "../memory.hpp"
#include "schedule.hpp"

namespace graft::native {

class Premises {
 public:
  /// `steady` holds the values of block 0. A tensor whose rows must have no gaps gets the constant stride 1 there.
  Premises(Values& values, const Schedule& schedule, std::vector<Value>& steady);

  /// Generates the test, and goes to `otherwise` where it fails.
  void test(Block otherwise);

  /// Whether the test has shown the index to be from 0 to below the size of the axis.
  bool is_in_range(size_t step, size_t axis) const { return in_range_.contains({step, axis}); }
  bool passes(size_t check) const { return passing_.contains(check); }

  /// `counter` stands for the root's. An overflow clears `fits`.
  Ssa evaluate(const loops::Polynomial& polynomial, Ssa& fits, Ssa counter = {}) const;

 private:
  void require(Ssa condition) { holds_ = holds_ & condition; }
  Ssa evaluate_once(const loops::Polynomial& polynomial);
  bool is_worth_assuming(size_t step, size_t index) const;
  void cover_indices(size_t step, size_t tensor, const Vertices& indices);
  void cover_overflow(size_t check);
  void close_rows();
  void separate_tensors();

  Values& values_;
  Code& code_;
  const Schedule& schedule_;
  const loops::Nest& nest_;
  loops::Bounds& bounds_;
  std::vector<Value>& steady_;
  Ssa holds_;
  std::map<loops::Polynomial, Ssa> evaluated_;
  std::set<std::pair<size_t, size_t>> in_range_;
  std::set<size_t> passing_;
};

}  // namespace graft::native
