//go:build libtorch

package main

import (
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"strings"
	"unicode"

	"github.com/erc/erc"
)

// A translation is a line of XED's film subtitles. It takes the teacher's answer for the English.
type translation struct {
	language, text string
	english        string
}

// readXED returns the English lines and their translations. It leaves out XED's own labels,
// which mean something else.
func readXED(data string) ([]erc.Conversation, []translation, error) {
	files := os.DirFS(filepath.Join(data, "xed"))
	known, err := englishLines(files)
	if err != nil {
		return nil, nil, err
	}
	names, err := fs.Glob(files, "pairs/*.tsv")
	if err != nil {
		return nil, nil, err
	}
	var lines []erc.Conversation
	var translations []translation
	seen := map[string]bool{}
	for _, name := range names {
		rows, err := readTSV(files, name)
		if err != nil {
			return nil, nil, err
		}
		for _, row := range rows {
			english, text := strings.TrimLeft(row[0], "- "), strings.TrimLeft(row[1], "- ")
			if !known[lettersOf(english)] || !aligned(english, text) { // some of the "English" is Danish
				continue
			}
			translations = append(translations, translation{language: path.Base(name)[:2], text: text, english: english})
			if !seen[english] {
				seen[english] = true
				lines = append(lines, single(english, ""))
			}
		}
	}
	return lines, translations, nil
}

func englishLines(files fs.FS) (map[string]bool, error) {
	known := map[string]bool{}
	for name, column := range map[string]int{"en-annotated.tsv": 0, "neu_en.txt": 1} {
		rows, err := readTSV(files, name)
		if err != nil {
			return nil, err
		}
		for _, row := range rows {
			if column < len(row) {
				known[lettersOf(row[column])] = true
			}
		}
	}
	return known, nil
}

func lettersOf(text string) string {
	return strings.Map(func(r rune) rune {
		if !unicode.IsLetter(r) {
			return -1
		}
		return unicode.ToLower(r)
	}, text)
}

// aligned rejects the pairs in which the subtitles have slipped, as far as their shape shows it.
func aligned(english, text string) bool {
	const questionMarks = "?？؟"
	if strings.Contains(text, " - ") || strings.ContainsAny(english, questionMarks) != strings.ContainsAny(text, questionMarks) {
		return false
	}
	length := 0
	for _, r := range text {
		length++
		if unicode.In(r, unicode.Han, unicode.Hiragana, unicode.Katakana) {
			length += 2 // such a character says about as much as three letters
		}
	}
	ratio := float64(length) / float64(len(english))
	return ratio > 0.55 && ratio < 1.7
}
