#pragma once

namespace tachylite {

/// Levels of x86-64's vector instructions, each holding those before it. All give the same results.
enum class InstructionSet { sse2, avx2, avx512 };

/// The best that this CPU has and `cap` allows, of the two that the runtime's own loops are compiled for: SSE2, and
/// AVX2 with the bit instructions that came with it.
inline InstructionSet best_instruction_set(InstructionSet cap = InstructionSet::avx512) {
  const bool has_avx2 = __builtin_cpu_supports("avx2") && __builtin_cpu_supports("bmi") &&
                        __builtin_cpu_supports("bmi2") && __builtin_cpu_supports("popcnt");
  return has_avx2 && cap >= InstructionSet::avx2 ? InstructionSet::avx2 : InstructionSet::sse2;
}

}  // namespace tachylite
