// Inlines from the entry point down, so that each instruction of the result is copied once.
#include <algorithm>

#include "base/error.h"
#include "compiler/ir/clone.h"
#include "compiler/ir/rewrite.h"
#include "compiler/passes/limits.h"
#include "compiler/passes/passes.h"

namespace tachylite::passes {
namespace {

using ir::Op;

/// A function's size, once the calls that are no longer listed have been inlined.
struct Measure {
  struct Call {
    const ir::Function* callee;
    uint32_t nesting;
  };

  uint64_t instructions = 0;
  uint32_t nesting = 0;
  std::vector<Call> calls;
};

void measure(const ir::Region& region, uint32_t nesting, Measure& total) {
  total.nesting = std::max(total.nesting, nesting);
  for (const ir::Instruction& instruction : region) {
    ++total.instructions;
    if (instruction.op() == Op::call) total.calls.push_back({instruction.callee, nesting});
    const bool is_final = nesting == 0 && instruction.next() == nullptr;
    if ((instruction.op() == Op::return_) != is_final) fail("inline_functions needs lower_returns to have run");
    for (const ir::Region* inner : instruction.regions()) measure(*inner, nesting + 1, total);
  }
}

/// Refuses recursion, and what would grow too large, before anything is copied.
void check_call_graph(const ir::Function& entry) {
  std::unordered_map<const ir::Function*, Measure> measures;
  std::vector<const ir::Function*> stack = {&entry};
  measure(*entry.body, 0, measures[&entry]);
  while (!stack.empty()) {
    Measure& caller = measures[stack.back()];
    if (caller.instructions > kMaxInstructions) {
      fail("the shader has more than {} instructions once its functions are inlined", kMaxInstructions);
    }
    if (caller.nesting > kMaxNesting) {
      fail("the shader's control flow nests more than {} deep once its functions are inlined", kMaxNesting);
    }
    if (caller.calls.empty()) {
      stack.pop_back();
      continue;
    }
    const auto [callee, nesting] = caller.calls.back();
    const auto [found, is_new] = measures.try_emplace(callee);
    if (is_new) {
      measure(*callee->body, 0, found->second);
      stack.push_back(callee);
      continue;
    }
    if (!found->second.calls.empty()) fail("the function '{}' calls itself, which a shader may not", callee->name);
    caller.instructions += found->second.instructions;
    caller.nesting = std::max(caller.nesting, nesting + found->second.nesting);
    caller.calls.pop_back();
  }
}

void find_calls(ir::Instruction& instruction, std::vector<ir::Instruction*>& calls) {
  if (instruction.op() == Op::call) calls.push_back(&instruction);
  for (const ir::Region* inner : instruction.regions()) {
    for (ir::Instruction& nested : *inner) find_calls(nested, calls);
  }
}

void inline_call(ir::Instruction& call, std::vector<ir::Instruction*>& calls) {
  const ir::Region& body = *call.callee->body;
  ir::Cloner cloner;
  for (const ir::Value* parameter : body.parameters()) cloner.values[parameter] = call.operand(parameter->position());
  ir::Builder b = ir::Builder::before(call);
  for (const ir::Instruction& instruction : body) {
    if (&instruction != body.last()) find_calls(cloner.copy(b, instruction), calls);
  }
  for (ir::Value* result : call.results()) result->replace_uses_with(cloner[body.last()->operand(result->position())]);
  call.remove();
}

}  // namespace

bool inline_functions(ir::Shader& shader) {
  check_call_graph(shader.entry());
  if (shader.functions.size() == 1) return false;
  std::vector<ir::Instruction*> calls;
  for (ir::Instruction& instruction : *shader.entry().body) find_calls(instruction, calls);
  while (!calls.empty()) {
    ir::Instruction& call = *calls.back();
    calls.pop_back();
    inline_call(call, calls);
  }
  shader.functions.resize(1);
  return true;
}

}  // namespace tachylite::passes
