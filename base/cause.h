#pragma once

#include <exception>
#include <new>

namespace tachylite {

/// What to tell the user of an exception. It allocates nothing.
inline const char* cause_of(const std::exception& error) {
  return dynamic_cast<const std::bad_alloc*>(&error) != nullptr ? "the process is out of memory" : error.what();
}

}  // namespace tachylite
