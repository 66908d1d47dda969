#include "layout.hpp"

#include <unordered_set>

namespace graft::label_lowering {
namespace {

/// Two rounds more than loops are nested settle the copies. Past this, every parameter just gets a slot.
constexpr int k_max_rounds = 32;

Piece piece_from(const Regions& regions, Node first) {
  Node last = first;
  const auto ends_piece = [&](Node node) {
    return node.is("call") && (is_tail(node) || !is_plain_function(node.operand(0)) ||
                               !regions.stays_call(node, node.operand(0).type().function()));
  };
  while (last.next() && !ends_piece(last)) last = last.next();
  return {first, last};
}

std::vector<Function> jump_targets(const Regions& regions, Node last) {
  std::vector<Function> targets = last.next() ? targets_of(last) : std::vector<Function>();
  std::erase_if(targets, [&](Function target) { return regions.stays_call(last, target); });
  return targets;
}

/// What is finished first comes last: so a callee stands before its return point, and the true side before the false.
std::vector<Piece> order_pieces(const Regions& regions, Function head) {
  struct Visit {
    Piece piece;
    Nodes successors;
    size_t next = 0;
  };
  std::vector<Visit> path;
  std::unordered_set<Node> seen;
  const auto enter = [&](Node first) {
    if (!seen.insert(first).second) return;
    Visit visit{piece_from(regions, first), {}};
    if (visit.piece.last.next() && !is_tail(visit.piece.last)) visit.successors.push_back(visit.piece.last.next());
    for (const Function target : jump_targets(regions, visit.piece.last)) visit.successors.push_back(target.first());
    path.push_back(std::move(visit));
  };
  std::vector<Piece> finished;
  for (enter(head.first()); !path.empty();) {
    if (Visit& visit = path.back(); visit.next < visit.successors.size()) {
      enter(visit.successors[visit.next++]);
    } else {
      finished.push_back(visit.piece);
      path.pop_back();
    }
  }
  return {finished.rbegin(), finished.rend()};
}

/// Optimistic: a parameter is a copy until two different values are seen to arrive.
std::unordered_map<Node, Node> find_sources(const std::vector<std::pair<Node, Nodes>>& arrivals) {
  std::unordered_map<Node, Node> sources;
  for (const auto& entry : arrivals) sources[entry.first] = {};
  for (int round = 0; round < k_max_rounds; ++round) {
    bool changed = false;
    for (const auto& [parameter, values] : arrivals) {
      Node source;
      for (Node value : values) {
        if (const auto found = sources.find(value); found != sources.end()) value = found->second;
        if (value && value != source) source = source ? parameter : value;
        if (source == parameter) break;
      }
      changed |= std::exchange(sources[parameter], source) != source;
    }
    if (changed) continue;
    std::erase_if(sources, [](const auto& entry) { return entry.first == entry.second; });
    return sources;
  }
  return {};
}

}  // namespace

Layout lay_out(const Regions& regions, Function head, const Nodes& arguments) {
  Layout layout{order_pieces(regions, head), {}};
  std::vector<std::pair<Node, Nodes>> arrivals;
  std::unordered_map<Function, size_t> first_arrival;
  for (const Piece& piece : layout.pieces) {
    if (piece.first.previous()) continue;
    first_arrival[piece.first.function()] = arrivals.size();
    for (const Node parameter : piece.first.function().parameters()) arrivals.emplace_back(parameter, Nodes());
  }
  const auto arrive = [&](Function target, const Nodes& values) {
    for (size_t i = 0; i < values.size(); ++i) arrivals[first_arrival.at(target) + i].second.push_back(values[i]);
  };
  arrive(head, arguments);
  for (const Piece& piece : layout.pieces) {
    for (const Function target : jump_targets(regions, piece.last)) arrive(target, piece.last.operands().drop(1));
  }
  layout.sources = find_sources(arrivals);
  return layout;
}

}  // namespace graft::label_lowering
