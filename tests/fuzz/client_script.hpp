#pragma once

// An input of either front end's target: what a few clients send, and when.

#include <cstdint>
#include <string_view>
#include <vector>

#include "tests/fuzz/pieces.hpp"
#include "tests/fuzz/sample_history.hpp"
#include "tests/support/lone_member.hpp"

namespace zabd::fuzz {

/// The bits in the tag of a piece.
namespace client_tag {

/// Which of four clients.
inline constexpr std::uint8_t client = 3;
/// The bytes go as they are, with no length added.
inline constexpr std::uint8_t unframed = 4;
/// The next piece comes before the member has answered.
inline constexpr std::uint8_t pipelined = 8;
/// Timers fire afterwards.
inline constexpr std::uint8_t pause = 16;
/// The client then closes its side.
inline constexpr std::uint8_t last = 32;
/// In the first piece: the member requires authentication.
inline constexpr std::uint8_t guarded = 64;

}  // namespace client_tag

/// Plays each piece to a member that starts with `sample_session` open.
template <class Scene>
bool play_script(std::string_view input) {
  const std::vector<Piece> pieces = split_pieces(input);
  const bool guarded = !pieces.empty() && (pieces.front().tag & client_tag::guarded) != 0;
  testing::LoneMember member({.requires_authentication = guarded});
  member.apply(sample_stories().front().front());
  Scene scene(member);
  for (const Piece piece : pieces) scene.play(piece);
  return scene.finish();
}

}  // namespace zabd::fuzz
