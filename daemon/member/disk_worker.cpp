#include "daemon/member/disk_worker.hpp"

#include <algorithm>
#include <utility>

#include "common/codec.hpp"
#include "common/overloaded.hpp"

namespace zabd::member {
namespace {

/// Keeps one flush short enough that a backlog still shows progress.
constexpr std::size_t most_bytes_per_flush = std::size_t{4} << 20U;
/// Measuring the space after every small append would add to its cost.
constexpr std::size_t most_unmeasured_bytes = std::size_t{256} << 10U;
constexpr std::size_t least_bytes_per_flush = 4'096;

}  // namespace

DiskReport DiskWorker::run(std::span<quorum::DiskJob> jobs) {
  using namespace quorum;
  DiskReport report{.jobs = 1};
  std::visit(Overloaded{
                 [&](AppendEntry&) { report.jobs = append(jobs); },
                 [&](TruncateLog& job) { storage_.truncate_after(job.after); },
                 [&](StorePromises& job) { storage_.store_promises(codec::encode(job.promises)); },
                 [&](SealLog&) { storage_.seal(); },
                 [&](ReleaseLog& job) { storage_.release_through(job.through); },
                 [&](StoreChunk& job) { report.installed = store(std::exchange(job.chunk, {})); },
                 [&](ReadLog& job) {
                   report.reads.push_back({job.feed, storage_.read_after(job.after, job.bytes)});
                 },
                 [&](ReadSnapshot& job) { report.reads.push_back({job.feed, read(job)}); },
                 [&](CloseSnapshot& job) { readers_.erase(job.feed); },
             },
             jobs.front());
  if (!std::holds_alternative<AppendEntry>(jobs.front()) ||
      unmeasured_bytes_ >= most_unmeasured_bytes) {
    report.space = storage_.space();
    unmeasured_bytes_ = 0;
  }
  return report;
}

std::size_t DiskWorker::append(std::span<quorum::DiskJob> jobs) {
  std::vector<Entry> entries;
  std::size_t bytes = 0;
  for (quorum::DiskJob& job : jobs) {
    auto* next = std::get_if<quorum::AppendEntry>(&job);
    if (next == nullptr || bytes >= most_bytes_per_flush) break;
    bytes += next->entry.weight();
    entries.push_back(std::move(next->entry));
  }
  storage_.append(entries);
  unmeasured_bytes_ += std::max(bytes, least_bytes_per_flush);
  return entries.size();
}

std::optional<snapshot::LoadedState> DiskWorker::store(const quorum::SnapshotChunk& chunk) {
  if (chunk.first) storage_.begin_snapshot();
  storage_.add_snapshot_chunk(chunk.bytes.view());
  if (!chunk.last) return std::nullopt;
  return storage_.install_snapshot();
}

quorum::SnapshotChunk DiskWorker::read(const quorum::ReadSnapshot& job) {
  const auto [reader, first] = readers_.try_emplace(job.feed);
  if (first) reader->second = storage_.read_snapshot();
  const Zxid zxid = reader->second->zxid();
  auto [bytes, last] = reader->second->next(job.bytes);
  if (last) readers_.erase(reader);
  return {zxid, first, last, SharedBytes(std::move(bytes))};
}

}  // namespace zabd::member
