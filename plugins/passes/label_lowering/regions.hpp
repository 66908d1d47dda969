// Functions that tail calls connect form a region: they all return to the same places.
#pragma once

#include <graft/calls.hpp>

namespace graft::label_lowering {

class Regions {
 public:
  Regions(Module module, bool keeps_calls);

  size_t of(Function function) const { return region_[function]; }

  /// Whether some call of it stays a call.
  bool is_called(Function function) const { return called_[function] != 0; }
  /// Whether a call stays a call. If not, it becomes a jump to its target.
  bool stays_call(Node call, Function target) const;
  /// Whether a call that is not a tail call can get back into its own region before it returns.
  bool is_recursive(Node call) const;

 private:
  bool keeps_calls_;
  SideTable<Function, size_t> region_;
  SideTable<Function, size_t> loop_;  // its component among the tail calls alone
  SideTable<Function, uint8_t> called_;
  std::vector<size_t> return_points_;  // by region
  std::vector<size_t> cycle_;          // by region, its component among the regions
};

}  // namespace graft::label_lowering
