// Finds steps by selector and edits them.
#include "core/pipeline/edit.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <set>

namespace graft::host {
namespace {

constexpr size_t k_max_steps = 1000;

/// Where a step is, and which use of its pass it is.
template <typename Steps>
struct Position {
  Steps* list;
  size_t index;
  int depth;
  int use;

  auto& step() const { return (*list)[index]; }
  auto iterator() const { return list->begin() + static_cast<std::ptrdiff_t>(index); }
  std::string numbered_name() const { return fmt::format("{}#{}", step().name, use); }
};

/// All steps in the order of execution, a group before its members.
template <typename Steps>
std::vector<Position<Steps>> positions(Steps& steps) {
  std::vector<Position<Steps>> found;
  std::map<std::string, int> uses;
  std::vector<Position<Steps>> pending{{&steps, 0, 0, 0}};
  while (!pending.empty()) {
    Position<Steps> position = pending.back();
    if (pending.back().index++ == position.list->size()) {
      pending.pop_back();
      continue;
    }
    position.use = ++uses[position.step().name];
    found.push_back(position);
    pending.push_back({&position.step().group, 0, position.depth + 1, 0});
  }
  return found;
}

/// In YAML, `tidy #2` is `tidy` and a comment. That is refused wherever `tidy#2` would mean something else.
void check_comment(const Selector& selector, size_t uses) {
  const std::string& comment = selector.numbered_comment;
  if (comment.empty() || uses == 0 || selector.text.find('#') != std::string::npos) return;
  const size_t start = comment.find_first_of("0123456789");
  const size_t end = comment.find_first_not_of("0123456789", start);
  const std::string number = comment.substr(start, end - start);
  if (uses == 1 && (number == "1" || end != std::string::npos)) return;
  throw PipelineError(
      selector.place,
      fmt::format("after a space, '#' starts a YAML comment, so this is read as '{0}' and not as its use "
                  "number {1}; write {0}#{1} without the space, or start the comment with a word",
                  selector.text, number));
}

template <typename Steps>
std::vector<Position<Steps>> matches(Steps& steps, const Selector& selector) {
  // In quotes or on the command line, `tidy #2` arrives whole.
  std::string numbered_name = selector.text;
  std::erase(numbered_name, ' ');
  auto found = positions(steps);
  std::erase_if(found, [&](const auto& position) {
    const PipelineStep& step = position.step();
    if (!step.id.empty() && step.id == selector.text) return false;
    return step.is_group() || (step.name != selector.text && position.numbered_name() != numbered_name);
  });
  check_comment(selector, found.size());
  return found;
}

[[noreturn]] void refuse_unknown(const PipelineDescription& pipeline, const Selector& selector, bool or_backend) {
  std::vector<std::string> known;
  for (const auto& position : positions(pipeline.steps)) {
    const PipelineStep& step = position.step();
    if (!step.is_group()) known.push_back(position.use == 1 ? step.name : position.numbered_name());
    if (!step.id.empty()) known.push_back(step.id);
  }
  if (or_backend) {
    for (const BackendRequest& backend : pipeline.backends) known.push_back(backend.name);
  }
  throw PipelineError(selector.place,
                      fmt::format("the pipeline has no {} '{}'{}", or_backend ? "pass or backend" : "pass",
                                  selector.text, suggestion(selector.text, known)));
}

auto only_match(PipelineDescription& pipeline, const Selector& selector) {
  const auto found = matches(pipeline.steps, selector);
  if (found.empty()) refuse_unknown(pipeline, selector, false);
  if (found.size() == 1) return found.front();
  const auto has_no_id = [](const auto& position) { return position.step().id.empty(); };
  if (std::count_if(found.begin(), found.end(), has_no_id) == 1) {
    return *std::find_if(found.begin(), found.end(), has_no_id);
  }
  std::string choices;
  for (const auto& position : found) {
    choices += (choices.empty() ? "" : ", ") + (has_no_id(position) ? position.numbered_name() : position.step().id);
  }
  throw PipelineError(selector.place, fmt::format("the pipeline runs '{}' {} times; say which: {}", selector.text,
                                                  found.size(), choices));
}

}  // namespace

const PipelineStep& find_first_step(const PipelineDescription& pipeline, const Selector& selector) {
  const auto found = matches(pipeline.steps, selector);
  if (found.empty()) refuse_unknown(pipeline, selector, false);
  return found.front().step();
}

std::vector<PipelineStep*> label_steps(PipelineDescription& pipeline) {
  std::vector<PipelineStep*> steps;
  for (const auto& position : positions(pipeline.steps)) {
    PipelineStep& step = *steps.emplace_back(&position.step());
    step.label = step.id;
    if (step.id.empty() && !step.is_group()) step.label = position.use == 1 ? step.name : position.numbered_name();
  }
  return steps;
}

void splice_steps(PipelineDescription& pipeline, const Selector& selector, Splice where,
                  const std::vector<PipelineStep>& steps) {
  const auto position = only_match(pipeline, selector);
  auto at = position.iterator();
  if (where == Splice::after) ++at;
  if (where == Splice::instead) {
    pipeline.removals.push_back({at->name, selector.place});
    at = position.list->erase(at);
  }
  position.list->insert(at, steps.begin(), steps.end());
  check_steps(pipeline);
}

void remove_steps(PipelineDescription& pipeline, const std::vector<Selector>& selectors) {
  std::set<const PipelineStep*> chosen;
  for (const Selector& selector : selectors) {
    const auto found = matches(pipeline.steps, selector);
    if (found.empty()) refuse_unknown(pipeline, selector, false);
    for (const auto& position : found) {
      chosen.insert(&position.step());
      pipeline.removals.push_back({position.step().name, selector.place});
    }
  }
  auto found = positions(pipeline.steps);
  std::erase_if(found, [&](const auto& position) { return !chosen.contains(&position.step()); });
  // From the back, so that the positions still to come stay valid.
  for (auto position = found.rbegin(); position != found.rend(); ++position)
    position->list->erase(position->iterator());
}

void set_options(PipelineDescription& pipeline, const Selector& selector, const std::vector<Tree>& options) {
  std::vector<Tree*> targets;
  for (const auto& position : matches(pipeline.steps, selector)) {
    if (position.step().is_group()) {
      throw PipelineError(selector.place, fmt::format("'{}' is a group, which has no options", selector.text));
    }
    targets.push_back(&position.step().options);
  }
  for (BackendRequest& backend : pipeline.backends) {
    if (backend.name == selector.text) targets.push_back(&backend.options);
  }
  if (targets.empty()) refuse_unknown(pipeline, selector, true);
  for (Tree* target : targets) {
    for (const Tree& option : options) target->set(option);
  }
}

void check_steps(const PipelineDescription& pipeline) {
  const auto all = positions(pipeline.steps);
  if (all.size() > k_max_steps) {
    throw PipelineError(all[k_max_steps].step().place,
                        fmt::format("a pipeline may have at most {} steps", k_max_steps));
  }
  std::map<std::string, const PipelineStep*> owners;
  for (const auto& position : all) owners.emplace(position.step().name, &position.step());
  for (const auto& position : all) {
    const PipelineStep& step = position.step();
    if (step.is_group() && position.depth >= k_max_group_depth) {
      throw PipelineError(step.place, fmt::format("groups are nested more than {} deep", k_max_group_depth));
    }
    if (step.id.empty()) continue;
    if (const auto [owner, fresh] = owners.emplace(step.id, &step); !fresh) {
      throw PipelineError(step.place, fmt::format("the id '{}' already names the step at {}", step.id,
                                                  owner->second->place.to_string()));
    }
  }
}

void apply_setting(PipelineDescription& pipeline, const std::string& setting) {
  const Place place{"--set " + setting};
  const size_t equals = setting.find('=');
  const size_t dot = setting.rfind('.', equals);
  if (equals == std::string::npos || dot == std::string::npos || dot == 0 || dot + 1 == equals) {
    throw PipelineError(place, "write a setting as PASS.OPTION=VALUE");
  }
  const std::string value = setting.substr(equals + 1);
  Tree option{.kind = Tree::Kind::scalar, .place = place, .text = value};
  if (value.starts_with('[') || value.starts_with('{')) option = parse_yaml(value, place.file, nullptr);
  option.key = setting.substr(dot + 1, equals - dot - 1);
  option.key_place = place;
  set_options(pipeline, {setting.substr(0, dot), place}, {option});
}

}  // namespace graft::host
