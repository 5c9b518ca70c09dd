#include "features/lexicon.hpp"

#include <algorithm>
#include <random>

namespace gugo::features {
namespace {

constexpr std::size_t kLongestShape = 8;

void write_ascii_aspects(std::string_view word, Aspects& aspects) {
  auto& [lower, shape, ending, form, core, searchable] = aspects;
  for (std::string& aspect : aspects) aspect.clear();
  for (const char c : word) {
    const bool upper = c >= 'A' && c <= 'Z';
    char kind = upper ? 'A' : c;
    if (c >= 'a' && c <= 'z') kind = 'a';
    if (c >= '0' && c <= '9') kind = '0';
    lower += upper ? static_cast<char>(c - 'A' + 'a') : c;
    if (form.size() < kLongestShape) form += kind;
    if (shape.size() < kLongestShape && !shape.ends_with(kind)) shape += kind;
  }
  ending.append(lower, lower.size() - std::min<std::size_t>(2, lower.size()));
  constexpr std::string_view kPunctuation = "\"'()[]{}<>.,:;!?*";
  if (const std::size_t first = lower.find_first_not_of(kPunctuation); first != std::string::npos) {
    core.append(lower, first, lower.find_last_not_of(kPunctuation) + 1 - first);
  }
  searchable = lower;
}

}  // namespace

Lexicon::Lexicon() {
  std::random_device device;
  seed_ = {std::uint64_t{device()} << 32 | device()};
}

std::int32_t Lexicon::add_new(std::string_view word, Hash hash, const AspectsOf& aspects_of) {
  if (std::ranges::all_of(word, [](unsigned char byte) { return byte < 0x80; })) {
    write_ascii_aspects(word, newest_);
  } else {
    newest_ = aspects_of(word);
  }
  for (const std::string& aspect : newest_) bounds_.push_back(text_.append(aspect).size());
  return index_.add(hash);
}

}  // namespace gugo::features
