// A trained chain's scores for words and feature dicts, quickly.
//
// Most features, and the vectors, read just one word. So all that a word adds to its own square, to
// the one before and to the one after is summed once, when the word is first met, and kept:
//
//   score(i) = bias + sum over o in -1, 0, 1 of share(word at i + o, o) + the other features of i
//
// The other features are those that read several words or a farther one, the square's place, and
// those that the user gave.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "features/word_features.hpp"
#include "features/word_vectors.hpp"
#include "learning/feature_weights.hpp"

namespace gugo::learning {

// The arrays and what the pointers lead to belong to the caller.
struct WordModel {
  const features::FeatureIndex* index = nullptr;
  Columns columns;
  std::span<const float> weights;
  std::span<const double> bias;
  // The feature of the square k places from its sequence's start is at 2 k, and from the end 2 k
  // + 1.
  std::span<const std::int32_t> places;
  const features::WordVectors* vectors = nullptr;  // If any.
  // (labels, dense features): on a word's vector, then on the start of the previous word's, and on
  // as much of the next word's.
  std::span<const float> vector_weights;
};

// The text of one call, and the words of earlier ones. It serves one thread at a time.
struct WordWorkspace {
  struct Given {
    features::Hash name;
    float value;
  };

  features::Lexicon lexicon;
  features::Words words;
  std::vector<char> has_text;  // By square. One with none has only the features that are given.
  std::vector<Given> given;
  std::vector<std::int64_t> given_starts{0};  // By square, then the end.

  // Makes way for the next call's text.
  void clear_text();
  std::size_t bytes() const;

  // The rest is WordScorer's.
  std::vector<AlignedVector<float>> shares;  // In blocks, so that growing copies nothing.
  std::int32_t shared_words = 0;             // How many of the lexicon's have their shares.
  std::vector<std::int32_t> far_features;    // (words, far templates)
};

class WordScorer {
 public:
  // Throws InputError if the model's parts disagree.
  WordScorer(WordModel model, std::span<const features::Template> templates);

  int labels() const { return model_.columns.labels; }

  // Fills `scores`, which is (squares, labels).
  void score(WordWorkspace& work, double* scores) const;

 private:
  struct Batch;

  float* share(WordWorkspace& work, std::int32_t word, int offset) const;
  void share_new_words(WordWorkspace& work, Batch& batch) const;
  void share_vector(WordWorkspace& work, std::int32_t word, float* vector) const;
  void list_features(const WordWorkspace& work, std::int64_t sequence, std::int64_t square,
                     Batch& batch) const;

  WordModel model_;
  int width_;          // Of a share: the columns, padded.
  int side_size_ = 0;  // How much of a neighbour's vector is read.
  // Those that read one word, at most one place away; one farther word; and several words.
  std::vector<features::Template> near_, far_, joint_;
};

}  // namespace gugo::learning
