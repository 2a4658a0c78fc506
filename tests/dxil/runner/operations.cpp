// The dx.op operations of compute shaders, from DXIL.rst. The numbers are not taken from the back end's table, so that
// a wrong one there shows.
#include <algorithm>
#include <bit>
#include <cmath>
#include <cstdio>
#include <cstdlib>
#include <cstring>

#include "base/bits.h"
#include "compiler/ir/alu.h"
#include "tests/dxil/runner/workgroup.h"

namespace tachylite::test {
namespace {

// clang-format off
enum Opcode : uint8_t {
  kFAbs = 6, kCos = 12, kSin = 13, kExp = 21, kLog = 23, kSqrt = 24, kRoundNe = 26, kRoundNi = 27, kRoundPi = 28,
  kRoundZ = 29, kBfrev = 30, kCountbits = 31, kFirstbitLo = 32, kFirstbitHi = 33, kFMax = 35, kFMin = 36, kIMax = 37,
  kIMin = 38, kUMax = 39, kUMin = 40, kFMad = 46, kFma = 47, kCreateHandle = 57, kCBufferLoadLegacy = 59,
  kBufferLoad = 68, kBufferStore = 69, kGetDimensions = 72, kAtomicBinOp = 78, kAtomicCompareExchange = 79,
  kBarrier = 80, kThreadId = 93, kGroupId = 94, kThreadIdInGroup = 95, kFlattenedThreadIdInGroup = 96,
  kMakeDouble = 101, kSplitDouble = 102, kWaveGetLaneIndex = 111, kWaveGetLaneCount = 112, kWaveAnyTrue = 113,
  kWaveAllTrue = 114, kWaveActiveBallot = 116, kWaveReadLaneAt = 117, kWaveReadLaneFirst = 118, kWaveActiveOp = 119,
  kWaveActiveBit = 120, kWavePrefixOp = 121, kQuadReadLaneAt = 122, kQuadOp = 123, kLegacyF32ToF16 = 130,
  kLegacyF16ToF32 = 131, kRawBufferLoad = 139, kRawBufferStore = 140,
};
// clang-format on

[[noreturn]] void stop(const char* message, uint64_t number) {
  std::fprintf(stderr, "%s %s\n", message, std::to_string(number).c_str());
  std::_Exit(EXIT_FAILURE);
}

double real(const Call& call, uint64_t bits) { return ir::float_from_bits(bits, ir::float_type(call.bits)); }
uint64_t bits_of(const Call& call, double number) { return ir::float_to_bits(number, ir::float_type(call.bits)); }

uint64_t extreme(const Call& call, bool is_signed, bool wants_least, uint64_t x, uint64_t y) {
  if (call.is_float) {
    return bits_of(call,
                   wants_least ? std::fmin(real(call, x), real(call, y)) : std::fmax(real(call, x), real(call, y)));
  }
  const bool is_less = is_signed ? sign_extend(x, call.bits) < sign_extend(y, call.bits) : x < y;
  return is_less == wants_least ? x : y;
}

double float_function(const Call& call) {
  const auto source = [&](size_t index) { return real(call, call.arguments[index]); };
  const double x = source(0);
  switch (call.opcode) {
    case kFAbs: return std::fabs(x);
    case kCos: return std::cos(x);
    case kSin: return std::sin(x);
    case kExp: return std::exp2(x);
    case kLog: return std::log2(x);
    case kSqrt: return std::sqrt(x);
    case kRoundNe: return std::nearbyint(x);
    case kRoundNi: return std::floor(x);
    case kRoundPi: return std::ceil(x);
    case kRoundZ: return std::trunc(x);
    case kFma: return std::fma(x, source(1), source(2));
    // It may be fused or not. The host device's is.
    case kFMad: return std::fma(static_cast<float>(x), static_cast<float>(source(1)), static_cast<float>(source(2)));
    default: stop("there is no operation", call.opcode);
  }
}

uint64_t scalar_function(const Call& call) {
  const uint64_t x = call.arguments[0];
  const uint64_t y = call.arguments[1];
  const auto word = static_cast<uint32_t>(x);
  const Workgroup& group = Workgroup::current();
  switch (call.opcode) {
    case kBfrev: {
      uint64_t reversed = 0;
      for (unsigned bit = 0; bit < call.bits; ++bit) reversed = reversed << 1 | (x >> bit & 1);
      return reversed;
    }
    case kCountbits: return std::popcount(x);
    case kFirstbitLo: return x == 0 ? UINT32_MAX : std::countr_zero(x);
    case kFirstbitHi: return x == 0 ? UINT32_MAX : std::countl_zero(word);
    case kFMax:
    case kIMax: return extreme(call, true, false, x, y);
    case kFMin:
    case kIMin: return extreme(call, true, true, x, y);
    case kUMax: return std::max(x, y);
    case kUMin: return std::min(x, y);
    case kThreadId: return group.id.at(x) * group.size.at(x) + group.local_id().at(x);
    case kGroupId: return group.id.at(x);
    case kThreadIdInGroup: return group.local_id().at(x);
    case kFlattenedThreadIdInGroup: return group.index();
    case kMakeDouble: return x | y << 32;
    case kWaveGetLaneIndex: return group.index() % kWaveLanes;
    case kWaveGetLaneCount: return kWaveLanes;
    case kLegacyF32ToF16: return ir::float_to_bits(std::bit_cast<float>(word), ir::kF16);
    case kLegacyF16ToF32: return ir::float_to_bits(ir::float_from_bits(x & 0xffff, ir::kF16), ir::kF32);
    default: return bits_of(call, float_function(call));
  }
}

// ---- Buffers. Each component is checked against the bounds on its own.

std::string& buffer_of(const Call& call) { return *pointer_to<std::string>(call.arguments[0]); }

char* place_of(const Call& call, uint64_t offset) {
  if (offset % (call.bits / 8) != 0) stop("an access is not aligned, at", offset);
  return offset + call.bits / 8 <= buffer_of(call).size() ? &buffer_of(call)[offset] : nullptr;
}

uint64_t load(const Call& call, uint64_t offset) {
  uint64_t value = 0;
  if (const char* place = place_of(call, offset)) std::memcpy(&value, place, call.bits / 8);
  return value;
}

void store(const Call& call, uint64_t offset, uint64_t value) {
  if (char* place = place_of(call, offset)) std::memcpy(place, &value, call.bits / 8);
}

uint64_t atomic_result(const Call& call, uint64_t operation, uint64_t old, uint64_t value) {
  const uint64_t results[] = {old + value,
                              old & value,
                              old | value,
                              old ^ value,
                              extreme(call, true, true, old, value),
                              extreme(call, true, false, old, value),
                              std::min(old, value),
                              std::max(old, value),
                              value};
  return results[operation];
}

void access_buffer(const Call& call) {
  const uint64_t* given = call.arguments;
  const uint64_t step = call.bits / 8;
  if (call.opcode == kAtomicBinOp) {
    call.results[0] = load(call, given[2]);
    return store(call, given[2], atomic_result(call, given[1], call.results[0], given[5]));
  }
  if (call.opcode == kAtomicCompareExchange) {
    call.results[0] = load(call, given[1]);
    return store(call, given[1], call.results[0] == given[4] ? given[5] : call.results[0]);
  }
  const bool stores = call.opcode == kBufferStore || call.opcode == kRawBufferStore;
  const uint64_t mask = stores ? given[7] : call.opcode == kRawBufferLoad ? given[3] : 0xf;
  const uint64_t offset = call.opcode == kCBufferLoadLegacy ? given[1] * 16 : given[1];
  for (unsigned index = 0; index < 4 && (mask >> index & 1) != 0; ++index) {
    if (stores) store(call, offset + index * step, given[3 + index]);
    call.results[index] = load(call, offset + index * step);
  }
}

// ---- Waves

uint64_t combine_two(const Call& call, uint64_t x, uint64_t y) {
  const uint64_t operation = call.arguments[1];
  if (call.opcode == kWaveActiveBit) return operation == 0 ? x & y : operation == 1 ? x | y : x ^ y;
  if (operation >= 2) return extreme(call, call.arguments[2] == 0, operation == 2, x, y);
  if (!call.is_float) return operation == 0 ? x + y : x * y;
  return bits_of(call, operation == 0 ? real(call, x) + real(call, y) : real(call, x) * real(call, y));
}

uint64_t wave_result(const Workgroup::Wave& wave, uint32_t lane, const Call& call) {
  const auto read = [&](uint64_t from) { return wave.contains(from) ? wave.at(from)->arguments[0] : 0xbad; };
  uint64_t ballot = 0;
  for (const auto& [other, given] : wave) ballot |= (given->arguments[0] & 1) << other;
  switch (call.opcode) {
    case kWaveAnyTrue: return ballot != 0 ? 1 : 0;
    case kWaveAllTrue: return std::popcount(ballot) == std::ssize(wave) ? 1 : 0;
    case kWaveActiveBallot: return ballot;
    case kWaveReadLaneAt: return read(call.arguments[1]);
    case kWaveReadLaneFirst: return read(wave.begin()->first);
    case kQuadReadLaneAt: return read(lane / 4 * 4 + call.arguments[1]);
    case kQuadOp: return read(lane ^ (call.arguments[1] + 1));
    default: break;
  }
  // Only a prefix can have no lanes, and it is a sum or a product.
  uint64_t total = call.is_float ? bits_of(call, static_cast<double>(call.arguments[1])) : call.arguments[1];
  for (const auto& [other, given] : wave) {
    if (call.opcode == kWavePrefixOp && other == lane) break;
    total = other == wave.begin()->first ? read(other) : combine_two(call, total, read(other));
  }
  return total;
}

void combine_lanes(const Workgroup::Wave& wave) {
  for (const auto& [lane, call] : wave) call->results[0] = wave_result(wave, lane, *call);
}

}  // namespace

void perform(const Call& call) {
  Workgroup& group = Workgroup::current();
  const uint64_t* given = call.arguments;
  if (call.opcode >= kWaveAnyTrue && call.opcode <= kQuadOp) return group.wait_for_wave(call, combine_lanes);
  switch (call.opcode) {
    case kCreateHandle: {
      const auto found = group.resources.find({given[0], given[1], given[2]});
      if (found == group.resources.end()) stop("nothing is bound to register", given[2]);
      call.results[0] = address_of(&found->second);
      break;
    }
    case kCBufferLoadLegacy:
    case kBufferLoad:
    case kBufferStore:
    case kRawBufferLoad:
    case kRawBufferStore:
    case kAtomicBinOp:
    case kAtomicCompareExchange: return access_buffer(call);
    case kGetDimensions: call.results[0] = buffer_of(call).size(); break;
    case kBarrier:
      if ((given[0] & 1) != 0) group.wait_at_barrier();
      break;
    case kSplitDouble:
      call.results[0] = given[0] & UINT32_MAX;
      call.results[1] = given[0] >> 32;
      break;
    default: call.results[0] = scalar_function(call); break;
  }
}

}  // namespace tachylite::test
