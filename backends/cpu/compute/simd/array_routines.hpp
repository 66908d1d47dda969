// The inner loops of masks, of searches, of pairs of products with one matrix, and of complex linear systems.
#pragma once

#include "../paired_products.hpp"

namespace graft::cpu::simd {

/// Copies those of `length` elements whose bits are set, of which there are `selected`. A word has the bits of 64.
using PackSelected = void (*)(const std::uint64_t* words, const void* from, Index length, void* to, Index selected);

/// A table in which a value has about the place (value - first) * scale. A place that is less than `safe_distance` from
/// the middle between two whole numbers lies between the entries with those numbers.
struct EvenSteps {
  double first;
  double scale;
  double last_place;
  double safe_distance;
};

/// The columns of a *panel* of a complex matrix. A row of it holds so many real parts, and then the imaginary ones.
constexpr Index k_complex_panel = 16;

/// For each row i of a panel from `first` to before `rows`, in turn: subtracts factor(i, k) times row k for all k below
/// both i and `depth`, and then multiplies by scale(i). Factors and scales are pairs, and all strides count doubles.
struct Elimination {
  Matrix<const double> factors;
  double* panel;
  Index panel_stride;
  Index first;
  Index rows;
  Index depth;
  /// May be null.
  const double* scales = nullptr;
};

struct ArrayRoutines {
  PackSelected pack_32_bits;
  PackSelected pack_64_bits;
  /// These write where each value belongs in the table, or 0 if that takes a closer look. False if any may take one.
  bool (*place_floats)(const EvenSteps& steps, const float* values, Index count, Index* positions);
  bool (*place_doubles)(const EvenSteps& steps, const double* values, Index count, Index* positions);
  void (*eliminate)(const Elimination& elimination);
  /// These do the rows from `begin` to before `end`, and write what those give to the second product to `totals`.
  void (*pair_floats)(const PairedProducts<float>& pair, Index begin, Index end, float* totals);
  void (*pair_doubles)(const PairedProducts<double>& pair, Index begin, Index end, double* totals);
};

const ArrayRoutines& array_routines();

}  // namespace graft::cpu::simd
