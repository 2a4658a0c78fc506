// Machine states as JSON, which docs/libresoc.md describes.
#pragma once

#include <functional>
#include <span>
#include <string>

#include "hw/libresoc/object.h"
#include "hw/libresoc/simulator.h"

namespace tachylite::tools {

std::string describe_state(const libresoc::State& state, std::span<const libresoc::Segment> memory);

/// Throws an Error if the program does not finish.
using RunProgram =
    std::function<void(const std::string& name, const libresoc::Program&, libresoc::State&, const libresoc::Memory&)>;

/// Prints a line for each of the file's: the final state, or the error. Returns false if there was any error.
bool run_state_lines(const std::string& path, const RunProgram& run);

}  // namespace tachylite::tools
