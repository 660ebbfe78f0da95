package tokenizer

import (
	"regexp"
	"strings"
	"unicode"
)

// A normaliser cleans text before it is cut into words.
type normaliser func(string) string

type normaliserSettings struct {
	Type string `json:"type"`

	// Sequence
	Steps []*normaliserSettings `json:"normalizers"`

	// Precompiled
	CharMap []byte `json:"precompiled_charsmap"`

	// Replace
	Pattern struct{ String, Regex string } `json:"pattern"`
	Content string                         `json:"content"`

	// Strip
	StripLeft  bool `json:"strip_left"`
	StripRight bool `json:"strip_right"`

	bertNormaliser
}

func (s *normaliserSettings) build() (normaliser, error) {
	if s == nil {
		return func(text string) string { return text }, nil
	}
	switch s.Type {
	case "BertNormalizer":
		return s.normalise, nil
	case "Lowercase":
		return lowercase, nil
	case "NFC":
		return composeNFC, nil
	case "Precompiled":
		m, err := newCharMap(s.CharMap)
		if err != nil {
			return nil, err
		}
		return m.normalise, nil
	case "Replace":
		return s.buildReplace()
	case "Strip":
		return s.strip, nil
	case "Sequence":
		return s.buildSequence()
	default:
		return nil, notImplemented("the normalizer %q", s.Type)
	}
}

func (s *normaliserSettings) buildSequence() (normaliser, error) {
	var steps []normaliser
	for _, settings := range s.Steps {
		step, err := settings.build()
		if err != nil {
			return nil, err
		}
		steps = append(steps, step)
	}
	return func(text string) string {
		for _, step := range steps {
			text = step(text)
		}
		return text
	}, nil
}

// repeatedSpaces is the pattern that transformers writes for a SentencePiece model. Others
// are refused, because Go's regular expressions differ from Hugging Face's.
const repeatedSpaces = " {2,}"

func (s *normaliserSettings) buildReplace() (normaliser, error) {
	switch {
	case s.Pattern.String != "":
		return func(text string) string { return strings.ReplaceAll(text, s.Pattern.String, s.Content) }, nil
	case s.Pattern.Regex == repeatedSpaces:
		pattern := regexp.MustCompile(repeatedSpaces)
		return func(text string) string { return pattern.ReplaceAllLiteralString(text, s.Content) }, nil
	default:
		return nil, notImplemented("the normalizer Replace with the pattern %q", s.Pattern.Regex)
	}
}

func (s *normaliserSettings) strip(text string) string {
	if s.StripLeft {
		text = strings.TrimLeftFunc(text, unicode.IsSpace)
	}
	if s.StripRight {
		text = strings.TrimRightFunc(text, unicode.IsSpace)
	}
	return text
}

func lowercase(text string) string {
	text = strings.ReplaceAll(text, "İ", "i\u0307") // the one letter that becomes two
	return strings.ToLower(text)
}
