//go:build libtorch

// Command recipe trains the embedded model; `make pretrained` runs it. The model card
// describes the data. If it is stopped, the same command resumes.
package main

import (
	"context"
	"encoding/json"
	"errors"
	"flag"
	"log"
	"os"
	"path/filepath"
	"slices"

	"github.com/erc/erc"
	"github.com/erc/erc/backend/torch"
	"github.com/erc/erc/compact"
	"github.com/erc/erc/dataset"
	"github.com/erc/erc/export"
	"github.com/erc/erc/hub"
)

var (
	data    = flag.String("data", os.Getenv("ERC_DATA"), "the folder with goemotions/, brighter/ and meld/")
	work    = flag.String("work", "", "a folder for the float32 models and their checkpoints")
	out     = flag.String("out", filepath.Join("pretrained", "model"), "the int8 model")
	threads = flag.Int("threads", 0, "threads (default all cores)")
)

func main() {
	flag.Parse()
	if err := run(context.Background()); err != nil {
		log.Fatal(err)
	}
}

func run(ctx context.Context) error {
	comments, err1 := readGoEmotions(*data, "train", true)
	texts, err2 := readBrighter(*data)
	chats, err3 := readWritten()
	// MELD dev picks the epoch and the temperature, and gives no gradient.
	dev, err4 := dataset.Read(filepath.Join(*data, "meld", "dev_sent_emo.csv"), dataset.Options{})
	base, err5 := hub.Fetch(ctx, "sentence-transformers/all-MiniLM-L6-v2", nil)
	if err := errors.Join(err1, err2, err3, err4, err5, saveTestSet()); err != nil {
		return err
	}
	log.Println(len(comments), "comments,", len(texts), "texts and", len(chats), "conversations")

	// The public texts teach words, and then the conversations alone settle what a label means.
	for _, phase := range []struct {
		name   string
		train  []erc.Conversation
		epochs int
	}{{"words", slices.Concat(comments, texts), 1}, {"conversations", slices.Concat(chats, longMessages(chats), strung(chats)), 3}} {
		j := compact.Job{
			Settings: compact.Defaults(), Train: phase.train, Dev: dev, Base: os.DirFS(base),
			Backend: torch.Backend{Threads: *threads}, Out: filepath.Join(*work, phase.name), Progress: note,
		}
		j.Settings.Epochs, base = phase.epochs, j.Out
		if _, err := os.Stat(j.Out); err == nil {
			continue
		}
		if _, err := compact.Train(ctx, j); err != nil {
			return err
		}
	}
	return export.Folder(ctx, base, *out, export.Options{Int8: true, Force: true})
}

func note(p erc.Progress) {
	if p.Note != "" {
		log.Println(p.Note)
	}
}

// saveTestSet writes GoEmotions' test set under the model's labels, for erc eval.
func saveTestSet() error {
	comments, err := readGoEmotions(*data, "test", false)
	var text []byte
	for _, c := range comments {
		line, _ := json.Marshal(c) // strings cannot fail
		text = append(append(text, line...), '\n')
	}
	return errors.Join(err, os.MkdirAll(*work, 0o700), os.WriteFile(filepath.Join(*work, "goemotions-test.jsonl"), text, 0o600))
}
