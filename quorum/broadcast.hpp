#pragma once

#include <deque>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "quorum/context.hpp"
#include "quorum/pacer.hpp"
#include "quorum/progress.hpp"
#include "quorum/read_index.hpp"
#include "quorum/standing.hpp"
#include "quorum/steward.hpp"

namespace zabd::quorum {

/// What a leader does under either protocol: feeds its followers, proposes, commits, confirms
/// reads, changes the membership and hands over. It lives for one epoch.
class Broadcast {
 public:
  Broadcast(Context& context, Epoch epoch);
  Broadcast(const Broadcast&) = delete;
  Broadcast& operator=(const Broadcast&) = delete;
  ~Broadcast() { context_.broadcast = nullptr; }

  /// Begins to feed a follower whose log is at rest and ends at `last`.
  void add(Seat follower, Zxid last);
  /// From now on its acknowledgements commit entries.
  void count(Seat follower) { followers_.at(follower).counted = true; }
  void remove(Seat follower);
  /// Whether it has been sent all of its Progress::history.
  [[nodiscard]] bool has_sent_history(Seat follower) const;
  /// Whether this member and its counted followers are a quorum.
  [[nodiscard]] bool has_quorum() const;
  /// Followers that cannot be fed, and why. The caller removes them.
  [[nodiscard]] std::vector<std::pair<Seat, std::string_view>> failures() const;

  /// All that the epoch inherited is committed, so clients may be served.
  void open();
  void receive(Seat from, Message&& message);
  /// A request from a member that is being served, which may be this one.
  void serve(Seat asker, Message&& request);
  void take_feed_data(FeedData&& data);
  /// Logs an entry of the leader's own at once. It is never resent, so it dies with the epoch
  /// unless it commits. Every later read index covers it.
  void decree(Batch batch);
  void advance();

  [[nodiscard]] bool is_open() const { return opened_at_.has_value(); }
  [[nodiscard]] bool caught_up() const { return is_open() && context_.log.applied() >= opened_at_; }
  [[nodiscard]] Tenure tenure() const { return tenure_; }
  /// The log after this point is needed by a running sync.
  [[nodiscard]] std::optional<Zxid> pinned_after() const;
  /// Why the leader has to step down, if it has.
  [[nodiscard]] const std::optional<std::string>& ending() const { return ending_; }

 private:
  struct Handover {
    Seat heir;
    Instant give_up_at;
    bool named = false;
  };

  void propose_waiting();
  void propose(Batch batch);
  void commit();
  void advance_follower(Seat seat, Progress& follower);
  [[nodiscard]] ChangeReply begin_handover(std::optional<MemberId> heir);
  void advance_handover();

  Context& context_;
  Epoch epoch_;
  Tenure tenure_;
  /// The commit point when it opened.
  std::optional<Zxid> opened_at_;
  Followers followers_;
  /// Bounded by what each member may have in flight.
  std::deque<Batch> unproposed_;
  Pacer pacer_;
  ReadConfirmer reads_;
  Steward steward_;
  std::optional<Handover> handover_;
  std::optional<std::string> ending_;
};

}  // namespace zabd::quorum
