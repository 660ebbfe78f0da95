package paraphrase

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"strconv"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// ReadSentiWordNet reads a SentiWordNet 3.0 file. An adjective's gloss is that of
// its lowest-numbered sense with a positive or a negative score, less the examples.
func ReadSentiWordNet(r io.Reader) (Glosses, error) {
	best := map[string]sense{}
	lines := bufio.NewScanner(transform.NewReader(r, unicode.BOMOverride(transform.Nop)))
	for n := 1; lines.Scan(); n++ {
		line := strings.TrimSpace(lines.Text())
		if line == "" || line[0] == '#' {
			continue
		}
		senses, err := scoredAdjectives(line)
		if err != nil {
			return nil, fmt.Errorf("line %d %w", n, err)
		}
		for _, s := range senses {
			if earlier, seen := best[s.word]; !seen || s.number < earlier.number {
				best[s.word] = s
			}
		}
	}
	if err := lines.Err(); err != nil {
		return nil, err
	}
	if len(best) == 0 {
		return nil, errors.New("it has no adjective with a score, so it is not SentiWordNet")
	}
	found := Glosses{}
	for word, s := range best {
		found[word] = s.gloss
	}
	return found, nil
}

// A sense is one meaning of a word.
type sense struct {
	word   string
	number int
	gloss  string
}

// The fields of a line.
const (
	partOfSpeechField = iota
	_                 // an id
	positiveField
	negativeField
	termsField
	glossField
	fieldCount
)

// scoredAdjectives returns the senses on a line, if they are adjectives with a score.
func scoredAdjectives(line string) ([]sense, error) {
	fields := strings.Split(line, "\t")
	if len(fields) < fieldCount {
		return nil, fmt.Errorf("has %d tab-separated fields where SentiWordNet has %d", len(fields), fieldCount)
	}
	scored := false
	for _, field := range []int{positiveField, negativeField} {
		score, err := strconv.ParseFloat(fields[field], 64)
		if err != nil {
			return nil, fmt.Errorf("has a bad score: %w", err)
		}
		scored = scored || score != 0
	}
	if fields[partOfSpeechField] != "a" || !scored {
		return nil, nil
	}

	gloss, _, _ := strings.Cut(fields[glossField], `"`) // the examples are in quotes
	gloss = strings.Trim(gloss, " ;:,")
	var senses []sense
	for term := range strings.FieldsSeq(fields[termsField]) {
		word, digits, _ := strings.Cut(term, "#")
		number, err := strconv.Atoi(digits)
		if err != nil {
			return nil, errors.New("has a term with no sense number")
		}
		senses = append(senses, sense{word: strings.ReplaceAll(word, "_", " "), number: number, gloss: gloss})
	}
	return senses, nil
}
