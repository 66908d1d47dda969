// How faults in a pipeline are reported: each with its place, and all that can be found at once.
#pragma once

#include <stdexcept>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace graft::host {

/// A place in a pipeline file. Text from the command line has its option as `file`, and line 0.
struct Place {
  std::string file;
  int line = 0;
  int column = 0;

  std::string to_string() const;
};

struct Problem {
  Place place;
  std::string message;

  bool operator==(const Problem& other) const;
};

/// `what()` has one line, `file:line:column: error: message`, for each problem.
class PipelineError : public std::runtime_error {
 public:
  explicit PipelineError(std::vector<Problem> problems);
  PipelineError(Place place, std::string message);

  const std::vector<Problem>& problems() const { return problems_; }

 private:
  std::vector<Problem> problems_;
};

/// Gathers independent problems, so that one run reports them all.
class Problems {
 public:
  /// Throws what it has once there are too many to be worth reading.
  void add(Place place, std::string message);

  /// Runs `step` and keeps the problems that it throws.
  template <typename Step>
  void attempt(const Step& step) {
    try {
      step();
    } catch (const PipelineError& error) {
      for (const Problem& problem : error.problems()) add(problem.place, problem.message);
    }
  }

  void throw_if_any() const;

 private:
  std::vector<Problem> problems_;
};

/// The end of a message about an unknown `name`: "; did you mean 'x'?" if a candidate is close, else the candidates
/// if they are few, else nothing.
std::string suggestion(std::string_view name, const std::vector<std::string>& candidates);

}  // namespace graft::host
