//go:build libtorch

package main

import (
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"github.com/erc/erc"
	"github.com/erc/erc/dataset"
)

const english = "en"

// brighterLanguages gives the language of each of BRIGHTER's files that the model learns from.
var brighterLanguages = map[string]string{
	"eng": english, "esp": "es", "deu": "de", "ptbr": "pt", "ptmz": "pt", "rus": "ru", "ukr": "uk",
	"hin": "hi", "chn": "zh", "arq": "ar", "ary": "ar",
}

// material is all the text that the recipe draws on.
type material struct {
	// English, which the teacher reads.
	reference       []erc.Conversation // the labelled chats' training part
	emotional, calm []erc.Conversation // excerpts of the chats that labels/ covers
	unlabelled      []erc.Conversation // excerpts of the other chats
	comments        []erc.Conversation // GoEmotions
	filmLines       []erc.Conversation // XED, unlabelled
	written         []erc.Conversation
	pairs           []erc.Conversation // written matched pairs, one after the other
	news            []erc.Conversation // written lines, whose speaker says "good" or "bad"
	sympathy        []erc.Conversation // written apologies and sympathy

	// By language.
	brighter       map[string][]erc.Conversation
	writtenAbroad  map[string][]erc.Conversation
	translations   []translation
	otherLanguages []erc.Conversation // that the model is not meant to read

	dev []erc.Conversation // sets the temperature, and gives no gradient
}

func readMaterial(data string) (*material, error) {
	m := &material{brighter: map[string][]erc.Conversation{}, writtenAbroad: map[string][]erc.Conversation{}}
	for _, read := range []func(string) error{m.readChats, m.readCorpora, m.readWritten, m.readDev} {
		if err := read(data); err != nil {
			return nil, err
		}
	}
	return m, nil
}

func (m *material) readChats(data string) error {
	labelled, unlabelled, err := readChats(data)
	if err != nil {
		return err
	}
	m.reference, err = dataset.Read(filepath.Join(data, "chats", "labelled", "train.jsonl"), dataset.Options{})
	if err != nil {
		return err
	}
	varyNames(slices.Concat(labelled, m.reference, unlabelled), seeded(1))
	m.emotional, m.calm = excerpts(labelled, seeded(2))
	_, m.unlabelled = excerpts(unlabelled, seeded(3))
	return nil
}

func (m *material) readCorpora(data string) (err error) {
	m.comments, err = readGoEmotions(data)
	if err != nil {
		return err
	}
	varyNames(m.comments, seeded(4))
	for _, file := range slices.Sorted(maps.Keys(brighterLanguages)) {
		texts, err := readBrighter(data, file)
		if err != nil {
			return err
		}
		language := brighterLanguages[file]
		m.brighter[language] = append(m.brighter[language], texts...)
	}
	m.filmLines, m.translations, err = readXED(data)
	return err
}

func (m *material) readWritten(string) (err error) {
	sets := map[string]*[]erc.Conversation{
		"english/*": &m.written, "sympathy/*": &m.sympathy, "pairs": &m.pairs, "news": &m.news, "other-languages": &m.otherLanguages,
	}
	for pattern, set := range sets {
		*set, err = readWritten(pattern)
		if err != nil {
			return err
		}
	}
	abroad, err := readWritten("languages/*")
	for _, c := range abroad {
		language := strings.TrimPrefix(c.ID, "written/languages/")[:2]
		m.writtenAbroad[language] = append(m.writtenAbroad[language], c)
	}
	return err
}

func (m *material) readDev(data string) error {
	for _, file := range []string{"chats/labelled/dev.jsonl", "meld/dev_sent_emo.csv"} {
		conversations, err := dataset.Read(filepath.Join(data, file), dataset.Options{})
		if err != nil {
			return fmt.Errorf("the dev data: %w", err)
		}
		m.dev = append(m.dev, conversations...)
	}
	return nil
}

// publicSupport returns the reference chats between real customers and companies, which are
// few and are what most users have.
func (m *material) publicSupport() []erc.Conversation {
	return slices.DeleteFunc(slices.Clone(m.reference), func(c erc.Conversation) bool { return !strings.HasPrefix(c.ID, "twitter") })
}

// byLanguage returns all the training text, to choose the vocabulary by.
func (m *material) byLanguage() map[string][]erc.Conversation {
	texts := map[string][]erc.Conversation{
		english: slices.Concat(m.reference, m.emotional, m.calm, m.unlabelled, m.comments, m.filmLines, m.written, m.pairs),
	}
	for _, set := range []map[string][]erc.Conversation{m.brighter, m.writtenAbroad} {
		for language, conversations := range set {
			texts[language] = append(texts[language], conversations...)
		}
	}
	for _, t := range m.translations {
		texts[t.language] = append(texts[t.language], single(t.text, ""))
	}
	return texts
}

// inOrder joins the languages' conversations in the same order every time.
func inOrder(byLanguage map[string][]erc.Conversation) []erc.Conversation {
	var all []erc.Conversation
	for _, language := range slices.Sorted(maps.Keys(byLanguage)) {
		all = append(all, byLanguage[language]...)
	}
	return all
}
