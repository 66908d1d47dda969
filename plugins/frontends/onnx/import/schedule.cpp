// A step runs when another needs it, the longest chain first. It runs earlier only if that ends the life of a value.
#include "schedule.hpp"

#include <algorithm>
#include <numeric>
#include <optional>

namespace graft::onnx {
namespace {

using Positions = std::vector<size_t>;

bool is_large(const Step& step) { return step.is_variable && !step.is_small; }

size_t most_alive(const std::vector<Step>& steps, const Positions& order) {
  Positions uses(steps.size());
  for (const Step& step : steps) {
    for (const size_t source : step.sources) ++uses[source];
  }
  size_t alive = 0;
  size_t most = 0;
  for (const size_t at : order) {
    if (is_large(steps[at])) most = std::max(most, ++alive);
    for (const size_t source : steps[at].sources) {
      if (--uses[source] == 0 && is_large(steps[source])) --alive;
    }
  }
  return most;
}

class Scheduler {
 public:
  explicit Scheduler(const std::vector<Step>& steps)
      : steps_(steps),
        needs_(steps.size()),
        users_(steps.size()),
        waits_(steps.size()),
        uses_(steps.size()),
        done_(steps.size()) {
    Positions depths(steps.size());
    std::optional<size_t> last_effect;
    for (size_t at = 0; at < steps.size(); ++at) {
      needs_[at] = steps[at].sources;
      for (const size_t source : steps[at].sources) {
        users_[source].push_back(at);
        ++uses_[source];
        if (steps[source].is_variable) ++waits_[at], depths[at] = std::max(depths[at], depths[source] + 1);
      }
      if (steps[at].has_effect && last_effect) needs_[at].push_back(*last_effect);
      if (steps[at].has_effect) last_effect = at;
      std::ranges::stable_sort(needs_[at], {}, [&](size_t source) { return depths[source]; });
    }
  }

  Positions run() && {
    for (size_t at = 0; at < steps_.size(); ++at) {
      if (users_[at].empty()) demand(at);
    }
    return std::move(order_);
  }

 private:
  void demand(size_t root) {
    for (Positions path{root}; !path.empty();) {
      const size_t at = path.back();
      if (!needs_[at].empty()) {
        if (!done_[needs_[at].back()]) path.push_back(needs_[at].back());
        needs_[at].pop_back();
        continue;
      }
      path.pop_back();
      if (!done_[at]) place(at, path);
    }
  }

  /// Also puts on the path what should follow at once. Such a step lacks only constants.
  void place(size_t at, Positions& path) {
    done_[at] = true;
    order_.push_back(at);
    for (const size_t source : steps_[at].sources) --uses_[source];
    if (!steps_[at].is_variable) return;
    for (const size_t user : users_[at]) {
      if (--waits_[user] == 0 && should_hurry(user)) path.push_back(user);
    }
    for (const size_t source : steps_[at].sources) {
      if (uses_[source] != 1 || !is_large(steps_[source])) continue;
      const size_t last = *std::ranges::find_if(users_[source], [&](size_t user) { return !done_[user]; });
      if (waits_[last] == 0 && should_hurry(last)) path.push_back(last);
    }
  }

  bool should_hurry(size_t at) const {
    const Step& step = steps_[at];
    const auto ends_here = [&](size_t source) { return uses_[source] == 1 && is_large(steps_[source]); };
    return !step.has_effect && (step.is_small || std::ranges::any_of(step.sources, ends_here));
  }

  const std::vector<Step>& steps_;
  std::vector<Positions> needs_;  // what has not been asked for yet, with the deepest last
  std::vector<Positions> users_;
  Positions waits_;  // the variable sources that have not run
  Positions uses_;   // the users that have not run
  std::vector<bool> done_;
  Positions order_;
};

}  // namespace

std::vector<size_t> frugal_order(const std::vector<Step>& steps) {
  Positions given(steps.size());
  std::iota(given.begin(), given.end(), size_t{0});
  Positions found = Scheduler(steps).run();
  return 4 * most_alive(steps, found) <= 3 * most_alive(steps, given) ? found : given;
}

}  // namespace graft::onnx
