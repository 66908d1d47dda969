#include "stream.hpp"

#include <graft/builder.hpp>
#include <graft/lattice.hpp>
#include <graft/ops.hpp>

#include <map>
#include <set>

namespace graft::label_lowering {
namespace {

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

struct ReturnPoint {
  Label label = 0;
  /// Null if the call stays a call.
  const Exit* exit = nullptr;
  int64_t position = 0;
  /// For a recursive call, the values that its function still needs afterwards.
  std::optional<Nodes> live;
};

struct Move {
  Node slot;
  Node value;
};

class StreamWriter {
 public:
  StreamWriter(Workspace& workspace, const std::vector<Piece>& pieces) : workspace_(workspace), pieces_(pieces) {}

  void run() {
    find_sources(regions_, pieces_, stream_.parameters(), workspace_.sources);
    declare();
    const Builder start(stream_);
    assign_return_index(start, exit_of(head_), 0);
    assign_all(start, moves_to(head_, stream_.parameters()));
    for (Label label = 0; const Piece& piece : pieces_) write(piece, label++);
    for (const auto& [region, exit] : exits_) {
      if (exit.index) write_epilogue(exit);
    }
    // No path gets to the terminator, but it needs an operand of the right type.
    stream_.set_result(slot(never_));
    clean_up(stream_, next_label_);
  }

 private:
  // Steps

  void step(const Builder& builder, OpName name, const Nodes& operands, Attr attrs = {}) const {
    const Op op = builder.module().op(name);
    builder.create(op, operands, attrs, op.is(ops::label_goto, ops::label_switch, ops::return_) ? never_ : none_,
                   effect::keep);
  }

  void place(const Builder& builder, Label label) const {
    step(builder, ops::label_set, {}, module_.dict({{"label", label}}));
  }
  void jump(const Builder& builder, Label label) const {
    step(builder, ops::label_goto, {}, module_.dict({{"label", label}}));
  }

  void jump(const Builder& builder, Node index, const std::vector<Label>& labels) const {
    step(builder, ops::label_switch, {index}, module_.dict({{"labels", labels}}));
  }

  // Slots

  Node slot(Type type) {
    const Builder builder = last_slot_ ? Builder::after(last_slot_) : Builder::before(stream_.first()).at({});
    return last_slot_ = builder.create(ops::slot, {}, {}, type, effect::keep);
  }

  /// For a value that lives only from one step to the next few.
  Node pooled_slot(Type type) {
    Node& pooled = pool_[type];
    return pooled ? pooled : pooled = slot(type);
  }

  Node value_of(Node node) const {
    if (node.is_parameter()) node = workspace_.sources[node];
    return node.is_constant() || node.function() == stream_ ? node : Node(module_.raw(), workspace_.values[node]);
  }

  Nodes values_of(Range<Node> nodes) const {
    Nodes values = nodes;
    for (Node& value : values) value = value_of(value);
    return values;
  }

  Exit& exit_of(Function function) { return exits_[regions_.of(function)]; }

  /// Makes the slots and the labels. A piece's label is its position.
  void declare() {
    exit_of(head_) = {{Node()}, head_.result_type()};
    for (const Piece& piece : pieces_) {
      const Label label = next_label_++;
      if (piece.after) {
        return_points_[piece.after].label = label;
      } else {
        workspace_.entry_labels[piece.function()] = label;
        for (const Node parameter : piece.function().parameters()) {
          if (workspace_.sources[parameter] == parameter) workspace_.values[parameter] = slot(parameter.type()).raw();
        }
      }
      if (piece.returns) declare_return_point(piece.last, piece.targets[0]);
    }
    for (auto& [region, exit] : exits_) {
      if (exit.points.size() == 1) continue;
      exit.index = slot(module_.int_type());
      exit.result = pooled_slot(exit.result_type);
      exit.label = next_label_++;
    }
  }

  void declare_return_point(Node call, Function target) {
    workspace_.values[call] = slot(call.type()).raw();
    if (regions_.stays_call(call, target)) return;
    Exit& exit = exit_of(target);
    ReturnPoint& point = return_points_[call];
    point.exit = &exit;
    point.position = static_cast<int64_t>(exit.points.size());
    if (regions_.is_recursive(call) && !point.live) find_live_values(call.function());
    exit.points.push_back(call);
    exit.result_type = exit.result_type ? join(exit.result_type, call.type()) : call.type();
  }

  // Arguments

  std::vector<Move> moves_to(Function target, const Nodes& arguments) const {
    std::vector<Move> moves;
    for (size_t i = 0; i < arguments.size(); ++i) {
      const Node parameter = target.parameter(i);
      if (workspace_.sources[parameter] == parameter && value_of(parameter) != arguments[i])
        moves.push_back({value_of(parameter), arguments[i]});
    }
    return moves;
  }

  /// All at once: a slot is assigned only after the moves that read it, and a cycle is broken through a spare slot.
  void assign_all(const Builder& builder, std::vector<Move> moves) {
    if (moves.size() == 1) return step(builder, ops::assign, {moves[0].slot, moves[0].value});
    std::unordered_map<Node, size_t> readers;
    std::unordered_map<Node, Move*> writer;
    for (Move& move : moves) {
      ++readers[move.value];
      writer[move.slot] = &move;
    }
    const auto drain = [&](Move* move, Node saved, Node spare) {
      while (move != nullptr && move->slot && readers[move->slot] == 0) {
        step(builder, ops::assign, {std::exchange(move->slot, {}), move->value == saved ? spare : move->value});
        --readers[move->value];
        move = writer[move->value];
      }
    };
    for (Move& move : moves) drain(&move, {}, {});
    for (Move& move : moves) {
      if (!move.slot) continue;
      const Node spare = pooled_slot(move.slot.type());
      step(builder, ops::assign, {spare, move.slot});
      readers[move.slot] = 0;
      drain(&move, move.slot, spare);
    }
  }

  // Recursion

  void find_live_values(Function function) {
    const auto by_id = [](Node a, Node b) { return a.id() < b.id(); };
    std::set<Node, decltype(by_id)> live;
    for (Node node = function.terminator(); node; node = node.previous()) {
      live.erase(node);
      if (node.is(ops::call) && !is_tail(node) && regions_.is_recursive(node))
        return_points_[node].live = Nodes(live.begin(), live.end());
      for (const Node operand : node.operands()) {
        const Node used = operand.is_application() && is_direct_callee(operand) ? operand.operand(0) : operand;
        if (!used.is_constant()) live.insert(used);
      }
    }
  }

  /// Pushes or pops what a recursive call could overwrite: the live values, and where their function returns to. Each
  /// cycle of calls has a region with several return points, so endless recursion always fills the stack.
  void transfer_live_values(const Builder& builder, OpName op, Node call) {
    const std::optional<Nodes>& live = return_points_[call].live;
    if (!live) return;
    Nodes values;
    for (const Node node : *live) {
      if (!value_of(node).is_constant()) values.push_back(value_of(node));
    }
    if (const Node index = exit_of(call.function()).index) values.push_back(index);
    if (!values.empty()) step(builder, op, values);
  }

  // Calls and returns

  void assign_return_index(const Builder& builder, const Exit& exit, int64_t position) const {
    if (exit.index) step(builder, ops::assign, {exit.index, builder.integer(position)});
  }

  void write_return(const Builder& builder, Function from, Node value) {
    const Exit& exit = exit_of(from);
    if (!exit.index) return return_to(builder, exit.points[0], value);
    step(builder, ops::assign, {exit.result, value});
    jump(builder, exit.label);
  }

  void return_to(const Builder& builder, Node call, Node value) {
    if (!call) return step(builder, ops::return_, {value});
    step(builder, ops::assign, {value_of(call), value});
    jump(builder, return_points_[call].label);
  }

  void write_epilogue(const Exit& exit) {
    const Builder builder(stream_);
    std::vector<Label> labels;
    for (const Node call : exit.points) labels.push_back(call ? return_points_[call].label : next_label_++);
    place(builder, exit.label);
    jump(builder, exit.index, labels);
    if (exit.points[0]) return;
    place(builder, labels[0]);
    step(builder, ops::return_, {exit.result});
  }

  Node write_kept_call(const Builder& builder, Node call, Function target, Type type) const {
    Nodes operands = values_of(call.operands().drop(1));
    operands.insert(operands.begin(), workspace_.streams[target].value());
    return builder.create(ops::call, operands, {}, type, call.effects());
  }

  void write_edge(const Builder& builder, const Piece& piece, Function target, const Nodes& arguments) {
    if (!regions_.stays_call(piece.last, target)) {
      assign_all(builder, moves_to(target, arguments));
      return jump(builder, workspace_.entry_labels[target]);
    }
    const Node result = write_kept_call(builder, piece.last, target, target.result_type());
    piece.returns ? return_to(builder, piece.last, result) : write_return(builder, piece.function(), result);
  }

  void write_call(const Piece& piece) {
    const Node call = piece.last;
    const Builder builder(stream_, call.location());
    if (const Exit* exit = piece.returns ? return_points_[call].exit : nullptr) {
      transfer_live_values(builder, ops::push, call);
      assign_return_index(builder, *exit, return_points_[call].position);
    }
    const Nodes arguments = values_of(call.operands().drop(1));
    if (call.operand(0).is_constant()) return write_edge(builder, piece, piece.targets[0], arguments);
    // An edge that has steps of its own gets a label of its own.
    const Label first_edge = next_label_;
    std::vector<Label> labels;
    for (const Function target : piece.targets) {
      const bool is_plain = !regions_.stays_call(call, target) && moves_to(target, arguments).empty();
      labels.push_back(is_plain ? workspace_.entry_labels[target] : next_label_++);
    }
    jump(builder, value_of(call.operand(0).operand(0)), labels);
    for (size_t i = 0; i < labels.size(); ++i) {
      if (labels[i] < first_edge) continue;
      place(builder, labels[i]);
      write_edge(builder, piece, piece.targets[i], arguments);
    }
  }

  /// The shared result slot is emptied at once, before the next call can fill it again.
  void write_return_point(Node call) {
    const Builder builder(stream_, call.location());
    const Exit* exit = return_points_[call].exit;
    if (exit != nullptr && exit->index) step(builder, ops::assign, {value_of(call), exit->result});
    transfer_live_values(builder, ops::pop, call);
  }

  void write_step(const Builder& builder, Node node, bool moves) const {
    const Range<Node> operands = node.operands();
    if (node.is(ops::call)) {
      const Function target = node.operand(0).type().function();
      workspace_.values[node] = write_kept_call(builder.at(node.location()), node, target, node.type()).raw();
    } else if (!moves) {
      workspace_.values[node] = builder.clone(node, values_of(operands)).raw();
    } else {
      const auto is_in_place = [&](Node operand) { return operand.is_constant() || operand.function() == stream_; };
      if (!std::all_of(operands.begin(), operands.end(), is_in_place)) node.set_operands(values_of(operands));
      node.move_before(builder.position());
    }
  }

  void write(const Piece& piece, Label label) {
    const Builder builder(stream_);
    place(builder, label);
    if (piece.after) write_return_point(piece.after);
    for (Node node = piece.first; node != piece.last;) {
      const Node visited = std::exchange(node, node.next());
      if (!is_direct_callee(visited)) write_step(builder, visited, workspace_.holders[piece.function()] == 1);
    }
    piece.targets.empty() ? write_return(builder, piece.function(), value_of(piece.last.operand(0)))
                          : write_call(piece);
  }

  Workspace& workspace_;
  const std::vector<Piece>& pieces_;
  const Regions& regions_ = workspace_.regions;
  Function head_ = pieces_[0].function();
  Function stream_ = workspace_.streams[head_];
  Module module_ = head_.module();
  Type never_ = module_.never_type();
  Type none_ = module_.none_type();
  std::map<size_t, Exit> exits_;
  std::unordered_map<Node, ReturnPoint> return_points_;
  std::unordered_map<Type, Node> pool_;
  Node last_slot_;
  Label next_label_ = 0;
};

}  // namespace

void write_stream(Workspace& workspace, const std::vector<Piece>& pieces) { StreamWriter(workspace, pieces).run(); }

}  // namespace graft::label_lowering
