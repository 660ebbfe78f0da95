package report

import (
	"cmp"
	"fmt"
	"io"
	"maps"
	"math"
	"slices"

	"github.com/erc/erc"
)

// MaxTurns is the most turns that [Conversations] shows. More fail with [erc.ErrTooLarge].
const MaxTurns = 100_000

// CheckSize returns the error that [Conversations] would give for so many turns.
func CheckSize(turns int) error {
	if turns > MaxTurns {
		return fmt.Errorf("%w: a report shows at most %d turns; give it a part of the input", erc.ErrTooLarge, MaxTurns)
	}
	return nil
}

// conversationsPage is the data of conversations.html.
type conversationsPage struct {
	Turns    int
	Totals   []labelCount
	Sections []section
}

// A section shows one conversation, or all the single texts.
type section struct {
	Title         string
	Turns         int
	Speakers      []speakerChart
	Uncharted     int // how many speakers have no chart
	TurningPoints []turningPoint
	Blocks        [][]turn // the transcript; a browser lays a block out only when it comes into view
}

// A turningPoint is a turn whose label differs from that of its speaker's previous turn.
type turningPoint struct {
	turn
	From   label
	change float64 // how much probability moved between the two turns
}

// Conversations writes a page with each conversation's transcript, its speakers' labels over
// time, and its turning points. Conversations of a single turn are listed together at the end.
func Conversations(w io.Writer, results []erc.Result) error {
	var data conversationsPage
	counts := map[string]int{}
	for _, r := range results {
		if len(r.Predictions) != len(r.Conversation.Utterances) {
			return fmt.Errorf("conversation %q does not have a prediction for each utterance", r.Conversation.ID)
		}
		data.Turns += len(r.Predictions)
		for _, p := range r.Predictions {
			counts[p.Label]++
		}
	}
	if err := CheckSize(data.Turns); err != nil {
		return err
	}
	labels := slices.Sorted(maps.Keys(counts))
	data.Totals = labelCounts(counts, labels)

	var singles []turn
	for i, r := range results {
		turns := transcript(r, labels)
		addAnchors(turns, i+1)
		switch {
		case len(turns) > 1:
			data.Sections = append(data.Sections, newSection(r, turns, labels))
		case len(turns) == 1:
			turns[0].Number = len(singles) + 1
			singles = append(singles, turns[0])
		}
	}
	if len(singles) > 0 {
		data.Sections = append(data.Sections, section{Title: "Single texts", Blocks: blocks(singles)})
	}
	return writePage(w, conversationsTitle, "conversations.html", data)
}

func newSection(r erc.Result, turns []turn, labels []string) section {
	points := turningPoints(turns, r.Predictions)
	for _, p := range points {
		turns[p.Number-1].Marked = true
	}
	charts, uncharted := speakerCharts(r, labels)
	return section{
		Title:         "Conversation " + r.Conversation.ID,
		Turns:         len(turns),
		Speakers:      charts,
		Uncharted:     uncharted,
		TurningPoints: points,
		Blocks:        blocks(turns),
	}
}

func blocks(turns []turn) [][]turn {
	const turnsPerBlock = 100
	return slices.Collect(slices.Chunk(turns, turnsPerBlock))
}

// turningPoints returns the largest changes of label, in the order of the conversation.
func turningPoints(turns []turn, predictions []erc.Prediction) []turningPoint {
	var points []turningPoint
	latest := map[string]int{} // the index of each speaker's latest turn
	for i, t := range turns {
		previous, hasSpoken := latest[t.Speaker]
		latest[t.Speaker] = i
		if !hasSpoken || turns[previous].Label == t.Label {
			continue
		}
		points = append(points, turningPoint{
			turn:   t,
			From:   turns[previous].Label,
			change: distance(predictions[previous], predictions[i]),
		})
	}

	limit := min(3+len(turns)/20, 10) // a longer conversation shows more, up to ten
	slices.SortStableFunc(points, func(a, b turningPoint) int { return cmp.Compare(b.change, a.change) })
	points = points[:min(len(points), limit)]
	slices.SortFunc(points, func(a, b turningPoint) int { return cmp.Compare(a.Number, b.Number) })
	return points
}

// distance is the L1 distance between two predictions' probabilities.
func distance(before, after erc.Prediction) float64 {
	sum := 0.0
	for _, s := range after.Scores {
		sum += math.Abs(s.Probability - probability(before, s.Label))
	}
	return sum
}

func probability(p erc.Prediction, label string) float64 {
	for _, s := range p.Scores {
		if s.Label == label {
			return s.Probability
		}
	}
	return 0
}
