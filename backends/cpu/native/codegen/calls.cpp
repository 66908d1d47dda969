#include "calls.hpp"

namespace graft::native {
namespace {

using Size = std::optional<size_t>;

LLVMTypeRef present_result_type(const Code& code) {
  return LLVMGetReturnType(LLVMGlobalGetValueType(LLVMGetBasicBlockParent(code.here())));
}

}  // namespace

LLVMValueRef declare_head(Code& code, Function function, const std::string& symbol) {
  if (LLVMValueRef known = LLVMGetNamedFunction(code.module(), symbol.c_str())) return known;
  std::vector<LLVMTypeRef> parameters{code.pointer()};
  std::vector<LLVMTypeRef> results{code.bits(1)};
  for (const Node parameter : function.parameters()) {
    Value value = blank(parameter.type());
    for_each_part(code, value, [&](Ssa&, LLVMTypeRef type, Size) { parameters.push_back(type); });
  }
  Value result = blank(function.result_type());
  for_each_part(code, result,
                [&](Ssa&, LLVMTypeRef type, Size size) { (size ? parameters : results).push_back(type); });
  LLVMTypeRef all = LLVMStructTypeInContext(code.context(), results.data(), static_cast<unsigned>(results.size()), 0);
  LLVMValueRef declared = code.declare(symbol, all, std::move(parameters));
  LLVMSetVisibility(declared, LLVMHiddenVisibility);
  LLVMSetFunctionCallConv(declared, LLVMFastCallConv);
  return declared;
}

Value emit_call(Values& values, LLVMValueRef head, Function function, const std::vector<Value>& arguments) {
  Code& code = values.code();
  Ssas parts{values.frame()};
  for (size_t i = 0; i < arguments.size(); ++i) {
    Value argument = values.convert(arguments[i], function.parameter(i).type());
    argument.header.clear();
    for_each_part(code, argument, [&](Ssa& part, LLVMTypeRef, Size) { parts.push_back(part); });
  }
  Value result = blank(function.result_type());
  for_each_part(code, result, [&](Ssa& part, LLVMTypeRef, Size size) {
    if (size) parts.push_back(part = code.stack_memory(*size));
  });
  const Ssa returned = code.call(head, parts);
  unsigned field = 0;
  const auto next_field = [&] { return code.wrap(LLVMBuildExtractValue(code.builder(), returned.raw(), field++, "")); };
  code.require(next_field(), values.failure());
  for_each_part(code, result, [&](Ssa& part, LLVMTypeRef, Size size) { part = size ? part : next_field(); });
  return result;
}

void emit_return(Values& values, const Value& value, Type type, const Ssas& addresses) {
  Code& code = values.code();
  Value result = values.convert(value, type);
  result.header.clear();
  LLVMValueRef returned = LLVMGetPoison(present_result_type(code));
  unsigned field = 0;
  const auto add = [&](Ssa part) {
    returned = LLVMBuildInsertValue(code.builder(), returned, part.raw(), field++, "");
  };
  add(code.boolean(true));
  auto address = addresses.begin();
  for_each_part(code, result,
                [&](Ssa& part, LLVMTypeRef, Size size) { size ? code.copy(*address++, part, *size) : add(part); });
  LLVMBuildRet(code.builder(), returned);
}

Block make_failure(Code& code) {
  Block start = code.here();
  Block failure = code.new_block();
  code.move_to(failure);
  LLVMBuildRet(code.builder(), LLVMConstNull(present_result_type(code)));
  code.move_to(start);
  return failure;
}

void emit_entry_point(Unit& unit, Function function, LLVMValueRef head, const std::string& symbol) {
  Code& code = unit.code;
  const std::vector<LLVMTypeRef> pointers(3, code.pointer());
  code.define(code.declare(symbol, code.bits(32), pointers), [&](const Ssas& given) {
    Values values(unit, given[0], make_failure(code));
    std::vector<Value> arguments;
    for (const Node parameter : function.parameters()) {
      arguments.push_back(values.read(code.offset(given[1], arguments.size() * sizeof(GraftValue)), parameter.type()));
    }
    values.write(emit_call(values, head, function, arguments), given[2]);
    LLVMBuildRet(code.builder(), LLVMConstInt(code.bits(32), 1, 0));
  });
}

}  // namespace graft::native
