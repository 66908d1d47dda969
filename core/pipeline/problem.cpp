// Formats pipeline problems and finds the name that a misspelling meant.
#include "core/pipeline/problem.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cctype>
#include <numeric>

namespace graft::host {
namespace {

constexpr size_t k_max_problems = 20;
constexpr size_t k_max_listed_candidates = 12;
constexpr size_t k_max_compared_length = 100;

std::string list_problems(const std::vector<Problem>& problems) {
  std::string text;
  for (const Problem& problem : problems) {
    if (!text.empty()) text += '\n';
    if (!problem.place.file.empty()) text += problem.place.to_string() + ": ";
    text += "error: " + problem.message;
  }
  return text;
}

/// Case, and the choice between '-' and '_', are the commonest slips, so they cost nothing.
bool alike(char a, char b) {
  const auto fold = [](char c) { return c == '_' ? '-' : std::tolower(static_cast<unsigned char>(c)); };
  return fold(a) == fold(b);
}

/// The number of insertions, deletions, replacements and swaps of neighbours that turn `a` into `b`.
size_t edit_distance(std::string_view a, std::string_view b) {
  std::vector<size_t> older(b.size() + 1), previous(b.size() + 1), row(b.size() + 1);
  std::iota(row.begin(), row.end(), size_t{0});
  for (size_t i = 1; i <= a.size(); ++i) {
    older.swap(previous);
    previous.swap(row);
    row[0] = i;
    for (size_t j = 1; j <= b.size(); ++j) {
      row[j] = std::min({previous[j] + 1, row[j - 1] + 1, previous[j - 1] + (alike(a[i - 1], b[j - 1]) ? 0 : 1)});
      if (i > 1 && j > 1 && alike(a[i - 1], b[j - 2]) && alike(a[i - 2], b[j - 1])) {
        row[j] = std::min(row[j], older[j - 2] + 1);
      }
    }
  }
  return row.back();
}

}  // namespace

std::string Place::to_string() const { return line > 0 ? fmt::format("{}:{}:{}", file, line, column) : file; }

bool Problem::operator==(const Problem& other) const {
  return message == other.message && place.to_string() == other.place.to_string();
}

PipelineError::PipelineError(std::vector<Problem> problems)
    : std::runtime_error(list_problems(problems)), problems_(std::move(problems)) {}

PipelineError::PipelineError(Place place, std::string message)
    : PipelineError(std::vector<Problem>{{std::move(place), std::move(message)}}) {}

void Problems::add(Place place, std::string message) {
  // An anchored value is read once for each alias, but it is one fault.
  Problem problem{std::move(place), std::move(message)};
  if (std::find(problems_.begin(), problems_.end(), problem) == problems_.end())
    problems_.push_back(std::move(problem));
  if (problems_.size() >= k_max_problems) throw PipelineError(problems_);
}

void Problems::throw_if_any() const {
  if (!problems_.empty()) throw PipelineError(problems_);
}

std::string suggestion(std::string_view name, const std::vector<std::string>& candidates) {
  const std::string* closest = nullptr;
  size_t least = std::max<size_t>(1, name.size() / 3) + 1;
  for (const std::string& candidate : candidates) {
    if (std::max(name.size(), candidate.size()) > k_max_compared_length) continue;
    if (const size_t distance = edit_distance(name, candidate); distance < least) {
      least = distance;
      closest = &candidate;
    }
  }
  if (closest != nullptr) return fmt::format("; did you mean '{}'?", *closest);
  if (candidates.empty() || candidates.size() > k_max_listed_candidates) return {};
  std::string list;
  for (const std::string& candidate : candidates) list += (list.empty() ? "" : ", ") + candidate;
  return "; the choices are: " + list;
}

}  // namespace graft::host
