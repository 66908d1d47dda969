// How generated functions call each other, and how the interpreter calls them.
//
// A routine's head takes the frame, the parts of its arguments, and an address for each small tensor in its result. It
// returns whether it succeeded, together with the other parts of the result.
#pragma once

#include "values.hpp"

namespace graft::native {

/// Declares the head of a routine, unless the unit knows that symbol already.
LLVMValueRef declare_head(Code& code, Function function, const std::string& symbol);

/// Takes over the arguments.
Value emit_call(Values& values, LLVMValueRef head, Function function, const std::vector<Value>& arguments);

/// Leaves a head with a value that it takes over. `addresses` are those that the head got for its result.
void emit_return(Values& values, const Value& value, Type type, const Ssas& addresses);

/// Returns the block that leaves the present function with a zero.
Block make_failure(Code& code);

/// Defines an EntryPoint that calls the head.
void emit_entry_point(Unit& unit, Function function, LLVMValueRef head, const std::string& symbol);

}  // namespace graft::native
