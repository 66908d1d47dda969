#include "layout.hpp"

#include <graft/ops.hpp>

#include <unordered_set>

namespace graft::label_lowering {
namespace {

/// Two rounds more than loops are nested settle the copies. Past this, every parameter just gets a slot.
constexpr int k_max_rounds = 32;

Piece piece_from(const Regions& regions, Node first) {
  const auto ends_piece = [&](Node node) {
    return node.is(ops::call) && (is_tail(node) || !is_plain_function(node.operand(0)) ||
                                  !regions.stays_call(node, node.operand(0).type().function()));
  };
  Piece piece{first.previous(), first, first};
  while (piece.last.next() && !ends_piece(piece.last)) piece.last = piece.last.next();
  if (piece.last.is(ops::call)) piece.targets = targets_of(piece.last);
  piece.returns = piece.last.is(ops::call) && !is_tail(piece.last);
  return piece;
}

}  // namespace

/// What is finished first comes last: so a callee stands before its return point, and the true side before the false.
std::vector<Piece> order_pieces(const Regions& regions, Function head) {
  std::vector<std::pair<Piece, size_t>> path;  // with the number of successors visited
  std::unordered_set<Function> seen{head};
  std::vector<Piece> finished;
  for (path.emplace_back(piece_from(regions, head.first()), 0); !path.empty();) {
    Piece& piece = path.back().first;
    const size_t next = path.back().second++;
    if (next > piece.targets.size()) {
      finished.push_back(std::move(piece));
      path.pop_back();
    } else if (next == 0) {
      if (piece.returns) path.emplace_back(piece_from(regions, piece.last.next()), 0);
    } else if (const Function target = piece.targets[next - 1];
               !regions.stays_call(piece.last, target) && seen.insert(target).second) {
      path.emplace_back(piece_from(regions, target.first()), 0);
    }
  }
  std::reverse(finished.begin(), finished.end());
  return finished;
}

/// Optimistic: in each round a parameter is a copy until two different values are seen to arrive.
void find_sources(const Regions& regions, const std::vector<Piece>& pieces, const Nodes& arguments,
                  SideTable<Node, Node>& sources) {
  std::unordered_map<Function, Nodes> calls;
  for (const Piece& piece : pieces) {
    for (const Function target : piece.targets) {
      if (!regions.stays_call(piece.last, target)) calls[target].push_back(piece.last);
    }
  }
  const auto for_each_parameter = [&](const auto& visit) {
    for (const Piece& piece : pieces) {
      const Range<Node> parameters = piece.after ? Range<Node>() : piece.function().parameters();
      const Nodes& arrivals = calls[piece.function()];
      for (size_t i = 0; i < parameters.size(); ++i) visit(parameters[i], i, arrivals, &piece == pieces.data());
    }
  };
  for_each_parameter([&](Node parameter, auto&&...) { sources[parameter] = {}; });
  for (int round = 0; round < k_max_rounds; ++round) {
    bool changed = false;
    for_each_parameter([&](Node parameter, size_t position, const Nodes& arrivals, bool is_head) {
      Node source = is_head ? arguments[position] : Node();
      for (auto call = arrivals.begin(); call != arrivals.end() && source != parameter; ++call) {
        const Node argument = call->operand(position + 1);
        const Node value = argument.is_parameter() ? sources[argument] : argument;
        if (value && value != source) source = source ? parameter : value;
      }
      changed |= std::exchange(sources[parameter], source) != source;
    });
    if (!changed) return;
  }
  for_each_parameter([&](Node parameter, auto&&...) { sources[parameter] = parameter; });
}

}  // namespace graft::label_lowering
