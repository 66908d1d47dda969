// Attention, with its masks, cache and grouped heads, and rotary position embeddings.
#include "nn.hpp"

namespace graft::onnx {
namespace {

/// An input as [batch, heads, sequence, size]. One of rank 3 has its heads side by side, as many as `count` says.
Value split_heads(const Operation& op, size_t index, const char* count) {
  const Value x = float_input(op, index);
  if (x.rank() != 3) return with_rank(x, 4, text("input ", index));
  const Value heads = op.number(size_attribute(op, count, 1));
  const Value size = divide_evenly(x.dim(2), heads, text("the last axis of input ", index));
  return x.reshape({x.dim(0), x.dim(1), heads, size}).transpose({0, 2, 1, 3});
}

/// Back to the rank of input 0.
Value merge_heads(const Operation& op, const Value& y) {
  if (op.input(0).rank() == 4) return y;
  return y.transpose({0, 2, 1, 3}).reshape({y.dim(0), y.dim(2), y.dim(1) * y.dim(3)});
}

/// Keys or values, after those in the cache at input `past`.
Value with_past(const Operation& op, const Value& current, size_t past) {
  return op.has(past) ? op.concat({op.input(past), current}, 2) : current;
}

/// The sum of the given, the causal and the padding mask, with rank 4. Nothing if there is none.
std::optional<Value> additive_mask(const Operation& op, const Value& query, const Value& key) {
  const Value zero = query.like(0.0);
  const Value total = key.dim(2);
  std::optional<Value> mask;
  const auto keep_only = [&](const Value& allowed) { mask = select(allowed, mask.value_or(zero), -k_infinity); };
  if (op.has(3)) {
    const Value given = op.input(3);
    if (given.rank() < 1 || given.rank() > 4) type_error(text("the mask must have 1 to 4 axes, got ", given.type()));
    mask = given.dtype() == DType::Bool ? select(given, zero, -k_infinity) : given.cast(query.dtype());
    if (op.opset() >= 24 && !same_dim(given.type().dim(-1), key.type().dim(2))) {
      mask = pad_last(*mask, {op.number(0)}, {maximum(total - given.dim(-1), 0)}, query.like(-k_infinity));
    }
  }
  if (op.flag("is_causal")) {
    const Value past = op.has(4) ? op.input(4).dim(2) : op.number(0);
    keep_only(op.iota(total) <= (op.iota(query.dim(2)) + past).expand_dims({1}));
  }
  if (op.has(6)) {
    keep_only(op.iota(total) < placed_at(with_shape(index_input(op, 6), {query.dim(0)}, "nonpad_kv_seqlen"), 0, 4));
  }
  return mask ? std::optional(placed_at(*mask, 4 - mask->rank(), 4)) : std::nullopt;
}

/// The operands of attention. Where several query heads share a key head, they get an axis of their own, so that
/// keys and values broadcast and are not copied.
struct Heads {
  Value query;
  Value key;
  Value value;
  std::optional<Value> mask;

  void group() {
    if (same_dim(query.type().dim(1), key.type().dim(1))) return;
    const Values groups{key.dim(1), divide_evenly(query.dim(1), key.dim(1), "the query heads")};
    if (mask && mask->type().dim(1) == 1) {
      mask = mask->expand_dims({1});
    } else if (mask) {
      const Value spread = mask->broadcast(Values{mask->dim(0), query.dim(1)} + some_dims(*mask, 2));
      mask = spread.reshape(some_dims(*mask, 0, 1) + groups + some_dims(*mask, 2));
    }
    query = query.reshape(some_dims(query, 0, 1) + groups + some_dims(query, 2));
    key = key.expand_dims({2});
    value = value.expand_dims({2});
  }

  static Value ungroup(const Value& x) {
    return x.rank() == 4 ? x : x.reshape({x.dim(0), x.size(1, 3), x.dim(3), x.dim(4)});
  }
};

/// The scores after the product, the mask, the cap and the softmax, for a node that caps them or returns them.
Values attention_stages(const Operation& op, const Heads& heads, double scale) {
  const int64_t last = heads.key.rank() - 1;
  const Value product = widen(heads.query).apply("matmul", {widen(heads.key).move_axis(last, last - 1)}) * scale;
  const Value masked = heads.mask ? with_shape(product + widen(*heads.mask), product.dims(), "the mask") : product;
  const double cap = op.real("softcap", 0);
  // What is masked out stays so: the cap would make it finite.
  const Value capped =
      cap > 0 ? select(equal(masked, -k_infinity), masked, (masked / cap).apply("tanh") * cap) : masked;
  const Value precise =
      op.element_type("softmax_precision", DType::F32) == DType::F64 ? capped.cast(DType::F64) : capped;
  return {product, masked, capped, precise.apply("softmax", {op.number(last)}).cast(product.dtype())};
}

Results attention(const Operation& op) {
  if (op.has(4) != op.has(5)) refuse("past_key and past_value must be given together");
  Value query = split_heads(op, 0, "q_num_heads");
  const DType element = query.dtype();
  Value key = with_past(op, split_heads(op, 1, "kv_num_heads"), 4);
  key = with_shape(key, {query.dim(0), key.dim(1), key.dim(2), query.dim(3)}, "the keys");
  Value value = with_past(op, split_heads(op, 2, "kv_num_heads"), 5);
  value = with_shape(value, some_dims(key, 0, 3) + some_dims(value, 3), "the values");

  double scale = op.real("scale", 1);
  if (!op.attr("scale") && query.dim(3).known()) {
    scale = 1 / std::sqrt(static_cast<double>(query.type().dim(3)));
  } else if (!op.attr("scale")) {
    query = query / query.dim(3).cast(DType::F64).apply("sqrt").cast(element);
  }
  Heads heads{query, key, value.cast(element), additive_mask(op, query, key)};
  heads.group();

  const bool wants_double = op.element_type("softmax_precision", element) == DType::F64 && element != DType::F64;
  if (op.output_count() < 4 && op.real("softcap", 0) <= 0 && !wants_double) {
    const Node mask = heads.mask ? *heads.mask : op.none();
    const Value y = heads.query.apply("attention", {heads.key, heads.value, mask}, {{"scale", scale}});
    return {merge_heads(op, Heads::ungroup(y)), key, value};
  }
  const Values stages = attention_stages(op, heads, scale);
  const int64_t stage = size_attribute(op, "qk_matmul_output_mode", 0, 0);
  if (stage >= std::ssize(stages)) refuse(text("qk_matmul_output_mode must be from 0 to 3, got ", stage));
  const Value y = stages.back().apply("matmul", {widen(heads.value)}).cast(element);
  return {merge_heads(op, Heads::ungroup(y)), key, value, Heads::ungroup(stages[stage]).cast(element)};
}

Results rotary_embedding(const Operation& op) {
  const Value heads = split_heads(op, 0, "num_heads");
  const int64_t given = size_attribute(op, "rotary_embedding_dim", 0, 0);
  const Value x = heads.checked(heads.dim(3) >= given, "the heads are too small");
  const Value rotated = given == 0 ? x.dim(3) : op.number(given);
  const Value half = divide_evenly(rotated, op.number(2), "the rotated part of a head");
  const auto angles = [&](size_t index) {
    Value cache = op.input(index);
    if (op.has(3)) {
      const Value positions = index_input(op, 3);
      cache = cache.gather(positions.checked(positions >= 0, "a position is negative", "IndexError"), 0);
    }
    cache = with_shape(cache, {cache.dim(0), x.dim(2), half}, "the sines and cosines");
    return cache.broadcast({x.dim(0), x.dim(2), half}).expand_dims({1});
  };
  const Value cosine = angles(1);
  const Value sine = angles(2);
  const bool interleaved = op.flag("interleaved");
  const Value real = interleaved ? x.slice(3, op.number(0), rotated, 2) : x.slice(3, op.number(0), half);
  const Value imaginary = interleaved ? x.slice(3, op.number(1), rotated, 2) : x.slice(3, half, rotated);
  const Values turned{cosine * real - sine * imaginary, sine * real + cosine * imaginary};
  Values parts = interleaved ? Values{op.stack(turned, 4).reshape(some_dims(x, 0, 3) + Values{rotated})} : turned;
  if (given != 0) parts.push_back(x.slice(3, rotated, op.none()));
  return merge_heads(op, op.concat(parts, 3));
}

}  // namespace

void add_attention_operations(Table& table) {
  table.add(
      {"Attention", 23, "is_causal kv_num_heads q_num_heads qk_matmul_output_mode scale softcap softmax_precision"},
      attention);
  table.add({"RotaryEmbedding", 23, "interleaved num_heads rotary_embedding_dim"}, rotary_embedding);
}

}  // namespace graft::onnx
