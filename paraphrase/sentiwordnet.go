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
	found, senses := Glosses{}, map[string]int{}
	lines := bufio.NewScanner(transform.NewReader(r, unicode.BOMOverride(transform.Nop)))
	for n := 1; lines.Scan(); n++ {
		line := strings.TrimSpace(lines.Text())
		if line == "" || line[0] == '#' {
			continue
		}
		fields := strings.Split(line, "\t") // part of speech, id, two scores, terms, gloss
		if len(fields) < 6 {
			return nil, fmt.Errorf("line %d has %d tab-separated fields where SentiWordNet has 6", n, len(fields))
		}
		positive, err1 := strconv.ParseFloat(fields[2], 64)
		negative, err2 := strconv.ParseFloat(fields[3], 64)
		if err := errors.Join(err1, err2); err != nil {
			return nil, fmt.Errorf("line %d has a bad score: %w", n, err)
		}
		if fields[0] != "a" || positive == 0 && negative == 0 {
			continue
		}
		gloss, _, _ := strings.Cut(fields[5], `"`)
		for term := range strings.FieldsSeq(fields[4]) {
			word, number, _ := strings.Cut(strings.ReplaceAll(term, "_", " "), "#")
			sense, err := strconv.Atoi(number)
			if err != nil {
				return nil, fmt.Errorf("line %d has a term with no sense number", n)
			}
			if lowest, seen := senses[word]; !seen || sense < lowest {
				found[word], senses[word] = strings.Trim(gloss, " ;:,"), sense
			}
		}
	}
	if err := lines.Err(); err != nil {
		return nil, err
	}
	if len(found) == 0 {
		return nil, errors.New("it has no adjective with a score, so it is not SentiWordNet")
	}
	return found, nil
}
