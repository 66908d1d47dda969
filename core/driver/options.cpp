// Gives option values their declared types.
#include "core/driver/options.hpp"

#include <fmt/core.h>

#include <cmath>

#include "core/pipeline/yaml.hpp"

namespace graft::host {
namespace {

Attr typed_string(Module module, const Tree& value, const GraftOptionDefinition& option, const std::string& what) {
  const std::string& word = value.kind == Tree::Kind::null ? value.text : value.as_text(what);
  const std::vector<std::string> choices = split_words(option.choices);
  if (!choices.empty() && std::find(choices.begin(), choices.end(), word) == choices.end()) {
    throw PipelineError(value.place, text(what, " cannot be '", word, "'", suggestion(word, choices)));
  }
  return module.literal(word);
}

template <class Number>
Attr typed_number(Module module, Number number, const Tree& value, const GraftOptionDefinition& option) {
  const std::string range = option_range(option);
  if (const auto real = static_cast<double>(number);
      !range.empty() && !(real >= option.minimum && real <= option.maximum)) {
    throw PipelineError(value.place, text("the option '", option.name, "' must be ", range, ", but is ", value.text));
  }
  return module.literal(number);
}

Attr typed_value(Module module, const Tree& value, const GraftOptionDefinition& option) {
  const std::string what = text("the option '", option.name, "'");
  switch (option.kind) {
    case GRAFT_ATTR_BOOL: return module.literal(value.as_bool(what));
    case GRAFT_ATTR_INTEGER: return typed_number(module, value.as_integer(what), value, option);
    case GRAFT_ATTR_REAL: return typed_number(module, value.as_real(what), value, option);
    case GRAFT_ATTR_LIST: {
      if (value.kind == Tree::Kind::scalar) return module.list({typed_string(module, value, option, what)});
      std::vector<Attr> items;
      for (const Tree& item : value.as_list(what))
        items.push_back(typed_string(module, item, option, "an item of " + what));
      return module.list(items);
    }
    case GRAFT_ATTR_DICT: {
      Entries entries;
      for (const Tree& member : value.as_map(what)) {
        entries.emplace_back(member.key, typed_string(module, member, option, "a value of " + what));
      }
      return module.dict(entries);
    }
    default: return typed_string(module, value, option, what);
  }
}

}  // namespace

std::vector<const GraftOptionDefinition*> declared_options(OptionList list) {
  std::vector<const GraftOptionDefinition*> options;
  for (; list != nullptr && *list != nullptr; ++list) options.push_back(*list);
  return options;
}

std::string_view option_type_name(const GraftOptionDefinition& option) {
  switch (option.kind) {
    case GRAFT_ATTR_BOOL: return "boolean";
    case GRAFT_ATTR_INTEGER: return "integer";
    case GRAFT_ATTR_REAL: return "number";
    case GRAFT_ATTR_LIST: return "array";
    case GRAFT_ATTR_DICT: return "object";
    default: return "string";
  }
}

std::string option_range(const GraftOptionDefinition& option) {
  if (!(option.minimum < option.maximum)) return {};
  if (std::isinf(option.minimum)) return std::isinf(option.maximum) ? "" : fmt::format("at most {}", option.maximum);
  if (std::isinf(option.maximum)) return fmt::format("at least {}", option.minimum);
  return fmt::format("from {} to {}", option.minimum, option.maximum);
}

Tree default_value(const GraftOptionDefinition& option, const std::string& owner) {
  const Place place{text("the default that ", owner, " declares for '", option.name, "'")};
  Tree value = parse_yaml(option.default_value != nullptr ? option.default_value : "", place.file, nullptr);
  value.key = option.name;
  value.place = value.key_place = place;
  return value;
}

void complete_options(Tree& options, OptionList declared, const std::string& owner) {
  std::vector<std::string> names;
  for (const GraftOptionDefinition* option : declared_options(declared)) {
    names.emplace_back(option->name);
    if (options.find(option->name) == nullptr) options.set(default_value(*option, owner));
  }
  Problems problems;
  for (const Tree& given : options.items) {
    if (std::find(names.begin(), names.end(), given.key) != names.end()) continue;
    problems.add(given.key_place, text(owner, " has no option '", given.key, "'",
                                       names.empty() ? "; it takes no options" : suggestion(given.key, names)));
  }
  problems.throw_if_any();
}

Attr typed_options(Module module, const Tree& options, OptionList declared) {
  Entries entries;
  Problems problems;
  for (const GraftOptionDefinition* option : declared_options(declared)) {
    problems.attempt(
        [&] { entries.emplace_back(option->name, typed_value(module, *options.find(option->name), *option)); });
  }
  problems.throw_if_any();
  return module.dict(entries);
}

}  // namespace graft::host
