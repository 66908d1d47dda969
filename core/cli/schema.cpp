// Generates the schema from the fixed keys of the format and the options that plugins declare.
#include "core/cli/schema.hpp"

#include <nlohmann/json.hpp>

#include "core/driver/options.hpp"

namespace graft::host {
namespace {

using Json = nlohmann::json;

constexpr const char* k_format = R"({
  "$schema": "http://json-schema.org/draft-07/schema#",
  "title": "graft pipeline",
  "type": "object",
  "required": ["version"],
  "additionalProperties": false,
  "patternProperties": {"^x-": {}},
  "properties": {
    "version": {"enum": [1, "1"]},
    "extends": {"type": "string", "description": "A shipped pipeline, or a path relative to this file."},
    "plugins": {"type": "array", "items": {"$ref": "#/definitions/plugin"}},
    "passes": {"type": "array", "items": {"$ref": "#/definitions/step"}},
    "edits": {"type": "array", "items": {"$ref": "#/definitions/edit"}},
    "backends": {"type": "array", "items": {"$ref": "#/definitions/backend"}}
  },
  "definitions": {
    "plugin": {
      "type": ["string", "object"],
      "additionalProperties": false,
      "properties": {"name": {"type": "string"}, "path": {"type": "string"}, "version": {"type": ["string", "number"]}}
    },
    "step": {
      "type": ["string", "object"],
      "additionalProperties": false,
      "properties": {
        "name": {"type": "string"},
        "id": {"type": "string"},
        "options": {"type": ["object", "null"]},
        "repeat": {"type": "array", "items": {"$ref": "#/definitions/step"}},
        "limit": {"type": ["integer", "string"], "minimum": 1}
      }
    },
    "steps": {"anyOf": [{"$ref": "#/definitions/step"}, {"type": "array", "items": {"$ref": "#/definitions/step"}}]},
    "edit": {
      "type": "object",
      "additionalProperties": false,
      "properties": {
        "insert": {"$ref": "#/definitions/steps"},
        "before": {"type": "string"},
        "after": {"type": "string"},
        "replace": {"type": "string"},
        "with": {"$ref": "#/definitions/steps"},
        "remove": {"type": ["string", "array"]},
        "set": {"type": "string"},
        "options": {"type": "object"}
      }
    },
    "backend": {
      "type": ["string", "object"],
      "additionalProperties": false,
      "properties": {"name": {"type": "string"}, "options": {"type": ["object", "null"]}}
    }
  }
})";

Json options_schema(OptionList options) {
  Json schema;
  schema["additionalProperties"] = false;
  for (const GraftOptionDefinition* option : declared_options(options)) {
    Json& entry = schema["properties"][option->name];
    entry["description"] = text(option->help != nullptr ? option->help : "",
                                " Default: ", option->default_value != nullptr ? option->default_value : "");
    // Any value may be written as text, if only to hold a variable, and a number will do for text.
    entry["type"].push_back(std::string(option_type_name(*option)));
    entry["type"].push_back(option->kind != GRAFT_ATTR_STRING ? "string" : "number");
    if (!option_range(*option).empty()) {
      if (std::isfinite(option->minimum)) entry["minimum"] = option->minimum;
      if (std::isfinite(option->maximum)) entry["maximum"] = option->maximum;
    }
    for (const std::string& choice : split_words(option->choices)) entry["examples"].push_back(choice);
  }
  return schema;
}

/// Offers the name under `key`, and applies the options where it is chosen.
template <class Definition>
void add_choice(Json& entry, const char* key, const Definition& definition) {
  entry["properties"][key]["examples"].push_back(definition.name);
  Json rule;
  rule["if"]["required"].push_back(key);
  rule["if"]["properties"][key]["const"] = definition.name;
  rule["then"]["properties"]["options"] = options_schema(definition.options);
  entry["allOf"].push_back(rule);
}

}  // namespace

std::string pipeline_schema(const Registry& registry) {
  Json schema = Json::parse(k_format);
  Json& definitions = schema["definitions"];
  for (const PluginEntry& plugin : registry.plugins()) definitions["plugin"]["examples"].push_back(plugin.name);
  const auto add = [&](const char* kind, const auto& definition) {
    definitions[kind]["examples"].push_back(definition.name);
    add_choice(definitions[kind], "name", definition);
    add_choice(definitions["edit"], "set", definition);
  };
  for (const auto& pass : registry.passes()) add("step", pass);
  for (const auto& backend : registry.backends()) add("backend", backend);
  return schema.dump(2, ' ', false, Json::error_handler_t::replace) + '\n';
}

}  // namespace graft::host
