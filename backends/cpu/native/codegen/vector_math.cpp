// Inline transcendental functions, and calls of SLEEF for the others. The methods are those of the kernels in
// compute/simd, which explain them.
#include <cmath>
#include <limits>
#include <numbers>

#include "arithmetic.hpp"

namespace graft::native {
namespace {

struct Format {
  DType integer;
  int mantissa_bits;
  /// Adding this rounds to an integer, which is then in the low bits.
  double rounder;
  /// So short a part of log 2 that its product with any exponent is exact.
  double ln2_high;
  double smallest_normal;
  /// Just past where exp has become zero or infinity.
  double exp_lowest;
  double exp_highest;
  int exp_terms;
  int log_terms;

  double ln2_low() const { return static_cast<double>(std::numbers::ln2_v<long double> - ln2_high); }
};

constexpr Format k_single = {DType::I32, 23, 0x1.8p23, 0x1.62e4p-1, 0x1p-126, -104, 89, 6, 4};
constexpr Format k_double = {DType::I64, 52, 0x1.8p52, 0x1.62e42feep-1, 0x1p-1022, -746, 710, 12, 10};

const Format& format_of(Ssa x) { return x.element_type() == x.code().type_of(DType::F32) ? k_single : k_double; }
Ssa bits_of(Ssa x) { return convert(LLVMBitCast, x, x.code().type_of(format_of(x).integer, x.lanes())); }
Ssa from_bits(Ssa bits, Ssa like) { return convert(LLVMBitCast, bits, like.type()); }

// Both keep a NaN.
Ssa at_least(Ssa x, double bound) { return select(x < bound, x.like(bound), x); }
Ssa at_most(Ssa x, double bound) { return select(x > bound, x.like(bound), x); }

Ssa polynomial(Ssa x, const std::vector<double>& coefficients) {
  Ssa sum = x.like(coefficients.back());
  for (size_t i = coefficients.size() - 1; i-- > 0;) sum = multiply_add(sum, x, coefficients[i]);
  return sum;
}

Ssa power_of_two(Ssa exponent, Ssa like) {
  return from_bits((exponent << format_of(like).mantissa_bits) + bits_of(like.like(1.0)), like);
}

/// exp(x) = 2^exponent * (1 + excess)
struct Reduced {
  Ssa exponent;
  Ssa excess;
  /// The excess again, as an exact part and a much smaller one.
  Ssa head;
  Ssa tail;
};

/// With `finely`, the tail is good for a result that is smaller than the excess.
Reduced reduce(Ssa x, bool finely = false) {
  const Format& format = format_of(x);
  std::vector<double> series{0.5};
  for (int i = 1; i < format.exp_terms + (finely ? 1 : 0); ++i) series.push_back(series.back() / (i + 2));
  const Ssa shifted = multiply_add(x, std::numbers::log2e, format.rounder);
  const Ssa twos = shifted - format.rounder;
  const Ssa head = multiply_add(twos, -format.ln2_high, x);
  const Ssa rest = multiply_add(twos, -format.ln2_low(), head);
  const Ssa square = rest * rest;
  const Ssa sum = polynomial(rest, series);
  Ssa low = twos * -format.ln2_low();
  if (finely) low = multiply_add(head - rest + low, rest, low);
  return {bits_of(shifted) - bits_of(x.like(format.rounder)), multiply_add(square, sum, rest), head,
          multiply_add(square, sum, low)};
}

}  // namespace

Ssa vector_exp(Ssa x) {
  const Reduced reduced = reduce(at_most(at_least(x, format_of(x).exp_lowest), format_of(x).exp_highest));
  // Two factors reach the subnormal numbers and infinity, which one power of two cannot.
  const Ssa half = reduced.exponent >> 1;
  const Ssa first = power_of_two(half, x);
  const Ssa second = power_of_two(reduced.exponent - half, x);
  if (&format_of(x) == &k_single) return multiply_add(reduced.excess, first, first) * second;
  const Ssa sum = reduced.head + 1;
  return (sum + (x.like(1.0) - sum + reduced.head + reduced.tail)) * first * second;
}

Ssa vector_expm1(Ssa x) {
  // Below the range, the result has become -1. Half of the power keeps it finite for as long as the result is.
  const Reduced reduced = reduce(at_most(at_least(x, -40), format_of(x).exp_highest), true);
  const Ssa half = power_of_two(reduced.exponent - 1, x);
  const Ssa tiny = intrinsic("llvm.fabs", {x}) < std::ldexp(0.25, -format_of(x).mantissa_bits);
  const Ssa base = half - 0.5;
  const Ssa sum = multiply_add(reduced.head, half, base);
  const Ssa lost = multiply_add(reduced.head, half, base - sum);
  return select(tiny, x, (sum + multiply_add(reduced.tail, half, lost)) * 2);
}

Ssa vector_tanh(Ssa x) {
  const Ssa size = at_most(intrinsic("llvm.fabs", {x}), 20);
  const Reduced reduced = reduce(size + size);
  const Ssa power = power_of_two(reduced.exponent, x);
  const bool single = &format_of(x) == &k_single;
  using Terms = std::vector<double>;
  const Terms numerator = single ? Terms{3465, 189, 1} : Terms{218243025, 16081065, 289575, 1430, 1};
  const Terms denominator =
      single ? Terms{10395, 4725, 210, 1} : Terms{654729075, 310134825, 18918900, 315315, 1485, 1};
  const Ssa square = size * size;
  const Ssa near = size < 0.875;
  const Ssa above = select(near, square * polynomial(square, numerator), x.like(2.0));
  const Ssa under = select(near, polynomial(square, denominator), multiply_add(reduced.excess, power, power + 1));
  const Ssa whole = select(near, size, x.like(1.0));
  return intrinsic("llvm.copysign", {multiply_add(-whole, above / under, whole), x});
}

Ssa vector_sin(Ssa x, int quarter_turns) {
  // pi / 2 in three parts, of which two have exact products with the number of quarter turns.
  constexpr std::array k_quarter_turn = {0x1.921fb544p+0, 0x1.0b4611a6p-34, 0x1.3198a2e037073p-69};
  const DType dtype = &format_of(x) == &k_single ? DType::F32 : DType::F64;
  const Ssa angle = cast(x, dtype, DType::F64);
  const Ssa shifted = multiply_add(angle, 2 / std::numbers::pi, k_double.rounder);
  const Ssa turns = shifted - k_double.rounder;
  // The angle that is left is rest + lost.
  const Ssa head = multiply_add(turns, -k_quarter_turn[0], angle);
  const Ssa wide = multiply_add(turns, -k_quarter_turn[1], head);
  const Ssa rest = cast(wide, DType::F64, dtype);
  const Ssa wide_lost =
      dtype == DType::F32 ? wide - cast(rest, dtype, DType::F64) : multiply_add(turns, -k_quarter_turn[1], head - wide);
  const Ssa lost = cast(multiply_add(turns, -k_quarter_turn[2], wide_lost), DType::F64, dtype);
  std::vector<double> sines{-1.0 / 6};
  std::vector<double> cosines{1.0 / 24};
  for (int power = 5; power <= (dtype == DType::F32 ? 9 : 17); power += 2) {
    sines.push_back(cosines.back() / power);
    cosines.push_back(-sines.back() / (power + 1));
  }
  const Ssa square = rest * rest;
  const Ssa half = square * 0.5;
  const Ssa most = x.like(1.0) - half;
  const Ssa sine =
      intrinsic("llvm.copysign", {rest + multiply_add(rest * square, polynomial(square, sines), lost * most), rest});
  const Ssa cosine =
      most + ((x.like(1.0) - most - half) + multiply_add(square * square, polynomial(square, cosines), -rest * lost));
  const Ssa quadrant = cast(bits_of(shifted), DType::I64, format_of(x).integer) + quarter_turns;
  const Ssa size = select(equal(quadrant & 1, 0), sine, cosine);
  return select(equal(quadrant & 2, 0), size, -size);
}

Ssa vector_log(Ssa x, Ssa small) {
  constexpr double k_infinity = std::numeric_limits<double>::infinity();
  const Format& format = format_of(x);
  std::vector<double> series;
  for (int i = 0; i < format.log_terms; ++i) series.push_back(2.0 / (2 * i + 3));
  // x = 2^exponent * mantissa, with the mantissa between sqrt(1/2) and sqrt(2).
  const Ssa subnormal = x < format.smallest_normal;
  const Ssa bits = bits_of(select(subnormal, x * 0x1p60, x));
  const Ssa exponent = (bits - bits_of(x.like(std::numbers::sqrt2 / 2))) >> format.mantissa_bits;
  const Ssa shifted = from_bits(exponent + bits_of(x.like(format.rounder)), x);
  const Ssa twos = shifted - format.rounder - select(subnormal, x.like(60.0), x.like(0.0));
  // log(1 + f) = 2 atanh(s) = f - (h - s (h + s^2 P(s^2))), where s = f / (2 + f) and h = f^2 / 2.
  const Ssa f = from_bits(bits - (exponent << format.mantissa_bits), x) - 1;
  const Ssa s = f / (f + 2);
  const Ssa square = s * s;
  const Ssa h = f * 0.5 * f;
  const Ssa low = small ? multiply_add(twos, format.ln2_low(), small) : twos * format.ln2_low();
  const Ssa least = multiply_add(s, multiply_add(square, polynomial(square, series), h), low);
  const Ssa result = multiply_add(twos, format.ln2_high, f - (h - least));
  const Ssa invalid = select(equal(x, 0), x.like(-k_infinity), x.like(std::numeric_limits<double>::quiet_NaN()));
  return select(x < k_infinity, select(x > 0, result, invalid), x);
}

Ssa vector_log1p(Ssa x) {
  // The second term makes up for what the sum lost in rounding.
  const Ssa sum = x + 1;
  const Ssa lost = (x - (sum - 1)) / sum;
  return select(equal(sum, 1), x, vector_log(sum, lost));
}

Ssa vector_library(std::string_view name, std::string_view bound, const Ssas& operands) {
  const Ssa first = operands.front();
  Code& code = first.code();
  const Target& target = code.target();
  const bool single = &format_of(first) == &k_single;
  const unsigned size = single ? sizeof(float) : sizeof(double);
  const unsigned bytes =
      !target.has_fused_multiply_add ? 16 : (first.lanes() * size > 32 ? target.widest_vector_bytes : 32);
  const unsigned width = bytes / size;
  const std::string symbol = text(bytes == 16 ? "Sleef_cinz_" : "Sleef_finz_", name, single ? 'f' : 'd', width, '_',
                                  bound, bytes == 16 ? "sse2" : (bytes == 32 ? "avx2" : "avx512f"));
  Ssas lanes;
  for (unsigned done = 0; done < first.lanes(); done += width) {
    Ssas parts;
    for (const Ssa operand : operands) {
      // Lanes past the end repeat the last one, so that they take no slow way of their own.
      Ssas scalars;
      for (unsigned lane = 0; lane < width && first.lanes() != width; ++lane)
        scalars.push_back(lane_of(operand, std::min(done + lane, first.lanes() - 1)));
      parts.push_back(scalars.empty() ? operand : vector_of(scalars));
    }
    const Ssa result = code.call(symbol, parts.front().type(), parts, true);
    if (first.lanes() == width) return result;
    for (unsigned lane = 0; lane < std::min(width, first.lanes() - done); ++lane)
      lanes.push_back(lane_of(result, lane));
  }
  return vector_of(lanes);
}

}  // namespace graft::native
