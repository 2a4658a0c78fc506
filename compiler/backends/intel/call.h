// How a kernel is called: what a thread finds in its registers, and how the caller works that out.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "hw/abi/kernel.h"
#include "hw/sim/memory.h"

namespace tachylite::intel::backend {

/// r0 is zero but for this dword, which is the index of the thread's first invocation less its low 16 bits.
inline constexpr unsigned kHighIndexDword = 1;
/// A word for each channel: the low 16 bits of its invocation's index.
inline constexpr unsigned kIndexRegister = 1;
/// The pushed values start here, and are the same for all of a call's threads.
inline constexpr unsigned kPushedRegister = 2;

/// The values that a call starts from. The first six are the abi::KernelArguments.
enum class Root : uint32_t {
  /// The addresses of the data section, of the exchange memory, and of a dword that starts as zero.
  data = 6,
  exchange,
  lock,
  zero,
  count
};

/// What the caller does for the threads: it follows the pointers that are constant during a call, pushes the values
/// that it finds, and fills the binding table. Values are numbered from the roots on, with one more for each fetch.
struct Preamble {
  /// What is at value `base` plus the displacement, or that sum itself if it has no size.
  struct Fetch {
    uint32_t base = 0;
    uint64_t displacement = 0;
    uint32_t size_bytes = 0;
    /// The result is zero unless this value is at least `end_bytes`.
    uint32_t limit = 0;
    uint64_t end_bytes = 0;
  };
  struct Push {
    uint32_t value = 0;
    uint32_t offset_bytes = 0;
    uint32_t size_bytes = 0;
  };
  struct Surface {
    uint32_t base = 0;
    uint32_t size = 0;
    /// The size is rounded down to a multiple of this.
    uint32_t granule_bytes = 1;

    bool operator==(const Surface&) const = default;
  };

  std::vector<Fetch> fetches;
  std::vector<Push> pushes;
  std::vector<Surface> surfaces;
  uint32_t pushed_bytes = 0;
};

/// What a preamble gives for one call.
struct Prepared {
  std::vector<uint8_t> pushed{};
  std::vector<std::span<std::byte>> surfaces{};
};

struct CallAddresses {
  uint64_t data = 0;
  uint64_t exchange = 0;
};

/// The lock follows the exchange words of the widest subgroup.
inline constexpr uint32_t kLockOffset = 16 * abi::kExchangeWords * 4;

/// What is outside `memory` is fetched as zero, and is in no surface.
Prepared prepare(const Preamble& preamble, const abi::KernelArguments& arguments, const CallAddresses& addresses,
                 const sim::Memory& memory);

}  // namespace tachylite::intel::backend
