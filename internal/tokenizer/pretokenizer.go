package tokenizer

import (
	"slices"
	"strings"
)

// A preTokenizer cuts text into words, none of them empty. No token spans two words.
type preTokenizer func(text string, onWord func(string))

type preTokenizerSettings struct {
	Type string `json:"type"`

	// Sequence
	Steps []*preTokenizerSettings `json:"pretokenizers"`

	// ByteLevel, and Metaspace in older files
	AddPrefixSpace *bool `json:"add_prefix_space"`

	// ByteLevel
	UseRegex *bool `json:"use_regex"`

	// Metaspace
	Replacement   string `json:"replacement"`
	PrependScheme string `json:"prepend_scheme"`
	Split         *bool  `json:"split"`
}

// isOff reports whether a setting that is on by default has been turned off.
func isOff(setting *bool) bool { return setting != nil && !*setting }

func (s *preTokenizerSettings) build() (preTokenizer, error) {
	if s == nil {
		return keepWhole, nil
	}
	switch s.Type {
	case "BertPreTokenizer":
		return splitLikeBERT, nil
	case "ByteLevel":
		return s.buildByteLevel()
	case "Metaspace":
		return s.buildMetaspace()
	case "WhitespaceSplit":
		return splitAtSpaces, nil
	case "Sequence":
		return s.buildSequence()
	default:
		return nil, notImplemented("the pre_tokenizer %q", s.Type)
	}
}

// endsInByteLevel reports whether the last pre-tokenizer is ByteLevel, in which case the vocabulary
// is written in bytes.
func (s *preTokenizerSettings) endsInByteLevel() bool {
	if s == nil {
		return false
	}
	if s.Type == "Sequence" && len(s.Steps) > 0 {
		return s.Steps[len(s.Steps)-1].endsInByteLevel()
	}
	return s.Type == "ByteLevel"
}

func keepWhole(text string, onWord func(string)) { onWord(text) }

func splitAtSpaces(text string, onWord func(string)) {
	for word := range strings.FieldsSeq(text) {
		onWord(word)
	}
}

// buildSequence chains the steps, so that each cuts up the words of the one before. The chain is
// built from the last step backwards.
func (s *preTokenizerSettings) buildSequence() (preTokenizer, error) {
	all := keepWhole
	for i, settings := range slices.Backward(s.Steps) {
		if settings.endsInByteLevel() && i < len(s.Steps)-1 {
			return nil, notImplemented("a pre_tokenizer after ByteLevel")
		}
		step, err := settings.build()
		if err != nil {
			return nil, err
		}
		later := all
		all = func(text string, onWord func(string)) {
			step(text, func(word string) { later(word, onWord) })
		}
	}
	return all, nil
}

func (s *preTokenizerSettings) buildByteLevel() (preTokenizer, error) {
	if isOff(s.UseRegex) {
		return nil, notImplemented("ByteLevel without use_regex")
	}
	if isOff(s.AddPrefixSpace) {
		return splitLikeGPT2, nil
	}
	return func(text string, onWord func(string)) {
		if !strings.HasPrefix(text, " ") {
			text = " " + text
		}
		splitLikeGPT2(text, onWord)
	}, nil
}

// metaspace writes each space as a visible mark, usually "▁", which starts a word.
type metaspace struct {
	mark      string
	markFirst bool // the first word gets a mark too
	split     bool
}

func (s *preTokenizerSettings) buildMetaspace() (preTokenizer, error) {
	if s.Replacement == "" {
		return nil, notImplemented("Metaspace without a replacement")
	}
	if !slices.Contains([]string{"", "always", "never"}, s.PrependScheme) {
		return nil, notImplemented("the prepend_scheme %q", s.PrependScheme)
	}
	m := metaspace{
		mark:      s.Replacement,
		markFirst: s.PrependScheme != "never" && !isOff(s.AddPrefixSpace),
		split:     !isOff(s.Split),
	}
	return m.cut, nil
}

// cut replaces each space with the mark and, if m.split is set, starts a word at each mark.
func (m metaspace) cut(text string, onWord func(string)) {
	text = strings.ReplaceAll(text, " ", m.mark)
	if m.markFirst && !strings.HasPrefix(text, m.mark) {
		text = m.mark + text
	}
	for m.split {
		next := strings.Index(text[1:], m.mark)
		if next < 0 {
			break
		}
		onWord(text[:1+next])
		text = text[1+next:]
	}
	onWord(text)
}
