// The profile and the placement.
#include "core/cli/listings.hpp"

#include "core/ir/text.hpp"
#include "core/runtime/linker.hpp"

namespace graft::host {
namespace {

constexpr size_t k_profile_rows = 25;

std::string profile_table(const std::map<std::string, SiteTime>& times, const char* heading) {
  std::vector<std::pair<std::string, SiteTime>> sorted(times.begin(), times.end());
  std::sort(sorted.begin(), sorted.end(), [](const auto& a, const auto& b) { return a.second.time > b.second.time; });
  double total = 1;
  for (const auto& [name, spent] : sorted) total += static_cast<double>(spent.time.count());
  sorted.resize(std::min(sorted.size(), k_profile_rows));
  TableRows rows{{"ms", "%", "count", heading}};
  for (const auto& [name, spent] : sorted) {
    const auto nanoseconds = static_cast<double>(spent.time.count());
    rows.push_back({fixed(nanoseconds / 1e6, 3), fixed(100 * nanoseconds / total, 1), text(spent.count), name});
  }
  return format_table(rows, ">>><");
}

std::string line_of(Location location) {
  return location && location.line() != 0 ? text(location.file(), ':', location.line()) : location.text();
}

std::string signature(Node node) {
  std::string operands;
  for (const Node input : node.inputs()) {
    const Type type = input.type();
    operands += text(operands.empty() ? "" : ", ", type.is_tensor() ? type.without_value() : type);
  }
  return text('(', operands, ") -> ", node.type());
}

std::string other_notes(Node node) {
  std::string notes;
  for (const auto& [key, value] : node.notes().entries()) {
    if (key == "backend") continue;
    notes += text(notes.empty() ? "" : "; ", key, ": ", value.kind() == GRAFT_ATTR_STRING ? text(value.string()) : print_attr(value));
  }
  return notes;
}

}  // namespace

std::string profile_listing(Instance& instance) {
  GraftModule* module = instance.program().module().raw();
  std::map<std::string, SiteTime> kernels, lines;
  for (const auto& [site, spent] : instance.context().profile()) {
    const std::string backend = site->backend != nullptr ? text(" (", site->backend->definition->name, ")") : "";
    const Op op(module, site->op);
    for (SiteTime* sum : {&kernels[text(op ? op.name() : "other", backend)], &lines[line_of({module, site->location})]}) {
      sum->count += spent.count;
      sum->time += spent.time;
    }
  }
  return profile_table(kernels, "kernel") + '\n' + profile_table(lines, "source line");
}

std::string placement_listing(Module module) {
  TableRows rows{{"place", "backend", "kernel", "types", "notes"}};
  for (const Function function : module.functions()) {
    for (const Node node : function.body()) {
      if (!node.notes()) continue;
      rows.push_back({node.location() ? line_of(node.location()) : text('@', function.name()),
                      text(node.notes()["backend"].string(k_host)), text(node.op().name()), signature(node), other_notes(node)});
    }
  }
  return format_table(rows, "<<<<<");
}

}  // namespace graft::host
