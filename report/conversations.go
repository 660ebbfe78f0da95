package report

import (
	"cmp"
	"fmt"
	"io"
	"maps"
	"math"
	"slices"
	"strings"

	"github.com/erc/erc"
)

// MaxTurns is the most that [Conversations] shows. More fail with [erc.ErrTooLarge].
const MaxTurns = 100_000

// CheckSize returns the error that [Conversations] would give for so many turns.
func CheckSize(turns int) error {
	if turns > MaxTurns {
		return fmt.Errorf("%w: a report shows at most %d turns; give it a part of the input", erc.ErrTooLarge, MaxTurns)
	}
	return nil
}

type total struct {
	Label label
	Count int
}

type section struct {
	Title    string
	Turns    int
	Speakers []speaker
	Unshown  int
	Points   []point
	Blocks   [][]turn // that a browser lays out only when they come into view
}

type speaker struct {
	Name   string
	Strips []strip
}

// A strip is one label's probability along a conversation, in one speaker's turns.
type strip struct {
	total
	Width int
	Path  string
}

type point struct {
	turn
	From label
	size float64
}

// Conversations shows each one's transcript, its speakers' labels over time, and its turning
// points. Those of one turn are listed together.
func Conversations(w io.Writer, results []erc.Result) error {
	var data struct {
		Turns    int
		Totals   []total
		Sections []section
	}
	counts := map[string]int{}
	for _, r := range results {
		if len(r.Predictions) != len(r.Conversation.Utterances) {
			return fmt.Errorf("conversation %q does not have a prediction for each utterance", r.Conversation.ID)
		}
		for _, p := range r.Predictions {
			counts[p.Label], data.Turns = counts[p.Label]+1, data.Turns+1
		}
	}
	if err := CheckSize(data.Turns); err != nil {
		return err
	}
	labels := slices.Sorted(maps.Keys(counts))
	data.Totals = commonest(counts, labels)
	const block = 100
	var singles []turn
	for i, r := range results {
		turns := turnsOf(r, i, labels)
		if len(turns) == 1 {
			turns[0].Number = len(singles) + 1
		}
		if len(turns) <= 1 {
			singles = append(singles, turns...)
			continue
		}
		s := section{Title: "Conversation " + r.Conversation.ID, Turns: len(turns), Points: turningPoints(r, turns)}
		s.Speakers, s.Unshown = speakers(r, labels)
		s.Blocks = slices.Collect(slices.Chunk(turns, block))
		data.Sections = append(data.Sections, s)
	}
	if singles != nil {
		data.Sections = append(data.Sections, section{Title: "Single texts", Blocks: slices.Collect(slices.Chunk(singles, block))})
	}
	return write(w, "conversations.html", data)
}

func byCount(counts map[string]int) []string {
	return slices.SortedFunc(maps.Keys(counts), func(a, b string) int { return cmp.Or(counts[b]-counts[a], strings.Compare(a, b)) })
}

func commonest(counts map[string]int, labels []string) (totals []total) {
	for _, name := range byCount(counts) {
		totals = append(totals, total{labelOf(name, labels), counts[name]})
	}
	return totals
}

func turnsOf(r erc.Result, conversation int, labels []string) []turn {
	turns := make([]turn, len(r.Predictions))
	for i, u := range r.Conversation.Utterances {
		p := r.Predictions[i]
		turns[i] = turn{fmt.Sprintf("c%dt%d", conversation+1, i+1), i + 1, u.Speaker, u.Text, labelOf(p.Label, labels), p.Confidence, false}
	}
	return turns
}

func probability(p erc.Prediction, label string) float64 {
	if i := slices.IndexFunc(p.Scores, func(s erc.Score) bool { return s.Label == label }); i >= 0 {
		return p.Scores[i].Probability
	}
	return 0
}

// turningPoints measures a change by how much probability moved, and marks the largest few.
func turningPoints(r erc.Result, turns []turn) (points []point) {
	last := map[string]int{}
	for i, t := range turns {
		if before, spoke := last[t.Speaker]; spoke && turns[before].Label != t.Label {
			p := point{turn: t, From: turns[before].Label}
			for _, s := range r.Predictions[i].Scores {
				p.size += math.Abs(s.Probability - probability(r.Predictions[before], s.Label))
			}
			points = append(points, p)
		}
		last[t.Speaker] = i
	}
	slices.SortStableFunc(points, func(a, b point) int { return cmp.Compare(b.size, a.size) })
	points = points[:min(len(points), 3+len(turns)/20, 10)]
	slices.SortFunc(points, func(a, b point) int { return a.Number - b.Number })
	for _, p := range points {
		turns[p.Number-1].Marked = true
	}
	return points
}

func speakers(r erc.Result, labels []string) (shown []speaker, unshown int) {
	const mostSpeakers, mostLabels = 12, 8
	own, counts := map[string][]int{}, map[string]int{}
	for i, u := range r.Conversation.Utterances {
		own[u.Speaker], counts[u.Speaker] = append(own[u.Speaker], i), counts[u.Speaker]+1
	}
	for _, name := range byCount(counts)[:min(len(counts), mostSpeakers)] {
		s, given := speaker{Name: name}, map[string]int{}
		for _, i := range own[name] {
			given[r.Predictions[i].Label]++
		}
		for _, t := range commonest(given, labels)[:min(len(given), mostLabels)] {
			s.Strips = append(s.Strips, newStrip(t, r.Predictions, own[name]))
		}
		shown = append(shown, s)
	}
	return shown, len(counts) - len(shown)
}

func newStrip(t total, predictions []erc.Prediction, turns []int) strip {
	const mostBars, unit = 60, 10
	bars := min(len(predictions), mostBars)
	sums, counts := make([]float64, bars), make([]float64, bars)
	for _, i := range turns {
		bar := i * bars / len(predictions)
		sums[bar], counts[bar] = sums[bar]+probability(predictions[i], t.Label.Name), counts[bar]+1
	}
	var path strings.Builder
	for bar, n := range counts {
		if n > 0 {
			fmt.Fprintf(&path, "M%d 100v-%.0fh%dV100z", bar*unit+1, max(3, 100*sums[bar]/n), unit-2)
		}
	}
	return strip{t, bars * unit, path.String()}
}
