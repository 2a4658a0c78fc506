#include "compiler/ir/attributes.h"

#include <algorithm>

#include "compiler/ir/names.h"

namespace tachylite::ir {

Attributes::Attributes(std::initializer_list<Entry> entries) {
  for (const Entry& entry : entries) put(entry);
}

const Attributes::Entry* Attributes::find(Attribute key) const {
  const Entry* found = std::ranges::find(entries_, key, &Entry::key);
  return found == entries_.end() ? nullptr : found;
}

void Attributes::put(Entry entry) {
  erase(entry.key);
  if (entry.value == 0 && is_flag(entry.key)) return;
  entries_.insert(std::ranges::lower_bound(entries_, entry.key, {}, &Entry::key), entry);
}

void Attributes::erase(Attribute key) {
  if (const Entry* entry = find(key)) entries_.erase(entry);
}

void Attributes::merge(const Attributes& other) {
  for (const Entry& entry : other.entries_) put(entry);
}

}  // namespace tachylite::ir
