// Liveness is found for one value at a time, by walking back from its uses. So the work is the sum of the live ranges.
#include "registers.hpp"

#include <graft/lattice.hpp>
#include <graft/ops.hpp>

namespace graft::native {
namespace {

constexpr size_t k_no_block = SIZE_MAX;

/// What the blocks do to one value.
struct History {
  Node value;
  /// The blocks that read it before they set it.
  std::vector<size_t> readers;
  /// The blocks that set it or give it up, each with whether the value exists at the block's end.
  std::vector<std::pair<size_t, bool>> writers;

  size_t last_writer() const { return writers.empty() ? k_no_block : writers.back().first; }

  void note_write(size_t block, bool exists) {
    if (last_writer() != block) writers.emplace_back(block, exists);
    writers.back().second = exists;
  }
};

bool takes_over_sources(Node step) { return step.is(ops::release, ops::assign, ops::call); }

/// In the order in which the values first appear, which starts with the parameters.
std::vector<History> read_histories(const Routine& routine) {
  std::vector<History> histories;
  std::unordered_map<Node, size_t> positions;
  const auto history_of = [&](Node value) -> History& {
    const auto [entry, added] = positions.emplace(value, histories.size());
    return added ? histories.emplace_back(History{value}) : histories[entry->second];
  };
  for (const Node parameter : routine.function.parameters()) history_of(parameter);
  for (size_t block = 0; block < routine.blocks.size(); ++block) {
    for (const Node step : routine.blocks[block].steps) {
      for (const Node source : sources_of(step)) {
        if (source.is_constant()) continue;
        History& history = history_of(source);
        if (history.last_writer() != block) history.readers.push_back(block);
        if (takes_over_sources(step) && is_counted(source.type())) history.note_write(block, false);
      }
      if (!step.is(ops::slot)) history_of(target_of(step)).note_write(block, true);
    }
  }
  return histories;
}

class Liveness {
 public:
  Liveness(const Blocks& blocks, std::vector<Nodes>& live_in)
      : live_in_(live_in), predecessors_(blocks.size()), written_(blocks.size()) {
    live_in.resize(blocks.size());
    for (size_t block = 0; block < blocks.size(); ++block) {
      for (const size_t next : blocks[block].successors) predecessors_[next].push_back(block);
    }
  }

  /// Returns whether the value exists wherever it is live.
  bool add(const History& history) {
    const Node value = history.value;
    for (const auto& [block, exists] : history.writers) written_[block] = {value, exists};
    for (std::vector<size_t> work = history.readers; !work.empty();) {
      const size_t block = work.back();
      work.pop_back();
      if (!live_in_[block].empty() && live_in_[block].back() == value) continue;
      live_in_[block].push_back(value);
      if (block == 0 && !value.is_parameter()) return false;
      for (const size_t earlier : predecessors_[block]) {
        if (written_[earlier].value != value) {
          work.push_back(earlier);
        } else if (!written_[earlier].exists) {
          return false;
        }
      }
    }
    return true;
  }

 private:
  struct Write {
    Node value;
    bool exists = false;
  };

  std::vector<Nodes>& live_in_;
  std::vector<std::vector<size_t>> predecessors_;
  /// For each block, the latest of the values added so far that it writes.
  std::vector<Write> written_;
};

}  // namespace

std::optional<Registers> assign_registers(const Routine& routine) {
  Registers registers{.count = Registers::k_result + 1};
  Liveness liveness(routine.blocks, registers.live_in);
  const std::vector<History> histories = read_histories(routine);
  for (const History& history : histories) {
    if (!liveness.add(history)) return std::nullopt;
    if (history.value.is_parameter() || !history.readers.empty() || history.writers.size() > 1) {
      registers.numbers.emplace(history.value, registers.count++);
    }
  }
  // The values that stay in one block share their registers with those of the other blocks.
  std::vector<uint32_t> next_free(routine.blocks.size(), registers.count);
  for (const History& history : histories) {
    if (registers.numbers.contains(history.value)) continue;
    uint32_t& number = next_free[history.last_writer()];
    registers.numbers.emplace(history.value, number++);
    registers.count = std::max(registers.count, number);
  }
  return registers;
}

}  // namespace graft::native
