// Decodes the block formats in which GGUF files hold quantized weights. A block is a fixed number of bytes with the
// small integers of some weights and the scales that they share.
#include "nn_ops.hpp"

namespace graft::nn {
namespace {

/// The bytes of one block. Fields of several bytes are little-endian.
struct Block {
  const uint8_t* bytes;

  float half(int at) const { return half_to_float(static_cast<uint16_t>(bytes[at] | bytes[at + 1] << 8)); }
  float single(int at) const { return static_cast<float>(read_real(DType::F32, bytes + at)); }
  int signed_byte(int at) const { return std::bit_cast<int8_t>(bytes[at]); }

  /// Field `i` of those with `bits` bits that start at byte `at`. They fill the lowest bits of a run of `run` bytes,
  /// then the next bits of the same run, and so on, before they go on to the next run.
  int field(int at, int bits, int run, int i) const {
    const int per_run = run * 8 / bits;
    return bytes[at + i / per_run * run + i % run] >> (i % per_run / run * bits) & ((1 << bits) - 1);
  }
};

float times(float scale, int number) { return scale * static_cast<float>(number); }

/// The levels of the formats `iq4`, which are denser near zero.
int nonlinear_level(int code) {
  constexpr std::array k_levels{-127, -104, -83, -65, -49, -35, -22, -10, 1, 13, 25, 38, 53, 69, 89, 113};
  return k_levels[code];
}

/// Twice the value of a 4-bit float: a sign, two bits of exponent and one of fraction.
int doubled_float4(int code) {
  constexpr std::array k_magnitudes{0, 1, 2, 3, 4, 6, 8, 12};
  return code < 8 ? k_magnitudes[code] : -k_magnitudes[code - 8];
}

/// Five bits: a word of the highest ones at `at`, and then the lower four.
int five_bits(Block b, int at, int i) { return b.field(at + 4, 4, 16, i) | b.field(at, 1, 1, i) << 4; }

/// `q4_k` and `q5_k` have eight parts, each with a scale and a minimum of six bits.
float scaled_part(Block b, int i, int number) {
  const auto six_bits = [&, part = i / 32](int which) {
    if (part < 4) return b.bytes[4 + 4 * which + part] & 63;
    return (b.bytes[8 + part] >> 4 * which & 15) | (b.bytes[4 * which + part] >> 6) << 4;
  };
  return times(times(b.half(0), six_bits(0)), number) - times(b.half(2), six_bits(1));
}

float decode_q2_k(Block b, int i) {
  const int scales = b.bytes[i / 16];
  return times(times(b.half(80), scales & 15), b.field(16, 2, 32, i)) - times(b.half(82), scales >> 4);
}

float decode_q3_k(Block b, int i) {
  const int scale = (b.field(96, 4, 8, i / 16) | b.field(104, 2, 4, i / 16) << 4) - 32;
  return times(times(b.half(108), scale), (b.field(32, 2, 32, i) | b.field(0, 1, 32, i) << 2) - 4);
}

float decode_q6_k(Block b, int i) {
  const int number = (b.field(0, 4, 64, i) | b.field(128, 2, 32, i) << 4) - 32;
  return times(times(b.half(208), b.signed_byte(192 + i / 16)), number);
}

float decode_iq4_xs(Block b, int i) {
  const int scale = (b.field(4, 4, 1, i / 32) | b.field(2, 2, 1, i / 32) << 4) - 32;
  return times(times(b.half(0), scale), nonlinear_level(b.field(8, 4, 16, i)));
}

/// A byte is a fraction with up to five digits in base 3. The block has runs of 32, 16 and 4 bytes.
float decode_tq1_0(Block b, int i) {
  constexpr std::array k_powers{1, 3, 9, 27, 81};
  const int at = i < 160 ? 0 : i < 240 ? 32 : 48;
  const int run = i < 160 ? 32 : i < 240 ? 16 : 4;
  const int within = i - at * 5;
  const int fraction = b.bytes[at + within % run] * k_powers[within / run] % 256;
  return times(b.half(52), fraction * 3 / 256 - 1);
}

/// Each 16 weights have a scale, which is a float with four bits of exponent and three of fraction. NaN counts as 0.
float decode_nvfp4(Block b, int i) {
  const int code = b.bytes[i / 16];
  const int exponent = code >> 3 & 15;
  const int fraction = (code & 7) + (exponent != 0 ? 8 : 0);
  const float half_scale = code == 127 ? 0 : std::ldexp(static_cast<float>(fraction), std::max(exponent, 1) - 11);
  return times(half_scale, doubled_float4(b.field(4, 4, 8, i)));
}

struct Format {
  std::string_view name;
  int weights;
  int bytes;
  float (*decode)(Block, int index);
};

constexpr std::array<Format, 20> k_formats = {{
    {"q1_0", 128, 18, [](Block b, int i) { return b.field(2, 1, 1, i) != 0 ? b.half(0) : -b.half(0); }},
    {"q2_0", 64, 18, [](Block b, int i) { return times(b.half(0), b.field(2, 2, 1, i) - 1); }},
    {"q4_0", 32, 18, [](Block b, int i) { return times(b.half(0), b.field(2, 4, 16, i) - 8); }},
    {"q4_1", 32, 20, [](Block b, int i) { return times(b.half(0), b.field(4, 4, 16, i)) + b.half(2); }},
    {"q5_0", 32, 22, [](Block b, int i) { return times(b.half(0), five_bits(b, 2, i) - 16); }},
    {"q5_1", 32, 24, [](Block b, int i) { return times(b.half(0), five_bits(b, 4, i)) + b.half(2); }},
    {"q8_0", 32, 34, [](Block b, int i) { return times(b.half(0), b.signed_byte(2 + i)); }},
    {"q8_1", 32, 36, [](Block b, int i) { return times(b.half(0), b.signed_byte(4 + i)); }},
    {"q2_k", 256, 84, decode_q2_k},
    {"q3_k", 256, 110, decode_q3_k},
    {"q4_k", 256, 144, [](Block b, int i) { return scaled_part(b, i, b.field(16, 4, 32, i)); }},
    {"q5_k", 256, 176,
     [](Block b, int i) { return scaled_part(b, i, b.field(48, 4, 32, i) | b.field(16, 1, 32, i) << 4); }},
    {"q6_k", 256, 210, decode_q6_k},
    {"q8_k", 256, 292, [](Block b, int i) { return times(b.single(0), b.signed_byte(4 + i)); }},
    {"iq4_nl", 32, 18, [](Block b, int i) { return times(b.half(0), nonlinear_level(b.field(2, 4, 16, i))); }},
    {"iq4_xs", 256, 136, decode_iq4_xs},
    {"tq1_0", 256, 54, decode_tq1_0},
    {"tq2_0", 256, 66, [](Block b, int i) { return times(b.half(64), b.field(0, 2, 32, i) - 1); }},
    {"mxfp4", 32, 17,
     [](Block b, int i) { return times(std::ldexp(1.0F, b.bytes[0] - 128), doubled_float4(b.field(1, 4, 16, i))); }},
    {"nvfp4", 64, 36, decode_nvfp4},
}};

/// The attributes of one application, checked.
struct Blocks {
  const Format& format;
  Dims shape;
  int64_t bytes = 0;

  explicit Blocks(const Application& application)
      : format(find(application.attr("format").string())), shape(application.attr("shape").integers()) {
    if (shape.size() > GRAFT_MAX_RANK) refuse("the shape has too many axes");
    if (shape.empty() || shape.back() % format.weights != 0)
      refuse(text("the last axis of the shape must be a multiple of ", format.weights));
    int64_t bound = sizeof(float);  // passes over sizes of 0, so that strides fit too
    int64_t weights = 1;
    for (const int64_t size : shape) {
      if (size < 0 || __builtin_mul_overflow(bound, std::max<int64_t>(size, 1), &bound))
        refuse("the shape is negative or too large");
      weights *= size;
    }
    bytes = weights / format.weights * format.bytes;
  }

  static const Format& find(std::string_view name) {
    for (const Format& format : k_formats) {
      if (format.name == name) return format;
    }
    refuse(text("the block format '", name, "' is not supported"), "quantize the weights in another format");
  }

  void check_length(int64_t length) const {
    if (length != bytes) raise_error("ValueError", text("the shape needs ", bytes, " bytes of blocks, got ", length));
  }

  void operator()(Launch& launch) const {
    const TensorView x = launch.contiguous(0);
    check_length(x.count());
    auto* weight = launch.make_result(shape).as<float>();
    for (int64_t at = 0; at < bytes; at += format.bytes) {
      launch.poll();
      for (int i = 0; i < format.weights; ++i) *weight++ = format.decode({x.as<uint8_t>() + at}, i);
    }
  }
};

Type infer_dequantize_blocks(Application& application) {
  const Blocks blocks(application);
  const Type x = tensor_operand(application, 0);
  if (x.dtype() != DType::U8 || x.rank() != 1) type_error(text("blocks must be a vector of u8, got ", x));
  if (is_fixed(x.dim(0))) blocks.check_length(x.dim(0));
  application.may_fail(!is_fixed(x.dim(0)));

  return application.module().tensor_type(DType::F32, blocks.shape);
}

}  // namespace

void add_block_ops(const Plugin& plugin) {
  add_primitive(plugin, {ops::dequantize_blocks, infer_dequantize_blocks,
                         [](const Application& application) { return Kernel(Blocks(application)); }});
}

}  // namespace graft::nn
