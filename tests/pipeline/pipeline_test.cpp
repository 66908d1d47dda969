// Pipeline files as people write them, and as they get them wrong.
#include "core/pipeline/pipeline.hpp"

#include <catch2/catch.hpp>

#include "tests/scratch.hpp"

namespace graft::host {
namespace {

using Catch::Contains;
using Cases = std::vector<std::pair<std::string, std::string>>;

struct Fixture {
  Fixture() {
    scratch.write("shipped/base.yaml",
                  "version: 1\nplugins: [one, two]\nbackends: [cpu]\n"
                  "passes: [first, simplify, {repeat: [fold, simplify], id: loop}, last]\n");
  }

  PipelineDescription parse(const std::string& text) const { return parse_pipeline(text, "p.yaml", context); }
  PipelineDescription derive(const std::string& text) const { return parse("version: 1\nextends: base\n" + text); }

  test::Scratch scratch;
  PipelineContext context{{scratch.path("shipped")}, [](const std::string& name) -> std::optional<std::string> {
                            if (name == "SET") return "a: [${b}";
                            return name == "EMPTY" ? std::optional<std::string>("") : std::nullopt;
                          }};
};

std::string outline(const std::vector<PipelineStep>& steps) {
  std::string text;
  for (const PipelineStep& step : steps) {
    text += (text.empty() ? "" : " ") + (step.is_group() ? "(" + outline(step.group) + ")" : step.name);
    for (const Tree& option : step.options.items) text += "," + option.key + "=" + option.text;
  }
  return text;
}

TEST_CASE_METHOD(Fixture, "edits change the inherited passes") {
  const Cases cases = {
      {"", "first simplify (fold simplify) last"},
      {"edits: [{insert: x, before: first}, {insert: [y, z], after: x}]", "x y z first simplify (fold simplify) last"},
      {"edits: [{insert: x, after: loop}, {insert: y, before: 'simplify#2'}]",
       "first simplify (fold y simplify) x last"},
      {"edits: [{remove: [simplify, last]}]", "first (fold)"},
      {"edits: [{replace: loop, with: {name: x, options: {a: 1}}}]", "first simplify x,a=1 last"},
      {"edits: [{set: simplify, options: {a: 1, b: 2}}, {set: 'simplify#1', options: {a: 3}}]",
       "first simplify,a=3,b=2 (fold simplify,a=1,b=2) last"},
      {"passes: [a, {name: a, id: late}]\nedits: [{insert: x, after: a}, {insert: y, after: late}]", "a x a y"},
  };
  for (const auto& [text, expected] : cases) CHECK(outline(derive(text).steps) == expected);
}

TEST_CASE_METHOD(Fixture, "a comment that looks like the number of a use is refused") {
  for (const std::string edit : {"remove: simplify #2",
                                 "remove: simplify\t# 2",
                                 "remove: simplify #2 is not needed",
                                 "remove: 'simplify' #2",
                                 "remove:\n  - last\n  - simplify #2",
                                 "remove: [last, simplify #2\n  ]",
                                 "remove: [simplify #2, last]",
                                 "remove: [simplify #2,\n    last]",
                                 "{remove: simplify #2}",
                                 "{remove: simplify #2}\n- remove: last",
                                 "set: simplify #2\n  options: {a: 1}",
                                 "{set: simplify #2, options: {a: 1}}",
                                 "replace: simplify #2\n  with: x",
                                 "insert: x\n  before: simplify #2",
                                 "{insert: x, after: simplify #2}",
                                 "remove: ${PASS:-simplify} #2",
                                 "x-a: &a simplify\n  remove: *a #2",
                                 "remove: simplify #2nd",
                                 "remove: simplify # 2 (the late one)",
                                 "remove: [simplify] #2",
                                 "{remove: [last, simplify]} #2"}) {
    CAPTURE(edit);
    CHECK_THROWS_WITH(derive("edits:\n- " + edit), Contains("comment") && Contains("write simplify#2 without"));
  }
  CHECK_THROWS_WITH(derive("edits:\n- remove: last #2"), Contains("p.yaml:4:11: error: after a space"));
  const Cases meant = {
      {"remove: simplify#2", "first simplify (fold) last"},
      {"remove: 'simplify #2'", "first simplify (fold) last"},
      {"remove: simplify#2 #1", "first simplify (fold) last"},
      {"remove: simplify # 2 rounds were too slow", "first (fold) last"},
      {"remove: simplify #1234", "first (fold) last"},
      {"remove: last #2 of the edits", "first simplify (fold simplify)"},
      {"insert: simplify #3\n  after: last", "first simplify (fold simplify) last simplify"},
  };
  for (const auto& [edit, expected] : meant) CHECK(outline(derive("edits:\n- " + edit).steps) == expected);
  PipelineDescription pipeline = derive("");
  apply_setting(pipeline, "simplify #2.a=1");
  CHECK(outline(pipeline.steps) == "first simplify (fold simplify,a=1) last");
}

TEST_CASE_METHOD(Fixture, "YAML as people write it") {
  const Cases cases = {
      {"\xEF\xBB\xBFversion: 1\r\npasses:\r\n  - a\r\n  - b\r\n", "a b"},
      {"---\nversion: '1'\rpasses: [a]\r---\r", "a"},
      {R"({"version": 1, "passes": [{"name": "a", "options": {"n": 1}}]})", "a,n=1"},
      {"version: 1\nx-a: &a {p: 1, q: 1}\nx-b: &b {q: 2, r: 2}\npasses:\n- name: a\n  options: {<<: [*a, *b], p: 0}",
       "a,p=0,q=1,r=2"},
      {"version: 1\npasses:\n- name: ${PASS:-a}\n  options:\n    p: ${SET}\n    q: ${EMPTY:-d}$$${EMPTY}",
       "a,p=a: [${b},q=d$"},
      {"version: 1\npasses:\n- name: a\n  options:\nedits:\n", "a"},
  };
  for (const auto& [text, expected] : cases) CHECK(outline(parse(text).steps) == expected);
}

TEST_CASE("scalars take the type that is asked for") {
  const Tree tree = parse_yaml("[yes, 'Off', '1_000', 0x10, +6, 1e-3, 1.5, 99999999999999999999]", "f", nullptr);
  CHECK((tree.items[0].as_bool("x") && !tree.items[1].as_bool("x") && tree.items[0].as_text("x") == "yes"));
  CHECK((tree.items[2].as_integer("x") == 1000 && tree.items[3].as_integer("x") == 16));
  CHECK((tree.items[4].as_real("x") == 6 && tree.items[5].as_real("x") == 1e-3));
  CHECK_THROWS_WITH(tree.items[6].as_integer("x"), Contains("f:1:39: error: x must be a whole number"));
  CHECK_THROWS_AS(tree.items[7].as_integer("x"), PipelineError);
}

TEST_CASE_METHOD(Fixture, "faults are reported with their place") {
  std::string bomb = "x-0: &a0 [a, a, a, a, a, a, a, a]\n";
  for (int i = 1; i < 20; ++i) {
    const std::string inner = "*a" + std::to_string(i - 1);
    bomb += "x-" + std::to_string(i) + ": &a" + std::to_string(i) + " [" + inner + ", " + inner + ", " + inner + "]\n";
  }
  const Cases cases = {
      {"pases: []", "p.yaml:3:1: error: unknown key 'pases' in a pipeline; did you mean 'passes'?"},
      {"passes: []\npasses: []", "p.yaml:4:1: error: duplicate key 'passes'; it is also on line 3"},
      {"passes: a", "p.yaml:3:9: error: 'passes' must be a list, but it is 'a'"},
      {"passes: [{nme: a}, {name: b, option: {}}]", "did you mean 'name'?\np.yaml:3:30: error: unknown key 'option'"},
      {"passes:\n- clamp: {limit: 1}", "{name: clamp, options: {...}}"},
      {"passes: [{name: a, id: x}, {name: b, id: x}]", "the id 'x' already names the step at p.yaml:3:10"},
      {"passes: [{repeat: [a], limit: 0}]", "from 1 to 1000"},
      {"passes: [repeat: [repeat: [repeat: [repeat: [repeat: [a]]]]]]", "groups are nested more than 4"},
      {"edits: [{remove: simplfy}]",
       "p.yaml:3:18: error: the pipeline has no pass 'simplfy'; did you mean 'simplify'?"},
      {"edits: [{insert: x, after: simplify}]", "say which: simplify#1, simplify#2"},
      {"edits: [{insert: x}]", "either 'before' or 'after'"},
      {"edits: [{remov: x}]", "did you mean 'remove'?"},
      {"plugins: [a, a]", "already listed"},
      {"plugins: [./libx.so]", "{path: ./libx.so}"},
      {"plugins: [{name: a, version: new}]", "like 1, 1.2 or 1.2.3"},
      {"backends: [a, a]", "listed twice"},
      {"x-a: ${UNSET}", "p.yaml:3:6: error: the environment variable UNSET is not set"},
      {"x-a: {b: ${A:-1}}", "put ${NAME} in quotes"},
      {"x-a: &a [*a]", "inside the value that it names"},
      {"x-a: \"open\n", "invalid YAML"},
      {"x-a: !include b", "tag '!include'"},
      {"passes:\n\t- a", "indent with spaces"},
      {"---\nversion: 1", "after the end of the YAML document"},
      {std::string("x-a: \0", 6), "p.yaml:3:6: error: this is not a text file"},
      {"x-a: " + std::string(1000, '[') + std::string(1000, ']'), "nested more than 32"},
      {std::string(k_max_yaml_bytes, '#'), "at most 256 KiB"},
      {bomb, "more than 20000 values"},
  };
  for (const auto& [text, message] : cases) CHECK_THROWS_WITH(derive(text), Contains(message));
  CHECK_THROWS_WITH(parse("version: 2\nfuture: 1"), Contains("must be 1 for this release"));
  CHECK_THROWS_WITH(parse("# nothing"), Contains("is empty"));
  CHECK_THROWS_AS(parse(","), PipelineError);
  CHECK_THROWS_WITH(load_pipeline("bsae", context), Contains("did you mean 'base'?"));
}

TEST_CASE_METHOD(Fixture, "paths are relative to the file that has them, and cycles are found") {
  scratch.write("inner/b.yaml", "version: 1\nextends: base\nplugins: [{name: two, path: libx.so, version: 1.10}]");
  const auto plugins = load_pipeline(scratch.write("a.yaml", "version: 1\nextends: inner/b.yaml"), context).plugins;
  CHECK((plugins.size() == 2 && plugins[1].path == scratch.path("inner/libx.so") && plugins[1].version == "1.10"));
  scratch.write("inner/b.yaml", "version: 1\nextends: ../a.yaml");
  CHECK_THROWS_WITH(load_pipeline(scratch.path("a.yaml"), context),
                    Contains("b.yaml:2:10: error: 'extends' forms a cycle: a.yaml -> b.yaml -> a.yaml"));
}

TEST_CASE_METHOD(Fixture, "settings apply, and the printed pipeline replays them exactly") {
  for (const std::string value :
       {"1", "", "null", "~", "${SET}", "$$", "a: b # c", "-", "---", "*x", " é\n\"'\\", "a,b]"}) {
    PipelineDescription pipeline = derive("plugins: [{path: /lib/x.so, version: 1.10}]");
    apply_setting(pipeline, "fold.<<=" + value);
    apply_setting(pipeline, "cpu.list=[1, {a: null}]");
    const std::string printed = print_pipeline(pipeline);
    const PipelineDescription replayed = parse(printed);
    CHECK(outline(replayed.steps) == "first simplify (fold,<<=" + value + " simplify) last");
    CHECK(replayed.backends.at(0).options.find("list")->items.size() == 2);
    CHECK(print_pipeline(replayed) == printed);
  }
  PipelineDescription pipeline = derive("");
  CHECK_THROWS_WITH(apply_setting(pipeline, "fold=1.5"), Contains("PASS.OPTION=VALUE"));
  CHECK_THROWS_WITH(apply_setting(pipeline, "cpy.a=1"), Contains("--set cpy.a=1: error:") && Contains("mean 'cpu'"));
}

}  // namespace
}  // namespace graft::host
