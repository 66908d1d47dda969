// `note-dynamic-lines` tells the user which source lines test the type of a value at run time, and why.
//
//   %2 = which{type = type (none, int)}(%1) at "a.py":7:5
//     =>   ... notes {remark = "dynamic: None or int, since the value may be None"}
//
// It runs last, so it says nothing of the tests that other passes have removed, and none of them drops its notes.
#include "dynamic_lines.hpp"

#include <graft/ops.hpp>
#include <graft/ops/integers.hpp>
#include <graft/records.hpp>

#include <map>
#include <unordered_map>

namespace graft::specializer {
namespace {

constexpr size_t k_most_kinds = 5;
constexpr size_t k_most_clauses = 3;
constexpr RecordKind k_closure("closure ");

bool is_function(Type type) { return type.is(Kind::Function) || is_record(type, k_closure, records::partial); }

std::string record_kind(Type record) {
  const std::string_view name = record.name();
  if (name.empty()) return text("tuple of ", record.children().size());
  if (is_large(record)) return "large int";
  if (is_record(record, records::unbound)) return "no value";
  if (is_record(record, records::object, records::exception)) {
    const std::string_view subject = name.substr(name.find(' ') + 1);
    return std::string(subject.substr(0, subject.find('#')));
  }
  return name.starts_with("table ") ? "dict" : std::string(name.substr(0, name.find(' ')));
}

std::string kind_of(Type type) {
  if (is_function(type)) return "function";
  switch (type.kind()) {
    case Kind::None: return "None";
    case Kind::String: return "str";
    case Kind::List: return "list";
    case Kind::Number: return type.dtype() == DType::Bool ? "bool" : type.dtype() == DType::I64 ? "int" : "float";
    case Kind::Scalar: return std::string(info(type.dtype()).numpy_name);
    case Kind::Tensor: return text(type.rank(), "-D ", info(type.dtype()).numpy_name, " array");
    case Kind::Tuple: return record_kind(type);
    default: return std::string(type.text());
  }
}

/// Whether the type says `any` for a part that leads to others of its own shape.
bool nests(Type type) {
  if (is_record(type, records::object)) return false;
  return std::ranges::any_of(type.children().to_vector(), [](Type part) { return part.is(Kind::Any); });
}

std::string_view cause_of(Types members) {
  const auto any = [&](const auto& test) { return std::ranges::any_of(members, test); };
  const auto all = [&](const auto& test) { return std::ranges::all_of(members, test); };
  if (any(nests)) return "the value may nest to any depth";
  if (any([](Type member) { return is_record(member, records::unbound); })) return "it may not be assigned yet";
  std::erase_if(members, [](Type member) { return member.is(Kind::None); });
  if (members.size() == 1) return "the value may be None";
  if (members.size() == 2 && any(is_large)) return "the int may outgrow 64 bits";
  if (all([](Type member) { return is_record(member, records::object); })) return "objects of several classes get here";
  if (all(is_function)) return "several functions get here";
  if (all([](Type member) { return member.is_scalar(); })) return "numbers of several types get here";
  if (all([](Type member) { return member.is_tensor(); })) return "the rank or the element type depends on the data";
  return "values of several types get here";
}

/// Empty where the test is one of graft's own, between forms of one kind such as the states of a generator.
std::string clause_for(Type tested) {
  const Types members = tested.alternatives();
  std::vector<std::string> kinds;
  for (const Type member : members) {
    if (std::string kind = kind_of(member); std::ranges::count(kinds, kind) == 0) kinds.push_back(std::move(kind));
  }
  if (members.size() < 2 || (kinds.size() < 2 && !is_function(members[0]))) return {};
  std::string listed = kinds[0];
  const size_t shown = kinds.size() > k_most_kinds ? k_most_kinds - 1 : kinds.size();
  for (size_t i = 1; i < shown; ++i) listed += text(i + 1 == kinds.size() ? " or " : ", ", kinds[i]);
  if (shown < kinds.size()) listed += text(" or ", kinds.size() - shown, " others");
  return text(listed, ", since ", cause_of(members));
}

struct Line {
  Node first;
  std::vector<std::string_view> clauses;
};

}  // namespace

Outcome note_dynamic_lines(Module module, Attr /*options*/) {
  std::unordered_map<Type, std::string> clauses;
  std::map<std::pair<std::string_view, uint32_t>, Line> lines;
  for (const Function function : module.functions()) {
    for (Node node = function.first(); node; node = node.next()) {
      if (!node.is(ops::which) || !node.location()) continue;
      const auto [known, is_new] = clauses.try_emplace(node.operand(0).type());
      if (is_new) known->second = clause_for(known->first);
      if (known->second.empty()) continue;
      Line& line = lines.try_emplace({node.location().file(), node.location().line()}, Line{node}).first->second;
      if (line.clauses.size() < k_most_clauses && std::ranges::count(line.clauses, known->second) == 0)
        line.clauses.emplace_back(known->second);
    }
  }
  for (const auto& [place, line] : lines) {
    std::string remark;
    for (const std::string_view clause : line.clauses) remark += text(remark.empty() ? "dynamic: " : "; ", clause);
    line.first.set_notes(line.first.notes().with("remark", remark));
  }
  return lines.empty() ? Outcome::Unchanged : Outcome::Changed;
}

}  // namespace graft::specializer
