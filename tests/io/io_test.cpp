// Data files and literals: the right values from good ones, and a clear refusal of bad ones.
#include <catch2/catch.hpp>
#include <cmath>
#include <cstring>
#include <filesystem>

#include "core/io/file.hpp"
#include "core/io/literal.hpp"
#include "core/io/npy.hpp"
#include "core/io/tensor_proto.hpp"
#include "tests/scratch.hpp"

namespace graft::host {
namespace {

using Catch::Contains;
using namespace std::string_literals;
using Shape = std::vector<int64_t>;

std::string npy(const std::string& header, const std::string& data, char major = 1) {
  std::string length(major == 1 ? 2 : 4, '\0');
  length[0] = static_cast<char>(header.size());
  return "\x93NUMPY"s + major + '\0' + length + header + data;
}

std::string header(const std::string& type, const std::string& shape, const std::string& fortran = "False") {
  return "{'descr': " + type + ", 'fortran_order': " + fortran + ", 'shape': " + shape + ", }\n";
}

TEST_CASE("npy: all versions, both orders of bytes and of elements") {
  for (const char major : {'\1', '\2', '\3'})
    CHECK(parse_npy(npy(header("'|u1'", "(3,)"), "abc", major)).data == "abc");
  CHECK(parse_npy(npy(header("'>i2'", "(2,)"), "abcd")).data == "badc");
  CHECK(parse_npy(npy(header("'|u1'", "(2, 3)", "True"), "adbecf")).strides == Shape{1, 2});
  CHECK(parse_npy(npy(header("'|u1'", "(2, 2, 2)", "True"), "aecgbfdh")).strides == Shape{1, 2, 4});
  CHECK(parse_npy(npy(header("'>u2'", "()", "True"), "ab")).data == "ba");
  CHECK(parse_npy(npy(header("'<f4'", "(0L, 3L)", "True"), "")).shape == Shape{0, 3});
  CHECK(parse_npy(npy(header("'|b1'", "(2,)"), "\0\7"s)).data == "\0\1"s);
}

TEST_CASE("npy: what is written reads back, with aligned data") {
  for (const DType element : {DType::Bool, DType::U8, DType::I16, DType::U64, DType::F16, DType::F32, DType::F64}) {
    for (const Shape& shape : {Shape{}, Shape{3}, Shape{2, 0, 5}, Shape(16, 1)}) {
      const std::string start = npy_header(element, shape), data(byte_size(element, shape), '\1');
      const Array array = parse_npy(start + data);
      CHECK((start.size() % 64 == 0 && array.dtype == element && array.shape == shape && array.data == data));
    }
  }
}

TEST_CASE("npy: bad files are refused") {
  const std::string good = npy(header("'<i2'", "(2,)"), "abcd");
  for (size_t size = 0; size < good.size(); ++size)
    CHECK_THROWS_WITH(parse_npy(good.substr(0, size)), Contains("truncated"));
  const std::vector<std::pair<std::string, std::string>> cases = {
      {good + "x", "too long"},
      {"hello, world", "not a .npy file"},
      {"PK\3\4", ".npz"},
      {npy(header("'<i2'", "(2,)"), "abcd", 4), "version 4"},
      {npy(header("'|O'", "(2,)"), ""), "element type '|O'"},
      {npy(header("[('a', '<i4')]", "(2,)"), ""), "structured"},
      {npy(header("'<f8'", "(-1,)"), ""), "negative dimension"},
      {npy(header("'<f8'", "(4294967296, 4294967296)"), ""), "too large"},
      {npy(header("'<f8'", "(1000000000000,)"), ""), "promises 8000000000000 bytes"},
      {npy(header("'<f8'", "(1.5,)"), ""), "no valid 'shape'"},
      {npy("{'descr': '<f8'", ""), "header is damaged"},
      {npy("3", ""), "no valid 'descr'"},
  };
  for (const auto& [bytes, message] : cases) CHECK_THROWS_WITH(parse_npy(bytes), Contains(message));
}

TEST_CASE("pb: raw, packed and unpacked data") {
  CHECK(parse_tensor_proto("\x08\x02\x10\x02\x4a\x02xy").data == "xy");
  CHECK(parse_tensor_proto("\x0a\x02\x01\x02\x10\x05\x2a\x02\x01\x02").data == "\1\0\2\0"s);
  CHECK(parse_tensor_proto("\x10\x03\x28\xff\xff\xff\xff\xff\xff\xff\xff\xff\x01").data == "\xff");
  CHECK(parse_tensor_proto("\x10\x01\x25wxyz").data == "wxyz");
  CHECK(parse_tensor_proto("\x08\x00\x10\x01"s).shape == Shape{0});
  CHECK(parse_sequence_proto("\x10\x01\x1a\x05\x10\x02\x4a\x01x\x1a\x05\x10\x02\x4a\x01y").at(1).data == "y");
}

TEST_CASE("pb: bad files are refused") {
  const std::string good = "\x08\x02\x10\x02\x4a\x02xy";
  for (size_t size = 0; size < good.size(); ++size) CHECK_THROWS_AS(parse_tensor_proto(good.substr(0, size)), IoError);
  CHECK_THROWS_WITH(parse_tensor_proto("\x10\x08"), Contains("element type 8"));
  CHECK_THROWS_WITH(parse_tensor_proto("\x12\x01x"), Contains("damaged"));
  CHECK_THROWS_WITH(parse_tensor_proto("\x10\x01\x28\x01"), Contains("holds integers"));
  CHECK_THROWS_WITH(parse_tensor_proto("\x10\x01\x6a\x00"s), Contains("another file"));
}

TEST_CASE("literals have Python's values") {
  const std::vector<std::pair<std::string, int64_t>> integers = {{"3", 3},
                                                                 {" -1_000 ", -1000},
                                                                 {"+0xFf", 255},
                                                                 {"0b11", 3},
                                                                 {"0o17", 15},
                                                                 {"((7))", 7},
                                                                 {"-9223372036854775808", INT64_MIN}};
  for (const auto& [text, value] : integers) CHECK(parse_literal(text).integer == value);
  const std::vector<std::pair<std::string, double>> reals = {{"-0.5", -0.5}, {"1e-05", 1e-05},    {"2.", 2},
                                                             {".5E+1", 5},   {"-inf", -HUGE_VAL}, {"1e999", HUGE_VAL},
                                                             {"1e-999", 0},  {"5e-324", 5e-324}};
  for (const auto& [text, value] : reals) CHECK(parse_literal(text).real == value);
  CHECK(std::signbit(parse_literal("-0.0").real));
  CHECK(std::isnan(parse_literal("nan").real));
  CHECK(parse_literal("1, 2,").items.size() == 2);
  const WrittenValue nested = parse_literal(R"((True, [None, ()], {'a\n': (1,)}, data/x.npy))");
  CHECK(nested.items.at(0).kind == WrittenValue::Kind::boolean);
  CHECK(nested.items.at(1).items.at(1).kind == WrittenValue::Kind::tuple);
  CHECK(nested.items.at(2).find("a\n")->items.size() == 1);
  CHECK(nested.items.at(3).text == "data/x.npy");
}

TEST_CASE("bad literals are refused with their column") {
  const std::vector<std::pair<std::string, std::string>> cases = {{"", "column 1: expected a value"},
                                                                  {"(1 2)", "column 4: expected ',' or ')'"},
                                                                  {"9223372036854775808", "64 bits"},
                                                                  {"true", "True or False"},
                                                                  {"012", "start with 0"},
                                                                  {"1__0", "expected a number"},
                                                                  {"--1", "expected a number"},
                                                                  {"-", "expected a number"},
                                                                  {"'a", "not closed"},
                                                                  {"{1: 2}", "string as the key"},
                                                                  {"1 2", "after the value"},
                                                                  {std::string(100000, '['), "nested more than 64"}};
  for (const auto& [text, message] : cases) CHECK_THROWS_WITH(parse_literal(text), Contains(message));
}

TEST_CASE("string literals have Python's escapes") {
  CHECK(parse_literal(R"('\0a\x00\101\1011\xe9\u20ac\U0001F600\v')").text == std::string("\0a\0AA1", 6) + "é€😀\v");
  CHECK_THROWS_WITH(parse_literal(R"('\x4')"), Contains("2 hexadecimal digits"));
  CHECK_THROWS_WITH(parse_literal(R"('\ud800')"), Contains("not a character"));
}

TEST_CASE("what was read stays as it was, whatever happens to the file") {
  const test::Scratch scratch;
  const std::string content(size_t{3} << 20, 'x');
  const FileContents file(scratch.write("file", content));
  std::filesystem::resize_file(scratch.path("file"), 0);
  CHECK((file.bytes() == content));
}

TEST_CASE("a file appears whole or not at all") {
  const test::Scratch scratch;
  const std::string path = scratch.write("file", "old");
  AtomicFile(path).write("abandoned");
  CHECK(FileContents(path).bytes() == "old");
  CHECK(std::distance(std::filesystem::directory_iterator(scratch.path()), {}) == 1);
  std::filesystem::create_symlink(path, scratch.path("link"));
  write_file(scratch.path("link"), "new");
  CHECK(FileContents(path).bytes() == "new");
  CHECK_THROWS_WITH(write_file(scratch.path("absent/file"), ""), Contains("No such file"));
  CHECK_THROWS_WITH(FileContents(scratch.path()), Contains("Is a directory"));
  CHECK_THROWS_WITH(FileContents(path, 2), Contains("limit of 2 bytes"));
}

}  // namespace
}  // namespace graft::host
