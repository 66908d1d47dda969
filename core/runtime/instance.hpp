// The state and memory of one running copy of a program. One thread at a time uses it.
#pragma once

#include "core/runtime/context.hpp"
#include "core/runtime/program.hpp"

namespace graft::host {

/// Errors are thrown as graft::Error, whose location belongs to the program's module. The instance stays usable.
class Instance {
 public:
  Instance(std::shared_ptr<const Program> program, InstanceOptions options);
  ~Instance();

  /// Runs the top level. It must have succeeded before the first call.
  void initialize();

  /// Checks the arguments against the entry's types (a refusal), takes them over, and calls it. The result lasts
  /// until the end of the next call. Borrowed memory that it or the state still refers to has been copied.
  const GraftValue& call(const Entry& entry, std::span<GraftValue> arguments);

  /// Sees the result, which is empty after a failure, and the arguments that are lists, while what they borrow is
  /// valid.
  struct Observer {
    virtual void observe(const GraftValue& result, std::span<const GraftValue> lists) = 0;

   protected:
    ~Observer() = default;
  };

  /// Has the next `exchange` show all lists and dicts in one of its arguments; see GraftOutcome.
  /// The indices must rise.
  void watch(size_t index) { watched_.push_back(index); }

  /// As `call`, but keeps no result. The caller may have checked the arguments itself.
  void exchange(const Entry& entry, std::span<GraftValue> arguments, bool are_checked, Observer& observer);

  /// Makes arguments: see Heap, in particular `borrow`. They must go to the next call.
  Heap& heap() { return context_.heap(); }
  Context& context() { return context_; }
  const Program& program() const { return *program_; }

 private:
  /// Does the work of a call, and leaves the heap in order whether or not that throws.
  template <class Work>
  void finish(const Work& work, Observer* observer = nullptr);
  void end_call(Observer* observer);
  void run(Function function, GraftValue* arguments);
  void check_arguments(const Entry& entry, std::span<GraftValue> arguments);
  void collect();

  std::shared_ptr<const Program> program_;
  Context context_;
  GraftValue result_{};
  std::vector<GraftValue> lists_;
  std::vector<size_t> watched_;
  std::vector<std::pair<int64_t, int64_t>> symbols_;
  static constexpr size_t k_bytes_of_slack = size_t{64} << 10;
  size_t collect_at_ = 0;  // in bytes
};

}  // namespace graft::host
