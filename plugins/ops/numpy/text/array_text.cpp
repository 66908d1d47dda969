// Arrays as NumPy prints them with its default options.
#include "text.hpp"

namespace graft::numpy {
namespace {

constexpr size_t k_line_width = 75;
constexpr int k_precision = 8;
/// A larger array shows only `k_edge_items` at both ends of each axis.
constexpr int64_t k_summary_threshold = 1000;
constexpr int64_t k_edge_items = 3;
constexpr int64_t k_gap = -1;

using Words = std::vector<std::string>;

/// The positions that are shown along an axis, with `k_gap` for those left out.
std::vector<int64_t> shown_positions(const TensorView& array, size_t axis) {
  const int64_t size = array.dims[axis];
  const bool has_gap = array.count() > k_summary_threshold && size > 2 * k_edge_items;
  std::vector<int64_t> positions;
  for (int64_t position = 0; position < size; ++position) {
    if (has_gap && position == k_edge_items) {
      positions.push_back(k_gap);
      position = size - k_edge_items;
    }
    positions.push_back(position);
  }
  return positions;
}

std::vector<int64_t> shown_offsets(const TensorView& array) {
  std::vector<int64_t> offsets{0};
  for (size_t axis = 0; axis < array.rank(); ++axis) {
    const std::vector<int64_t> positions = shown_positions(array, axis);
    for (const int64_t outer : std::exchange(offsets, {})) {
      for (const int64_t position : positions) {
        if (position != k_gap) offsets.push_back(outer + position * array.strides[axis]);
      }
    }
  }
  return offsets;
}

void align_right(Words& words, size_t width = 0) {
  for (const std::string& word : words) width = std::max(width, word.size());
  for (std::string& word : words) word.insert(0, width - word.size(), ' ');
}

/// NumPy compares in the array's own element type.
bool needs_exponents(const std::vector<double>& values, DType dtype) {
  const auto rounded = [&](double value) {
    double storage = 0;
    write_real(dtype, &storage, value);
    return read_real(dtype, &storage);
  };
  double largest = 0;
  double smallest = std::numeric_limits<double>::infinity();
  for (const double value : values) {
    if (!std::isfinite(value) || value == 0) continue;
    largest = std::max(largest, std::fabs(value));
    smallest = std::min(smallest, std::fabs(value));
  }
  return largest >= exponent_threshold(dtype, 1e8) || smallest < rounded(1e-4) || rounded(largest / smallest) > 1000;
}

// These two give the magnitudes of the finite values, all of one size after the point, and leave the others empty.

Words positional_words(const std::vector<double>& values, DType dtype) {
  Words words(values.size());
  const auto fraction_size = [](const std::string& word) { return word.size() - word.find('.') - 1; };
  size_t longest = 0;
  for (size_t i = 0; i < values.size(); ++i) {
    if (!std::isfinite(values[i])) continue;
    words[i] = Decimal::shortest(values[i], dtype).positional();
    if (fraction_size(words[i]) > k_precision) words[i] = fixed_text(values[i], k_precision);
    while (words[i].back() == '0') words[i].pop_back();
    longest = std::max(longest, fraction_size(words[i]));
  }
  for (std::string& word : words) {
    if (!word.empty()) word.append(longest - fraction_size(word), ' ');
  }
  return words;
}

Words scientific_words(const std::vector<double>& values, DType dtype) {
  size_t digit_count = 1;
  size_t exponent_size = 2;
  for (const double value : values) {
    if (!std::isfinite(value)) continue;
    Decimal decimal = Decimal::shortest(value, dtype);
    if (decimal.digits.size() > k_precision + 1) decimal = Decimal::rounded(value, k_precision + 1);
    digit_count = std::max(digit_count, decimal.digits.size());
    if (std::abs(decimal.exponent) >= 100) exponent_size = 3;
  }
  Words words(values.size());
  for (size_t i = 0; i < values.size(); ++i) {
    if (!std::isfinite(values[i])) continue;
    const Decimal decimal = Decimal::rounded(values[i], static_cast<int>(digit_count));
    words[i] = decimal.mantissa(digit_count - 1) + decimal.suffix(exponent_size);
  }
  return words;
}

Words real_words(const std::vector<double>& values, DType dtype) {
  Words words = needs_exponents(values, dtype) ? scientific_words(values, dtype) : positional_words(values, dtype);
  for (size_t i = 0; i < values.size(); ++i) {
    if (!std::isfinite(values[i])) {
      words[i] = element_text(DType::F64, &values[i]);
    } else if (std::signbit(values[i])) {
      words[i].insert(0, 1, '-');
    }
  }
  return words;
}

/// The shown elements in row-major order, all of one width.
Words element_words(const TensorView& array) {
  Words words;
  std::vector<double> reals;
  for (const int64_t offset : shown_offsets(array)) {
    if (is_float(array.dtype)) {
      reals.push_back(read_real(array.dtype, array.at(offset)));
    } else {
      words.push_back(element_text(array.dtype, array.at(offset)));
    }
  }
  if (is_float(array.dtype)) words = real_words(reals, array.dtype);
  align_right(words, array.dtype == DType::Bool && array.rank() > 0 ? std::string_view("False").size() : 0);
  return words;
}

/// Nests the words in brackets and wraps the lines. It recurses once per axis.
class Layout {
 public:
  Layout(const TensorView& array, std::string_view opening, std::string_view comma, size_t width)
      : array_(array), comma_(comma), margin_(opening.size()), width_(width), out_(opening) {}

  std::string finish() && {
    if (array_.count() == 0) return out_ + "[]";
    words_ = element_words(array_);
    if (array_.rank() == 0) return out_ + words_[0];
    add_axis(0);
    return std::move(out_);
  }

 private:
  void add_axis(size_t axis) {
    const size_t inner_axes = array_.rank() - axis - 1;
    out_ += '[';
    for (const int64_t position : shown_positions(array_, axis)) {
      const bool is_first = position == 0;
      if (!is_first) out_ += comma_;
      if (inner_axes == 0) {
        add_word(position == k_gap ? "..." : words_[next_word_++], is_first);
        continue;
      }
      if (!is_first) break_line(axis, inner_axes);
      if (position == k_gap) {
        out_ += "...";
      } else {
        add_axis(axis + 1);
      }
    }
    out_ += ']';
  }

  /// Each line leaves room for all closing brackets.
  void add_word(std::string_view word, bool is_first) {
    if (!is_first) {
      out_ += ' ';
      if (out_.size() - line_start_ + word.size() + array_.rank() > width_) break_line(array_.rank() - 1, 1);
    }
    out_ += word;
  }

  void break_line(size_t axis, size_t count) {
    while (out_.back() == ' ') out_.pop_back();
    out_.append(count, '\n');
    line_start_ = out_.size();
    out_.append(margin_ + axis + 1, ' ');
  }

  const TensorView& array_;
  std::string_view comma_;
  size_t margin_;
  size_t width_;
  std::string out_;
  Words words_;
  size_t next_word_ = 0;
  size_t line_start_ = 0;
};

/// The shape and the element type, where the elements do not show them.
std::string repr_keywords(const TensorView& array) {
  const bool is_empty = array.count() == 0;
  std::string out;
  if (is_empty ? array.rank() > 1 : array.count() > k_summary_threshold) {
    for (const int64_t size : array.dims) out += text(out.empty() ? "shape=(" : ", ", size);
    out += array.rank() == 1 ? ",)" : ")";
  }
  if (is_empty || (array.dtype != DType::Bool && array.dtype != DType::I64 && array.dtype != DType::F64)) {
    out += text(out.empty() ? "" : ", ", "dtype=", info(array.dtype).numpy_name);
  }
  return out;
}

}  // namespace

std::string array_str(const TensorView& array) {
  return array.rank() == 0 ? element_text(array.dtype, array.data) : Layout(array, "", "", k_line_width).finish();
}

std::string array_repr(const TensorView& array) {
  constexpr std::string_view k_opening = "array(";
  const std::string body = Layout(array, k_opening, ",", k_line_width - 1).finish();
  const std::string keywords = repr_keywords(array);
  if (keywords.empty()) return body + ")";
  const size_t last_line_size = body.size() - (body.rfind('\n') + 1);
  const bool fits = last_line_size + keywords.size() + std::string_view(", )").size() <= k_line_width;
  return text(body, fits ? ", " : ",\n" + std::string(k_opening.size(), ' '), keywords, ")");
}

}  // namespace graft::numpy
