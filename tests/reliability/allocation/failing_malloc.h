// Takes the place of the C library's allocator in this program, to refuse the driver's requests and nobody else's.
#pragma once

#include <cstdint>
#include <vector>

namespace tachylite::reliability {

/// Numbers the driver's requests from 0, and refuses those from `first` to `last`. The driver must be loaded.
void refuse_requests(uint64_t first, uint64_t last);

/// Refuses nothing, and notes the number of each request that comes through a chain of callers not seen before.
void start_census();
std::vector<uint64_t> finish_census();

}  // namespace tachylite::reliability
