// Control flow.
#include "tests/fuzz/generator.h"

#include <utility>

namespace tachylite::fuzz {
namespace {

using ir::Op;

constexpr size_t kMaxDepth = 6;

}  // namespace

Generator::Generator(uint64_t seed, uint32_t max_statements, uint32_t subgroup_size, ir::Shader& shader)
    : random_(seed), subgroup_size_(subgroup_size), shader_(shader), b_(*shader.add_function("main").body) {
  // Contraction would change results.
  b_.exact = true;
  budget_ = static_cast<int>(std::min(random_.among({2U, 4U, 6U, 10U, 16U, 24U, 40U}), max_statements));
  invocation_count_ = random_.among({1, 5, 8, 13, 16, 24, 32, 32, 43, 64, 64});
  has_barriers_ = random_.one_in(2);
  if (has_barriers_ || !random_.one_in(3)) shader.info.invocation_count = invocation_count_;
  // With few types and operations, values meet each other often enough for the optimiser's rules to match.
  scalars_ = {ir::kU32, ir::kBool};
  for (uint32_t count = random_.below(4); count > 0; --count) {
    scalars_.push_back(random_.among({ir::kU32, ir::kF32, ir::kF32, ir::kU8, ir::kU16, ir::kU64, ir::kF16, ir::kF64}));
  }
  for (uint32_t count = 12; count > 0; --count)
    favourites_.push_back(static_cast<Op>(random_.below(static_cast<size_t>(Op::const_))));
}

uint32_t Generator::generate() {
  frames_ = {{.convergent = has_barriers_}};
  lay_out_memory();
  while (budget_ > 0) statement();
  if (has_barriers_) exchange();
  jump_to(frames_.front(), false);
  return invocation_count_;
}

std::vector<Generator::Slot> Generator::any_slots(bool convergent) {
  std::vector<Slot> slots(random_.below(3));
  for (Slot& slot : slots) slot = {any_type(), convergent ? any_lanes() : Lanes::any};
  return slots;
}

void Generator::statements() {
  for (uint32_t count = random_.below(5); count > 0 && budget_ > 0; --count) statement();
}

void Generator::statement() {
  --budget_;
  const uint32_t choice = random_.below(20);
  if (choice < 6 && frames_.size() < kMaxDepth) return construct();
  if (choice < 9) return use_own_memory();
  if (choice < 11) return use_variable();
  if (choice < 13) return observe(subgroup_operation());
  if (choice == 13) return count();
  if (choice == 14 && !in_callee_) return call();
  if (choice < 17 && frames_.back().convergent) return exchange();
  const ir::Type type = any_type();
  observe(value(type, any_lanes(), 4));
}

void Generator::construct() {
  const Op op = random_.among({Op::if_, Op::if_, Op::if_, Op::block, Op::loop, Op::loop});
  Frame frame{.convergent = frames_.back().convergent && !random_.one_in(3)};
  frame.results = any_slots(frame.convergent);
  ir::Values operands;
  if (op == Op::if_) operands = {condition(frame.convergent ? Lanes::uniform : any_lanes())};
  if (op == Op::loop) {
    frame.parameters = any_slots(frame.convergent);
    frame.step = random_.among({1, 1, 1, 2});
    operands = values(frame.parameters);
    const bool starts_apart = !frame.convergent && random_.one_in(6);
    operands.insert(operands.begin(), starts_apart ? b_.iand(b_.invocation_index(), 3) : b_.u32(random_.below(2)));
  }
  ir::Instruction& made = b_.instruction(op, operands);
  frame.construct = &made;
  for (const Slot& slot : frame.results) made.add_result(slot.type);
  frames_.push_back(frame);
  for (ir::Region* region : made.regions()) fill(*region);
  frames_.pop_back();
  b_.move_to(*made.region());
  for (ir::Value* result : made.results()) {
    keep(result, frame.results[result->position()].lanes);
    if (!random_.one_in(4)) observe(result);
  }
}

void Generator::fill(ir::Region& region) {
  const size_t outer_count = known_.size();
  const Frame frame = frames_.back();
  const bool is_loop = frame.construct->op() == Op::loop;
  b_.move_to(region);
  if (is_loop) {
    // Outside convergent code, "uniform" is only a likelihood.
    keep(region.add_parameter(ir::kU32), Lanes::uniform);
    for (const Slot& slot : frame.parameters) keep(region.add_parameter(slot.type), slot.lanes);
    loop_test();
  }
  statements();
  if (random_.one_in(is_loop ? 12 : 4)) {
    jump_out();
  } else {
    jump_to(frame, is_loop);
  }
  known_.resize(outer_count);
}

/// Every round passes it and every continue adds to the counter, so every loop ends.
void Generator::loop_test() {
  const Frame frame = frames_.back();
  const Lanes lanes = frame.convergent ? Lanes::uniform : any_lanes();
  ir::Value* limit = random_.one_in(2) ? b_.u32(random_.below(5)) : b_.iand(value(ir::kU32, lanes), 3);
  ir::Value* counter = frame.construct->body().parameters().front();
  const ir::Values results = values(frame.results);
  if (random_.one_in(2)) return b_.exit_if(b_.ule(limit, counter), *frame.construct, results);
  b_.if_then(b_.ilt(counter, limit), [] {}, [&] { b_.exit(*frame.construct, results); });
}

void Generator::jump_to(const Frame& frame, bool continues) {
  ir::Values arguments = values(continues ? frame.parameters : frame.results);
  if (frame.construct == nullptr) {
    if (!in_callee_) store_hash();
    return b_.return_(arguments);
  }
  if (!continues) return b_.exit(*frame.construct, arguments);
  arguments.insert(arguments.begin(), b_.iadd(frame.construct->body().parameters().front(), frame.step));
  b_.continue_(*frame.construct, arguments);
}

void Generator::jump_out() {
  size_t target = frames_.size() - 1;
  while (target > 0 && frames_[target - 1].convergent == frames_.back().convergent && !random_.one_in(3)) --target;
  const Frame frame = frames_[target];
  jump_to(frame, frame.construct != nullptr && frame.construct->op() == Op::loop && random_.one_in(2));
}

ir::Function& Generator::add_callee() {
  ir::Function& function = shader_.add_function("callee");
  ir::Region& caller = b_.region();
  std::vector<Known> outer_known = std::exchange(known_, {});
  std::vector<Frame> outer_frames = std::exchange(frames_, {{.results = any_slots(false)}});
  in_callee_ = true;
  b_.move_to(*function.body);
  for (const Slot& slot : frames_.front().results) function.result_types.push_back(slot.type);
  for (const Slot& slot : any_slots(false)) keep(function.body->add_parameter(slot.type));
  statements();
  jump_to(frames_.front(), false);
  in_callee_ = false;
  b_.move_to(caller);
  known_ = std::move(outer_known);
  frames_ = std::move(outer_frames);
  return function;
}

void Generator::call() {
  if (callees_.empty() || random_.one_in(2)) callees_.push_back(&add_callee());
  ir::Function* callee = random_.among(callees_);
  ir::Values arguments;
  for (const ir::Value* parameter : callee->body->parameters()) arguments.push_back(value(parameter->type()));
  ir::Instruction& made = b_.instruction(Op::call, arguments);
  made.callee = callee;
  for (const ir::Type type : callee->result_types) observe(keep(made.add_result(type)));
}

Program generate_program(uint64_t seed, uint32_t max_statements, uint32_t subgroup_size) {
  Program program{std::make_unique<ir::Shader>()};
  program.invocation_count = Generator(seed, max_statements, subgroup_size, *program.shader).generate();
  return program;
}

}  // namespace tachylite::fuzz
