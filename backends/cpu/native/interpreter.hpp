// Runs the routines that are split: it calls their parts, and interprets the cold blocks between them.
#pragma once

#include <span>

#include "frame.hpp"
#include "image.hpp"
#include "plan.hpp"

namespace graft::native {

/// Any number of threads may run it. It is called from generated code, so nothing that runs it throws.
class Interpreter {
 public:
  /// Adds the nodes that it needs to the table of links.
  Interpreter(const Plan& plan, const Image& image, Nodes& links);

  /// Runs any routine that the application or a split routine calls. It takes over the arguments.
  bool call(Frame* frame, size_t routine, GraftValue* arguments, GraftValue* result) const;

  /// Goes on at a block of a split routine, with the values in the given registers.
  bool resume(Frame* frame, size_t routine, size_t block, std::span<const uint32_t> numbers, const GraftValue* values,
              GraftValue* result) const;

  /// What it takes of the stack, without recursion.
  size_t stack_bytes() const { return stack_bytes_; }

 private:
  enum class Opcode : uint8_t { Launch, Move, Share, Release, Call, Switch, Return };

  /// A register, or with k_constant set, the link of a constant.
  using Operand = uint32_t;
  static constexpr Operand k_constant = 1U << 31;

  struct Step {
    Opcode opcode;
    uint32_t target;
    /// The step's own link, where it can fail.
    uint32_t link;
    uint32_t callee;
    std::vector<Operand> operands;
  };

  struct Block {
    /// If there is one, it runs in place of the steps.
    PartFunction part = nullptr;
    std::vector<Step> steps;
    std::vector<size_t> successors;
  };

  struct Code {
    /// Of the head, if native code runs the routine's start.
    EntryPoint entry_point = nullptr;
    std::vector<Block> blocks;
    std::vector<uint32_t> parameters;
    uint32_t register_count = 0;
    /// The registers, and after them room for the operands of any step.
    size_t frame_size = 0;
  };

  class Loader;

  /// Returns what a PartFunction does.
  int32_t interpret(Frame* frame, const Block& block, GraftValue* registers, GraftValue* operands) const;

  std::vector<Code> routines_;
  size_t stack_bytes_ = 0;
};

}  // namespace graft::native
