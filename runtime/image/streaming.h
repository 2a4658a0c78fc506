// Stores that go past the caches. An ordinary store first reads its line, which doubles the traffic to memory.
#pragma once

#include <cstddef>
#include <cstdint>

namespace tachylite::runtime {

/// Whatever writes more than this would not be in a cache by the time that it is read.
inline constexpr uint64_t kMaxCachedBytes = 6 << 20;

/// The ranges may overlap. Other threads see the bytes once this one has called `end_streaming`.
void stream_bytes(std::byte* to, const std::byte* from, size_t size_bytes);
void end_streaming();

}  // namespace tachylite::runtime
