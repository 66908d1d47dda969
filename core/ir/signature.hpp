// The operands and attributes that an operation declares.
#pragma once

#include <graft/c/plugin.h>

#include <graft/type.hpp>

namespace graft::host {

/// Throws unless the members of a plugin's definition are well formed.
void check_members(const GraftOpDefinition& op);

/// Refuses operands and attributes that the operation does not declare. One without a declaration takes any.
void check_application(const GraftOpDefinition& op, size_t operand_count, Attr attrs);

/// As in `reduce{kind: sum|product, keepdims?: bool}(x, axes)`; only the name if there is no declaration.
std::string signature_of(const GraftOpDefinition& op);

}  // namespace graft::host
