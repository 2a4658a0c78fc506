// Loads and stores. Lanes that lie in a row take one test and plain vector instructions. The general path has no
// branches: lanes that must not touch their address are pointed at zeros, or at a sink.
#include "compiler/backends/host/jit/emitter.h"

namespace tachylite::host {
namespace {

constexpr llvm::Align kUnaligned;

}  // namespace

llvm::Value* Emitter::pointer_at(Value* base, Value* offset, uint64_t displacement) {
  Value* pointer = b_.CreateIntToPtr(base, b_.getPtrTy());
  if (offset != nullptr) pointer = b_.CreatePtrAdd(pointer, b_.CreateZExt(offset, b_.getInt64Ty()));
  return b_.CreatePtrAdd(pointer, b_.getInt64(displacement));
}

llvm::Value* Emitter::stand_in(const Access& access) {
  return b_.CreateAdd(access.memory, b_.getInt64(access.is_load() ? 0 : kZerosBytes));
}

llvm::Value* Emitter::offsets_of(const Access& access) {
  return access.offset->getType()->isVectorTy() ? access.offset : offsets_from(access.offset, access.address.stride);
}

llvm::Value* Emitter::offsets_from(Value* first, uint32_t stride) {
  llvm::SmallVector<uint32_t, 8> steps;
  for (unsigned lane = 0; lane < lanes_; ++lane) steps.push_back(lane * stride);
  return b_.CreateAdd(spread(first), llvm::ConstantDataVector::get(b_.getContext(), steps));
}

/// The lanes that are active and in bounds; null if all are.
llvm::Value* Emitter::valid_lanes(const Access& access) {
  if (access.size == nullptr) return access.mask;
  // Saturating makes the limit 0, which nothing is below, for a buffer smaller than one access.
  Value* slack = llvm::ConstantInt::get(access.size->getType(), access.bytes - 1);
  Value* limit = spread(b_.CreateBinaryIntrinsic(llvm::Intrinsic::usub_sat, access.size, slack));
  Value* inside = b_.CreateICmpULT(offsets_of(access), limit);
  return access.mask != nullptr ? b_.CreateAnd(inside, access.mask) : inside;
}

llvm::Value* Emitter::lane_addresses(const Access& access, Value* valid) {
  Value* base = b_.CreateAdd(access.base, llvm::ConstantInt::get(access.base->getType(), access.displacement));
  Value* offsets = b_.CreateZExt(offsets_of(access), vector_of(b_.getInt64Ty()));
  Value* addresses = b_.CreateAdd(spread(base), offsets);
  return valid != nullptr ? b_.CreateSelect(valid, addresses, spread(stand_in(access))) : addresses;
}

Emitter::Values Emitter::lane_pointers(const Access& access, Value* valid) {
  Values pointers;
  if (!access.has_scalar_base() || (valid != nullptr && !access.is_load())) {
    Value* addresses = lane_addresses(access, valid);
    for (unsigned lane = 0; lane < lanes_; ++lane) {
      pointers.push_back(b_.CreateIntToPtr(b_.CreateExtractElement(addresses, lane), b_.getPtrTy()));
    }
    return pointers;
  }
  // Loads can stay with 32-bit offsets: an invalid lane reads the start of the buffer, if there is one.
  Value* base = b_.CreateAdd(access.base, b_.getInt64(access.displacement));
  Value* offsets = offsets_of(access);
  if (valid != nullptr) {
    offsets = b_.CreateSelect(valid, offsets, llvm::Constant::getNullValue(offsets->getType()));
    Value* has_start = access.address.may_be_idle ? any(valid)
                       : access.size != nullptr   ? b_.CreateICmpUGE(access.size, b_.getInt32(access.bytes))
                                                  : b_.getTrue();
    base = b_.CreateSelect(has_start, base, stand_in(access));
  }
  for (unsigned lane = 0; lane < lanes_; ++lane) {
    pointers.push_back(pointer_at(base, b_.CreateExtractElement(offsets, lane), 0));
  }
  return pointers;
}

/// Transposes the 4x4 matrix in each half of four registers of eight floats.
Emitter::Values Emitter::transpose(const Values& rows) {
  constexpr int kLowSingles[] = {0, 8, 1, 9, 4, 12, 5, 13};
  constexpr int kHighSingles[] = {2, 10, 3, 11, 6, 14, 7, 15};
  constexpr int kLowPairs[] = {0, 1, 8, 9, 4, 5, 12, 13};
  constexpr int kHighPairs[] = {2, 3, 10, 11, 6, 7, 14, 15};
  Values columns;
  for (const llvm::ArrayRef<int> singles : {llvm::ArrayRef(kLowSingles), llvm::ArrayRef(kHighSingles)}) {
    Value* top = b_.CreateShuffleVector(rows[0], rows[1], singles);
    Value* bottom = b_.CreateShuffleVector(rows[2], rows[3], singles);
    columns.push_back(b_.CreateShuffleVector(top, bottom, kLowPairs));
    columns.push_back(b_.CreateShuffleVector(top, bottom, kHighPairs));
  }
  return columns;
}

Emitter::Values Emitter::load_lanes(const Access& access, const Values& pointers) {
  const bool coherent = access.address.coherent;
  llvm::Type* result_type = vector_of(access.element);
  Values results;
  if (lanes_ == 8 && access.scalar.bits == 32 && access.components > 2) {
    for (unsigned lane = 0; lane < 4; ++lane) {
      Value* low = b_.CreateAlignedLoad(vector_of(access.element, 4), pointers[lane], kUnaligned, coherent);
      Value* high = b_.CreateAlignedLoad(vector_of(access.element, 4), pointers[lane + 4], kUnaligned, coherent);
      results.push_back(b_.CreateShuffleVector(low, high, {0, 1, 2, 3, 4, 5, 6, 7}));
    }
    results = transpose(results);
    results.resize(access.components);
    return results;
  }
  if (lanes_ == 8 && access.scalar.bits == 32 && access.components == 2) {
    // Pairs are placed so that the two shuffles that part them stay within 128-bit halves.
    std::array<Value*, 2> pairs{};
    pairs.fill(llvm::PoisonValue::get(vector_of(b_.getDoubleTy(), 4)));
    for (unsigned lane = 0; lane < lanes_; ++lane) {
      Value* pair = b_.CreateAlignedLoad(b_.getDoubleTy(), pointers[lane], kUnaligned, coherent);
      pairs[lane / 2 % 2] = b_.CreateInsertElement(pairs[lane / 2 % 2], pair, lane / 4 * 2 + lane % 2);
    }
    for (Value*& pair : pairs) pair = b_.CreateBitCast(pair, result_type);
    return {b_.CreateShuffleVector(pairs[0], pairs[1], {0, 2, 8, 10, 4, 6, 12, 14}),
            b_.CreateShuffleVector(pairs[0], pairs[1], {1, 3, 9, 11, 5, 7, 13, 15})};
  }
  for (unsigned component = 0; component < access.components; ++component) {
    Value* result = llvm::PoisonValue::get(result_type);
    for (unsigned lane = 0; lane < lanes_; ++lane) {
      Value* pointer = b_.CreateConstGEP1_32(access.element, pointers[lane], component);
      result =
          b_.CreateInsertElement(result, b_.CreateAlignedLoad(access.element, pointer, kUnaligned, coherent), lane);
    }
    results.push_back(result);
  }
  return results;
}

void Emitter::store_lanes(const Access& access, const Values& pointers) {
  const bool coherent = access.address.coherent;
  if (lanes_ == 8 && access.scalar.bits == 32 && access.components > 1) {
    Values rows = access.sources;
    rows.resize(4, rows.back());
    const Values columns = transpose(rows);
    for (unsigned lane = 0; lane < lanes_; ++lane) {
      llvm::SmallVector<int, 4> half;
      for (unsigned component = 0; component < access.components; ++component) half.push_back(lane / 4 * 4 + component);
      b_.CreateAlignedStore(b_.CreateShuffleVector(columns[lane % 4], half), pointers[lane], kUnaligned, coherent);
    }
    return;
  }
  for (unsigned lane = 0; lane < lanes_; ++lane) {
    for (unsigned component = 0; component < access.components; ++component) {
      Value* pointer = b_.CreateConstGEP1_32(access.element, pointers[lane], component);
      b_.CreateAlignedStore(b_.CreateExtractElement(access.sources[component], lane), pointer, kUnaligned, coherent);
    }
  }
}

Emitter::Values Emitter::access_scattered(const Access& access) {
  Value* valid = valid_lanes(access);
  const Values pointers = lane_pointers(access, valid);
  if (!access.is_load()) {
    store_lanes(access, pointers);
    return {};
  }
  Values results = load_lanes(access, pointers);
  for (Value*& result : results) {
    if (access.size != nullptr)
      result = b_.CreateSelect(valid, result, llvm::Constant::getNullValue(result->getType()));
  }
  return results;
}

/// A routine that does `access_scattered` for any access of this form, and takes its operands in their order here.
llvm::Function* Emitter::scattered_routine(const Access& access, llvm::ArrayRef<Value*> operands) {
  const Address& address = access.address;
  llvm::SmallVector<llvm::Type*, 10> parameters;
  for (const Value* operand : operands) parameters.push_back(operand->getType());
  const llvm::SmallVector<llvm::Type*, 4> results(access.is_load() ? access.components : 0, vector_of(access.element));
  auto* type = llvm::FunctionType::get(llvm::StructType::get(b_.getContext(), results), parameters, false);
  llvm::Function*& routine = routines_[{type, address.stride, access.size != nullptr, access.mask != nullptr,
                                        address.coherent, address.may_be_idle}];
  if (routine != nullptr) return routine;

  routine = llvm::Function::Create(type, llvm::Function::InternalLinkage, "scattered", function_.getParent());
  routine->setCallingConv(llvm::CallingConv::PreserveAll);
  routine->addFnAttr(llvm::Attribute::NoUnwind);
  const llvm::IRBuilder<>::InsertPointGuard guard(b_);
  b_.SetInsertPoint(llvm::BasicBlock::Create(b_.getContext(), "", routine));
  Access inner = access;
  llvm::Argument* argument = routine->arg_begin();
  inner.displacement = 0;
  inner.memory = argument++;
  inner.base = argument++;
  inner.offset = argument++;
  if (access.size != nullptr) inner.size = argument++;
  if (access.mask != nullptr) inner.mask = to_condition(argument++);
  for (Value*& source : inner.sources) source = argument++;
  Values loaded = access_scattered(inner);
  b_.CreateAggregateRet(loaded.data(), loaded.size());
  return routine;
}

// Written out at each access, slow paths would be most of the code and of LLVM's time. The routine keeps the caller's
// registers, so the fast path pays nothing for the call.
Emitter::Values Emitter::call_scattered(const Access& access) {
  Values operands = {access.memory, b_.CreateAdd(access.base, b_.getInt64(access.displacement)), access.offset};
  if (access.size != nullptr) operands.push_back(access.size);
  if (access.mask != nullptr) operands.push_back(get(access.address.mask));
  operands.append(access.sources);
  llvm::CallInst* call = b_.CreateCall(scattered_routine(access, operands), operands);
  call->setCallingConv(llvm::CallingConv::PreserveAll);
  Values results;
  for (unsigned index = 0; index < call->getType()->getStructNumElements(); ++index)
    results.push_back(b_.CreateExtractValue(call, index));
  return results;
}

/// For lanes a fixed stride apart from offset `first`, all of whose addresses are valid.
Emitter::Values Emitter::access_in_a_row(const Access& access, Value* first) {
  const Address& address = access.address;
  const uint32_t stride = address.likely_stride.value_or(address.stride);
  Value* start = pointer_at(access.base, first, access.displacement);
  if (access.components == 1 && stride == access.bytes) {
    llvm::Type* type = type_of(access.scalar, true);
    if (access.is_load()) return {b_.CreateAlignedLoad(type, start, kUnaligned, address.coherent)};
    Value* stored = access.sources[0];
    if (address.exclusive && access.mask != nullptr) {
      stored = b_.CreateSelect(access.mask, stored, b_.CreateAlignedLoad(type, start, kUnaligned));
    }
    b_.CreateAlignedStore(stored, start, kUnaligned, address.coherent);
    return {};
  }
  Values pointers;
  for (uint64_t lane = 0; lane < lanes_; ++lane) pointers.push_back(b_.CreatePtrAdd(start, b_.getInt64(lane * stride)));
  if (access.is_load()) return load_lanes(access, pointers);
  store_lanes(access, pointers);
  return {};
}

/// When `access_in_a_row` may be used; null if always.
llvm::Value* Emitter::fast_path_condition(const Access& access, Value* first) {
  const Address& address = access.address;
  const uint32_t stride = address.likely_stride.value_or(address.stride);
  Values conditions;
  if (address.likely_stride) conditions.push_back(all(b_.CreateICmpEQ(access.offset, offsets_from(first, stride))));
  if (access.size != nullptr) {
    const uint64_t span = uint64_t{stride} * (lanes_ - 1) + access.bytes;
    Value* last_start = b_.CreateSub(b_.CreateZExt(access.size, b_.getInt64Ty()), b_.getInt64(span));
    conditions.push_back(b_.CreateICmpSLE(b_.CreateZExt(first, b_.getInt64Ty()), last_start));
  }
  const bool blends = address.exclusive && access.components == 1 && stride == access.bytes;
  if (access.mask != nullptr && !blends) {
    const bool bounds_suffice = access.is_load() && access.size != nullptr;
    if (!bounds_suffice || address.may_be_idle)
      conditions.push_back(bounds_suffice ? any(access.mask) : all(access.mask));
  }
  return conditions.empty() ? nullptr : b_.CreateAnd(conditions);
}

void Emitter::emit_vector_access(const Access& access) {
  const bool is_scattered = access.offset->getType()->isVectorTy();
  const bool is_worth_a_test = access.address.likely_stride == access.bytes || access.address.likely_stride == 0u;
  Values results;
  if (!access.has_scalar_base() || (is_scattered && !is_worth_a_test)) {
    results = access_scattered(access);
  } else {
    Value* first = is_scattered ? b_.CreateExtractElement(access.offset, uint64_t{0}) : access.offset;
    Value* condition = fast_path_condition(access, first);
    if (condition == nullptr) {
      results = access_in_a_row(access, first);
    } else {
      const std::array<llvm::BasicBlock*, 3> blocks = {new_block(), new_block(), new_block()};
      const auto [fast, slow, merge] = blocks;
      branch(condition, fast, slow);
      b_.SetInsertPoint(fast);
      const Values from_fast = access_in_a_row(access, first);
      b_.CreateBr(merge);
      b_.SetInsertPoint(slow);
      const Values from_slow = call_scattered(access);
      b_.CreateBr(merge);
      b_.SetInsertPoint(merge);
      for (size_t component = 0; component < from_fast.size(); ++component) {
        llvm::PHINode* result = b_.CreatePHI(from_fast[component]->getType(), 2);
        result->addIncoming(from_fast[component], fast);
        result->addIncoming(from_slow[component], slow);
        results.push_back(result);
      }
    }
  }
  for (size_t component = 0; component < results.size(); ++component)
    set(access.step.results[component], results[component]);
}

void Emitter::emit_scalar_access(const Access& access) {
  Value* pointer = pointer_at(access.base, access.offset, access.displacement);
  Values conditions;
  if (access.mask != nullptr) conditions.push_back(any(access.mask));
  if (access.size != nullptr) {
    Value* end = b_.CreateAdd(b_.CreateZExt(access.offset, b_.getInt64Ty()), b_.getInt64(access.bytes));
    conditions.push_back(b_.CreateICmpULE(end, b_.CreateZExt(access.size, b_.getInt64Ty())));
  }
  if (!conditions.empty()) {
    Value* otherwise = pointer_at(stand_in(access), nullptr, 0);
    pointer = b_.CreateSelect(b_.CreateAnd(conditions), pointer, otherwise);
  }
  for (unsigned component = 0; component < access.components; ++component) {
    Value* part = b_.CreateConstGEP1_32(access.element, pointer, component);
    if (access.is_load()) {
      set(access.step.results[component],
          b_.CreateAlignedLoad(access.element, part, kUnaligned, access.address.coherent));
    } else {
      b_.CreateAlignedStore(access.sources[component], part, kUnaligned, access.address.coherent);
    }
  }
}

void Emitter::emit_access(const Step& step) {
  const Address& address = step.address;
  const Register& data = kernel_[step.data()[0]];
  Access access{.step = step,
                .address = address,
                .scalar = data.type,
                .element = type_of(data.type, false),
                .components = step.component_count(),
                .bytes = uint64_t{data.type.bytes()} * step.component_count(),
                .displacement = address.displacement,
                .memory = get(Reg::memory),
                .base = get(address.base),
                .offset = get(address.offset),
                .size = get(address.size),
                .mask = address.mask != Reg::none ? to_condition(get(address.mask)) : nullptr};
  for (const Reg source : step.sources) {
    if (source != Reg::none) access.sources.push_back(get(source));
  }
  if (step.opcode == Opcode::atomic) return set(step.results[0], emit_atomic(access));
  return data.is_vector ? emit_vector_access(access) : emit_scalar_access(access);
}

}  // namespace tachylite::host
