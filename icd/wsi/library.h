// Window systems' libraries are opened on first use, so that the driver loads on machines without them.
#pragma once

namespace tachylite::icd::wsi {

/// Null if the library or the symbol is missing. A library stays open, since connections may point into it.
void* find_symbol(const char* library, const char* name);
/// The same, but throws an Error.
void* require_symbol(const char* library, const char* name);

}  // namespace tachylite::icd::wsi
