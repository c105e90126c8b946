#include "datatree/node_records.hpp"

#include <algorithm>
#include <optional>
#include <utility>

#include <boost/describe/class.hpp>

#include "common/codec.hpp"
#include "datatree/limits.hpp"
#include "datatree/linking.hpp"
#include "datatree/path.hpp"
#include "datatree/record_key.hpp"
#include "datatree/records.hpp"

namespace zabd::datatree {
namespace {

using NodeKey = RecordKey<RecordKind::node, std::uint32_t>;

/// A stored format.
struct NodeRecord {
  Slot parent{};
  std::string_view name;
  std::string_view data;
  Zxid czxid;
  Zxid mzxid;
  WallTime ctime;
  WallTime mtime;
  Version version{};
  /// Empty if it never had a child.
  std::optional<Lineage> lineage;
  bool null_data = false;
  AclId acl{};
  /// Empty if they are plain.
  std::optional<Traits> traits;
};
BOOST_DESCRIBE_STRUCT(NodeRecord, (),
                      (parent, name, data, czxid, mzxid, ctime, mtime, version, lineage, null_data,
                       acl, traits))

/// About what a RecordChange holds besides the name and the value.
constexpr std::size_t record_overhead = 43;

/// Whether `encode` would give the same bytes again, as the digest needs.
bool is_canonical(const NodeRecord& record) {
  return record.traits != plain_traits && record.lineage != Lineage{.pzxid = record.czxid} &&
         (!record.null_data || record.data.empty());
}

bool is_valid(Slot slot, const NodeRecord& record) {
  if (!is_canonical(record)) return false;
  if (record.data.size() > limits::value_bytes) return false;
  if (slot == Slot::root) return record.name.empty() && record.parent == Slot::root;
  return record.name.size() < limits::path_bytes && !name_fault(record.name);
}

}  // namespace

void NodeRecords::before_change(Slot slot, std::size_t size) {
  const std::size_t index = number(slot);
  if (index >= is_dirty_.size()) is_dirty_.resize(index + 1);
  dirty_content_bytes_ += size;
  if (is_dirty_[index]) {
    dirty_content_bytes_ -= nodes_[slot].content.size();
    return;
  }
  is_dirty_[index] = true;
  dirty_.push_back(slot);
  clean_hash_sum_ -= hash(slot);
}

std::size_t NodeRecords::changed_bytes() const {
  return dirty_content_bytes_ + dirty_.size() * record_overhead;
}

void NodeRecords::take_changes(std::string& out) {
  if (!std::ranges::is_sorted(dirty_)) std::ranges::sort(dirty_);
  for (const Slot slot : dirty_) {
    const NodeKey key(number(slot));
    RecordChange change{.key = key.view()};
    if (nodes_.contains(slot)) {
      change.value = encode(slot);
      clean_hash_sum_ += record_hash(change.key, *change.value);
    }
    codec::encode(out, change);
    is_dirty_[number(slot)] = false;
  }
  dirty_.clear();
  dirty_content_bytes_ = 0;
}

std::uint64_t NodeRecords::hash_sum() const {
  std::uint64_t sum = clean_hash_sum_;
  for (const Slot slot : dirty_) sum += hash(slot);
  return sum;
}

void NodeRecords::load(std::string_view key, std::string_view value) {
  const Slot slot{NodeKey::parse(key)};
  const auto record = codec::decode<NodeRecord>(value);
  if (!is_valid(slot, record)) throw codec::DecodeError("a node has an invalid name or value");
  Content content(record.name, {record.data, record.null_data}, record.acl);
  if (!acls_.contains(record.acl)) {
    throw codec::DecodeError("a node's ACL is missing");
  }
  nodes_.place(slot, Node{.czxid = record.czxid,
                          .mzxid = record.mzxid,
                          .ctime = record.ctime,
                          .mtime = record.mtime,
                          .version = record.version,
                          .parent = record.parent,
                          .content = std::move(content)});
  if (record.traits) nodes_.set_traits(slot, *record.traits);
  if (record.lineage) nodes_.set_lineage(slot, *record.lineage);
  if (slot != Slot::root) unlinked_.push_back(slot);
  clean_hash_sum_ += record_hash(key, value);
}

void NodeRecords::finish_loading() {
  link_tree(nodes_, std::exchange(unlinked_, {}));
}

std::string_view NodeRecords::encode(Slot slot) const {
  const Node& node = nodes_[slot];
  NodeRecord record{.parent = node.parent,
                    .name = node.content.name(),
                    .data = node.content.data(),
                    .czxid = node.czxid,
                    .mzxid = node.mzxid,
                    .ctime = node.ctime,
                    .mtime = node.mtime,
                    .version = node.version,
                    .null_data = node.content.null_data(),
                    .acl = node.content.acl()};
  if (node.content.has_traits()) record.traits = nodes_.traits(slot);
  const Lineage lineage = nodes_.lineage(slot);
  if (lineage != node.first_lineage()) record.lineage = lineage;
  encoded_.clear();
  codec::encode(encoded_, record);
  return encoded_;
}

std::uint64_t NodeRecords::hash(Slot slot) const {
  return nodes_.contains(slot) ? record_hash(NodeKey(number(slot)).view(), encode(slot)) : 0;
}

}  // namespace zabd::datatree
