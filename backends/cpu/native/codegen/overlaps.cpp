// The same loops serve with and without an overlap; only their addresses differ. A broadcast row or column that
// overlaps the target is read from a copy. Any other overlap sends the results to scratch memory first.
#include "overlaps.hpp"

#include <algorithm>

namespace graft::native {
namespace {

Ssa walks_alike(const Access& read, const Access& written) {
  if (read.dtype != written.dtype || !read.step != !written.step) return read.data.code().boolean(false);
  const Ssas strides = with_last(read.strides, read.step);
  const Ssas others = with_last(written.strides, written.step);
  Ssa alike = equal(read.data, written.data);
  for (size_t loop = 0; loop < strides.size(); ++loop) alike = alike & equal(strides[loop], others[loop]);
  return alike;
}

std::optional<size_t> only_loop_of(const Nest& nest, const Access& read) {
  const auto reduces = [](const Term& term) { return term.kind == Term::Kind::Reduce; };
  if (nest.outer.empty() || !nest.length || std::ranges::any_of(nest.terms, reduces)) return std::nullopt;
  const Ssas strides = with_last(read.strides, read.step);
  const auto moves = [](Ssa stride) { return stride.known() != 0; };
  if (std::ranges::count_if(strides, moves) != 1) return std::nullopt;
  return std::ranges::find_if(strides, moves) - strides.begin();
}

void write_through_stack(Values& values, Nest nest, size_t bytes) {
  Nest back{.outer = nest.outer, .length = nest.length, .output = nest.output};
  nest.output = dense_output(nest, back.output.dtype, values.code().stack_memory(bytes));
  back.root = back.read(nest.output);
  emit_nest(values, std::move(nest));
  emit_nest(values, std::move(back));
}

/// Where the condition holds, makes the access read a copy of its `count` elements.
void read_from_copy(Access& access, size_t loop, Ssa count, Ssa copy, Ssa condition) {
  Code& code = copy.code();
  Ssa& stride = loop < access.strides.size() ? access.strides[loop] : access.step;
  code.when(condition, Odds::Even, [&] {
    code.loop(code.integer(0), count, 1, 1, [&](Ssa i) {
      const Ssa element = code.load_elements(access.dtype, code.element(access.data, access.dtype, i * stride));
      code.store_elements(element, code.element(copy, access.dtype, i));
    });
  });
  access.data = select(condition, copy, access.data);
  stride = select(condition, code.integer(1), stride);
}

}  // namespace

bool changes_nothing(const Nest& nest) {
  const Term& root = nest.terms[nest.root];
  return root.kind == Term::Kind::Read && walks_alike(root.access, nest.output).known().value_or(0) != 0;
}

Overlaps::Overlaps(const Nest& nest, const std::vector<std::pair<Memory, size_t>>& reads, const Memory& target)
    : target_(target) {
  for (const auto& [memory, term] : reads) {
    const Access& read = nest.terms[term].access;
    if (nest.terms[term].kind == Term::Kind::Lookup) {
      hazards_.push_back({memory, term, target.data.code().boolean(false)});
    } else if (const Ssa alike = walks_alike(read, nest.output); alike.known().value_or(0) == 0) {
      hazards_.push_back({memory, term, alike, only_loop_of(nest, read)});
    }
  }
}

void Overlaps::emit_write(Values& values, Nest nest, size_t stack_bytes) const {
  if (hazards_.empty()) return emit_nest(values, std::move(nest));
  stack_bytes > 0 ? write_through_stack(values, std::move(nest), stack_bytes)
                  : write_through_workspace(values, std::move(nest));
}

void Overlaps::write_through_workspace(Values& values, Nest nest) const {
  Code& code = values.code();
  const Access target = nest.output;
  const Ssas dims = with_last(nest.outer, nest.length);
  Ssas clashes;
  Ssas offsets;
  Ssa any_clash = code.boolean(false);
  Ssa is_staged = code.boolean(false);
  Ssa bytes = code.integer(0);
  for (const Hazard& hazard : hazards_) {
    clashes.push_back(may_overlap(hazard.memory, target_) & ~hazard.is_harmless);
    offsets.push_back(bytes);
    any_clash = any_clash | clashes.back();
    if (hazard.only_loop) bytes = bytes + dims[*hazard.only_loop] * sizeof(int64_t);
    if (!hazard.only_loop) is_staged = is_staged | clashes.back();
  }
  const Ssa element_size = code.integer(static_cast<int64_t>(size_of(target.dtype)));
  const Ssa workspace = code.unless(any_clash, target.data, [&] {
    const Ssa results = select(is_staged, product_of(code, dims) * element_size, code.integer(0));
    return values.checked_support("graft_workspace", code.pointer(), {bytes + results + 1});
  });
  for (size_t i = 0; i < hazards_.size(); ++i) {
    if (const auto loop = hazards_[i].only_loop)
      read_from_copy(nest.terms[hazards_[i].term].access, *loop, dims[*loop], code.offset(workspace, offsets[i]),
                     clashes[i]);
  }
  const Ssa data = select(is_staged, code.offset(workspace, bytes), target.data);
  nest.output = dense_output(nest, target.dtype, data);
  nest.output.likely_step = target.likely_step;
  Ssas layout = dims;
  for (size_t loop = 0; loop < dims.size(); ++loop) {
    const bool swept = loop == nest.outer.size();
    Ssa& stride = swept ? nest.output.step : nest.output.strides[loop];
    layout.push_back(swept ? target.step : target.strides[loop]);
    stride = select(is_staged, stride, layout.back());
  }
  emit_nest(values, std::move(nest));
  code.when(is_staged, Odds::Even, [&] {
    values.support("graft_copy_back", code.nothing(),
                   {data, target.data, element_size, code.integer(std::ssize(dims)), values.pass(layout)});
  });
}

}  // namespace graft::native
