//go:build libtorch

package main

import (
	"bytes"
	"context"
	"encoding/csv"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"time"

	"github.com/xuri/excelize/v2"

	"github.com/erc/erc"
	"github.com/erc/erc/dataset"
	"github.com/erc/erc/ngram"
)

// compareReading times each format at two sizes, and then a CSV file of a million rows.
func compareReading(ctx context.Context, dir string) error {
	train, err := readMELD("train")
	if err != nil {
		return err
	}
	turns := utterancesOf(train)
	path := filepath.Join(dir, "input")
	for _, format := range formats {
		small, err := timeReading(path, format.encode, turns, 10_000)
		if err != nil {
			return err
		}
		large, err := timeReading(path, format.encode, turns, 100_000)
		if err != nil {
			return err
		}
		fmt.Printf("%-12s 10,000 turns %.3f s, 100,000 turns %.3f s, ratio %.1f\n",
			format.name, small.Seconds(), large.Seconds(), large.Seconds()/small.Seconds())
	}

	ours, err := timeReading(path, encodeCSV, turns, 1_000_000)
	if err != nil {
		return err
	}
	theirs, err := runPeer(ctx, "file_peers.py", "read", path)
	if err != nil {
		return err
	}
	report("reading a million rows", ours, "pandas, lists", theirs["lists"])
	report("reading a million rows", ours, "pandas, indices", theirs["indices"])
	return timeClassifyingFile(ctx, dir, path, train)
}

// timeReading writes a file of so many rows to path, and returns the best time of three readings.
func timeReading(path string, encode fileEncoder, turns []erc.Utterance, rows int) (time.Duration, error) {
	content, err := encode(turns, rows)
	if err != nil {
		return 0, err
	}
	if err := os.WriteFile(path, content, 0o600); err != nil {
		return 0, err
	}
	var times []time.Duration
	for range 3 {
		runtime.GC()
		start := time.Now()
		if _, err := dataset.Read(path, dataset.Options{}); err != nil {
			return 0, err
		}
		times = append(times, time.Since(start))
	}
	return slices.Min(times), nil
}

// timeClassifyingFile runs the command on a file, with a linear model.
func timeClassifyingFile(ctx context.Context, dir, path string, train []erc.Conversation) error {
	m, err := ngram.Train(ctx, ngram.Settings{Method: ngram.Linear}, train, nil)
	if err != nil {
		return err
	}
	modelDir := filepath.Join(dir, "linear")
	if err := m.Save(ctx, modelDir, true); err != nil {
		return err
	}
	binary, err := buildCommand(ctx, dir, "cpu")
	if err != nil {
		return err
	}
	for _, output := range []string{"csv", "jsonl"} {
		work := "classifying them to " + output
		if err := timeCommand(ctx, work, binary, "classify", "--model", modelDir, "--output", output, path); err != nil {
			return err
		}
	}
	return nil
}

// A fileEncoder returns a file of so many rows, which repeat the turns.
type fileEncoder func(turns []erc.Utterance, rows int) ([]byte, error)

const rowsInAConversation = 10

var formats = []struct {
	name   string
	encode fileEncoder
}{
	{name: "CSV", encode: encodeCSV},
	{name: "xlsx", encode: encodeWorkbook},
	{name: "JSON Lines", encode: textFormat{row: `{"conversation": %d, "speaker": %q, "text": %q}` + "\n"}.encode},
	{name: "JSON", encode: textFormat{
		header: `{"segments": [`,
		row:    `{"start": %d, "speaker": %q, "text": %q},` + "\n",
		footer: `{"text": ""}]}`,
	}.encode},
	{name: "WebVTT", encode: textFormat{header: "WEBVTT\n\n", row: "%d\n00:01.000 --> 00:02.000\n<v %s>%s</v>\n\n"}.encode},
	{name: "SRT", encode: textFormat{row: "%d\n00:00:01,000 --> 00:00:02,000\n%s: %s\n\n"}.encode},
	{name: "WhatsApp", encode: textFormat{row: "1/15/25, 10:32 AM - %[2]s: %[3]s\n"}.encode},
	{name: "transcript", encode: textFormat{row: "%[2]s: %[3]s\n"}.encode},
}

// A textFormat's row is formatted with the conversation's number, the speaker and the text.
type textFormat struct{ header, row, footer string }

func (f textFormat) encode(turns []erc.Utterance, rows int) ([]byte, error) {
	text := []byte(f.header)
	for i := range rows {
		u := turns[i%len(turns)]
		text = fmt.Appendf(text, f.row, i/rowsInAConversation, u.Speaker, u.Text)
	}
	return append(text, f.footer...), nil
}

// table returns a header and so many rows.
func table(turns []erc.Utterance, rows int) [][]string {
	all := [][]string{{"conversation", "speaker", "text", "label"}}
	for i := range rows {
		u := turns[i%len(turns)]
		all = append(all, []string{fmt.Sprint("c", i/rowsInAConversation), u.Speaker, u.Text, u.Label})
	}
	return all
}

func encodeCSV(turns []erc.Utterance, rows int) ([]byte, error) {
	var text bytes.Buffer
	if err := csv.NewWriter(&text).WriteAll(table(turns, rows)); err != nil {
		return nil, err
	}
	return text.Bytes(), nil
}

func encodeWorkbook(turns []erc.Utterance, rows int) ([]byte, error) {
	book := excelize.NewFile()
	for i, row := range table(turns, rows) {
		if err := book.SetSheetRow("Sheet1", fmt.Sprint("A", i+1), &row); err != nil {
			return nil, err
		}
	}
	content, err := book.WriteToBuffer()
	if err != nil {
		return nil, err
	}
	return content.Bytes(), nil
}
