//go:build libtorch

package main

import (
	"bytes"
	"cmp"
	"context"
	"encoding/csv"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"time"

	"github.com/xuri/excelize/v2"

	"github.com/erc/erc"
	"github.com/erc/erc/dataset"
	"github.com/erc/erc/ngram"
)

// cells returns row i of a table that repeats some turns, in conversations of ten.
func cells(turns []erc.Utterance, i int) []string {
	if i < 0 {
		return []string{"conversation", "speaker", "text", "label"}
	}
	u := turns[i%len(turns)]
	return []string{fmt.Sprint("c", i/10), u.Speaker, u.Text, u.Label}
}

func asCSV(turns []erc.Utterance, rows int) ([]byte, error) {
	var text bytes.Buffer
	w := csv.NewWriter(&text)
	for i := -1; i < rows; i++ {
		_ = w.Write(cells(turns, i)) // Error reports it
	}
	w.Flush()
	return text.Bytes(), w.Error()
}

func asWorkbook(turns []erc.Utterance, rows int) ([]byte, error) {
	book := excelize.NewFile()
	for i := -1; i < rows; i++ {
		if err := book.SetSheetRow("Sheet1", fmt.Sprint("A", i+2), new(cells(turns, i))); err != nil {
			return nil, err
		}
	}
	data, err := book.WriteToBuffer()
	return data.Bytes(), err
}

// asText takes a format of the row's number, its speaker and its text.
func asText(before, format, after string) func([]erc.Utterance, int) ([]byte, error) {
	return func(turns []erc.Utterance, rows int) ([]byte, error) {
		text := []byte(before)
		for i := range rows {
			text = fmt.Appendf(text, format, i/10, turns[i%len(turns)].Speaker, turns[i%len(turns)].Text)
		}
		return append(text, after...), nil
	}
}

// timeReading returns the best of three.
func timeReading(path string, data []byte) (best time.Duration, err error) {
	best, err = time.Hour, os.WriteFile(path, data, 0o600)
	for i := 0; i < 3 && err == nil; i++ {
		runtime.GC()
		start := time.Now()
		_, err = dataset.Read(path, dataset.Options{})
		best = min(best, time.Since(start))
	}
	return best, err
}

func compareReading(ctx context.Context, dir string) error {
	train, err := meld("train")
	if err != nil {
		return err
	}
	turns, path := flat(train), filepath.Join(dir, "input")
	for _, f := range []struct {
		name string
		make func([]erc.Utterance, int) ([]byte, error)
	}{
		{"CSV", asCSV}, {"xlsx", asWorkbook},
		{"JSON Lines", asText("", `{"conversation": %d, "speaker": %q, "text": %q}`+"\n", "")},
		{"JSON", asText(`{"segments": [`, `{"start": %d, "speaker": %q, "text": %q},`+"\n", `{"text": ""}]}`)},
		{"WebVTT", asText("WEBVTT\n\n", "%d\n00:01.000 --> 00:02.000\n<v %s>%s</v>\n\n", "")},
		{"SRT", asText("", "%d\n00:00:01,000 --> 00:00:02,000\n%s: %s\n\n", "")},
		{"WhatsApp", asText("", "1/15/25, 10:32 AM - %[2]s: %[3]s\n", "")},
		{"transcript", asText("", "%[2]s: %[3]s\n", "")},
	} {
		var took [2]time.Duration
		for i, rows := range []int{10_000, 100_000} {
			data, err := f.make(turns, rows)
			if err == nil {
				took[i], err = timeReading(path, data)
			}
			if err != nil {
				return err
			}
		}
		fmt.Printf("%-12s 10,000 turns %.3f s, 100,000 turns %.3f s, ratio %.1f\n", f.name, took[0].Seconds(), took[1].Seconds(), took[1].Seconds()/took[0].Seconds())
	}

	data, err1 := asCSV(turns, 1_000_000)
	ours, err2 := timeReading(path, data)
	theirs, err3 := peer(ctx, "file_peers.py", "read", path)
	if err := cmp.Or(err1, err2, err3); err != nil {
		return err
	}
	report("reading a million rows", ours, "pandas, lists", theirs["lists"])
	report("reading a million rows", ours, "pandas, indices", theirs["indices"])
	return classifyMillion(ctx, dir, path, train)
}

func classifyMillion(ctx context.Context, dir, path string, train []erc.Conversation) error {
	m, err := ngram.Train(ctx, ngram.Settings{Method: ngram.Linear}, train, nil)
	if err != nil {
		return err
	}
	binary, err := build(ctx, dir, false)
	model := filepath.Join(dir, "linear")
	err = cmp.Or(err, m.Save(ctx, model, true))
	for _, output := range []string{"csv", "jsonl"} {
		if err == nil {
			err = timeCommand(ctx, "classifying them to "+output, binary, "classify", "--model", model, "--output", output, path)
		}
	}
	return err
}
