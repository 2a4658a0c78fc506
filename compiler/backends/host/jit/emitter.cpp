#include "compiler/backends/host/jit/emitter.h"

#include <llvm/IR/IntrinsicsX86.h>
#include <llvm/IR/MDBuilder.h>
#include <llvm/IR/Module.h>

#include "base/error.h"

namespace tachylite::host {
namespace {

/// Selecting a block's instructions takes time in proportion to the square of their number.
constexpr size_t kMaxStepsInBlock = 1024;

llvm::Function& make_function(llvm::Module& module) {
  llvm::LLVMContext& context = module.getContext();
  auto* type = llvm::FunctionType::get(llvm::Type::getInt32Ty(context), {llvm::PointerType::get(context, 0)}, false);
  llvm::Function* function = llvm::Function::Create(type, llvm::Function::ExternalLinkage, kEntrySymbol, module);
  function->addFnAttr(llvm::Attribute::NoUnwind);
  // A large frame must meet the stack's guard page, not step over it.
  function->addFnAttr("probe-stack", "inline-asm");
  return *function;
}

/// The blocks that can be reached, each after one of its predecessors, and so after every block that dominates it.
std::vector<BlockId> emission_order(const VectorKernel& kernel) {
  std::vector<BlockId> order = {0};
  std::vector<bool> seen(kernel.blocks.size());
  for (size_t next = 0; next < order.size(); ++next) {
    for (const BlockId target : kernel.blocks[order[next]].back().targets) {
      if (!seen[target]) order.push_back(target);
      seen[target] = true;
    }
  }
  return order;
}

}  // namespace

Emitter::Emitter(const VectorKernel& kernel, const Cpu& cpu, llvm::Module& module)
    : kernel_(kernel),
      lanes_(kernel.lanes),
      has_avx_(cpu.has("avx")),
      has_avx2_(cpu.has("avx2")),
      function_(make_function(module)),
      b_(module.getContext()),
      registers_(kernel.registers.size()),
      blocks_(kernel.blocks.size()) {}

void Emitter::run() {
  const std::vector<BlockId> order = emission_order(kernel_);
  for (const BlockId block : order) blocks_[block] = new_block();
  b_.SetInsertPoint(blocks_.front());
  for (size_t index = 0; index < registers_.size(); ++index) {
    if (kernel_.registers[index].is_variable) registers_[index] = temporary(type_of(static_cast<Reg>(index)));
  }
  Value* call = function_.getArg(0);
  set(Reg::call, b_.CreatePtrToInt(call, b_.getInt64Ty()));
  set(Reg::memory, b_.CreateLoad(b_.getInt64Ty(), b_.CreateConstGEP1_64(b_.getInt8Ty(), call, offsetof(Call, memory))));
  for (const BlockId block : order) {
    b_.SetInsertPoint(blocks_[block]);
    size_t count = 0;
    for (const Step& step : kernel_.blocks[block]) {
      if (++count % kMaxStepsInBlock == 0) {
        llvm::BasicBlock* rest = new_block();
        b_.CreateBr(rest);
        b_.SetInsertPoint(rest);
      }
      emit(step);
    }
  }
}

llvm::Type* Emitter::vector_of(llvm::Type* element, unsigned count) const {
  return llvm::FixedVectorType::get(element, count != 0 ? count : lanes_);
}

llvm::Type* Emitter::type_of(ir::Type type, bool is_vector) {
  llvm::Type* element = b_.getIntNTy(type.is_bool() && is_vector ? 32 : type.bits);
  if (type.is_float())
    element = type.bits == 16 ? b_.getHalfTy() : type.bits == 32 ? b_.getFloatTy() : b_.getDoubleTy();
  return is_vector ? vector_of(element) : element;
}

llvm::Value* Emitter::make_constant(const Register& reg) {
  llvm::Type* element = type_of(reg.type, reg.is_vector)->getScalarType();
  llvm::Type* integer = b_.getIntNTy(element->getScalarSizeInBits());
  llvm::SmallVector<llvm::Constant*, 8> lanes;
  for (const uint64_t bits : reg.constant) {
    llvm::Constant* lane = reg.type.is_bool() && bits != 0 ? llvm::Constant::getAllOnesValue(integer)
                                                           : llvm::ConstantInt::get(integer, bits);
    lanes.push_back(llvm::ConstantExpr::getBitCast(lane, element));
  }
  return reg.is_vector ? llvm::ConstantVector::get(lanes) : lanes.front();
}

llvm::Value* Emitter::get(Reg reg) {
  if (reg == Reg::none) return nullptr;
  Value*& held = registers_[static_cast<size_t>(reg)];
  if (kernel_[reg].is_variable) return b_.CreateLoad(type_of(reg), held);
  if (held == nullptr && kernel_[reg].constant.empty()) fail("register {} is used unset", static_cast<size_t>(reg));
  if (held == nullptr) held = make_constant(kernel_[reg]);
  return held;
}

void Emitter::set(Reg reg, Value* value) {
  Value*& held = registers_[static_cast<size_t>(reg)];
  if (kernel_[reg].is_variable) {
    b_.CreateStore(value, held);
  } else {
    held = value;
  }
}

llvm::Value* Emitter::to_condition(Value* boolean) {
  if (!boolean->getType()->isVectorTy()) return boolean;
  return b_.CreateICmpSLT(boolean, llvm::Constant::getNullValue(boolean->getType()));
}

llvm::Value* Emitter::from_condition(Value* condition) {
  return condition->getType()->isVectorTy() ? b_.CreateSExt(condition, vector_of(b_.getInt32Ty())) : condition;
}

llvm::Value* Emitter::spread(Value* value) {
  return value->getType()->isVectorTy() ? value : b_.CreateVectorSplat(lanes_, value);
}

llvm::Value* Emitter::bits_of(Value* conditions) { return b_.CreateBitCast(conditions, b_.getIntNTy(lanes_)); }

llvm::Value* Emitter::all(Value* conditions) {
  return b_.CreateICmpEQ(bits_of(conditions), llvm::Constant::getAllOnesValue(b_.getIntNTy(lanes_)));
}

llvm::Value* Emitter::temporary(llvm::Type* type) {
  llvm::BasicBlock& entry = function_.getEntryBlock();
  return llvm::IRBuilder<>(&entry, entry.begin()).CreateAlloca(type);
}

llvm::BasicBlock* Emitter::new_block() { return llvm::BasicBlock::Create(b_.getContext(), "", &function_); }

void Emitter::branch(Value* condition, llvm::BasicBlock* usual, llvm::BasicBlock* rare) {
  b_.CreateCondBr(condition, usual, rare, llvm::MDBuilder(b_.getContext()).createLikelyBranchWeights());
}

bool Emitter::is_avx2_register(const Value* value) const {
  return has_avx2_ && lanes_ == 8 && value->getType()->isVectorTy() && value->getType()->getScalarSizeInBits() == 32;
}

llvm::Value* Emitter::shuffle(const Step& step) {
  Value* from = get(step.sources[0]);
  const std::vector<uint64_t>& fixed = kernel_[step.sources[1]].constant;
  if (!fixed.empty()) {
    llvm::SmallVector<int, 8> order;
    for (const uint64_t lane : fixed) order.push_back(static_cast<int>(lane % lanes_));
    return b_.CreateShuffleVector(from, order);
  }
  Value* lanes = get(step.sources[1]);
  if (is_avx2_register(from)) {
    Value* moved =
        b_.CreateIntrinsic(llvm::Intrinsic::x86_avx2_permd, {}, {b_.CreateBitCast(from, lanes->getType()), lanes});
    return b_.CreateBitCast(moved, from->getType());
  }
  lanes = b_.CreateAnd(lanes, lanes_ - 1);
  Value* moved = from;
  for (unsigned lane = 0; lane < lanes_; ++lane) {
    moved = b_.CreateInsertElement(moved, b_.CreateExtractElement(from, b_.CreateExtractElement(lanes, lane)), lane);
  }
  return moved;
}

/// SSE code runs slowly while the vector registers' upper halves are in use. LLVM is not left to clear them, as it
/// would also do so in the routines that must keep them.
void Emitter::leave_vector_code() {
  if (has_avx_) b_.CreateIntrinsic(llvm::Intrinsic::x86_avx_vzeroupper, {}, {});
}

void Emitter::emit(const Step& step) {
  const Reg result = step.results[0];
  const auto [first, second, third, unused] = step.sources;
  switch (step.opcode) {
    case Opcode::alu: {
      Value* a = get(first);
      Value* b = get(second);
      const ir::Type source = kernel_[step.sources[ir::typed_source(step.op)]].type;
      return set(result, arithmetic(step.op, source, kernel_[result].type, a, b, get(third)));
    }
    case Opcode::splat:
      return set(result, spread(b_.CreateSExtOrBitCast(get(first), type_of(result)->getScalarType())));
    case Opcode::lane: {
      Value* from = get(first);
      Value* lane = b_.CreateExtractElement(from, b_.CreateAnd(get(second), lanes_ - 1));
      return set(result, b_.CreateTruncOrBitCast(lane, type_of(result)));
    }
    case Opcode::shuffle: return set(result, shuffle(step));
    case Opcode::mask_bits: return set(result, b_.CreateZExt(bits_of(to_condition(get(first))), b_.getInt64Ty()));
    case Opcode::load:
    case Opcode::store:
    case Opcode::atomic: return emit_access(step);
    case Opcode::fence: b_.CreateFence(llvm::AtomicOrdering::AcquireRelease); return;
    case Opcode::call_unit: {
      Value* call = function_.getArg(0);
      Value* unit =
          b_.CreateLoad(b_.getPtrTy(), b_.CreateConstGEP1_64(b_.getInt8Ty(), call, offsetof(Call, call_unit)));
      auto* type = llvm::FunctionType::get(b_.getInt32Ty(),
                                           {b_.getPtrTy(), b_.getInt32Ty(), b_.getInt64Ty(), b_.getInt64Ty()}, false);
      leave_vector_code();
      return set(result, b_.CreateIsNotNull(
                             b_.CreateCall(type, unit, {call, b_.getInt32(step.immediate), get(first), get(second)})));
    }
    default: return emit_terminator(step);
  }
}

void Emitter::emit_terminator(const Step& step) {
  const auto target = [&](size_t index) { return blocks_[step.targets[index]]; };
  Value* chooser = get(step.sources[0]);
  if (step.opcode == Opcode::jump) {
    b_.CreateBr(target(0));
  } else if (step.opcode == Opcode::branch && step.immediate != 0) {
    branch(b_.CreateNot(chooser), target(1), target(0));
  } else if (step.opcode == Opcode::branch) {
    b_.CreateCondBr(chooser, target(0), target(1));
  } else if (step.opcode == Opcode::table) {
    llvm::SwitchInst* table = b_.CreateSwitch(chooser, target(0));
    for (uint32_t index = 1; index < step.targets.size(); ++index) table->addCase(b_.getInt32(index), target(index));
  } else {
    leave_vector_code();
    b_.CreateRet(b_.getInt32(step.immediate));
  }
}

}  // namespace tachylite::host
