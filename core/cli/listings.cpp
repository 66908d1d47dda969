// The profile.
#include "core/cli/listings.hpp"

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

std::string transfer_table(const Residency* residency) {
  if (residency == nullptr) return {};
  const auto& [uploads, downloads] = residency->transfers();
  return '\n' + format_table({{"count", "bytes", "transfer"},
                              {text(uploads.count), text(uploads.bytes), "upload"},
                              {text(downloads.count), text(downloads.bytes), "download"}},
                             ">><");
}

}  // namespace

std::string line_of(Location location) {
  return location && location.line() != 0 ? text(location.file(), ':', location.line()) : location.text();
}

std::string profile_listing(Instance& instance) {
  GraftModule* module = instance.program().module().raw();
  std::map<std::string, SiteTime> kernels, lines;
  for (const auto& [site, spent] : instance.context().profile()) {
    const std::string backend = site->backend != nullptr ? text(" (", site->backend->definition->name, ")") : "";
    const Op op(module, site->op);
    for (SiteTime* sum :
         {&kernels[text(op ? op.name() : "other", backend)], &lines[line_of({module, site->location})]}) {
      sum->count += spent.count;
      sum->time += spent.time;
    }
  }
  return profile_table(kernels, "kernel") + '\n' + profile_table(lines, "source line") +
         transfer_table(instance.context().residency());
}

}  // namespace graft::host
