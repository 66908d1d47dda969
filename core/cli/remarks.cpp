// What passes have to say to the user about parts of a program, in the note `remark`.
#include <map>

#include "core/cli/listings.hpp"

namespace graft::host {

std::string remarks_listing(Module module) {
  std::multimap<std::pair<std::string_view, uint32_t>, std::string> by_place;
  for (const Function function : module.functions()) {
    for (const Node node : function.body()) {
      const Attr remark = node.notes()["remark"];
      if (remark.kind() != GRAFT_ATTR_STRING) continue;
      // A label has no place of its own.
      Node placed = node;
      while (placed && !placed.location()) placed = placed.next();
      by_place.emplace(
          placed ? std::pair(placed.location().file(), placed.location().line()) : std::pair(function.name(), 0U),
          text(placed ? line_of(placed.location()) : text('@', function.name()), ": ", remark.string(), '\n'));
    }
  }
  std::string listing;
  for (const auto& [place, line] : by_place) listing += line;
  return listing;
}

}  // namespace graft::host
