// Decimal digits of numbers.
#include <charconv>

#include "text.hpp"

namespace graft::numpy {
namespace {

/// A sign, the 309 digits of the largest double, a point and an exponent fit in this.
constexpr size_t k_longest_double = 320;

template <class Real, class... Precision>
std::string characters(Real value, size_t room, std::chars_format format, Precision... precision) {
  std::string out(room, '\0');
  const char* end = std::to_chars(out.data(), out.data() + out.size(), std::fabs(value), format, precision...).ptr;
  out.resize(static_cast<size_t>(end - out.data()));
  return out;
}

Decimal parse_scientific(const std::string& scientific) {
  const size_t mark = scientific.find('e');
  Decimal decimal{scientific.substr(0, mark), std::stoi(scientific.substr(mark + 1))};
  std::erase(decimal.digits, '.');
  while (decimal.digits.size() > 1 && decimal.digits.back() == '0') decimal.digits.pop_back();
  return decimal;
}

Decimal shortest_half(double value) {
  for (int precision = 0;; ++precision) {
    const std::string candidate = characters(value, 32, std::chars_format::scientific, precision);
    double read_back = 0;
    std::from_chars(candidate.data(), candidate.data() + candidate.size(), read_back);
    if (to_half(read_back) == to_half(std::fabs(value))) return parse_scientific(candidate);
  }
}

std::string with_point(std::string digits, size_t whole_size, size_t fraction_size) {
  if (digits.size() < whole_size + fraction_size) digits.resize(whole_size + fraction_size, '0');
  return digits.insert(whole_size, 1, '.');
}

std::string real_text(double value, DType dtype) {
  if (std::isnan(value)) return "nan";
  const std::string sign = std::signbit(value) ? "-" : "";
  if (std::isinf(value)) return sign + "inf";
  const Decimal decimal = Decimal::shortest(value, dtype);
  const double magnitude = std::fabs(value);
  if (value == 0 || (magnitude >= 1e-4 && magnitude < exponent_threshold(dtype, 1e16))) {
    return sign + decimal.positional(1);
  }
  return sign + (decimal.digits.size() == 1 ? decimal.digits : decimal.mantissa()) + decimal.suffix();
}

}  // namespace

Decimal Decimal::shortest(double value, DType dtype) {
  if (dtype == DType::F16) return shortest_half(value);
  if (dtype == DType::F64) return parse_scientific(characters(value, 32, std::chars_format::scientific));
  return parse_scientific(characters(static_cast<float>(value), 32, std::chars_format::scientific));
}

Decimal Decimal::rounded(double value, int digit_count) {
  const size_t room = static_cast<size_t>(digit_count) + 32;
  return parse_scientific(characters(value, room, std::chars_format::scientific, digit_count - 1));
}

std::string Decimal::positional(size_t fraction_size) const {
  if (exponent >= 0) return with_point(digits, static_cast<size_t>(exponent) + 1, fraction_size);
  return with_point(std::string(static_cast<size_t>(-exponent), '0') + digits, 1, fraction_size);
}

std::string Decimal::mantissa(size_t fraction_size) const { return with_point(digits, 1, fraction_size); }

std::string Decimal::suffix(size_t exponent_size) const {
  const std::string power = std::to_string(std::abs(exponent));
  return text(exponent < 0 ? "e-" : "e+", std::string(exponent_size - std::min(exponent_size, power.size()), '0'),
              power);
}

std::string fixed_text(double value, int fraction_size) {
  return characters(value, k_longest_double + static_cast<size_t>(fraction_size), std::chars_format::fixed,
                    fraction_size);
}

double exponent_threshold(DType dtype, double for_doubles) {
  if (dtype == DType::F64) return for_doubles;
  return dtype == DType::F32 ? 1e6 : 1e3;
}

std::string element_text(DType dtype, const void* data) {
  if (is_float(dtype)) return real_text(read_real(dtype, data), dtype);
  const int64_t value = read_integer(dtype, data);
  if (dtype == DType::Bool) return value != 0 ? "True" : "False";
  return dtype == DType::U64 ? std::to_string(static_cast<uint64_t>(value)) : std::to_string(value);
}

}  // namespace graft::numpy
