#pragma once

#include <cstdint>
#include <functional>
#include <span>
#include <string>
#include <string_view>

#include "hw/sim/run.h"

namespace tachylite::sim {

using TraceWriter = std::function<void(std::string_view line)>;

/// " [address]=value" for each store.
std::string describe_stores(std::span<const Transfer> transfers);

/// A line of a trace, with its end. Each of the changes starts with a space.
std::string trace_line(uint64_t address, std::string_view instruction, std::string_view changes);

}  // namespace tachylite::sim
