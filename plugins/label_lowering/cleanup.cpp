#include <unordered_map>

#include "stream.hpp"

namespace graft::label_lowering {
namespace {

class Cleaner {
 public:
  explicit Cleaner(Function stream) : stream_(stream) {}

  void run() {
    for (Node node = stream_.first(); node; node = node.next()) {
      if (node.is(set_)) places_[node.attr("label").integer()] = node;
      if (node.is(goto_) || node.is(switch_)) jumps_.push_back(node);
    }
    for (const Node jump : jumps_) retarget(jump, [&](int64_t label) { return destination(label); });
    for (const Node jump : jumps_) {
      for (const int64_t label : labels_of(jump)) ++references_[label];
    }
    erase_unreached();
    erase_jumps_to_next_line();
    renumber();
  }

 private:
  std::vector<int64_t> labels_of(Node jump) const {
    return jump.is(goto_) ? std::vector{jump.attr("label").integer()} : jump.attr("labels").integers();
  }

  template <class Change>
  void retarget(Node jump, const Change& change) const {
    std::vector<int64_t> labels = labels_of(jump);
    for (int64_t& label : labels) label = change(label);
    jump.set_attrs(jump.is(goto_) ? module_.dict({{"label", labels[0]}}) : module_.dict({{"labels", labels}}));
  }

  /// Follows labels that only lead to other labels. An empty endless loop ends the search where it closes.
  int64_t destination(int64_t label) {
    std::vector<int64_t> path;
    while (destinations_.try_emplace(label, label).second) {
      path.push_back(label);
      const Node next = places_.at(label).next();
      if (next.is(goto_) || next.is(set_)) label = next.attr("label").integer();
    }
    for (const int64_t passed : path) destinations_[passed] = destinations_[label];
    return destinations_[label];
  }

  void erase_jump(Node jump) {
    for (const int64_t label : labels_of(jump)) --references_[label];
    jump.erase();
  }

  /// Only forwarding jumps can have lost their last way in.
  void erase_unreached() {
    bool reached = true;
    for (const Node node : stream_.body()) {
      if (node.is(set_)) {
        reached |= references_[node.attr("label").integer()] != 0;
      } else if (node.is(goto_) && !reached) {
        erase_jump(node);
      } else {
        reached = !node.is(goto_) && !node.is(switch_) && !node.is(return_);
      }
    }
  }

  void erase_jumps_to_next_line() {
    for (const Node jump : jumps_) {
      if (!jump.exists() || !jump.is(goto_)) continue;
      Node next = jump.next();
      while (next.is(set_) && next.attr("label") != jump.attr("label")) next = next.next();
      if (next.is(set_)) erase_jump(jump);
    }
  }

  void renumber() {
    std::unordered_map<int64_t, int64_t> numbers;
    for (const Node node : stream_.body()) {
      if (!node.is(set_)) continue;
      const int64_t label = node.attr("label").integer();
      if (references_[label] == 0) {
        node.erase();
      } else {
        node.set_attrs(module_.dict({{"label", numbers.emplace(label, numbers.size()).first->second}}));
      }
    }
    for (const Node jump : jumps_) {
      if (jump.exists()) retarget(jump, [&](int64_t label) { return numbers.at(label); });
    }
  }

  Function stream_;
  Module module_ = stream_.module();
  Op set_ = module_.op("label_set");
  Op goto_ = module_.op("label_goto");
  Op switch_ = module_.op("label_switch");
  Op return_ = module_.op("return");
  Nodes jumps_;
  std::unordered_map<int64_t, Node> places_;
  std::unordered_map<int64_t, int64_t> destinations_;
  std::unordered_map<int64_t, size_t> references_;
};

/// A stream that ends in a `return` step can let its terminator do that.
void merge_last_return(Function stream) {
  const Node last = stream.terminator().previous();
  if (!last.is("return")) return;
  const Node placeholder = stream.result();
  stream.set_result(last.operand(0));
  last.erase();
  placeholder.erase();
}

}  // namespace

void clean_up(Function stream) {
  Cleaner(stream).run();
  merge_last_return(stream);
}

}  // namespace graft::label_lowering
