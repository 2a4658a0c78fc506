#pragma once

#include "icd/capabilities.h"

namespace tachylite::icd {

Features supported_features();

}  // namespace tachylite::icd
