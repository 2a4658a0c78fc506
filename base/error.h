#pragma once

#include <fmt/core.h>

#include <stdexcept>
#include <utility>

namespace tachylite {

/// A failure with a message for the user. The ICD turns it into a Vulkan result; it never crosses that boundary.
class Error : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

template <typename... Args>
[[noreturn]] void fail(fmt::format_string<Args...> format, Args&&... args) {
  throw Error(fmt::format(format, std::forward<Args>(args)...));
}

}  // namespace tachylite
