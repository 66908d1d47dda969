#include "stream.hpp"

#include <graft/builder.hpp>
#include <graft/lattice.hpp>

#include <map>
#include <set>

#include "layout.hpp"

namespace graft::label_lowering {
namespace {

using Label = int64_t;

/// How the functions of one region return.
struct Exit {
  /// The calls that they return to; none stands for the stream's own caller.
  Nodes points;
  Type result_type;
  // With several points:
  Node index;
  Node result;
  Label label = 0;
};

struct Move {
  Node slot;
  Node value;
};

class StreamWriter {
 public:
  StreamWriter(const Regions& regions, Function head, Function stream,
               const std::function<Function(Function)>& stream_of)
      : regions_(regions),
        head_(head),
        stream_(stream),
        stream_of_(stream_of),
        layout_(lay_out(regions, head, stream.parameters())) {}

  void run() {
    declare_slots();
    const Builder start(stream_);
    assign_return_index(start, exits_.at(regions_.of(head_)), {});
    assign_all(start, moves_to(head_, stream_.parameters()));
    for (const Piece& piece : layout_.pieces) write(piece);
    for (const auto& [region, exit] : exits_) {
      if (exit.index) write_epilogue(exit);
    }
    // No path gets to the terminator, but it needs an operand of the right type.
    stream_.set_result(slot(module_.never_type()));
  }

 private:
  // Steps

  Node step(const Builder& builder, std::string_view op, const Nodes& operands, Attr attrs = {}) const {
    const bool leaves = op == "label_goto" || op == "label_switch" || op == "return";
    return builder.create(module_.op(op), operands, attrs, leaves ? module_.never_type() : module_.none_type(),
                          effect::keep);
  }

  void place(const Builder& builder, Label label) const {
    step(builder, "label_set", {}, module_.dict({{"label", label}}));
  }
  void jump(const Builder& builder, Label label) const {
    step(builder, "label_goto", {}, module_.dict({{"label", label}}));
  }

  void jump(const Builder& builder, Node index, const std::vector<Label>& labels) const {
    step(builder, "label_switch", {index}, module_.dict({{"labels", labels}}));
  }

  /// The label of the piece that starts with the node.
  Label label_at(Node first) { return labels_.try_emplace(first, next_label_).second ? next_label_++ : labels_[first]; }

  // Slots

  Node slot(Type type) {
    const Builder builder = last_slot_ ? Builder::after(last_slot_) : Builder::before(stream_.first()).at({});
    return last_slot_ = builder.create(module_.op("slot"), {}, {}, type, effect::keep);
  }

  /// For a value that lives only from one step to the next few.
  Node pooled_slot(Type type) {
    Node& pooled = pool_[type];
    return pooled ? pooled : pooled = slot(type);
  }

  Node value_of(Node node) const {
    if (const auto source = layout_.sources.find(node); source != layout_.sources.end()) node = source->second;
    return node.is_constant() || node.function() == stream_ ? node : values_.at(node);
  }

  Nodes values_of(Range<Node> nodes) const {
    Nodes values = nodes;
    for (Node& value : values) value = value_of(value);
    return values;
  }

  void declare_slots() {
    exits_[regions_.of(head_)] = {{Node()}, head_.result_type()};
    for (const Piece& piece : layout_.pieces) {
      for (const Node parameter : piece.first.previous() ? Range<Node>() : piece.first.function().parameters()) {
        if (!layout_.sources.contains(parameter)) values_[parameter] = slot(parameter.type());
      }
      const Node call = piece.last;
      if (!call.next() || is_tail(call)) continue;
      values_[call] = slot(call.type());
      if (regions_.stays_call(call, targets_of(call)[0])) continue;
      Exit& exit = exits_[regions_.of(targets_of(call)[0])];
      positions_[call] = static_cast<int64_t>(exit.points.size());
      exit.points.push_back(call);
      exit.result_type = exit.result_type ? join(exit.result_type, call.type()) : call.type();
    }
    for (auto& [region, exit] : exits_) {
      if (exit.points.size() == 1) continue;
      exit.index = slot(module_.int_type());
      exit.result = pooled_slot(exit.result_type);
      exit.label = next_label_++;
    }
  }

  // Arguments

  std::vector<Move> moves_to(Function target, const Nodes& arguments) const {
    std::vector<Move> moves;
    for (size_t i = 0; i < arguments.size(); ++i) {
      const Node parameter = target.parameter(i);
      if (!layout_.sources.contains(parameter) && values_.at(parameter) != arguments[i])
        moves.push_back({values_.at(parameter), arguments[i]});
    }
    return moves;
  }

  /// All at once: a slot is assigned only after the moves that read it, and a cycle is broken through a spare slot.
  void assign_all(const Builder& builder, std::vector<Move> moves) {
    std::unordered_map<Node, size_t> readers;
    std::unordered_map<Node, Move*> writer;
    for (Move& move : moves) {
      ++readers[move.value];
      writer[move.slot] = &move;
    }
    const auto drain = [&](Move* move, Node saved, Node spare) {
      while (move != nullptr && move->slot && readers[move->slot] == 0) {
        step(builder, "assign", {std::exchange(move->slot, {}), move->value == saved ? spare : move->value});
        --readers[move->value];
        move = writer[move->value];
      }
    };
    for (Move& move : moves) drain(&move, {}, {});
    for (Move& move : moves) {
      if (!move.slot) continue;
      const Node spare = pooled_slot(move.slot.type());
      step(builder, "assign", {spare, move.slot});
      readers[move.slot] = 0;
      drain(&move, move.slot, spare);
    }
  }

  // Recursion

  /// What a recursive call could overwrite: the values that its function still needs, and where that returns to.
  const Nodes& saved_around(Node call) {
    if (!saved_.contains(call)) find_live_values(call.function());
    return saved_.at(call);
  }

  void find_live_values(Function function) {
    const auto by_id = [](Node a, Node b) { return a.id() < b.id(); };
    std::set<Node, decltype(by_id)> live;
    for (Node node = function.terminator(); node; node = node.previous()) {
      live.erase(node);
      if (node.is(call_) && !is_tail(node))
        saved_[node] = regions_.is_recursive(node) ? Nodes(live.begin(), live.end()) : Nodes();
      for (const Node operand : node.operands()) {
        const Node used = is_direct_callee(operand) && operand.is_application() ? operand.operand(0) : operand;
        if (!used.is_constant()) live.insert(used);
      }
    }
  }

  void transfer_saved(const Builder& builder, std::string_view op, Node call) {
    if (!regions_.is_recursive(call)) return;
    Nodes values;
    for (const Node node : saved_around(call)) {
      if (!value_of(node).is_constant()) values.push_back(value_of(node));
    }
    // Each cycle of calls has a region with several return points, so endless recursion always fills the stack.
    if (const Node index = exits_.at(regions_.of(call.function())).index) values.push_back(index);
    if (!values.empty()) step(builder, op, values);
  }

  // Calls and returns

  void assign_return_index(const Builder& builder, const Exit& exit, Node call) const {
    if (exit.index) step(builder, "assign", {exit.index, builder.integer(call ? positions_.at(call) : 0)});
  }

  void write_return(const Builder& builder, Function from, Node value) {
    const Exit& exit = exits_.at(regions_.of(from));
    if (exit.index) {
      step(builder, "assign", {exit.result, value});
      return jump(builder, exit.label);
    }
    return_to(builder, exit.points[0], value);
  }

  void return_to(const Builder& builder, Node call, Node value) {
    if (!call) return void(step(builder, "return", {value}));
    step(builder, "assign", {values_.at(call), value});
    jump(builder, label_at(call.next()));
  }

  void write_epilogue(const Exit& exit) {
    const Builder builder(stream_);
    std::vector<Label> labels;
    for (const Node call : exit.points) labels.push_back(call ? label_at(call.next()) : next_label_++);
    place(builder, exit.label);
    jump(builder, exit.index, labels);
    if (exit.points[0]) return;
    place(builder, labels[0]);
    step(builder, "return", {exit.result});
  }

  Node write_kept_call(const Builder& builder, Node call, Function target, Type type) const {
    Nodes operands = values_of(call.operands().drop(1));
    operands.insert(operands.begin(), stream_of_(target).value());
    return builder.create(call_, operands, {}, type, call.effects());
  }

  void write_edge(const Builder& builder, Node call, Function target) {
    if (!regions_.stays_call(call, target)) {
      assign_all(builder, moves_to(target, values_of(call.operands().drop(1))));
      return jump(builder, label_at(target.first()));
    }
    const Node result = write_kept_call(builder, call, target, target.result_type());
    is_tail(call) ? write_return(builder, call.function(), result) : return_to(builder, call, result);
  }

  void write_call(Node call) {
    const Builder builder(stream_, call.location());
    const std::vector<Function> targets = targets_of(call);
    if (positions_.contains(call)) {
      transfer_saved(builder, "push", call);
      assign_return_index(builder, exits_.at(regions_.of(targets[0])), call);
    }
    if (call.operand(0).is_constant()) return write_edge(builder, call, targets[0]);
    std::vector<Label> labels;
    for (size_t i = 0; i < targets.size(); ++i) labels.push_back(next_label_++);
    jump(builder, value_of(call.operand(0).operand(0)), labels);
    for (size_t i = 0; i < targets.size(); ++i) {
      place(builder, labels[i]);
      write_edge(builder, call, targets[i]);
    }
  }

  /// The shared result slot is emptied at once, before the next call can fill it again.
  void write_return_point(Node call) {
    if (!positions_.contains(call)) return;
    const Builder builder(stream_, call.location());
    const Exit& exit = exits_.at(regions_.of(targets_of(call)[0]));
    if (exit.index) step(builder, "assign", {values_.at(call), exit.result});
    transfer_saved(builder, "pop", call);
  }

  void write(const Piece& piece) {
    const Builder builder(stream_);
    place(builder, label_at(piece.first));
    if (piece.first.previous()) write_return_point(piece.first.previous());
    for (Node node = piece.first; node != piece.last; node = node.next()) {
      if (node.is(call_)) {
        values_[node] = write_kept_call(builder.at(node.location()), node, targets_of(node)[0], node.type());
      } else if (!is_direct_callee(node)) {
        values_[node] = builder.clone(node, values_of(node.operands()));
      }
    }
    piece.last.next() ? write_call(piece.last)
                      : write_return(builder, piece.last.function(), value_of(piece.last.operand(0)));
  }

  const Regions& regions_;
  Function head_;
  Function stream_;
  const std::function<Function(Function)>& stream_of_;
  Layout layout_;
  Module module_ = head_.module();
  Op call_ = module_.op("call");
  std::map<size_t, Exit> exits_;
  std::unordered_map<Node, int64_t> positions_;  // of a call among the points of its callee's exit
  std::unordered_map<Node, Node> values_;
  std::unordered_map<Node, Label> labels_;
  std::unordered_map<Node, Nodes> saved_;
  std::unordered_map<Type, Node> pool_;
  Node last_slot_;
  Label next_label_ = 0;
};

}  // namespace

void write_stream(const Regions& regions, Function head, Function stream,
                  const std::function<Function(Function)>& stream_of) {
  StreamWriter(regions, head, stream, stream_of).run();
}

}  // namespace graft::label_lowering
