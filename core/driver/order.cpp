// Checks the order of passes from the properties that each needs, provides and destroys, and names a way to mend it.
#include "core/driver/options.hpp"
#include "core/driver/pipeline.hpp"

#include <map>

namespace graft::host {
namespace {

/// "'pass'", with its plugin if that is not loaded.
std::string name_provider(const Pipeline& pipeline, const std::string& property) {
  if (const Pass* pass = pipeline.registry().find_provider(property)) return text("'", pass->name, "'");
  std::string name = "a pass that provides it";
  pipeline.loader().survey([&](const std::string& plugin, const Registry& registry) {
    if (const Pass* pass = registry.find_provider(property))
      name = text("'", pass->name, "' (of the plugin '", plugin, "')");
  });
  return name;
}

class OrderChecker {
 public:
  OrderChecker(const Pipeline& pipeline, Properties properties)
      : pipeline_(pipeline), holding_(std::move(properties)) {}

  Properties check(std::span<const PipelineStep> steps) {
    visit(steps);
    problems_.throw_if_any();
    return holding_;
  }

 private:
  /// Recursion ends at k_max_group_depth.
  void visit(std::span<const PipelineStep> steps) {
    for (const PipelineStep& step : steps) {
      if (step.is_group()) {
        // The second round starts from what the first leaves, and all later ones from the same.
        for (int round = 0; round < std::min(step.limit, 2); ++round) visit(step.group);
      } else {
        visit(step, pipeline_.pass(step));
      }
    }
  }

  void visit(const PipelineStep& step, const Pass& pass) {
    for (const std::string& need : split_words(pass.needs)) {
      if (need.starts_with('!')) {
        forbid(step, need.substr(1));
      } else if (holding_.insert(need).second) {  // It is assumed from here on, so that one fault gives one message.
        report_missing(step, need);
      }
    }
    for (const std::string& property : split_words(pass.destroys)) {
      if (holding_.erase(property) != 0) last_change_[property] = step.label;
    }
    for (const std::string& property : split_words(pass.provides)) {
      if (holding_.insert(property).second) last_change_[property] = step.label;
    }
  }

  void report_missing(const PipelineStep& step, const std::string& property) {
    for (const Removal& removal : pipeline_.description().removals) {
      const Pass* removed = pipeline_.registry().find_pass(removal.pass);
      if (removed == nullptr || !has_word(removed->provides, property) || is_used(removal.pass)) continue;
      return problems_.add(removal.place, text("the pass '", step.name, "' needs the property '", property,
                                               "', which this edit takes away; put '", removal.pass, "' before it"));
    }
    const std::string provider = name_provider(pipeline_, property);
    const std::string& destroyer = last_change_[property];
    problems_.add(step.place,
                  text("the pass '", step.name, "' needs the property '", property, "', which ",
                       destroyer.empty() ? text("no earlier pass provides; put ", provider, " before it")
                                         : text("'", destroyer, "' destroys; put ", provider, " between them")));
  }

  bool is_used(const std::string& pass) const {
    return std::ranges::any_of(pipeline_.description().steps, [&](const auto& step) { return step.name == pass; });
  }

  void forbid(const PipelineStep& step, const std::string& property) {
    if (!holding_.contains(property)) return;
    const std::string& provider = last_change_[property];
    problems_.add(step.place, text("the pass '", step.name, "' cannot run on IR with the property '", property, "'",
                                   provider.empty() ? "" : text("; move it before '", provider, "'")));
  }

  const Pipeline& pipeline_;
  Properties holding_;
  std::map<std::string, std::string> last_change_;
  Problems problems_;
};

}  // namespace

Properties check_order(const Pipeline& pipeline, std::span<const PipelineStep> steps, const Properties& properties) {
  return OrderChecker(pipeline, properties).check(steps);
}

void check_complete(const Pipeline& pipeline, const Properties& at_the_end) {
  const Place file{pipeline.description().file, 1, 1};
  if (pipeline.description().backends.empty()) {
    throw PipelineError(file, "the pipeline has no 'backends', so nothing can run; add 'backends: [reference]'");
  }
  if (!at_the_end.contains("typed")) {
    throw PipelineError(
        file, text("a program must have the property 'typed' to run; add ", name_provider(pipeline, "typed")));
  }
}

}  // namespace graft::host
