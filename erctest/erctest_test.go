package erctest_test

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"math"
	"slices"
	"strings"
	"testing"
	"unicode"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/erc/erc"
	"github.com/erc/erc/backend/cpu"
	"github.com/erc/erc/backend/graph"
	"github.com/erc/erc/erctest"
	"github.com/erc/erc/retriever"
)

// A recorder stands in for a test, and keeps what would have failed it.
type recorder struct {
	testing.TB
	faults strings.Builder
}

func (r *recorder) Helper()                           {}
func (r *recorder) Context() context.Context          { return context.Background() }
func (r *recorder) Errorf(format string, args ...any) { fmt.Fprintf(&r.faults, format+"\n", args...) }

func Example() {
	t := new(recorder) // in a test, its *testing.T
	erctest.Retriever(t, faultyRetriever(func(hits []erc.Hit) []erc.Hit { return append(hits, erc.Hit{Index: 99}) }))
	fmt.Println(strings.Split(t.faults.String(), "\n")[0])
	// Output: indexing: it gave index 99 for a corpus of 8 utterances
}

// finds asserts that a suite reports a fault, or none if want is empty.
func finds[T any](t *testing.T, suite func(testing.TB, T), want string, plugIn T) {
	t.Helper()
	r := new(recorder)
	if suite(r, plugIn); want == "" {
		assert.Empty(t, r.faults.String())
	} else {
		assert.Contains(t, r.faults.String(), want)
	}
}

type outputs = map[string]graph.Tensor

// A faultyBackend is the cpu one, with some of its calls changed.
type faultyBackend struct {
	node     func(*graph.Node)
	run      func(ctx context.Context, r graph.Runner, entry string, in graph.Inputs) (outputs, error)
	keepOpen bool
	graph.Runner
}

func (faultyBackend) Name() string { return "faulty" }

func (b faultyBackend) Load(ctx context.Context, p *graph.Program, w graph.Weights) (_ graph.Runner, err error) {
	own := &graph.Program{Params: p.Params, Entries: map[string]*graph.Entry{}}
	for name, e := range p.Entries {
		own.Entries[name] = &graph.Entry{Nodes: slices.Clone(e.Nodes), Outputs: e.Outputs}
		for i := 0; b.node != nil && i < len(e.Nodes); i++ {
			b.node(&own.Entries[name].Nodes[i])
		}
	}
	b.Runner, err = cpu.Backend{}.Load(ctx, own, w)
	return b, err
}

func (b faultyBackend) Run(ctx context.Context, entry string, in graph.Inputs) (outputs, error) {
	if b.run == nil {
		return b.Runner.Run(ctx, entry, in)
	}
	return b.run(ctx, b.Runner, entry, in)
}

func (b faultyBackend) Close() error {
	if b.keepOpen {
		return nil
	}
	return b.Runner.Close()
}

func TestTheBackendSuiteFindsFaults(t *testing.T) {
	if testing.Short() {
		t.Skip("runs the suite many times")
	}
	rename := func(from, to graph.Op) func(*graph.Node) {
		return func(n *graph.Node) {
			if n.Op == from {
				n.Op = to
			}
		}
	}
	for want, b := range map[string]faultyBackend{
		"":                              {},
		"causal attention, on 6":        {node: func(n *graph.Node) { n.Causal = false }},
		"segment max, on 6":             {node: rename(graph.OpSegmentMax, graph.OpSegmentSum)},
		"it takes an unknown operation": {node: rename("unheard of", graph.OpDropout)},
		"want erc: used after Close":    {keepOpen: true},
		"want context canceled": {run: func(ctx context.Context, r graph.Runner, entry string, in graph.Inputs) (outputs, error) {
			return r.Run(context.WithoutCancel(ctx), entry, in)
		}},
		"is not the caller's own": {run: func(ctx context.Context, r graph.Runner, entry string, in graph.Inputs) (outputs, error) {
			if entry == "dropout" {
				return outputs{"y": in["x"].(graph.Tensor)}, nil
			}
			return r.Run(ctx, entry, in)
		}},
		"rows are independent": {run: func(ctx context.Context, r graph.Runner, entry string, in graph.Inputs) (outputs, error) {
			out, err := r.Run(ctx, entry, in)
			if y := out["y"].Data; len(y) > 0 {
				y[0] += slices.Max(y) * 1e-6
			}
			return out, err
		}},
	} {
		finds[graph.Backend](t, erctest.Backend, want, b)
	}
}

// A faultyRetriever changes BM25's hits.
type faultyRetriever func([]erc.Hit) []erc.Hit

func (faultyRetriever) Name() string { return "faulty" }

func (f faultyRetriever) Index(ctx context.Context, c erc.Corpus) (erc.Searcher, error) {
	s, err := retriever.BM25{}.Index(ctx, c)
	return erc.SearchFunc(func(ctx context.Context, query erc.Utterance, k int) ([]erc.Hit, error) {
		hits, err := s.Search(ctx, query, k)
		return f(hits), err
	}), err
}

func TestTheRetrieverSuiteFindsFaults(t *testing.T) {
	for want, r := range map[string]faultyRetriever{
		"":                       slices.Clone[[]erc.Hit],
		"twice":                  func(hits []erc.Hit) []erc.Hit { return slices.Repeat(hits, 2) },
		"NaN":                    func([]erc.Hit) []erc.Hit { return []erc.Hit{{Score: math.NaN()}} },
		"not among its own hits": func([]erc.Hit) []erc.Hit { return nil },
		"in order":               func(hits []erc.Hit) []erc.Hit { slices.Reverse(hits); return hits },
		"panic":                  func(hits []erc.Hit) []erc.Hit { return []erc.Hit{hits[0]} },
	} {
		finds[erc.Retriever](t, erctest.Retriever, want, r)
	}
}

// A faultyClassifier gives the probability that turn i is loud.
type faultyClassifier func(turns []erc.Utterance, i int) float64

func (faultyClassifier) Labels() []string { return []string{"loud", "quiet"} }

func (f faultyClassifier) Classify(ctx context.Context, c erc.Conversation) (all []erc.Prediction, _ error) {
	for i := range c.Utterances {
		p := f(c.Utterances, i)
		all = append(all, erc.Prediction{Label: "loud", Confidence: p, Scores: []erc.Score{{Label: "loud", Probability: p}, {Label: "quiet", Probability: 1 - p}}})
	}
	return all, ctx.Err()
}

// forgetful steps without a memory.
type forgetful struct{ faultyClassifier }

func (forgetful) Window() int { return 0 }

func (f forgetful) Step(ctx context.Context, _ erc.State, u erc.Utterance) (erc.Prediction, erc.State, error) {
	all, err := f.Classify(ctx, erc.Conversation{Utterances: []erc.Utterance{u}})
	return all[0], nil, err
}

// asciiOnly refuses much of what people write.
type asciiOnly struct{ faultyClassifier }

func (a asciiOnly) Classify(ctx context.Context, c erc.Conversation) ([]erc.Prediction, error) {
	for _, u := range c.Utterances {
		if strings.ContainsFunc(u.Text, func(r rune) bool { return r > unicode.MaxASCII }) {
			return nil, errors.ErrUnsupported
		}
	}
	return a.faultyClassifier.Classify(ctx, c)
}

// A faultyStepper's state points to the turn before.
type faultyStepper struct {
	faultyClassifier
	changesState, ignoresContext, resumesBlank bool
}

func (faultyStepper) Window() int { return 1 }

func (f faultyStepper) Step(ctx context.Context, s erc.State, u erc.Utterance) (erc.Prediction, erc.State, error) {
	turns := []erc.Utterance{u}
	if before, ok := s.(*erc.Utterance); ok {
		turns = []erc.Utterance{*before, u}
		if f.changesState {
			*before = u
		}
	}
	if f.ignoresContext {
		ctx = context.WithoutCancel(ctx)
	}
	all, err := f.Classify(ctx, erc.Conversation{Utterances: turns})
	return all[len(all)-1], &u, err
}

func (f faultyStepper) Resume(_ context.Context, earlier []erc.Utterance) (erc.State, error) {
	if f.resumesBlank || len(earlier) == 0 {
		return nil, nil
	}
	return new(earlier[len(earlier)-1]), nil
}

// failingInBulk works one conversation at a time, which hides its fault from ClassifyEach.
type failingInBulk struct{ faultyClassifier }

func (failingInBulk) ClassifyAll(context.Context, []erc.Conversation) ([][]erc.Prediction, error) {
	return nil, errors.ErrUnsupported
}

// multiLabel gives every turn these independent probabilities.
type multiLabel struct {
	faultyClassifier
	loud, quiet float64
}

func (m multiLabel) Classify(ctx context.Context, c erc.Conversation) ([]erc.Prediction, error) {
	all, err := m.faultyClassifier.Classify(ctx, c)
	for i := range all {
		all[i].Independent = []erc.Score{{Label: "loud", Probability: m.loud}, {Label: "quiet", Probability: m.quiet}}
	}
	return all, err
}

// shortening changes the answers of the model whose Step and ClassifyAll it inherits.
type shortening struct{ *erc.Model }

func (s shortening) Classify(ctx context.Context, c erc.Conversation) ([]erc.Prediction, error) {
	c.Utterances = slices.Clone(c.Utterances)
	for i, u := range c.Utterances {
		c.Utterances[i].Text, _, _ = strings.Cut(u.Text, " ")
	}
	return s.Model.Classify(ctx, c)
}

// handle puts a classifier behind an *erc.Model.
func handle(t *testing.T, c erc.Classifier) *erc.Model {
	t.Helper()
	erc.Register(erc.Kind{Name: "faulty", Open: func(context.Context, fs.FS, erc.Info, erc.Options) (erc.Classifier, error) {
		return c, nil
	}})
	dir := t.TempDir()
	require.NoError(t, erc.Folder{Info: erc.Info{Kind: "faulty", Labels: c.Labels()}}.Save(t.Context(), dir, false))
	m, err := erc.Open(t.Context(), dir)
	require.NoError(t, err)
	return m
}

func TestTheClassifierSuiteFindsFaults(t *testing.T) {
	by := func(text string) float64 { return 0.5 + float64(len(text))/100 }
	sound := faultyClassifier(func(turns []erc.Utterance, i int) float64 { return by(turns[max(0, i-1)].Text) })
	for want, c := range map[string]erc.Classifier{
		"":                     sound,
		"sessions":             forgetful{sound},
		"later turns":          faultyClassifier(func(turns []erc.Utterance, _ int) float64 { return by(turns[len(turns)-1].Text) }),
		"gold labels":          faultyClassifier(func(turns []erc.Utterance, i int) float64 { return by(turns[i].Label) }),
		"not in order":         faultyClassifier(func([]erc.Utterance, int) float64 { return 0.1 }),
		"awkward input: panic": faultyClassifier(func(turns []erc.Utterance, i int) float64 { return by(turns[i].Text[:5]) }),

		`awkward input: "\U0001f621`:    asciiOnly{sound},
		"stepping twice from one state": faultyStepper{faultyClassifier: sound, changesState: true},
		"cancelling: in Step":           faultyStepper{faultyClassifier: sound, ignoresContext: true},
		"sessions: starting after":      faultyStepper{faultyClassifier: sound, resumesBlank: true},
		"bulk: unsupported":             failingInBulk{sound},
		"independent probabilities":     multiLabel{faultyClassifier: sound, loud: 1.5, quiet: 0.5},
	} {
		finds(t, erctest.Classifier, want, c)
		finds[erc.Classifier](t, erctest.Classifier, want, handle(t, c))
	}
	for _, c := range []erc.Classifier{
		faultyStepper{faultyClassifier: sound},
		multiLabel{faultyClassifier: sound, loud: 0.9, quiet: 0.8},
		shortening{handle(t, faultyStepper{faultyClassifier: sound})},
	} {
		finds(t, erctest.Classifier, "", c)
	}
}
