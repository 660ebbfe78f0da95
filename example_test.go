package erc_test

import (
	"context"
	"fmt"
	"io"
	"io/fs"
	"log"
	"os"
	"strings"

	"github.com/erc/erc"
	_ "github.com/erc/erc/mplp"
)

func Example() {
	ctx := context.Background()
	m, err := erc.Open(ctx, "testdata/models/mplp-format1")
	if err != nil {
		log.Fatal(err)
	}
	defer m.Close()

	chat := erc.NewSession(m)
	for _, u := range []erc.Utterance{
		{Speaker: "Ana", Text: "The van is here."},
		{Speaker: "Ben", Text: "Already? That is great!"},
	} {
		p, err := chat.Add(ctx, u)
		if err != nil {
			fmt.Println(err)
			return
		}
		fmt.Println(u.Speaker, p.Label)
	}
	// Output:
	// Ana neutral
	// Ben joy
}

// logged wraps a model. It inherits every method but Classify.
type logged struct{ *erc.Model }

func (l logged) Classify(ctx context.Context, c erc.Conversation) ([]erc.Prediction, error) {
	predictions, err := l.Model.Classify(ctx, c)
	if len(predictions) > 0 {
		fmt.Println("the latest turn is", predictions[len(predictions)-1].Label)
	}
	return predictions, err
}

func ExampleModel_wrapped() {
	ctx := context.Background()
	m, err := erc.Open(ctx, "testdata/models/mplp-format1")
	if err != nil {
		log.Fatal(err)
	}
	defer m.Close()

	chat := erc.NewSession(logged{m})
	for _, u := range []erc.Utterance{
		{Speaker: "Ana", Text: "The van is here."},
		{Speaker: "Ben", Text: "Already? That is great!"},
	} {
		if _, err := chat.Add(ctx, u); err != nil {
			fmt.Println(err)
		}
	}
	// Output:
	// the latest turn is neutral
	// the latest turn is joy
}

// A keyword model finds anger in any text that has its word.
type keyword string

func (keyword) Labels() []string { return []string{"anger", "neutral"} }

func (k keyword) Classify(ctx context.Context, c erc.Conversation) ([]erc.Prediction, error) {
	var predictions []erc.Prediction
	for _, u := range c.Utterances {
		label, other := "neutral", "anger"
		if strings.Contains(u.Text, string(k)) {
			label, other = other, label
		}
		scores := []erc.Score{{Label: label, Probability: 1}, {Label: other}}
		predictions = append(predictions, erc.Prediction{Label: label, Confidence: 1, Scores: scores})
	}
	return predictions, ctx.Err()
}

func (k keyword) save(ctx context.Context, dir string) error {
	writeWord := func(w io.Writer) error {
		_, err := io.WriteString(w, string(k))
		return err
	}
	folder := erc.Folder{
		Info:  erc.Info{Kind: "keyword", Labels: k.Labels(), Uncalibrated: true},
		Files: map[string]func(io.Writer) error{"word.txt": writeWord},
	}
	return folder.Save(ctx, dir, false)
}

func openKeyword(_ context.Context, files fs.FS, _ erc.Info, _ erc.Options) (erc.Classifier, error) {
	word, err := fs.ReadFile(files, "word.txt")
	return keyword(word), err
}

func ExampleRegister() {
	erc.Register(erc.Kind{Name: "keyword", Open: openKeyword}) // usually in an init function

	ctx := context.Background()
	dir, _ := os.MkdirTemp("", "model")
	defer os.RemoveAll(dir)
	if err := keyword("again").save(ctx, dir); err != nil {
		fmt.Println(err)
		return
	}
	m, err := erc.Open(ctx, dir)
	if err != nil {
		fmt.Println(err)
		return
	}
	p, err := erc.NewSession(m).Add(ctx, erc.Utterance{Text: "You lost it again?"})
	fmt.Println(p.Label, err)
	// Output: anger <nil>
}
