#include "snapshot/import/adaptation.hpp"

#include <algorithm>
#include <cstddef>
#include <map>
#include <memory>
#include <set>
#include <string>
#include <string_view>
#include <utility>

#include <fmt/core.h>

#include "datatree/path.hpp"

namespace zabd::importer {
namespace {

using datatree::printable;

/// Some nodes, for a message.
class Tally {
 public:
  void add(std::string_view path) {
    if (count_++ == 0) first_ = printable(path);
  }
  explicit operator bool() const { return count_ > 0; }
  [[nodiscard]] std::string text() const {
    return count_ == 1 ? first_ : fmt::format("{} and {} more", first_, count_ - 1);
  }

 private:
  std::size_t count_ = 0;
  std::string first_;
};

template <class Test>
Tally drop_nodes(SourceTree::Nodes& nodes, Test test) {
  Tally dropped;
  absl::erase_if(nodes, [&](const auto& entry) {
    if (!test(entry.first, entry.second)) return false;
    dropped.add(entry.first);
    return true;
  });
  return dropped;
}

// A parent's cversion follows from its children and their count, so it rises as for a deletion.
void drop_ephemerals(SourceTree::Nodes& nodes, Findings& findings) {
  const Tally dropped = drop_nodes(
      nodes, [](std::string_view, const SourceNode& node) { return node.owner.is_session(); });
  if (!dropped) return;
  findings.notes.push_back(
      fmt::format("Ephemeral nodes are not carried over: {}.", dropped.text()));
}

void drop_reserved(SourceTree::Nodes& nodes, Findings& findings) {
  const Tally dropped = drop_nodes(nodes, [](std::string_view path, const SourceNode&) {
    return datatree::is_within(path, datatree::reserved_path);
  });
  if (!dropped) return;
  findings.obstacles.push_back(
      {std::string(datatree::reserved_path),
       fmt::format("zabd keeps this path for itself, so it drops {}", dropped.text())});
}

bool has_known_scheme(const datatree::AclEntry& entry) {
  return entry.scheme == "world" || entry.scheme == "digest" || entry.scheme == "ip" ||
         entry.scheme == "x509";
}

void drop_foreign_schemes(SourceTree::Nodes& nodes, Findings& findings) {
  std::map<std::string, Tally> by_scheme;
  for (auto& [path, node] : nodes) {
    if (std::ranges::all_of(*node.acl, has_known_scheme)) continue;
    datatree::Acl kept;
    std::set<std::string> schemes;
    for (const datatree::AclEntry& entry : *node.acl) {
      if (has_known_scheme(entry)) {
        kept.push_back(entry);
      } else if (schemes.insert(entry.scheme).second) {
        by_scheme[printable(entry.scheme)].add(path);
      }
    }
    if (kept.empty()) kept.push_back({datatree::Permissions::none, "world", "anyone"});
    node.acl = std::make_shared<const datatree::Acl>(std::move(kept));
  }
  for (const auto& [scheme, users] : by_scheme) {
    findings.obstacles.push_back(
        {"acl:" + scheme, fmt::format("zabd lacks this ACL scheme, so its entries go from {}; a "
                                      "node that has no others is closed to everyone",
                                      users.text())});
  }
}

void name_quotas(const SourceTree::Nodes& nodes, Findings& findings) {
  const std::string prefix = fmt::format("{}/", datatree::quota_path);
  Tally limited;
  for (auto at = nodes.lower_bound(prefix); at != nodes.end() && at->first.starts_with(prefix);
       ++at) {
    if (datatree::name_of(at->first) != "zookeeper_limits") continue;
    limited.add(datatree::parent_of(at->first).substr(datatree::quota_path.size()));
  }
  if (!limited) return;
  findings.notes.push_back(fmt::format(
      "Quotas are neither enforced nor counted, though their nodes are kept: {}.", limited.text()));
}

}  // namespace

SourceTree::Nodes adapt(SourceTree tree, Findings& findings) {
  if (tree.session_count() > 0) {
    findings.notes.push_back(
        fmt::format("Sessions are not carried over: {} will be told that they have expired.",
                    tree.session_count()));
  }
  SourceTree::Nodes nodes = std::move(tree).take_nodes();
  drop_ephemerals(nodes, findings);
  drop_reserved(nodes, findings);
  drop_foreign_schemes(nodes, findings);
  name_quotas(nodes, findings);
  // Curator would follow the old addresses. The first leader writes the new members there.
  if (const auto config = nodes.find(datatree::config_path); config != nodes.end()) {
    config->second.data = "";
  }
  return nodes;
}

}  // namespace zabd::importer
