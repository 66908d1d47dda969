// What the host can tell about one run of a nest before it starts: the values that are the same on all turns, and an
// interval for each of the others. Where those show that no check fails, the host need not wait for the device.
#pragma once

#include "nest_plan.hpp"

namespace graft::gpu {

/// Both ends belong to it. Those of a float that is not known are NaN, so that nothing can be shown about it.
struct Interval {
  /// It holds every 64-bit integer exactly.
  using End = long double;

  End least;
  End most;

  std::optional<int64_t> integer() const;
};

class Forecast {
 public:
  Forecast(const NestPlan& plan, std::span<const GraftValue> inputs);

  /// False if a value that the host must fetch is not there, such as the content of an empty cell.
  bool is_complete() const { return is_complete_; }
  /// Borrowed from the inputs.
  const GraftValue& fetched(size_t value) const { return fetched_[value]; }

  /// Works out the values inside the loops, which all below needs.
  void look_inside();

  const Interval& of(size_t value) const { return intervals_[value]; }
  Interval of(const Polynomial& polynomial) const;
  Interval of(const PlannedIndex& index) const;
  /// The most turns that one run of the loop may have; none if they cannot be told.
  std::optional<int64_t> most_turns(size_t loop) const;
  bool may_reach(size_t block) const { return is_reached_[block]; }
  /// Whether all checks on scalars pass, and no branch leads to a `raise` or to a step for the host.
  bool checks_pass() const;

 private:
  void evaluate(size_t index);
  GraftValue fetch(const PlannedValue& value);
  GraftValue item_at(const GraftValue& container, std::optional<int64_t> position);
  bool may_jump(size_t from, size_t to) const;
  Interval of_join(size_t index) const;
  Interval exact_result(const PlannedValue& value) const;

  const NestPlan& plan_;
  std::span<const GraftValue> inputs_;
  std::vector<GraftValue> fetched_;
  std::vector<Interval> intervals_;
  std::vector<bool> is_reached_{true};
  bool is_complete_ = true;
};

}  // namespace graft::gpu
