#include <graft/ops.hpp>

#include "stream.hpp"

namespace graft::label_lowering {
namespace {

class Cleaner {
 public:
  Cleaner(Function stream, Label label_count) : stream_(stream), places_(static_cast<size_t>(label_count)) {}

  void run() {
    for (Node node = stream_.first(); node; node = node.next()) {
      if (node.is(ops::label_set)) place_of(label_of(node)).node = node;
      if (node.is(ops::label_goto, ops::label_switch)) jumps_.push_back(node);
    }
    for (const Node jump : jumps_) retarget(jump);
    erase_unreached();
    erase_jumps_to_next_line();
    for (const Place& place : places_) {
      if (place.references == 0) place.node.erase();
    }
  }

 private:
  struct Place {
    Node node;
    std::optional<Label> destination;
    size_t references = 0;
  };

  static Label label_of(Node node) { return node.attr("label").integer(); }
  Place& place_of(Label label) { return places_[static_cast<size_t>(label)]; }

  void retarget(Node jump) {
    std::vector<Label> labels = jump.is(ops::label_goto) ? std::vector{label_of(jump)} : jump.attr("labels").integers();
    bool changed = false;
    for (Label& label : labels) {
      const Label last = destination(label);
      changed |= std::exchange(label, last) != last;
      ++place_of(label).references;
    }
    if (changed)
      jump.set_attrs(jump.is(ops::label_goto) ? module_.dict({{"label", labels[0]}})
                                              : module_.dict({{"labels", labels}}));
  }

  /// Follows labels that only lead to other labels. An empty endless loop ends the search where it closes.
  Label destination(Label label) {
    path_.clear();
    while (!place_of(label).destination) {
      place_of(label).destination = label;
      path_.push_back(label);
      if (const Node next = place_of(label).node.next(); next.is(ops::label_goto)) label = label_of(next);
    }
    const Label last = place_of(label).destination.value_or(label);
    for (const Label passed : path_) place_of(passed).destination = last;
    return last;
  }

  void erase_jump(Node jump) {
    --place_of(label_of(jump)).references;
    jump.erase();
  }

  /// Only forwarding jumps can have lost their last way in.
  void erase_unreached() {
    bool reached = true;
    for (Node node = stream_.first(); node;) {
      const Node visited = std::exchange(node, node.next());
      if (visited.is(ops::label_set)) {
        reached |= place_of(label_of(visited)).references != 0;
      } else if (visited.is(ops::label_goto) && !reached) {
        erase_jump(visited);
      } else {
        reached = !visited.is(ops::label_goto, ops::label_switch, ops::return_);
      }
    }
  }

  void erase_jumps_to_next_line() {
    for (const Node jump : jumps_) {
      if (!jump.exists() || !jump.is(ops::label_goto)) continue;
      Node next = jump.next();
      while (next.is(ops::label_set) && next.attrs() != jump.attrs()) next = next.next();
      if (next.is(ops::label_set)) erase_jump(jump);
    }
  }

  Function stream_;
  Module module_ = stream_.module();
  Nodes jumps_;
  std::vector<Place> places_;  // by label
  std::vector<Label> path_;
};

/// A stream that ends in a `return` step can let its terminator do that.
void merge_last_return(Function stream) {
  const Node last = stream.terminator().previous();
  if (!last.is(ops::return_)) return;
  const Node placeholder = stream.result();
  stream.set_result(last.operand(0));
  last.erase();
  placeholder.erase();
}

}  // namespace

void clean_up(Function stream, Label label_count) {
  Cleaner(stream, label_count).run();
  merge_last_return(stream);
}

}  // namespace graft::label_lowering
