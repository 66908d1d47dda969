// The IR, its text form, the verifier and the runtime, with the structural operations alone.
#include <graft/builder.hpp>
#include <graft/lattice.hpp>

#include <catch2/catch.hpp>

#include "core/ir/text.hpp"
#include "core/ir/verifier.hpp"
#include "core/runtime/instance.hpp"

namespace graft::host {
namespace {

using Catch::Contains;

std::shared_ptr<ModuleStore> empty_store() { return std::make_shared<ModuleStore>(std::make_shared<Registry>()); }

std::shared_ptr<ModuleStore> parsed(const std::string& source) {
  auto store = empty_store();
  parse_module(store->module(), source, "test.gir");
  return store;
}

std::shared_ptr<ModuleStore> typed(const std::string& functions, const std::string& more_properties = "") {
  return parsed("graft 1 module {properties = [\"typed\"" + more_properties + "]}\n" + functions);
}

std::string violations(const std::shared_ptr<ModuleStore>& store) {
  std::string all;
  for (const Violation& violation : verify(store->module())) all += violation.message + '\n';
  return all;
}

struct Running {
  explicit Running(const std::string& functions, InstanceOptions options = {})
      : program(std::make_shared<Program>(typed(functions))), instance(program, std::move(options)) {}

  GraftValue call(const char* entry, std::vector<GraftValue> arguments = {}) {
    return instance.call(*program->find_entry(entry), arguments);
  }

  std::shared_ptr<Program> program;
  Instance instance;
};

TEST_CASE("every kind of type and attribute survives printing and parsing") {
  const std::string source = R"(graft 1
module {"odd key" = [true, -1, 1.5, -0.0, inf, "a\"b\\\n\x01é", hex "00ff", {inner = type int = 3}]}

function @"with space"(%0: &f32[2,?,batch] at "m.onnx":0:0:"input x", %1: int<batch>) -> never !(fail, keep) {block = 2} {
  %2 = tuple(1, 2.5, true, "s", none, @"with space", pinned int = 4, bool_ = true, f16 = 0.5, dtype<u8>) : any at "a.py":3:4
  %3 = slot() : union<none, list<ref<any>>, fn<@"with space">(str), opaque<"csr">> !(read, unordered) notes {backend = "cpu"}
  %4 = tuple(i8[2] = [-1, 2], f32[1] = hex "0100c07f", token<io>) : record<"Span", ["low", "high"]>(int, ()) at "a.py":4:1
  return %4
}
)";
  const std::string printed = print_module(parsed(source)->module());
  CHECK(printed == std::string(source).replace(source.find("\"cpu\"}") + 6, 0, " at \"test.gir\":6:3"));
  CHECK(print_module(parsed(printed)->module()) == printed);
}

TEST_CASE("bad text is refused with its place") {
  const auto [source, complaint, line] = GENERATE(table<std::string, std::string, uint32_t>({
      {"graft 3", "version 3", 1},
      {"graft 2\n$0 = list<$1>", "$1 is not defined", 2},
      {"graft 1\nfunction @f() {\n %1 = tuple(%2)\n return %1 }", "%2 is not defined", 3},
      {"graft 1\nfunction @f() {\n %1 = nothing()\n return %1 }", "no loaded plugin defines", 3},
      {"graft 1\nfunction @f() { return @g }", "no function @g", 2},
      {"graft 1\nfunction @f() { return 1 }\nfunction @f() { return 2 }", "defined twice", 3},
      {"graft 1\nfunction @f(%x: f32[2] = [1.0]) { return %x }", "does not fit", 2},
      {"graft 1\nfunction @f() { return \"open", "does not end", 2},
      {"graft 1\nmodule {a = " + std::string(100'000, '['), "nested more than", 2},
  }));
  const auto store = empty_store();
  try {
    parse_module(store->module(), source, "test.gir");
    FAIL("it was accepted");
  } catch (const Error& error) {
    CHECK(error.kind == ErrorKind::Refused);
    CHECK_THAT(error.message, Contains(complaint));
    CHECK(Location(store.get(), error.location).line() == line);
  }
}

TEST_CASE("a join includes both types and forgets only what differs") {
  const auto [a, b, expected] = GENERATE(table<std::string, std::string, std::string>({
      {"int = 1", "int = 2", "int"},
      {"int = 1", "never", "int = 1"},
      {"int", "i64", "union<int, i64>"},
      {"f32[n,3]", "f32[n,4]", "f32[n,?]"},
      {"f32[3]", "f32[3,1]", "union<f32[3], f32[3,1]>"},
      {"(int = 1, none)", "(int = 1, str)", "(int = 1, union<none, str>)"},
      {"union<none, f64[2]>", "f64[5]", "union<none, f64[?]>"},
  }));
  const auto store = empty_store();
  const Type x = parse_type(store->module(), a);
  const Type y = parse_type(store->module(), b);
  CHECK(print_type(join(x, y)) == expected);
  CHECK(join(y, x) == join(x, y));
  CHECK((includes(join(x, y), x) && includes(join(x, y), y)));
  CHECK(includes(y, x) == (join(x, y) == y));
}

TEST_CASE("use lists follow edits, and wrong edits are errors") {
  const auto store = empty_store();
  const Module module = store->module();
  const Function function = module.create_function("f");
  const Node x = function.add_parameter(module.int_type());
  const Node y = function.add_parameter(module.int_type());
  const Node pair = Builder(function).tuple({x, x});
  function.set_result(pair);
  CHECK(x.users() == Nodes{pair, pair});

  x.replace_uses(y);
  CHECK(x.use_count() == 0);
  CHECK(pair.operands().to_vector() == Nodes{y, y});

  CHECK_THROWS_WITH(pair.erase(), Contains("still used"));
  CHECK_THROWS_WITH(function.set_parameters({x}), Contains("still used"));
  CHECK_THROWS_WITH(function.terminator().erase(), Contains("terminator"));
  CHECK_THROWS_WITH(pair.set_operands({Node(store.get(), {999'999})}), Contains("does not exist"));
  CHECK_THROWS_WITH(module.constant(module.int_type()), Contains("exactly one value"));
  pair.replace(y);
  CHECK_THROWS_WITH(pair.type(), Contains("erased"));
  CHECK(module.create_function("f").name() == "f.1");
}

TEST_CASE("the verifier reports each kind of fault") {
  const std::string callee = "function @g(%x: int) -> int { return %x }\n";
  CHECK(violations(typed(callee + "function @f() -> int { %1 = call(@g, 1) return %1 }")).empty());
  CHECK_THAT(violations(typed(callee + "function @f() -> int { %1 = call(@g) return %1 }")),
             Contains("number of arguments"));
  CHECK_THAT(violations(typed(callee + "function @f() -> int { %1 = call(@g, 1.5) return %1 }")),
             Contains("must be int"));
  CHECK_THAT(violations(typed("function @f() -> str { return 1 }")), Contains("for the result"));
  CHECK_THAT(violations(typed("function @f(%x) -> int { return 1 }")), Contains("has no type"));
  CHECK_THAT(violations(typed("function @f() -> int { %1 = load(1) : int return %1 }")),
             Contains("must be a reference"));
  CHECK_THAT(violations(typed("function @f() -> int { %1 = label_goto{label = 4}() return 1 }", ", \"labels\"")),
             Contains("not set"));

  const std::string unthreaded =
      violations(typed("function @f(%r: ref<int>) -> int { %1 = store(%r, 1) return 1 }", ", \"monadic\""));
  CHECK_THAT(unthreaded, Contains("no token") && Contains("does not wait"));

  const auto store = typed("function @f(%x: int) -> int { %1 = tuple(%x) %2 = item(%1, 0) return %2 }");
  const Nodes body = store->module().find_function("f").body();
  body[1].move_before(body[0]);
  CHECK_THAT(violations(store), Contains("does not come before it"));
}

TEST_CASE("a snapshot shares memory until a write, and never sees it") {
  Heap heap;
  const Dims dims{2};
  GraftTensor* array = heap.tensor(DType::I64, dims);
  array->flags = GRAFT_TENSOR_MUTABLE;
  auto* const elements = TensorView(*array).as<int64_t>();
  elements[0] = elements[1] = 1;

  GraftValue loaded = tensor_value(heap.snapshot(*array));
  CHECK(TensorView(loaded).data == elements);
  heap.begin_write(*array);
  elements[0] = 2;
  CHECK(TensorView(*array).data == elements);
  CHECK(TensorView(loaded).as<int64_t>()[0] == 1);

  heap.release(loaded);
  GraftValue owner = tensor_value(array);
  heap.release(owner);
  CHECK(heap.object_count() == 0);
}

TEST_CASE("a very deep value is freed without recursion") {
  Heap heap;
  GraftValue chain = none_value();
  for (int i = 0; i < 1'000'000; ++i) {
    GraftItems* link = heap.items(GRAFT_KIND_TUPLE, 1);
    link->items[0] = std::exchange(chain, object_value(GRAFT_KIND_TUPLE, &link->object));
  }
  heap.release(chain);
  CHECK(heap.object_count() == 0);
}

TEST_CASE("a failed call keeps its writes, frees the rest, and leaves the instance usable") {
  Running running(R"(
    function @fail(%n: int) -> never {entry = "fail"} {
      %cell = global{name = "last"}() : ref<int>
      %garbage = list{element = type int}(%n)
      %1 = store(%cell, %n)
      %2 = raise{error = "ValueError"}("no")
      %3 = list_length(%garbage)
      return %2
    }
    function @read() -> int {entry = "read"} {
      %cell = global{name = "last"}() : ref<int>
      %1 = load(%cell)
      return %1
    })");
  CHECK_THROWS_WITH(running.call("fail", {int_value(7)}), "no");
  CHECK(running.instance.heap().object_count() == 1);
  CHECK_THROWS_WITH(running.call("fail", {float_value(7)}), Contains("must be int, but is float"));
  CHECK(running.call("read").as.integer == 7);
}

TEST_CASE("cycles do not pile up over calls") {
  Running running(R"(
    function @main() -> none {entry = "main"} {
      %cell = ref()
      %1 = store(%cell, %cell)
      return none
    })");
  for (int i = 0; i < 20'000; ++i) running.call("main");
  CHECK(running.instance.heap().object_count() < 2'000);
}

TEST_CASE("endless recursion ends at the stack limit") {
  Running running(R"(
    function @down() -> none { %1 = call(@down) return none }
    function @main() -> none {entry = "main"} { %1 = call(@down) return %1 })",
                  {.stack_limit = size_t{1} << 20});
  CHECK_THROWS_WITH(running.call("main"), Contains("recursion depth"));
}

}  // namespace
}  // namespace graft::host
