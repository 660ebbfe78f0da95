package tokenizer

import (
	"errors"
	"math"
	"slices"
	"unicode/utf8"
)

// unigram is SentencePiece's model, which XLM-RoBERTa uses. It spells a word in the
// pieces whose scores have the highest sum.
type unigram struct {
	pieces       *trie
	scores       []float64  // by id
	special      vocabulary // kept out of the trie, so that no text spells them
	lastPieceID  int32      // in the trie
	unknownID    int32
	unknownScore float64 // for each character that is no piece
}

// unknownPenalty is how far an unknown character scores below the rarest piece.
const unknownPenalty = 10

// newUnigram builds the model from its scored pieces. The unknown piece and the special tokens are
// kept out of the trie, so that no text matches them.
func newUnigram(s *modelSettings, added []addedToken) (model, error) {
	if s.UnknownID == nil || *s.UnknownID < 0 || int(*s.UnknownID) >= len(s.pieces) {
		return nil, errors.New("its unk_id names no piece of the vocabulary")
	}
	chars := 0
	for _, p := range s.pieces {
		chars += utf8.RuneCount(p.text)
	}
	u := &unigram{
		pieces:    newTrie(chars),
		scores:    make([]float64, len(s.pieces)),
		special:   vocabulary{},
		unknownID: *s.UnknownID,
	}
	isSpecial := map[string]bool{string(s.pieces[u.unknownID].text): true}
	for _, token := range added {
		if token.Special {
			isSpecial[token.Content] = true
		}
	}
	lowest := math.Inf(1)
	for id, p := range s.pieces {
		u.scores[id] = p.score
		lowest = min(lowest, p.score)
		if isSpecial[string(p.text)] {
			u.special[string(p.text)] = id
		} else {
			u.pieces.insert(p.text, int32(id))
			u.lastPieceID = int32(id)
		}
	}
	u.unknownScore = lowest - unknownPenalty
	return u, nil
}

func (u *unigram) unknown() int32 { return u.unknownID }

func (u *unigram) size() int { return int(max(u.lastPieceID, u.unknownID)) + 1 }

func (u *unigram) id(token string) (int32, bool) {
	if id, ok := u.special.id(token); ok {
		return id, true
	}
	id, length := u.pieces.longestPrefix(token)
	return id, length == len(token)
}

// A path is the best spelling of a word up to some byte.
type path struct {
	score  float64
	id     int32 // of its last piece
	length int32 // of that piece in bytes; 0 until a spelling is found
}

// offer replaces p with other if p is unset or other scores higher. A tie keeps the earlier path,
// as Hugging Face does.
func (p *path) offer(other path) {
	if p.length == 0 || other.score > p.score {
		*p = other
	}
}

// newWordEncoder returns an encoder that finds a word's highest-scoring pieces by Viterbi's
// algorithm. best[i] is the best path through the word's first i bytes.
func (u *unigram) newWordEncoder() wordEncoder {
	var best []path
	return func(ids []int32, word string) []int32 {
		best = slices.Grow(best[:0], len(word)+1)[:len(word)+1]
		clear(best)
		for start := range word {
			u.extend(best[start:], word[start:])
		}
		return u.appendBest(ids, best)
	}
}

// extend is a step of Viterbi's algorithm. It continues the path best[0] with each piece
// that starts the rest of the word.
func (u *unigram) extend(best []path, rest string) {
	score := best[0].score
	_, firstLength := utf8.DecodeRuneInString(rest)
	firstIsPiece := false
	node := root
	for i, char := range rest {
		next, ok := u.pieces.child(node, char)
		if !ok {
			break
		}
		node = next
		id := u.pieces.value(node)
		if id == noValue {
			continue
		}
		length := i + utf8.RuneLen(char)
		best[length].offer(path{score: score + u.scores[id], id: id, length: int32(length)})
		if i == 0 {
			firstIsPiece = true
		}
	}
	if !firstIsPiece {
		best[firstLength].offer(path{score: score + u.unknownScore, id: u.unknownID, length: int32(firstLength)})
	}
}

// appendBest appends the ids of the best path to ids, tracing it back from the word's end. A run of
// unknown characters becomes one token.
func (u *unigram) appendBest(ids []int32, best []path) []int32 {
	first := len(ids)
	previous := noValue
	for end := len(best) - 1; end > 0; end -= int(best[end].length) {
		id := best[end].id
		if id != u.unknownID || previous != u.unknownID {
			ids = append(ids, id)
		}
		previous = id
	}
	slices.Reverse(ids[first:])
	return ids
}
