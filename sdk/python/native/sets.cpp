// The order of a set is that of the slots of its hash table, which depends on the set's history. So a set takes its
// *layout* along, into a program and back: the slot at which `pop` goes on, and for each slot the position of its key.
#include <algorithm>
#include <graft/table_outline.hpp>
#include <span>

#include "python.hpp"

namespace graft::binding {
namespace {

PySetObject& set_of(nb::handle set) {
  if (!PyAnySet_Check(set.ptr())) throw nb::type_error("expected a set");
  return *reinterpret_cast<PySetObject*>(set.ptr());
}

std::span<setentry> slots_of(const PySetObject& set) { return {set.table, static_cast<size_t>(set.mask) + 1}; }

/// The positions are those of a loop over the set. The hashes of the keys follow the slots.
nb::list layout_of(nb::handle set) {
  nb::list layout, hashes;
  layout.append(set_of(set).finger);
  for (const setentry& slot : slots_of(set_of(set))) {
    const bool is_full = slot.key != nullptr && slot.key != _PySet_Dummy;
    layout.append(is_full               ? static_cast<int32_t>(hashes.size())
                  : slot.key == nullptr ? TableOutline::k_empty_slot
                                        : TableOutline::k_vacated_slot);
    if (is_full) hashes.append(slot.hash);
  }
  layout.extend(hashes);
  return layout;
}

/// Moves the keys of a set to the slots of a layout. It does nothing if the hashes differ, as those of strings do.
void arrange(nb::handle whole, const nb::list& keys, const std::vector<int64_t>& layout) {
  const std::span<const int64_t> hashes = std::span(layout).last(keys.size());
  const std::span<const int64_t> places = std::span(layout).subspan(1, layout.size() - 1 - keys.size());
  for (size_t i = 0; i < hashes.size(); ++i) {
    if (nb::hash(keys[i]) != hashes[i]) return;
  }
  PySetObject& set = set_of(whole);
  if (static_cast<size_t>(set.used) != keys.size()) return;
  setentry* table = places.size() == PySet_MINSIZE ? set.smalltable : PyMem_New(setentry, places.size());
  if (table == nullptr) throw std::bad_alloc();
  std::vector<nb::object> former;
  former.reserve(keys.size());
  for (const setentry& slot : slots_of(set)) {
    if (slot.key != nullptr && slot.key != _PySet_Dummy) former.push_back(nb::steal(slot.key));
  }
  if (set.table != set.smalltable) PyMem_Free(set.table);
  std::ranges::transform(places, table, [&](int64_t place) -> setentry {
    if (place < 0) return place == TableOutline::k_empty_slot ? setentry{nullptr, 0} : setentry{_PySet_Dummy, -1};
    return {Py_NewRef(PyList_GET_ITEM(keys.ptr(), place)), hashes[static_cast<size_t>(place)]};
  });
  set.table = table;
  set.mask = std::ssize(places) - 1;
  set.fill = std::ssize(places) - std::ranges::count(places, TableOutline::k_empty_slot);
  set.finger = layout[0];
}

}  // namespace

void bind_sets(nb::module_& module) { module.def("layout_of_set", layout_of).def("arrange_set", arrange); }

}  // namespace graft::binding
