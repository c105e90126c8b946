#pragma once

#include <list>
#include <optional>

#include "daemon/member/patience.hpp"
#include "daemon/member/service.hpp"
#include "quorum/context.hpp"

namespace zabd::member {

/// Operators' changes to the ensemble, from acceptance until this member has seen them complete.
/// Each is sent once: whether it is still wanted under another leader is for the operator to say.
class ChangeQueue {
 public:
  void add(quorum::Change change, Service::DoneHandler handler) {
    pending_.push_back({.change = std::move(change), .handler = std::move(handler)});
  }
  void dispatch(quorum::Context& context, quorum::Tenure tenure);
  void on_reply(quorum::ChangeReply reply);
  void release(const quorum::Standing& standing, Zxid applied, const Patience& patience);

 private:
  struct Pending {
    quorum::Change change;
    Service::DoneHandler handler;
    std::optional<Instant> arrived;
    quorum::ChangeId id{};
    std::optional<quorum::Tenure> sent_in;
    std::optional<quorum::ChangeReply> reply;
  };

  std::list<Pending> pending_;
};

}  // namespace zabd::member
