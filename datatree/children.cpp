#include "datatree/children.hpp"

#include <algorithm>
#include <array>
#include <iterator>

#include <boost/container/small_vector.hpp>
#include <boost/endian/conversion.hpp>

namespace zabd::datatree {
namespace {

/// So that one byte can say where a name leaves the anchor, and to which side.
constexpr std::size_t longest_anchor = 127;

}  // namespace

void Children::insert(std::span<const Slot> slots) {
  if (slots.empty()) return;
  if (empty()) anchor_ = name_of(slots.front()).substr(0, longest_anchor);
  boost::container::small_vector<Child, 1> children;
  children.reserve(slots.size());
  for (const Slot slot : slots) children.push_back(child_of(slot));
  std::sort(children.begin(), children.end(), sorted_.key_comp());
  for (const Child& child : children) sorted_.insert(sorted_.end(), child);
}

void Children::erase(Slot slot) {
  // Subtrees go from the back, which needs no search.
  const auto last = std::prev(sorted_.end());
  sorted_.erase(last->slot == slot ? last : sorted_.find(child_of(slot)));
}

// Siblings tend to share a long prefix, so their first bytes would tell nothing. The sooner a name
// leaves the anchor, the further from it it sorts; the seven bytes from there on refine that.
std::uint64_t Children::lead_of(std::string_view name) const {
  const std::size_t shared = std::ranges::mismatch(name, anchor_).in1 - name.begin();
  std::array<unsigned char, sizeof(std::uint64_t)> lead{};
  lead[0] = static_cast<unsigned char>(name < anchor_ ? shared : 2 * longest_anchor + 1 - shared);
  std::ranges::copy(name.substr(shared, lead.size() - 1), lead.begin() + 1);
  return boost::endian::load_big_u64(lead.data());
}

}  // namespace zabd::datatree
