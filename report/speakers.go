package report

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/erc/erc"
)

// These keep a conversation's charts small enough to take in.
const (
	maxSpeakers         = 12
	maxStripsPerSpeaker = 8
	maxBars             = 60
)

// A speakerChart shows one speaker's commonest labels over time.
type speakerChart struct {
	Name   string
	Strips []strip
}

// A strip is a bar chart of one label's probability in one speaker's turns.
type strip struct {
	labelCount
	Width int    // of the SVG, whose height is 100
	Path  string // the SVG path that draws the bars
}

// A labelCount says how many turns have a label.
type labelCount struct {
	Label label
	Count int
}

// speakerCharts charts the speakers with the most turns, and counts those that it leaves out.
func speakerCharts(r erc.Result, labels []string) (charts []speakerChart, uncharted int) {
	turnsBySpeaker := map[string][]int{}
	turnCounts := map[string]int{}
	for i, u := range r.Conversation.Utterances {
		turnsBySpeaker[u.Speaker] = append(turnsBySpeaker[u.Speaker], i)
		turnCounts[u.Speaker]++
	}
	speakers := commonestFirst(turnCounts)
	for _, name := range speakers[:min(len(speakers), maxSpeakers)] {
		strips := speakerStrips(r.Predictions, turnsBySpeaker[name], labels)
		charts = append(charts, speakerChart{Name: name, Strips: strips})
	}
	return charts, len(speakers) - len(charts)
}

// speakerStrips returns a strip for each of one speaker's commonest labels. predictions covers the
// whole conversation, and turns holds the indices of that speaker's turns.
func speakerStrips(predictions []erc.Prediction, turns []int, labels []string) []strip {
	counts := map[string]int{}
	for _, i := range turns {
		counts[predictions[i].Label]++
	}
	commonest := labelCounts(counts, labels)
	var strips []strip
	for _, c := range commonest[:min(len(commonest), maxStripsPerSpeaker)] {
		strips = append(strips, newStrip(c, predictions, turns))
	}
	return strips
}

// newStrip draws the probability of c's label as a bar for each of the given turns. In a long
// conversation, a bar is the mean of several.
func newStrip(c labelCount, predictions []erc.Prediction, turns []int) strip {
	bars := min(len(predictions), maxBars)
	sums := make([]float64, bars)
	counts := make([]int, bars)
	for _, i := range turns {
		bar := i * bars / len(predictions)
		sums[bar] += probability(predictions[i], c.Label.Name)
		counts[bar]++
	}

	const (
		pitch     = 10 // from one bar to the next
		margin    = 1  // on each side of a bar
		minHeight = 3  // so that a probability near 0 still shows that the speaker spoke
	)
	var path strings.Builder
	for bar, count := range counts {
		if count == 0 {
			continue
		}
		left := bar*pitch + margin
		height := max(minHeight, 100*sums[bar]/float64(count))
		fmt.Fprintf(&path, "M%d 100v-%.0fh%dV100z", left, height, pitch-2*margin)
	}
	return strip{labelCount: c, Width: bars * pitch, Path: path.String()}
}

// labelCounts lists the counts, the largest first.
func labelCounts(counts map[string]int, labels []string) []labelCount {
	var list []labelCount
	for _, name := range commonestFirst(counts) {
		list = append(list, labelCount{Label: newLabel(name, labels), Count: counts[name]})
	}
	return list
}

// commonestFirst sorts the keys by their counts, and alphabetically where those are equal.
func commonestFirst(counts map[string]int) []string {
	keys := slices.Sorted(maps.Keys(counts))
	slices.SortStableFunc(keys, func(a, b string) int { return cmp.Compare(counts[b], counts[a]) })
	return keys
}
