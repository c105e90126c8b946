#pragma once

#include <cstddef>
#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "daemon/config/config.hpp"
#include "daemon/member/service.hpp"
#include "daemon/metrics/resources.hpp"
#include "daemon/zookeeper/link.hpp"
#include "daemon/zookeeper/traffic.hpp"

namespace zabd::zookeeper {

struct ClientReport {
  config::Address address;
  Instant accepted;
  /// Zero without one.
  datatree::SessionId session{};
  Duration timeout{};
  std::size_t outstanding = 0;
  bool has_watches = false;
  Traffic traffic;
  Link::LastReply last_reply;
};

struct Census {
  std::vector<ClientReport> clients;
  /// Since the start.
  Traffic traffic;
  std::size_t outstanding = 0;
  std::size_t watches = 0;
  std::size_t watched_paths = 0;
};

/// ZooKeeper's four-letter words. They need no login, so no answer holds a secret or a node's path.
class Words {
 public:
  /// `config` must outlive this.
  Words(const config::Config& config, const member::Service& service);

  /// Empty if ZooKeeper has no such word.
  [[nodiscard]] std::string answer(std::string_view word,
                                   const std::function<Census()>& take_census) const;

 private:
  [[nodiscard]] std::string_view mode() const;
  [[nodiscard]] std::string summary(const Census& census) const;
  [[nodiscard]] std::string metrics(const Census& census) const;
  [[nodiscard]] std::string ensemble_metrics() const;
  [[nodiscard]] std::string environment() const;
  [[nodiscard]] std::string configuration() const;

  const config::Config& config_;
  const member::Service& service_;
  std::string version_;
  Instant started_;
  mutable metrics::DescriptorCount descriptors_;
};

}  // namespace zabd::zookeeper
