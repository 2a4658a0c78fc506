// Atomics, lane by lane in order. Shared memory belongs to one thread, so its atomics need no lock.
#include "compiler/backends/host/atomics.h"
#include "compiler/backends/host/jit/emitter.h"

namespace tachylite::host {
namespace {

using ir::Atomic;
using Rmw = llvm::AtomicRMWInst;

constexpr auto kOrder = llvm::AtomicOrdering::AcquireRelease;

std::optional<Rmw::BinOp> native_update(Atomic atomic) {
  switch (atomic) {
    case Atomic::iadd: return Rmw::Add;
    case Atomic::umin: return Rmw::UMin;
    case Atomic::umax: return Rmw::UMax;
    case Atomic::imin: return Rmw::Min;
    case Atomic::imax: return Rmw::Max;
    case Atomic::iand: return Rmw::And;
    case Atomic::ior: return Rmw::Or;
    case Atomic::ixor: return Rmw::Xor;
    case Atomic::exchange: return Rmw::Xchg;
    default: return std::nullopt;
  }
}

}  // namespace

llvm::Value* Emitter::update_lane(const Access& access, Value* pointer, Value* operand, Value* comparator) {
  const auto atomic = static_cast<Atomic>(access.step.immediate);
  llvm::Type* word = b_.getIntNTy(access.scalar.bits);
  const llvm::Align align(access.bytes);
  const auto updated = [&](Value* old) {
    const std::optional<ir::Op> op = combining_op(atomic);
    Value* combined = op ? arithmetic(*op, access.scalar, access.scalar, operand, old, nullptr) : operand;
    return replaces_nan(atomic) ? b_.CreateSelect(b_.CreateFCmpORD(old, old), combined, operand) : combined;
  };
  if (comparator != nullptr) comparator = b_.CreateBitCast(comparator, word);

  if (access.address.exclusive) {
    Value* old = b_.CreateAlignedLoad(access.element, pointer, llvm::Align());
    Value* stored = updated(old);
    if (comparator != nullptr)
      stored = b_.CreateSelect(b_.CreateICmpEQ(b_.CreateBitCast(old, word), comparator), stored, old);
    b_.CreateAlignedStore(stored, pointer, llvm::Align());
    return old;
  }
  if (const std::optional<Rmw::BinOp> native = native_update(atomic)) {
    return b_.CreateAtomicRMW(*native, pointer, operand, align, kOrder);
  }
  const auto exchange = [&](Value* expected, Value* desired) {
    return b_.CreateAtomicCmpXchg(pointer, expected, b_.CreateBitCast(desired, word), align, kOrder,
                                  llvm::AtomicOrdering::Acquire);
  };
  if (comparator != nullptr)
    return b_.CreateBitCast(b_.CreateExtractValue(exchange(comparator, operand), 0), access.element);

  llvm::BasicBlock* attempt = new_block();
  llvm::BasicBlock* done = new_block();
  b_.CreateBr(attempt);
  b_.SetInsertPoint(attempt);
  Value* old_bits = b_.CreateAlignedLoad(word, pointer, align, true);
  Value* old = b_.CreateBitCast(old_bits, access.element);
  branch(b_.CreateExtractValue(exchange(old_bits, updated(old)), 1), done, attempt);
  b_.SetInsertPoint(done);
  return old;
}

/// Lanes that add to one counter make one update between them, and each takes the sum of those before it.
llvm::Value* Emitter::add_once(const Access& access, Value* valid) {
  Value* zeros = llvm::Constant::getNullValue(access.sources[0]->getType());
  Value* addends = valid != nullptr ? b_.CreateSelect(valid, access.sources[0], zeros) : access.sources[0];
  Value* sums = addends;
  for (unsigned distance = 1; distance < lanes_; distance *= 2) {
    llvm::SmallVector<int, 8> earlier;
    for (unsigned lane = 0; lane < lanes_; ++lane) earlier.push_back(lane >= distance ? lane - distance : lanes_);
    sums = b_.CreateAdd(sums, b_.CreateShuffleVector(sums, zeros, earlier));
  }
  Value* pointer = pointer_at(access.base, access.offset, access.displacement);
  if (valid != nullptr) {
    Value* sink = pointer_at(stand_in(access), nullptr, 0);
    pointer = b_.CreateSelect(any(valid), pointer, sink);
  }
  Value* old = spread(update_lane(access, pointer, b_.CreateExtractElement(sums, lanes_ - 1), nullptr));
  Value* results = b_.CreateAdd(old, b_.CreateSub(sums, addends));
  return valid != nullptr ? b_.CreateSelect(valid, results, zeros) : results;
}

llvm::Value* Emitter::emit_atomic(const Access& access) {
  Value* valid = valid_lanes(access);
  const bool has_one_address =
      access.has_scalar_base() && !access.offset->getType()->isVectorTy() && access.address.stride == 0;
  if (has_one_address && static_cast<Atomic>(access.step.immediate) == Atomic::iadd) return add_once(access, valid);

  Value* zeros = llvm::Constant::getNullValue(vector_of(access.element));
  const auto update = [&](Value* pointer, Value* lane) {
    Value* operand = b_.CreateExtractElement(access.sources[0], lane);
    return update_lane(access, pointer, operand,
                       access.sources.size() > 1 ? b_.CreateExtractElement(access.sources[1], lane) : nullptr);
  };
  if (access.address.exclusive) {
    const Values pointers = lane_pointers(access, valid);
    Value* results = zeros;
    for (unsigned lane = 0; lane < lanes_; ++lane) {
      results = b_.CreateInsertElement(results, update(pointers[lane], b_.getInt32(lane)), lane);
    }
    return results;
  }

  // A locked instruction costs more than the branch that skips an inactive lane.
  Value* addresses = lane_addresses(access, nullptr);
  Value* results = temporary(zeros->getType());
  b_.CreateStore(zeros, results);
  Value* all_lanes = valid != nullptr ? bits_of(valid) : llvm::Constant::getAllOnesValue(b_.getIntNTy(lanes_));
  llvm::BasicBlock* before = b_.GetInsertBlock();
  llvm::BasicBlock* each_lane = new_block();
  llvm::BasicBlock* done = new_block();
  b_.CreateCondBr(b_.CreateIsNotNull(all_lanes), each_lane, done);

  b_.SetInsertPoint(each_lane);
  llvm::PHINode* remaining = b_.CreatePHI(all_lanes->getType(), 2);
  remaining->addIncoming(all_lanes, before);
  Value* lane =
      b_.CreateZExt(b_.CreateBinaryIntrinsic(llvm::Intrinsic::cttz, remaining, b_.getTrue()), b_.getInt64Ty());
  Value* old = update(b_.CreateIntToPtr(b_.CreateExtractElement(addresses, lane), b_.getPtrTy()), lane);
  b_.CreateStore(old, b_.CreateGEP(access.element, results, lane));
  Value* rest = b_.CreateAnd(remaining, b_.CreateSub(remaining, llvm::ConstantInt::get(all_lanes->getType(), 1)));
  remaining->addIncoming(rest, b_.GetInsertBlock());
  b_.CreateCondBr(b_.CreateIsNotNull(rest), each_lane, done);
  b_.SetInsertPoint(done);
  return b_.CreateLoad(zeros->getType(), results);
}

}  // namespace tachylite::host
