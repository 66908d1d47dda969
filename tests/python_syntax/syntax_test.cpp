// The Python parser and scope analysis, apart from lowering.
#include <catch2/catch.hpp>
#include <cmath>
#include <filesystem>
#include <fstream>

#include "plugins/frontends/python/syntax/scopes.hpp"
#include "tests/paths.hpp"

namespace graft::python::syntax {
namespace {

/// "line:column: message", or nothing for a valid file.
std::string error_in(const std::string& source) {
  try {
    const Tree tree(source);
    const Scopes scopes(tree);
    return {};
  } catch (const SyntaxError& error) {
    return std::to_string(error.position().line) + ":" + std::to_string(error.position().column) + ": " + error.what();
  }
}

std::string repeat(const std::string& text, int count) {
  std::string repeated;
  for (int turn = 0; turn < count; ++turn) repeated += text;
  return repeated;
}

const Node& first_expression(const Tree& tree) { return tree.root()[0][0]; }

}  // namespace

TEST_CASE("valid files parse, however they were saved") {
  for (const std::string& source : std::initializer_list<std::string>{
           "",
           "\xEF\xBB\xBFx = 1\r\nif x:\r\n\ty = 2; z = 3;",
           "# coding: latin-1\nx = '\xE9'",
           "größe = 1 + \\\n  1_000 if 1else 0x_FF",
           "match x:\n  case [1, *r] | {'a': P(b=-1+2j), **r} if r: pass\nmatch(x); match = 1",
           "async def f(a, /, b=1, *c, d, **e):\n  async with (a as b, c):\n    yield [await i async for i in a]",
           "try: pass\nexcept* E as e: pass\nfinally: del a, b[0]",
           R"(f'{x = !r:>{width}} {{}} {"a" "b"} {(lambda: 1)()} {a != b}')",
           "x = 0" + repeat(" + 1", 50'000),
           "x = " + repeat("1 if y else ", 50'000) + "0",
           "if x: pass\n" + repeat("elif x: pass\n", 50'000),
       }) {
    CHECK(error_in(source).empty());
  }
}

TEST_CASE("an invalid file is refused at the place of its fault") {
  for (const auto& [source, error] : std::initializer_list<std::pair<std::string, std::string>>{
           {"x = (1,\n2", "1:5: '(' was never closed"},
           {"é = 'a", "1:5: unterminated string"},
           {"x = 1\ny = '\xFF'", "2:6: the file is not valid UTF-8"},
           {"x = 1 € 2", "1:7: invalid character U+20AC"},
           {"x = 017", "1:5: leading zeros"},
           {"x = 1__0", "1:7: invalid number"},
           {"if x:\n        a\n\tb", "3:2: inconsistent use of tabs"},
           {"if x:\n    a\n  b", "3:3: unindent does not match"},
           {"a\n  b", "2:3: unexpected indent"},
           {"if x:\nb", "2:1: expected an indented block"},
           {"f() = 1", "1:1: cannot assign"},
           {"f(a=1, 2)", "1:8: positional argument follows"},
           {"def f(a=1, b): pass", "1:12: a parameter without a default"},
           {"def f(a, a): pass", "1:10: duplicate parameter 'a'"},
           {"def f():\n  nonlocal a", "2:12: no binding for nonlocal 'a'"},
           {"def f():\n  a = 1\n  global a", "3:10: name 'a' is used before"},
           {"for a in b:\n  def f(): break", "2:12: 'break' or 'continue' outside"},
           {"return", "1:1: 'return' outside"},
           {"f'{a +}'", "invalid syntax: expected an expression"},
           {"f'a}'", "1:4: f-string: a single '}'"},
           {repeat("(", 50'000) + repeat(")", 50'000), "nested more than 400"},
           {repeat("-", 50'000) + "1", "nested more than 400"},
           {repeat("lambda: ", 50'000) + "1", "nested more than 400"},
           {"a" + repeat(".b", 50'000), "nested more than 400"},
       }) {
    CHECK_THAT(error_in(source), Catch::Contains(error));
  }
}

TEST_CASE("the library parses, and each file opens with the docstring that its index skips") {
  for (const auto& entry : std::filesystem::directory_iterator(test::source_path("plugins/frontends/python/library"))) {
    if (entry.path().extension() != ".py") continue;
    INFO(entry.path());
    std::ifstream file(entry.path());
    const std::string source(std::istreambuf_iterator<char>(file), {});
    CHECK(source.starts_with(R"(""")"));
    CHECK(error_in(source).empty());
  }
}

TEST_CASE("literals have Python's values") {
  const Tree text(R"('a\x41\101\u00e9\N{DEGREE SIGN}\q' r'\n')");
  CHECK(text.text(first_expression(text)) == R"(aAAé°\q\n)");
  const Tree numbers("0b1_01, 1_0.5e-1, 1e999, 1e-999, 5e-324");
  const Node& tuple = first_expression(numbers);
  CHECK(numbers.integer(tuple[0]) == 5);
  CHECK(numbers.real(tuple[1]) == 1.05);
  CHECK(std::isinf(numbers.real(tuple[2])));
  CHECK(numbers.real(tuple[3]) == 0.0);
  CHECK(numbers.real(tuple[4]) == 5e-324);
  const Tree names("µ, μ");
  CHECK(first_expression(names)[0].symbol() == first_expression(names)[1].symbol());
}

TEST_CASE("names resolve as in Python") {
  Tree tree(
      "def f(a, b, c):\n"
      "  def g():\n"
      "    nonlocal a\n"
      "    global c\n"
      "    a = c = [b for b in b]\n"
      "  class C:\n"
      "    b = 1\n"
      "    def h(self): return b, len\n");
  const Scopes scopes(tree);
  const auto find = [&](const Node& node, std::string_view name) {
    return scopes.opened_by(node).find(tree.intern(name));
  };
  const Node& f = tree.root()[0];
  const Node& g = f.back()[0];
  const Node& h = f.back()[1].back()[1];
  CHECK(find(f, "a")->is_assigned_by_closure);
  CHECK(find(g, "c")->owner == &scopes.module());
  CHECK_FALSE(find(f, "c")->is_captured);
  CHECK(find(g, "b") == find(f, "b"));
  CHECK(find(g.back()[2][0], "b") != find(f, "b"));
  CHECK(find(h, "b") == find(f, "b"));
  CHECK(find(h, "len") == nullptr);
}

}  // namespace graft::python::syntax
