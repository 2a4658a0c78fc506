// How a kernel is started, and what it may expect of the machine around it.
#pragma once

#include <cstdint>

#include "hw/abi/kernel.h"

namespace tachylite::amd::backend {

/// What one of a wave's first SGPRs starts with. Besides those, v0 has the invocation's index, and exec the lanes that
/// exist.
struct UserWord {
  enum class Source : uint8_t {
    none,
    /// Of the call's abi::KernelArguments.
    arguments,
    /// Of the abi::ShaderResources that they name: the address of a descriptor set, or a push constant.
    resources,
    /// Of the address of the wave's exchange memory.
    exchange,
  };

  Source source = Source::none;
  uint32_t offset_bytes = 0;

  bool operator==(const UserWord&) const = default;
};

inline constexpr unsigned kMaxUserWords = 16;

/// A kernel with more invocations than this, or a number that varies, runs as single waves.
inline constexpr uint32_t kMaxWorkgroupInvocations = 1024;

/// `s_trap` calls the abi::Unit in its operand, for the lanes in exec, and changes no register. The exchange memory has
/// two more words for each lane than the units use.
inline constexpr uint32_t kExchangeBytesPerLane = (abi::kExchangeWords + 2) * 4;

}  // namespace tachylite::amd::backend
