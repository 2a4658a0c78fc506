#include "compiler/probes/catalog.h"

#include "base/error.h"

namespace tachylite::probes {

std::string_view Entry::text_at(const Location& location) const {
  if (location.file == 0 || location.file > files.size()) return {};
  const std::vector<std::string>& lines = files[location.file - 1].lines;
  if (location.line == 0 || location.line > lines.size()) return {};
  const std::string_view line = lines[location.line - 1];
  const size_t start = line.find_first_not_of(" \t");
  return start == std::string_view::npos ? std::string_view() : line.substr(start);
}

Entry& Catalog::add_entry() {
  const std::lock_guard lock(mutex_);
  Entry& entry = entries_.emplace_back();
  entry.number = static_cast<uint32_t>(entries_.size());
  return entry;
}

const Entry& Catalog::entry(uint32_t number) const {
  const std::lock_guard lock(mutex_);
  return entries_.at(number - 1);
}

uint32_t Catalog::add_site(Site site) {
  const std::lock_guard lock(mutex_);
  if (chunks_.empty()) chunks_.resize(kMaxChunks);
  const uint32_t number = site_count_ + 1;
  if (number / kChunkSites == kMaxChunks) fail("the device's shaders have more than {} probes", site_count_);
  std::unique_ptr<Site[]>& chunk = chunks_[number / kChunkSites];
  if (!chunk) chunk = std::make_unique<Site[]>(kChunkSites);
  chunk[number % kChunkSites] = std::move(site);
  return site_count_ = number;
}

}  // namespace tachylite::probes
