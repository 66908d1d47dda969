// Builds a Tree from yaml-cpp's events. Its own document model would lose duplicate keys, leave `<<` unresolved and
// let an alias contain itself.
#include "core/pipeline/yaml.hpp"

#include <fmt/core.h>
#include <yaml-cpp/eventhandler.h>
#include <yaml-cpp/exceptions.h>
#include <yaml-cpp/parser.h>

#include <algorithm>
#include <cctype>
#include <cstdlib>
#include <map>
#include <sstream>

namespace graft::host {
namespace {

constexpr size_t k_max_expanded_bytes = 16 * k_max_yaml_bytes;

bool is_variable_name(std::string_view name) {
  const auto in_name = [](unsigned char c) { return std::isalnum(c) != 0 || c == '_'; };
  return !name.empty() && std::all_of(name.begin(), name.end(), in_name);
}

/// The text between the braces of `${...}`.
std::string variable_value(std::string_view reference, const Place& place, const Environment& environment) {
  const size_t separator = reference.find(":-");
  const std::string name(reference.substr(0, separator));
  if (!is_variable_name(name) || reference.find("${") != std::string_view::npos) {
    throw PipelineError(place, "write a variable as ${NAME} or ${NAME:-default}, and a dollar sign as $$");
  }
  const std::optional<std::string> value = environment(name);
  if (separator != std::string_view::npos && (!value || value->empty())) {
    return std::string(reference.substr(separator + 2));
  }
  if (!value) {
    throw PipelineError(
        place, fmt::format("the environment variable {0} is not set; set it, or write ${{{0}:-default}}", name));
  }
  return *value;
}

std::string expand_variables(std::string_view text, const Place& place, const Environment& environment) {
  std::string result;
  while (!text.empty() && result.size() <= k_max_expanded_bytes) {
    if (text.starts_with("${")) {
      const size_t end = text.find('}');
      if (end == std::string_view::npos) throw PipelineError(place, "'${' has no closing '}'");
      result += variable_value(text.substr(2, end - 2), place, environment);
      text.remove_prefix(end + 1);
    } else {
      result += text.front();
      text.remove_prefix(text.starts_with("$$") ? 2 : 1);
    }
  }
  return result;
}

/// A line such as `remove: tidy #2`, whose comment starts with a number of one or two digits.
struct NumberedLine {
  std::string before;  ///< Up to the last character of the value.
  std::string comment;
  size_t number_end;  ///< In the comment.

  /// Whether only closing brackets stand between the value and the comment.
  bool follows(std::string_view value) const {
    const size_t start = before.rfind(value);
    return start != std::string::npos &&
           before.find_first_not_of(" \t'\"]}", start + value.size()) == std::string::npos;
  }
};

/// By line, counted from 0.
std::map<int, NumberedLine> find_numbered_lines(std::string text) {
  constexpr size_t k_longest_kept = 200;
  std::erase(text, '\0');  // What is left of UTF-16 has the same lines and the same ASCII.
  std::map<int, NumberedLine> found;
  std::istringstream lines(text);
  std::string line;
  for (int index = 0; std::getline(lines, line); ++index) {
    const size_t blank = std::min(line.find(" #"), line.find("\t#"));
    if (blank == std::string::npos) continue;
    std::string comment = line.substr(blank + 1, k_longest_kept);
    comment.erase(comment.find_last_not_of(" \t\r") + 1);
    const size_t start = std::min(comment.find_first_not_of(" \t", 1), comment.size());
    const size_t end = std::min(comment.find_first_not_of("0123456789", start), comment.size());
    if (end == start || end > start + 2) continue;
    // In `# 2 rounds are enough`, the number only begins a sentence.
    const size_t next = comment.find_first_not_of(" \t", end);
    if (start > 1 && next != std::string::npos && next > end && std::isalpha(static_cast<uint8_t>(comment[next])) != 0)
      continue;
    found[index] = {line.substr(0, line.find_last_not_of(" \t'\"", blank) + 1), comment, end};
  }
  return found;
}

class TreeBuilder final : public YAML::EventHandler {
 public:
  TreeBuilder(std::string file, const Environment& environment, const std::map<int, NumberedLine>& numbered_lines)
      : file_(std::move(file)), environment_(environment), numbered_lines_(numbered_lines) {}

  Tree take() { return std::move(root_); }
  Place place(const YAML::Mark& mark) const {
    return {file_, std::max(mark.line, 0) + 1, std::max(mark.column, 0) + 1};
  }

  void OnDocumentStart(const YAML::Mark& /*mark*/) override {}
  void OnDocumentEnd() override { finished_ = true; }

  void OnNull(const YAML::Mark& mark, YAML::anchor_t anchor) override {
    if (!finished_) add_leaf({.place = place(mark)}, anchor);
  }

  void OnScalar(const YAML::Mark& mark, const std::string& tag, YAML::anchor_t anchor,
                const std::string& value) override {
    check_tag(mark, tag);
    Tree scalar{.kind = Tree::Kind::scalar, .place = place(mark), .text = value};
    if (const auto line = numbered_lines_.find(mark.line); line != numbered_lines_.end()) {
      if (line->second.follows(value)) scalar.numbered_comment = line->second.comment;
    }
    if (expects_key()) {
      open_.back().merging = value == "<<" && tag != "!";
    } else if (environment_) {
      scalar.text = expand_variables(value, scalar.place, environment_);
    }
    add_leaf(std::move(scalar), anchor);
  }

  void OnAlias(const YAML::Mark& mark, YAML::anchor_t anchor) override {
    const auto found = anchors_.find(anchor);
    if (found == anchors_.end()) throw PipelineError(place(mark), "this alias is inside the value that it names");
    check_depth(mark, found->second.height);
    charge(found->second.size, place(mark));
    Measured copy = found->second;
    if (const auto line = numbered_lines_.find(mark.line); line != numbered_lines_.end()) {
      const std::string& before = line->second.before;
      const size_t word = before.find_last_of(" ,[]{}*");
      if (word != std::string::npos && before[word] == '*') copy.tree.numbered_comment = line->second.comment;
    }
    add(std::move(copy), YAML::NullAnchor);
  }

  void OnSequenceStart(const YAML::Mark& mark, const std::string& tag, YAML::anchor_t anchor,
                       YAML::EmitterStyle::value /*style*/) override {
    open(Tree::Kind::list, mark, tag, anchor);
  }
  void OnSequenceEnd() override { close(); }

  void OnMapStart(const YAML::Mark& mark, const std::string& tag, YAML::anchor_t anchor,
                  YAML::EmitterStyle::value /*style*/) override {
    open(Tree::Kind::map, mark, tag, anchor);
  }
  void OnMapEnd() override { close(); }

 private:
  struct Size {
    size_t values = 1;
    size_t bytes = 0;
  };
  struct Measured {
    Tree tree;
    Size size;
    size_t height = 0;
  };
  /// A list or map whose end has not come yet.
  struct Open {
    Measured value;
    YAML::anchor_t anchor = YAML::NullAnchor;
    std::optional<Tree> key;
    bool merging = false;
    std::map<std::string, int> key_lines;
    std::vector<Tree> merged;
  };

  bool expects_key() const {
    return !open_.empty() && open_.back().value.tree.kind == Tree::Kind::map && !open_.back().key;
  }

  void check_tag(const YAML::Mark& mark, const std::string& tag) const {
    if (finished_) throw PipelineError(place(mark), "unexpected text after the end of the YAML document");
    if (tag.size() > 1 && !tag.starts_with("tag:yaml.org,2002:")) {
      throw PipelineError(place(mark), fmt::format("the YAML tag '{}' has no meaning in a pipeline", tag));
    }
  }

  void check_depth(const YAML::Mark& mark, size_t height) const {
    if (open_.size() + height > k_max_yaml_depth) {
      throw PipelineError(place(mark), fmt::format("values are nested more than {} deep", k_max_yaml_depth));
    }
  }

  void charge(Size size, const Place& where) {
    total_.values += size.values;
    total_.bytes += size.bytes;
    if (total_.values > k_max_yaml_values || total_.bytes > k_max_expanded_bytes) {
      throw PipelineError(where, fmt::format("with its aliases expanded, the file has more than {} values or {} MiB",
                                             k_max_yaml_values, k_max_expanded_bytes >> 20));
    }
  }

  void open(Tree::Kind kind, const YAML::Mark& mark, const std::string& tag, YAML::anchor_t anchor) {
    check_tag(mark, tag);
    check_depth(mark, 1);
    charge({}, place(mark));
    open_.push_back({.value = {.tree = {.kind = kind, .place = place(mark)}, .height = 1}, .anchor = anchor});
  }

  void close() {
    Open done = std::move(open_.back());
    open_.pop_back();
    // The map's own keys win over merged ones, and an earlier merge over a later one.
    for (Tree& member : done.merged) {
      if (done.key_lines.emplace(member.key, 0).second) done.value.tree.items.push_back(std::move(member));
    }
    add(std::move(done.value), done.anchor);
  }

  void add_leaf(Tree leaf, YAML::anchor_t anchor) {
    const Size size{.bytes = leaf.text.size()};
    charge(size, leaf.place);
    add({.tree = std::move(leaf), .size = size}, anchor);
  }

  void add(Measured value, YAML::anchor_t anchor) {
    if (anchor != YAML::NullAnchor) anchors_[anchor] = value;
    if (open_.empty()) {
      root_ = std::move(value.tree);
      return;
    }
    Open& parent = open_.back();
    parent.value.size.values += value.size.values;
    parent.value.size.bytes += value.size.bytes;
    parent.value.height = std::max(parent.value.height, value.height + 1);
    if (parent.value.tree.kind == Tree::Kind::list) {
      parent.value.tree.items.push_back(std::move(value.tree));
    } else if (parent.key) {
      add_member(parent, *parent.key, std::move(value.tree));
      parent.key.reset();
      parent.merging = false;
    } else {
      add_key(parent, std::move(value.tree));
    }
  }

  static void add_key(Open& map, Tree key) {
    const auto [first, fresh] = map.key_lines.emplace(key.as_text("a key"), key.place.line);
    if (!fresh) {
      throw PipelineError(key.place, fmt::format("duplicate key '{}'; it is also on line {}", key.text, first->second));
    }
    map.key = std::move(key);
  }

  static void add_member(Open& map, const Tree& key, Tree value) {
    value.key = key.text;
    value.key_place = key.place;
    if (!map.merging) {
      map.value.tree.items.push_back(std::move(value));
      return;
    }
    for (const Tree& source : value.kind == Tree::Kind::list ? value.items : std::vector{value}) {
      const std::vector<Tree>& members = source.as_map("what '<<' merges");
      map.merged.insert(map.merged.end(), members.begin(), members.end());
    }
  }

  std::string file_;
  const Environment& environment_;
  const std::map<int, NumberedLine>& numbered_lines_;
  std::vector<Open> open_;
  std::map<YAML::anchor_t, Measured> anchors_;
  Size total_;
  Tree root_;
  bool finished_ = false;
};

/// yaml-cpp miscounts positions after a byte-order mark, and misreads a lone carriage return.
std::string normalize(std::string_view text, const std::string& file) {
  if (text.starts_with("\xFF\xFE") || text.starts_with("\xFE\xFF")) return std::string(text);  // UTF-16.
  if (text.starts_with("\xEF\xBB\xBF")) text.remove_prefix(3);
  std::string result;
  Place place{file, 1, 1};
  for (size_t i = 0; i < text.size(); ++i) {
    if (text.substr(i, 2) == "\r\n") continue;
    const char c = text[i] == '\r' ? '\n' : text[i];
    if (static_cast<unsigned char>(c) < ' ' && c != '\n' && c != '\t') {
      throw PipelineError(place, "this is not a text file: it has a control character here");
    }
    place.line += c == '\n' ? 1 : 0;
    place.column = c == '\n' ? 1 : place.column + 1;
    result += c;
  }
  // yaml-cpp lets a quotation that is never closed pass if the file ends in white space.
  result.erase(result.find_last_not_of(" \t\n") + 1);
  return result;
}

/// Advice for the two slips whose message from the parser says least.
std::string hint(const std::string& text, const YAML::Mark& mark) {
  std::istringstream lines(text);
  std::string line;
  for (int i = 0; i <= mark.line; ++i) std::getline(lines, line);
  if (line.find('\t') < line.find_first_not_of(" \t")) return "; indent with spaces, not tabs";
  const size_t variable = line.find("${");
  if (variable != std::string::npos && line.find_first_of("[{") < variable) {
    return "; inside [...] or {...}, put ${NAME} in quotes";
  }
  return {};
}

/// A comment also takes the commas and brackets that follow it, and the parser misses those only later.
void blame_numbered_comment(const std::map<int, NumberedLine>& lines, const YAML::Exception& error,
                            const std::string& file) {
  if (error.msg != YAML::ErrorMsg::END_OF_MAP_FLOW && error.msg != YAML::ErrorMsg::END_OF_SEQ_FLOW &&
      error.msg != YAML::ErrorMsg::BLOCK_ENTRY && error.msg != YAML::ErrorMsg::FLOW_END) {
    return;
  }
  for (const auto& [index, line] : lines) {
    const size_t next = line.comment.find_first_not_of(" \t", line.number_end);
    if (index > error.mark.line || next == std::string::npos || line.comment.find_first_of(",]}", next) != next)
      continue;
    const size_t word = line.before.find_last_of(" \t,[{'\"") + 1;
    std::string number = line.comment.substr(0, line.number_end);
    std::erase(number, ' ');
    throw PipelineError({file, index + 1, static_cast<int>(word) + 1},
                        fmt::format("invalid YAML: after a space, '#' starts a comment, which here takes '{}'; write "
                                    "{}{} without the space",
                                    line.comment, line.before.substr(word), number));
  }
}

}  // namespace

std::optional<std::string> process_environment(const std::string& name) {
  const char* value = std::getenv(name.c_str());
  return value == nullptr ? std::nullopt : std::optional<std::string>(value);
}

Tree parse_yaml(std::string_view text, const std::string& file, const Environment& environment) {
  if (text.size() > k_max_yaml_bytes) {
    throw PipelineError({file}, fmt::format("a pipeline may have at most {} KiB", k_max_yaml_bytes >> 10));
  }
  const std::string normalized = normalize(text, file);
  std::istringstream stream(normalized);
  const std::map<int, NumberedLine> numbered_lines = find_numbered_lines(normalized);
  TreeBuilder builder(file, environment, numbered_lines);
  try {
    YAML::Parser parser(stream);
    // One empty document may follow, from a closing '---'. A stray ',' would give endless ones.
    for (int documents = 1; parser.HandleNextDocument(builder); ++documents) {
      if (documents > 2) throw PipelineError({file}, "unexpected text after the end of the YAML document");
    }
  } catch (const YAML::Exception& error) {
    blame_numbered_comment(numbered_lines, error, file);
    throw PipelineError(builder.place(error.mark), "invalid YAML: " + error.msg + hint(normalized, error.mark));
  }
  return builder.take();
}

}  // namespace graft::host
