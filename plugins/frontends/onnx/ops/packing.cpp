// Codes of a few bits that are packed into words, and the blocks of quantized weights of GGUF files.
#include <bit>
#include <graft/ops.hpp>
#include <numeric>

#include "nn.hpp"

namespace graft::onnx {
namespace {

/// Codes are the digits of groups in base `radix`, and each group takes `bits` bits of the stream.
struct Groups {
  int64_t radix = 0;
  int64_t size = 1;
  Dims place_values;  ///< 1, radix, radix^2 and so on, one for each digit.
  int64_t limit = 1;  ///< The number of different groups.
  int64_t bits = 0;

  explicit Groups(const Operation& op) {
    if (op.attr("bits")) {
      if (op.attr("radix") || op.attr("group_size")) refuse("the attribute 'bits' excludes 'radix' and 'group_size'");
      const int64_t given = op.attr("bits").integer();
      if (given < 1 || given > 8) refuse(text("the attribute 'bits' must be from 1 to 8, got ", given));
      radix = int64_t{1} << given;
    } else {
      radix = op.required("radix").integer();
      size = size_attribute(op, "group_size", 1);
      if (radix < 2 || radix > 256) refuse(text("the attribute 'radix' must be from 2 to 256, got ", radix));
    }
    while (std::ssize(place_values) < size) {
      place_values.push_back(limit);
      if (__builtin_mul_overflow(limit, radix, &limit)) refuse("a group of codes must fit in 63 bits");
    }
    bits = static_cast<int64_t>(std::bit_width(static_cast<uint64_t>(limit - 1)));
  }

  Value places(const Operation& op) const { return op.wrap(op.tensor(DType::U64, {size}, place_values.data())); }
};

Value ceil_divide(const Value& count, int64_t by) { return floor_divide(count + (by - 1), by); }

/// Reads the last axis of x as a stream of fields of `from` bits, lowest bit first, and cuts that into `count` fields
/// of `to` bits, as u64. Zeros follow the stream's end.
Value recut(const Operation& op, const Value& x, int64_t from, int64_t to, const Value& count) {
  // So many fields of x can overlap one of the result.
  const int64_t overlap = (to + from - std::gcd(from, to) - 1) / from + 1;
  const Value fields = pad_last(x, {op.number(0)}, {op.number(overlap)}, x.like(0.0));
  const Value starts = op.iota(count) * to;
  const Value skipped = (starts % from).cast(DType::U64);
  const auto field = [&](int64_t next) {
    return fields.gather(floor_divide(starts, from) + next, -1).cast(DType::U64);
  };
  Value bits = binary(ops::shift_right, field(0), skipped);
  for (int64_t next = 1; next < overlap; ++next)
    bits = bits | binary(ops::shift_left, field(next), skipped.like(next * from) - skipped);
  return bits & ((uint64_t{1} << to) - 1);
}

int64_t word_bits(DType storage) {
  if (storage != DType::U8 && storage != DType::U32) type_error(text("packed words must be u8 or u32, got ", storage));
  return 8 * static_cast<int64_t>(size_of(storage));
}

Value pack(const Operation& op) {
  const Groups groups(op);
  const int64_t axis = op.integer("axis", -1);
  const Value given = op.input(0).move_axis(axis, -1).tensor();
  if (given.dtype() != DType::U8) type_error(text("the codes must be u8, got ", given.dtype()));
  const Value codes = given.checked(given <= groups.radix - 1, "a code is too large");
  const Value count = ceil_divide(codes.dim(-1), groups.size);
  const Value digits = pad_last(codes, {op.number(0)}, {count * groups.size - codes.dim(-1)}, codes.like(0.0))
                           .reshape(some_dims(codes, 0, codes.rank() - 1) + Values{count, op.number(groups.size)});
  const Value numbers = (digits.cast(DType::U64) * groups.places(op)).reduce("sum", {codes.rank()}, false);
  const DType storage = op.element_type("output_type", DType::U8);
  const int64_t bits = word_bits(storage);
  return recut(op, numbers, groups.bits, bits, ceil_divide(count * groups.bits, bits))
      .cast(storage)
      .move_axis(-1, axis);
}

Value unpack_codes(const Operation& op) {
  const Groups groups(op);
  const int64_t axis = op.integer("axis", -1);
  const Value given = op.input(0).move_axis(axis, -1).tensor();
  const int64_t bits = word_bits(given.dtype());
  const Value length = op.integer_input(1);
  const Value most = given.dim(-1) * (bits * groups.size);
  const Value needed =
      ceil_divide(length.checked((length >= 0) & (length <= most), "the count is out of range"), groups.size);
  const Value count = needed.checked(equal(ceil_divide(needed * groups.bits, bits), given.dim(-1)),
                                     "the count does not fit the number of words");
  const Value numbers = recut(op, given, bits, groups.bits, count);
  const Value valid = numbers.checked(numbers < groups.limit, "a group of codes is out of range");
  const Value digits = floor_divide(valid.expand_dims({given.rank()}), groups.places(op)) % groups.radix;
  const Values rows = some_dims(given, 0, given.rank() - 1);
  const Value codes = digits.cast(DType::U8).reshape(rows + Values{count * groups.size}).slice(-1, op.none(), length);
  return codes.reshape(rows + Values{length}).move_axis(-1, axis);
}

Value dequantize_packed(const Operation& op) {
  constexpr std::string_view k_family = "gguf:";
  const std::string_view format = op.required("format").string();
  if (!format.starts_with(k_family)) refuse(text("the format '", format, "' is not supported"));
  const DType element = op.element_type("output_dtype", DType::F32);
  if (!is_float(element)) type_error(text("output_dtype must be a type of floats, got ", element));
  const Entries attrs{{"format", format.substr(k_family.size())}, {"shape", op.required("shape").integers()}};
  return op.input(0).apply(ops::dequantize_blocks, {}, attrs).cast(element);
}

}  // namespace

void add_packing_operations(Table& table) {
  table.add({"Pack", 29, "axis bits group_size output_type radix"}, pack);
  table.add({"Unpack", 29, "axis bits group_size radix"}, unpack_codes);
  table.add({"DequantizePacked", 29, "format output_dtype shape", "No `iq1`, `iq2` or `iq3` formats"},
            dequantize_packed);
}

}  // namespace graft::onnx
