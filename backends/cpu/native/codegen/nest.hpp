// A loop nest that evaluates one expression for each element of its output.
//
// There are outer loops, and inside them sweeps along a row with vectors: one for each reduction, and a last one that
// stores. A term either varies along the sweep in which it is used, or is a scalar that is computed once for the row.
#pragma once

#include "arithmetic.hpp"
#include "memory.hpp"

namespace graft::native {

struct Access {
  DType dtype = DType::Invalid;
  Ssa data;
  /// One for each outer loop.
  Ssas strides;
  /// Along a sweep; none if it stays in place.
  Ssa step;
  /// It is likely to visit consecutive elements, one for each turn of all loops.
  bool likely_flat = false;
  /// 1 or -1 if the step is known only at run time, but is nearly always that. See settle_steps.
  int64_t likely_step = 0;
};

struct Term {
  enum class Kind : uint8_t { Scalar, Read, Lookup, Position, Apply, Reduce };

  Kind kind;
  DType dtype;
  bool varies = false;
  /// Of Apply, and how Reduce combines two values.
  std::string_view operation;
  /// Earlier terms.
  std::vector<size_t> operands;
  /// The value of a Scalar, the length of a Reduce, or the size of the vector that a Lookup reads.
  Ssa number;
  Access access;
};

struct Nest {
  /// The turns of each outer loop.
  Ssas outer;
  /// Of the sweep that stores; none if a row gives one element.
  Ssa length;
  std::vector<Term> terms;
  size_t root = 0;
  Access output;
  /// The operation that combines the root with what the output holds; empty to replace that.
  std::string_view accumulate;
  /// For a sum of floats across many rows: memory for one carry of each total (see carries.hpp). It is null at run time
  /// if the rows are few.
  Ssa carries;
  /// The instance, if the loops should end early when it is interrupted.
  Ssa context;
  /// The output is new memory, which may hold other values on the way.
  bool owns_output = false;
  /// Whether whole vectors are stored past the caches (see compute/streaming.hpp); none if they never are.
  Ssa streams;

  // Each adds a term and returns its position.
  size_t scalar(DType dtype, Ssa value);
  size_t read(Access access);
  /// The element of a vector at an index, which is an i64 that may count from the end, and has been checked.
  size_t lookup(const Memory& vector, size_t index);
  size_t position(DType dtype);
  size_t apply(std::string_view operation, DType dtype, std::vector<size_t> operands);
  size_t reduce(std::string_view operation, size_t operand, Ssa count);
};

Formula formula_in(const Nest& nest, const Term& term);
int64_t cost_in(const Nest& nest, const Term& term);
/// Whether it would be too slow one element at a time.
bool needs_vectors(const Nest& nest);
/// Whether its sweeps end in a vector of which only some lanes count. That takes AVX-512, and rows without gaps.
bool can_mask(const Target& target, const Nest& nest);
/// Whether each of its elements may well be in a cache line of its own.
bool is_scattered(const Access& access);
/// The step that vectors may count on.
Ssa usual_step(const Access& access);

/// The values, and then one more unless that is none.
Ssas with_last(Ssas values, Ssa last);

/// Fills row-major memory in the order of the loops.
Access dense_output(const Nest& nest, DType dtype, Ssa data);

/// The value that a reduction starts from.
Ssa identity_of(Code& code, std::string_view operation, DType dtype);

/// Covers [begin, end) with calls of `body(position, lanes)`: whole vectors, and then what is left.
void sweep(Ssa begin, Ssa end, unsigned lanes, int64_t unrolled, const std::function<void(Ssa, unsigned)>& body);

/// Guards the likely steps, unless the nest will have a loop for any steps too. It must come before emit_nest.
void settle_steps(Guards& guards, Nest& nest);

/// Small nests go inline. Large ones become functions, which run on several threads.
void emit_nest(Values& values, Nest nest);

/// Multiplies matrices and vectors into the row-major memory that `output` gives for the result's sizes. Small ones of
/// fixed shapes go inline, and the others call the tuned loops directly.
void emit_product(Values& values, Guards& guards, const Memory& a, const Memory& b,
                  const std::function<Ssa(const Ssas&)>& output);

/// Whether emit_product would go inline.
bool is_inline_product(const Ssas& a, const Ssas& b);

}  // namespace graft::native
