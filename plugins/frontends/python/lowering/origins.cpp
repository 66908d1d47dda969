#include "origins.hpp"

#include <graft/ops/failures.hpp>
#include <map>

#include "program.hpp"

namespace graft::python {
namespace {

/// Empty for a function of the program, whose own steps have their origins.
std::string origin_of_call(Node callee) {
  if (callee.is(ops::py::method, ops::py::getattr)) return text('.', callee.attr("name").string());
  if (is_record(callee.type(), records::operation)) return "plugin";
  const bool is_of_library = callee.type().is(Kind::Function) && callee.type().function().attr("library");
  return is_of_library ? std::string(callee.type().function().name()) : "";
}

/// Whether the index is certain to pick a view of an array.
bool is_basic_index(Node index) {
  if (index.is_constant()) return true;
  if (!index.is(ops::tuple)) return false;
  return records::slice.covers(index.attr("name").string("")) || std::ranges::all_of(index.operands(), is_basic_index);
}

std::string origin_of(Node node) {
  if (node.is(ops::py::setitem) && is_basic_index(node.operand(1))) return "py.setitem [:]=";
  if (node.is(ops::call, ops::py::call, ops::np::call, ops::py::by_type)) return origin_of_call(node.operand(0));
  if (node.is(ops::py::binary)) return std::string(node.attr("operator").string());
  if (node.is(ops::py::inplace)) return text(node.attr("operator").string(), '=');
  return node.op().has(GRAFT_OP_STRUCTURAL) ? "" : std::string(node.op().name());
}

}  // namespace

void note_origins(Module module) {
  std::map<std::string, std::string> by_place;
  for (const Function function : module.functions()) {
    if (function.attr("library")) continue;
    for (const Node node : function.body()) {
      const std::string origin = node.location() ? origin_of(node) : "";
      if (origin.empty()) continue;
      std::string& origins = by_place[ops::place_key(node.location())];
      if (!is_listed(origins, origin)) origins += text(origins.empty() ? "" : " ", origin);
    }
  }
  Entries entries;
  for (const auto& [place, origins] : by_place) entries.emplace_back(place, module.literal(origins));
  module.set_attr(ops::k_origins, module.dict(entries));
}

}  // namespace graft::python
