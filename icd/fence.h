#pragma once

#include "icd/object.h"
#include "runtime/queue/sync.h"

namespace tachylite::icd {

class Fence : public Object {
 public:
  explicit Fence(bool signalled) : point_{std::make_shared<runtime::Timeline>(signalled ? 1 : 0), 1} {}

  /// Signalling this point signals the fence.
  const runtime::TimelinePoint& signalled() const { return point_; }
  void reset() { *point_.timeline = 0; }

 private:
  runtime::TimelinePoint point_;
};

}  // namespace tachylite::icd
