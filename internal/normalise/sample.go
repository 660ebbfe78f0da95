package normalise

import (
	"strings"
	"unicode/utf8"
)

const (
	sampleParts = 32
	partBytes   = 2 << 10

	// SampleBytes is about the most of a message that is read. It is several times what the
	// encoder's windows hold.
	SampleBytes = sampleParts * partBytes
)

// Sample returns a short message whole. Of one that is longer than SampleBytes, it returns
// parts that are spread evenly from the start to the end.
func Sample(message string) string {
	if len(message) <= SampleBytes {
		return message
	}
	parts := make([]string, sampleParts)
	spare := int64(len(message) - partBytes)
	for i := range parts {
		start := int(spare * int64(i) / (sampleParts - 1))
		parts[i] = message[boundary(message, start):boundary(message, start+partBytes-1)]
	}
	return strings.Join(parts, "\n")
}

// boundary returns the best place to cut at or soon after offset: the start of a line, or else of a
// word, or else of a character. A line is best, because its start marks a quotation or a log.
func boundary(message string, offset int) int {
	if offset == 0 {
		return 0
	}
	if offset >= len(message)-1 {
		return len(message)
	}
	ahead := message[offset:min(offset+partBytes/8, len(message))]
	for _, separator := range []string{"\n", " "} {
		if i := strings.Index(ahead, separator); i >= 0 {
			return offset + i + 1
		}
	}
	for i := range len(ahead) {
		if utf8.RuneStart(ahead[i]) {
			return offset + i
		}
	}
	return offset
}
