// Package paraphrase describes labels in words, for MPLP's label paraphrasing: a
// label becomes an adjective, and the adjective a gloss.
package paraphrase

import (
	"cmp"
	"strings"
)

// adjectives covers the labels of MELD, DailyDialog, IEMOCAP and EmoryNLP, and a few more.
var adjectives = map[string]string{
	"none": "neutral", "neu": "neutral", "no emotion": "neutral",
	"joy": "joyful", "happiness": "happy", "hap": "happy",
	"sadness": "sad", "anger": "angry", "ang": "angry",
	"fear": "scared", "fea": "scared", "anxiety": "anxious",
	"surprise": "surprised", "sur": "surprised",
	"disgust": "disgusted", "dis": "disgusted", "contempt": "contemptuous",
	"frustration": "frustrated", "fru": "frustrated",
	"excitement": "excited", "exc": "excited",
	"gratitude": "grateful", "love": "loving", "confusion": "confused",
}

var glosses = map[string]string{
	"neutral":      "calm and matter-of-fact, with no marked emotion",
	"joyful":       "glad and delighted about something good",
	"happy":        "pleased, cheerful and content with how things are",
	"sad":          "low and sorrowful over a loss or a letdown",
	"angry":        "cross and hostile about being wronged",
	"mad":          "furious and resentful toward someone",
	"scared":       "afraid that something harmful is coming",
	"anxious":      "uneasy and worried about what may happen",
	"surprised":    "startled or amazed by something unexpected",
	"disgusted":    "repelled by something foul or offensive",
	"contemptuous": "scornful of someone thought unworthy",
	"frustrated":   "annoyed and discouraged at being held back",
	"excited":      "eager and thrilled, full of energy",
	"peaceful":     "relaxed, settled and free from worry",
	"powerful":     "confident, proud and in control",
	"grateful":     "thankful for help or kindness",
	"loving":       "warm and tender toward someone dear",
	"confused":     "puzzled and unable to make sense of things",
}

// Adjective returns the word for someone who feels a label's emotion: "joyful" for
// "Joy". An unknown label is its own adjective, in lower case and with spaces for
// underscores.
func Adjective(label string) string {
	name := strings.ToLower(strings.TrimSpace(strings.ReplaceAll(label, "_", " ")))
	return cmp.Or(adjectives[name], name, label)
}

// Glosses maps labels or adjectives to descriptions. It may be nil.
type Glosses map[string]string

// Gloss returns the first that exists of: g's entry for the label, g's entry for its
// adjective, a built-in gloss, and the adjective itself.
func (g Glosses) Gloss(label string) string {
	adjective := Adjective(label)
	return cmp.Or(g[label], g[adjective], glosses[adjective], adjective)
}
