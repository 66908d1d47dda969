// Vector exp, log and tanh over the whole range of float and double, to about one unit in the last place.
// Highway's own versions leave NaN, infinities and subnormal numbers undefined.
//
// This file is compiled once for each target, so its guard is Highway's toggle.
#if defined(GRAFT_SIMD_MATH_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef GRAFT_SIMD_MATH_INL
#undef GRAFT_SIMD_MATH_INL
#else
#define GRAFT_SIMD_MATH_INL
#endif

#include <hwy/highway.h>

#include <array>
#include <cmath>
#include <limits>
#include <numbers>
#include <utility>

HWY_BEFORE_NAMESPACE();
namespace graft::cpu::simd::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

template <typename T>
struct Math {
  using Tag = hn::ScalableTag<T>;
  using IntegerTag = hn::RebindToSigned<Tag>;
  using V = hn::Vec<Tag>;
  using Integers = hn::Vec<IntegerTag>;
  using Limits = std::numeric_limits<T>;

  static HWY_INLINE V all(double value) { return hn::Set(Tag(), static_cast<T>(value)); }

  /// As in NumPy: NaN if either is, and the second of two equal values.
  template <typename Any>
  static HWY_INLINE Any maximum(Any a, Any b) {
    return hn::IfThenElse(hn::Or(hn::Gt(a, b), hn::IsNaN(a)), a, b);
  }
  template <typename Any>
  static HWY_INLINE Any minimum(Any a, Any b) {
    return hn::IfThenElse(hn::Or(hn::Lt(a, b), hn::IsNaN(a)), a, b);
  }

  /// These keep a NaN in `x`; the bound is a number.
  static HWY_INLINE V at_least(V x, V bound) { return hn::IfThenElse(hn::Le(x, bound), bound, x); }
  static HWY_INLINE V at_most(V x, V bound) { return hn::IfThenElse(hn::Ge(x, bound), bound, x); }

  static HWY_INLINE V exp(V x) {
    // Just past where the result has become zero or infinity.
    const Reduced reduced = reduce(at_most(at_least(x, all(k_single ? -104 : -746)), all(k_single ? 89 : 710)));
    // Two factors reach the subnormal numbers and infinity, which one power of two cannot.
    const Integers half = hn::ShiftRight<1>(reduced.exponent);
    const V first = power_of_two(half);
    const V second = power_of_two(hn::Sub(reduced.exponent, half));
    if constexpr (k_single) return hn::Mul(hn::MulAdd(reduced.excess, first, first), second);
    // What the sum of the two largest terms rounds away joins the small ones.
    const V sum = hn::Add(reduced.head, all(1));
    const V lost = hn::Add(hn::Sub(all(1), sum), reduced.head);
    return hn::Mul(hn::Mul(hn::Add(sum, hn::Add(lost, reduced.tail)), first), second);
  }

  /// For x <= 0, with zero in place of subnormal results, which are slow and of no weight in a softmax.
  static HWY_INLINE V exp_flushing(V x) {
    const Reduced reduced = reduce(x);
    const V power = power_of_two(reduced.exponent);
    return hn::IfThenZeroElse(hn::Lt(x, all(k_single ? -87 : -708)), hn::MulAdd(reduced.excess, power, power));
  }

  static HWY_INLINE V exp_minus_one(V x) {
    // Below the range, the result has become -1. Half of the power keeps it finite for as long as the result is.
    const Reduced reduced = reduce<true>(at_most(at_least(x, all(-40)), all(k_single ? 89 : 710)));
    const V half = power_of_two(hn::Sub(reduced.exponent, hn::Set(IntegerTag(), 1)));
    // The two largest terms may cancel, so what their sum rounds away joins the small ones.
    const V base = hn::Sub(half, all(0.5));
    const V sum = hn::MulAdd(reduced.head, half, base);
    const V lost = hn::MulAdd(reduced.head, half, hn::Sub(base, sum));
    const V result = hn::Mul(hn::Add(sum, hn::MulAdd(reduced.tail, half, lost)), all(2));
    return hn::IfThenElse(hn::Lt(hn::Abs(x), all(Limits::epsilon() / 4)), x, result);
  }

  /// x (1 - z N(z) / D(z)) with z = x^2 near zero, and 1 - 2 / (exp(2 x) + 1) further out. They share the division.
  static HWY_INLINE V tanh(V x) {
    const V size = at_most(hn::Abs(x), all(20));
    const V square = hn::Mul(size, size);
    const Reduced reduced = reduce(hn::Add(size, size));
    const V power = power_of_two(reduced.exponent);
    const auto near = hn::Lt(size, all(k_tanh_border));
    const V above = hn::IfThenElse(near, hn::Mul(square, horner(square, k_tanh_fraction.first)), all(2));
    const V below = hn::IfThenElse(near, horner(square, k_tanh_fraction.second),
                                   hn::MulAdd(reduced.excess, power, hn::Add(power, all(1))));
    const V whole = hn::IfThenElse(near, size, all(1));
    return hn::CopySign(hn::NegMulAdd(whole, hn::Div(above, below), whole), x);
  }

  /// To within three units in the last place, for GELU.
  static HWY_INLINE V quick_tanh(V x) {
    const V size = at_most(hn::Abs(x), all(20));
    const V grown = moderate_exp_minus_one(hn::Add(size, size));
    return hn::CopySign(hn::Div(grown, hn::Add(grown, all(2))), x);
  }

  static HWY_INLINE V sigmoid(V x) {
    const V small = exp(hn::Neg(hn::Abs(x)));
    return hn::Div(hn::IfThenElse(hn::Lt(x, all(0)), small, all(1)), hn::Add(small, all(1)));
  }

  /// `small` is added to the result before that is rounded.
  static HWY_INLINE V log(V x, V small = all(0)) {
    const auto subnormal = hn::Lt(x, all(Limits::min()));
    const Integers bits = hn::BitCast(IntegerTag(), hn::IfThenElse(subnormal, hn::Mul(x, all(0x1p60)), x));
    // x = 2^exponent * mantissa, with the mantissa between sqrt(1/2) and sqrt(2).
    const Integers exponent =
        hn::ShiftRight<k_mantissa_bits>(hn::Sub(bits, hn::BitCast(IntegerTag(), all(std::numbers::sqrt2 / 2))));
    const V mantissa = hn::BitCast(Tag(), hn::Sub(bits, hn::ShiftLeft<k_mantissa_bits>(exponent)));
    const V shifted = hn::BitCast(Tag(), hn::Add(exponent, hn::BitCast(IntegerTag(), all(k_rounder))));
    const V twos = hn::Sub(hn::Sub(shifted, all(k_rounder)), hn::IfThenElseZero(subnormal, all(60)));
    // log(1 + f) = 2 atanh(s) = f - (h - s (h + s^2 P(s^2))), where s = f / (2 + f) and h = f^2 / 2.
    const V f = hn::Sub(mantissa, all(1));
    const V s = hn::Div(f, hn::Add(f, all(2)));
    const V square = hn::Mul(s, s);
    const V h = hn::Mul(hn::Mul(f, all(0.5)), f);
    const V least = hn::MulAdd(s, hn::MulAdd(square, polynomial(square, k_atanh_series), h),
                               hn::MulAdd(twos, all(k_ln2_low), small));
    const V result = hn::MulAdd(twos, all(k_ln2_high), hn::Sub(f, hn::Sub(h, least)));
    const V finite = hn::IfThenElse(hn::Eq(x, all(0)), all(-Limits::infinity()),
                                    hn::IfThenElse(hn::Lt(x, all(0)), all(Limits::quiet_NaN()), result));
    return hn::IfThenElse(hn::Lt(x, all(Limits::infinity())), finite, x);
  }

  static HWY_INLINE V log_one_plus(V x) {
    const V sum = hn::Add(x, all(1));
    // What the addition rounded away, times the slope of the logarithm.
    const V lost = hn::Div(hn::Sub(x, hn::Sub(sum, all(1))), sum);
    return hn::IfThenElse(hn::Eq(sum, all(1)), x, log(sum, lost));
  }

  /// To within three units in the last place, for GELU.
  static HWY_INLINE V quick_erf(V x) {
    if constexpr (k_single) {
      const V size = at_most(hn::Abs(x), all(4));
      return hn::CopySign(moderate_exp_minus_one(hn::Mul(hn::Neg(size), polynomial(size, k_erf_fit))), x);
    } else {
      HWY_ALIGN T lanes[hn::MaxLanes(Tag())];
      hn::Store(x, Tag(), lanes);
      for (T& lane : lanes) lane = std::erf(lane);
      return hn::Load(Tag(), lanes);
    }
  }

 private:
  static constexpr bool k_single = sizeof(T) == sizeof(float);
  static constexpr int k_mantissa_bits = Limits::digits - 1;
  /// Adding this rounds to an integer, which is then in the low bits.
  static constexpr double k_rounder = k_single ? 0x1.8p23 : 0x1.8p52;
  /// The high part has so few bits that its product with any exponent is exact.
  static constexpr double k_ln2_high = k_single ? 0x1.62e4p-1 : 0x1.62e42feep-1;
  static constexpr double k_ln2_low = static_cast<double>(std::numbers::ln2_v<long double> - k_ln2_high);

  /// 1/2!, 1/3!, ...
  template <std::size_t MoreTerms>
  static constexpr auto k_exp_series = [] {
    std::array<double, (k_single ? 6 : 12) + MoreTerms> terms{0.5};
    for (std::size_t i = 1; i < terms.size(); ++i) terms[i] = terms[i - 1] / static_cast<double>(i + 2);
    return terms;
  }();

  /// 2/3, 2/5, ...
  static constexpr auto k_atanh_series = [] {
    std::array<double, k_single ? 4 : 10> terms{};
    for (std::size_t i = 0; i < terms.size(); ++i) terms[i] = 2 / static_cast<double>(2 * i + 3);
    return terms;
  }();

  static constexpr double k_tanh_border = 0.875;
  /// N and D, from the continued fraction tanh x = x / (1 + z / (3 + z / (5 + ...))).
  static constexpr auto k_tanh_fraction = [] {
    if constexpr (k_single) {
      return std::pair(std::array{3465., 189., 1.}, std::array{10395., 4725., 210., 1.});
    } else {
      return std::pair(std::array{218243025., 16081065., 289575., 1430., 1.},
                       std::array{654729075., 310134825., 18918900., 315315., 1485., 1.});
    }
  }();

  template <std::size_t Terms>
  static HWY_INLINE V horner(V x, const std::array<double, Terms>& coefficients) {
    V sum = all(coefficients.back());
    GRAFT_UNROLLED for (std::size_t i = Terms - 1; i > 0; --i) sum = hn::MulAdd(sum, x, all(coefficients[i - 1]));
    return sum;
  }

  /// A minimax fit of -log(erfc x) / x on [0, 4], weighted for the relative error of erf, which is under 4e-8.
  static constexpr std::array<double, 8> k_erf_fit = {1.12837921,     0.636616491,   0.102814446,     -0.0193218138,
                                                      0.000205849134, 0.00125165338, -0.000380968566, 4.07036596e-05};

  /// Two chains, for the even and the odd powers, take half the time of one: these loops are bound by latency.
  template <std::size_t Terms>
    requires(Terms % 2 == 0)
  static HWY_INLINE V polynomial(V x, const std::array<double, Terms>& coefficients) {
    const V square = hn::Mul(x, x);
    V even = all(coefficients[Terms - 2]);
    V odd = all(coefficients[Terms - 1]);
    GRAFT_UNROLLED for (std::size_t i = Terms - 2; i > 0; i -= 2) {
      even = hn::MulAdd(even, square, all(coefficients[i - 2]));
      odd = hn::MulAdd(odd, square, all(coefficients[i - 1]));
    }
    return hn::MulAdd(odd, x, even);
  }

  /// exp(x) = 2^exponent * (1 + excess)
  struct Reduced {
    Integers exponent;
    V excess;
    /// The excess again, as an exact part and a much smaller one.
    V head;
    V tail;
  };

  /// With `Finely`, the tail is good for a result that is smaller than the excess. It then has one more term, and
  /// makes up for the rounding of the rest.
  template <bool Finely = false>
  static HWY_INLINE Reduced reduce(V x) {
    const V shifted = hn::MulAdd(x, all(std::numbers::log2e), all(k_rounder));
    const V twos = hn::Sub(shifted, all(k_rounder));
    const V head = hn::NegMulAdd(twos, all(k_ln2_high), x);
    const V rest = hn::NegMulAdd(twos, all(k_ln2_low), head);
    const V square = hn::Mul(rest, rest);
    const V series = Finely ? horner(rest, k_exp_series<1>) : polynomial(rest, k_exp_series<0>);
    V low = hn::Mul(twos, all(-k_ln2_low));
    if constexpr (Finely) low = hn::MulAdd(hn::Add(hn::Sub(head, rest), low), rest, low);
    return {hn::Sub(hn::BitCast(IntegerTag(), shifted), hn::BitCast(IntegerTag(), all(k_rounder))),
            hn::MulAdd(square, series, rest), head, hn::MulAdd(square, series, low)};
  }

  static HWY_INLINE V power_of_two(Integers exponent) {
    return hn::BitCast(Tag(), hn::Add(hn::ShiftLeft<k_mantissa_bits>(exponent), hn::BitCast(IntegerTag(), all(1))));
  }

  /// For an x whose exp is a normal number.
  static HWY_INLINE V moderate_exp_minus_one(V x) {
    const Reduced reduced = reduce(x);
    const V power = power_of_two(reduced.exponent);
    return hn::MulAdd(reduced.excess, power, hn::Sub(power, all(1)));
  }
};

}  // namespace graft::cpu::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
