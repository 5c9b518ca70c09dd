#include "learning/word_scorer.hpp"

#include <algorithm>
#include <cstdlib>

#include "learning/vector_weights.hpp"
#include "support/errors.hpp"

namespace gugo::learning {
namespace {

constexpr int kShares = 3;  // For the offsets -1, 0 and 1.
constexpr std::int32_t kWordsABlock = 64;
// Words or squares whose features are looked up together: enough to hide the wait for memory.
constexpr std::int32_t kRun = 16;

}  // namespace

void WordWorkspace::clear_text() {
  words.numbers.clear();
  words.starts.resize(1);
  has_text.clear();
  given.clear();
  given_starts.resize(1);
}

std::size_t WordWorkspace::bytes() const {
  const std::size_t floats = shares.empty() ? 0 : shares.size() * shares[0].size();
  return floats * sizeof(float) + lexicon.bytes() + given.capacity() * sizeof(Given) +
         given_starts.capacity() * sizeof(std::int64_t);
}

// Features on their way to rows of sums. A feature's slot, the start of its clues, and their
// weights each lie far apart in memory, so each is asked for in one pass and read in the next.
struct WordScorer::Batch {
  struct Named {
    features::Hash name;
    float value;
    float* sums;
  };
  struct Numbered {
    std::int32_t feature;
    float value;
    float* sums;
  };

  const WordModel& model;
  std::vector<Named> named;
  std::vector<Numbered> numbered;
  float* sums = nullptr;  // Where the features that are listed next go.

  void list(features::Hash name, float value) {
    model.index->fetch(name);
    named.push_back({name, value, sums});
  }
  void list(std::int32_t feature, float value) {
    if (feature < 0) return;
    prefetch(&model.columns.clues.starts[feature]);
    numbered.push_back({feature, value, sums});
  }

  void add_all() {
    for (const Named& each : named) {
      sums = each.sums;
      list(model.index->find(each.name), each.value);
    }
    for (const Numbered& each : numbered) {
      const std::int64_t first = model.columns.clues.starts[each.feature];
      prefetch(model.weights.data() + first);
      prefetch(model.columns.clues.items.data() + first);
    }
    for (const Numbered& each : numbered) {
      model.columns.add(each.feature, each.value, model.weights.data(), each.sums);
    }
    named.clear();
    numbered.clear();
  }
};

WordScorer::WordScorer(WordModel model, std::span<const features::Template> templates)
    : model_(model), width_(model.columns.padded_width()) {
  const auto known = [&](std::int32_t feature) { return feature < model.index->size(); };
  bool valid = model.index->size() == model.columns.clues.size() &&
               std::ssize(model.bias) == labels() && model.places.size() % 2 == 0 &&
               std::ranges::all_of(model.places, known);
  if (model.vectors != nullptr) {
    const int own = model.vectors->width();
    side_size_ = static_cast<int>(std::ssize(model.vector_weights) / labels() - own) / 2;
    valid = valid && side_size_ >= 0 && side_size_ <= own && own % kLanesOf<float> == 0 &&
            side_size_ % kLanesOf<float> == 0 &&
            std::ssize(model.vector_weights) == std::int64_t{labels()} * (own + 2 * side_size_);
  }
  if (!valid) throw InputError("the features, weights, bias and vectors do not fit each other");
  for (const features::Template& each : templates) {
    auto& single = std::abs(each.first()) > 1 ? far_ : near_;
    (each.first() == each.last() ? single : joint_).push_back(each);
  }
}

float* WordScorer::share(WordWorkspace& work, std::int32_t word, int offset) const {
  const std::int64_t row = word % kWordsABlock * kShares + offset + 1;
  return work.shares[word / kWordsABlock].data() + row * width_;
}

void WordScorer::share_new_words(WordWorkspace& work, Batch& batch) const {
  const std::int32_t count = work.lexicon.size();
  if (work.shared_words == count) return;
  while (std::ssize(work.shares) * kWordsABlock < count) {
    work.shares.emplace_back(std::size_t{1} * kWordsABlock * kShares * width_);
  }
  std::vector<float> vector(model_.vectors != nullptr ? model_.vectors->width() : 0);
  for (std::int32_t word = work.shared_words; word < count; ++word) {
    std::fill_n(share(work, word, -1), kShares * width_, 0.0F);
    for (const features::Template& each : near_) {
      batch.sums = share(work, word, each.first());
      if (const auto name = each.hash(work.lexicon, &word)) batch.list(*name, 1);
    }
    for (const features::Template& each : far_) {
      const auto name = each.hash(work.lexicon, &word);
      work.far_features.push_back(name ? model_.index->find(*name) : -1);
    }
    if (model_.vectors != nullptr) share_vector(work, word, vector.data());
    if (word % kRun == 0 || word + 1 == count) batch.add_all();
  }
  work.shared_words = count;
}

void WordScorer::share_vector(WordWorkspace& work, std::int32_t word, float* vector) const {
  model_.vectors->embed(work.lexicon.aspect(word, features::kSearchable), vector);
  const int own = model_.vectors->width();
  const int stride = own + 2 * side_size_;
  const float* weights = model_.vector_weights.data();
  add_products(vector, own, weights, stride, labels(), share(work, word, 0));
  add_products(vector, side_size_, weights + own, stride, labels(), share(work, word, -1));
  add_products(vector, side_size_, weights + own + side_size_, stride, labels(),
               share(work, word, 1));
}

// Those of a square with text that no share holds.
void WordScorer::list_features(const WordWorkspace& work, std::int64_t sequence,
                               std::int64_t square, Batch& batch) const {
  const std::int64_t place = square - work.words.starts[sequence];
  const std::int64_t length = work.words.starts[sequence + 1] - work.words.starts[sequence];
  const std::int32_t* words = &work.words.numbers[square];
  for (const features::Template& each : joint_) {
    if (!each.fits(place, length)) continue;
    if (const auto name = each.hash(work.lexicon, words + each.first())) batch.list(*name, 1);
  }
  for (std::size_t k = 0; k < far_.size(); ++k) {
    if (!far_[k].fits(place, length)) continue;
    batch.list(work.far_features[words[far_[k].first()] * far_.size() + k], 1);
  }
  for (const std::int64_t k : {2 * place, 2 * (length - place) - 1}) {
    if (k < std::ssize(model_.places)) batch.list(model_.places[k], 1);
  }
}

void WordScorer::score(WordWorkspace& work, double* scores) const {
  const std::vector<std::int64_t>& starts = work.words.starts;
  const std::int64_t squares = std::ssize(work.words.numbers);
  Batch batch{model_, {}, {}};
  batch.named.reserve(kRun * near_.size());
  batch.numbered.reserve(kRun * near_.size());
  std::vector<float> sums(std::size_t{1} * kRun * width_);
  vectorized([&] {
    share_new_words(work, batch);
    std::int64_t sequence = 0;
    for (std::int64_t first = 0; first < squares; first += kRun) {
      const std::int64_t stop = std::min(first + kRun, squares);
      std::ranges::fill(sums, 0.0F);
      for (std::int64_t square = first; square < stop; ++square) {
        while (starts[sequence + 1] <= square) ++sequence;
        batch.sums = &sums[(square - first) * width_];
        for (auto k = work.given_starts[square]; k < work.given_starts[square + 1]; ++k) {
          batch.list(work.given[k].name, work.given[k].value);
        }
        if (work.has_text[square] == 0) continue;
        list_features(work, sequence, square, batch);
        const auto last = std::min(square + 1, starts[sequence + 1] - 1);
        for (auto read = std::max(square - 1, starts[sequence]); read <= last; ++read) {
          const int offset = static_cast<int>(read - square);
          add_scaled(1, share(work, work.words.numbers[read], offset), width_, batch.sums);
        }
      }
      batch.add_all();
      for (std::int64_t square = first; square < stop; ++square) {
        float* row = &sums[(square - first) * width_];
        model_.columns.spread(row);
        scores = std::transform(model_.bias.begin(), model_.bias.end(), row, scores, std::plus{});
      }
    }
  });
}

}  // namespace gugo::learning
