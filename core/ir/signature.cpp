#include "core/ir/signature.hpp"

#include "core/ir/words.hpp"

namespace graft::host {
namespace {

constexpr std::array<std::string_view, GRAFT_ATTR_DICT + 1> k_kind_names = {
    "", "bool", "integer", "real", "string", "bytes", "type", "list", "dict"};

std::span<const GraftOpMember> members_of(const GraftOpDefinition& op) { return {op.members, op.member_count}; }

bool is_attribute(const GraftOpMember& member) { return member.role >= GRAFT_MEMBER_ATTRIBUTE; }

/// A bool counts as an integer and the reverse, and both as a real.
bool has_kind(Attr value, uint32_t wanted) {
  return value.kind() == wanted || (value.kind() <= GRAFT_ATTR_INTEGER && wanted <= GRAFT_ATTR_REAL);
}

[[noreturn]] void reject(const GraftOpDefinition& op, const std::string& cause) {
  refuse(text("'", op.name, "' ", cause), text("it is declared as ", signature_of(op)));
}

void check_attribute(const GraftOpDefinition& op, std::string_view name, Attr value) {
  const auto members = members_of(op);
  const auto member = std::ranges::find_if(members, [&](auto& one) { return is_attribute(one) && one.name == name; });
  if (member == members.end()) reject(op, text("has no attribute '", name, "'"));
  if (!has_kind(value, member->kind)) {
    reject(op, text("needs the kind ", k_kind_names.at(member->kind), " for '", name, "', not ",
                    k_kind_names.at(value.kind())));
  }
  if (member->choices != nullptr && !has_word(member->choices, value.string())) {
    reject(op, text("has no ", name, " '", value.string(), "'"));
  }
}

std::string describe(const GraftOpMember& member) {
  if (!is_attribute(member)) return text(member.name, member.role == GRAFT_MEMBER_REST ? "..." : "");
  std::string kind(member.choices != nullptr ? member.choices : k_kind_names.at(member.kind));
  std::ranges::replace(kind, ' ', '|');
  return text(member.name, member.role == GRAFT_MEMBER_ATTRIBUTE ? "?: " : ": ", kind);
}

}  // namespace

void check_members(const GraftOpDefinition& op) {
  if (op.members == nullptr) return;
  for (const GraftOpMember& member : members_of(op)) {
    const bool has_role = member.role >= GRAFT_MEMBER_OPERAND && member.role <= GRAFT_MEMBER_REQUIRED_ATTRIBUTE;
    const bool is_typed = !is_attribute(member) || (member.kind >= GRAFT_ATTR_BOOL && member.kind <= GRAFT_ATTR_DICT);
    if (member.name != nullptr && has_role && is_typed) continue;
    broken_contract(text("a member of '", op.name, "' lacks a name, a role or a kind"));
  }
}

void check_application(const GraftOpDefinition& op, size_t operand_count, Attr attrs) {
  if (op.members == nullptr) return;
  size_t least = 0;
  bool takes_more = false;
  for (const GraftOpMember& member : members_of(op)) {
    least += member.role == GRAFT_MEMBER_OPERAND ? 1 : 0;
    takes_more = takes_more || member.role == GRAFT_MEMBER_REST;
    if (member.role == GRAFT_MEMBER_REQUIRED_ATTRIBUTE && !attrs[member.name]) {
      reject(op, text("needs the attribute '", member.name, "'"));
    }
  }
  if (operand_count < least || (operand_count > least && !takes_more)) {
    reject(op, text("takes ", takes_more ? "at least " : "", least, least == 1 ? " operand" : " operands", ", got ",
                    operand_count));
  }
  for (const auto& [name, value] : attrs.entries()) check_attribute(op, name, value);
}

std::string signature_of(const GraftOpDefinition& op) {
  if (op.members == nullptr) return op.name;
  std::string attributes;
  std::string operands;
  for (const GraftOpMember& member : members_of(op)) {
    std::string& list = is_attribute(member) ? attributes : operands;
    list += text(list.empty() ? "" : ", ", describe(member));
  }
  return text(op.name, attributes.empty() ? "" : text('{', attributes, '}'), '(', operands, ')');
}

}  // namespace graft::host
