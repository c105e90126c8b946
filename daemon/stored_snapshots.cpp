#include "daemon/stored_snapshots.hpp"

#include <cstddef>

namespace zabd {

class StoredSnapshots::Stream final : public SnapshotStream {
 public:
  explicit Stream(StoredSnapshots& source) : source_(source) {}
  ~Stream() override { reading_->handler = nullptr; }

  void next(std::function<void(Part)> handler) override {
    reading_->handler = std::move(handler);
    source_.offload_([reading = reading_, &storage = source_.storage_] { reading->read(storage); },
                     [reading = reading_] { reading->deliver(); });
  }

 private:
  static constexpr std::size_t part_bytes = std::size_t{256} << 10U;

  /// The two threads take turns with `reader` and `part`. Only the state's touches `handler`.
  struct Reading {
    void read(snapshot::Storage& storage) {
      try {
        if (!reader) reader = storage.read_snapshot();
        auto [bytes, last] = reader->next(part_bytes);
        part = {.zxid = reader->zxid(), .bytes = std::move(bytes), .last = last};
      } catch (const snapshot::SnapshotReplaced& replaced) {
        part = {.error = datatree::Error{datatree::ErrorCode::history_gone, replaced.what()}};
      }
    }

    void deliver() {
      if (handler) std::exchange(handler, nullptr)(std::move(part));
    }

    std::unique_ptr<snapshot::SnapshotReader> reader;
    Part part;
    std::function<void(Part)> handler;
  };

  StoredSnapshots& source_;
  std::shared_ptr<Reading> reading_ = std::make_shared<Reading>();
};

std::unique_ptr<SnapshotStream> StoredSnapshots::open() {
  return std::make_unique<Stream>(*this);
}

}  // namespace zabd
