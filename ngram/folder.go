package ngram

import (
	"bufio"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/erc/erc"
	"github.com/erc/erc/internal/folder"
)

const (
	kind            = "ngram"
	calibrationFile = "calibration.json"
	// Each line of the table is a phrase and then pairs of a label's index and a number,
	// all divided by tabs. The lines are sorted.
	tableFile = "table.tsv"
)

type calibration struct {
	Temperature float64 `json:"temperature"`
}

// Save writes a model folder, with no n-gram that is rarer than the minimum count. It
// replaces another model only if force is set, and never anything else.
func (m *Model) Save(ctx context.Context, dir string, force bool) error {
	m.mu.RLock()
	defer m.mu.RUnlock()
	settings, err := json.Marshal(m.settings)
	if err := errors.Join(err, m.ready()); err != nil {
		return err
	}
	s := m.settings
	info := erc.Info{Kind: kind, Labels: m.labels, Seed: s.Seed, Metric: string(s.Metric), DevScore: m.dev.Score, Settings: settings}
	files := map[string]folder.Content{calibrationFile: folder.JSON(calibration{m.dev.Temperature}), tableFile: m.writeTable}
	return erc.Folder{Info: info, Files: files, TrainedOn: m.trainedOn}.Save(ctx, dir, force)
}

func (m *Model) writeTable(w io.Writer) error {
	precision := 64
	if m.settings.Method == Linear {
		precision = 32
	}
	class := make([]int, len(m.tags))
	for i, tag := range m.active {
		class[tag] = i
	}
	type entry struct {
		class int
		value float64
	}
	var lines []string
	var entries []entry
	var line []byte
	for at := range id(len(m.index.nodes)) {
		entries = entries[:0]
		for tag, value := range m.scorer.saved(at) {
			entries = append(entries, entry{class[tag], value})
		}
		if len(entries) == 0 {
			continue
		}
		slices.SortFunc(entries, func(a, b entry) int { return a.class - b.class })
		line = append(line[:0], m.index.phrase(at)...)
		for _, e := range entries {
			line = strconv.AppendInt(append(line, '\t'), int64(e.class), 10)
			line = strconv.AppendFloat(append(line, '\t'), e.value, 'f', -1, precision)
		}
		lines = append(lines, string(append(line, '\n')))
	}
	slices.Sort(lines)
	for _, line := range lines {
		if _, err := io.WriteString(w, line); err != nil {
			return err
		}
	}
	return nil
}

func init() { erc.Register(erc.Kind{Name: kind, Open: load}) }

// TrainedOn reports whether [Train] was given a conversation with c's [erc.Conversation.Fingerprint].
func (m *Model) TrainedOn(c erc.Conversation) bool {
	_, found := slices.BinarySearch(m.trainedOn, c.Fingerprint())
	return found
}

// Open is [erc.Open] for a folder that is known to hold an n-gram model.
func Open(ctx context.Context, dir string, options ...erc.Option) (*Model, error) {
	return erc.OpenAs[*Model](ctx, dir, options...)
}

func load(ctx context.Context, files fs.FS, info erc.Info, o erc.Options) (erc.Classifier, error) {
	var s Settings
	var c calibration
	if err := errors.Join(json.Unmarshal(info.Settings, &s), folder.ReadJSON(files, calibrationFile, &c)); err != nil {
		return nil, err
	}
	m, err := newModel(s, nil)
	if err != nil {
		return nil, fmt.Errorf("the settings in erc.json are damaged: %w", err)
	}
	m.tags, m.dev.Score, m.dev.Temperature, m.evidence, m.pruned = info.Labels, info.DevScore, c.Temperature, o.Evidence, true
	if m.scorer = (&counting{Model: m}); s.Method == Linear {
		m.scorer = newLinear(m)
	}
	if m.trainedOn, err = folder.TrainedOn(files); err != nil {
		return nil, err
	}
	table, err := files.Open(tableFile)
	if err != nil {
		return nil, err
	}
	defer table.Close()
	lines := bufio.NewScanner(table)
	lines.Buffer(nil, math.MaxInt32)
	for n := 1; lines.Scan() && ctx.Err() == nil; n++ {
		if !m.restoreLine(lines.Text()) {
			return nil, fmt.Errorf("line %d of %s does not match erc.json", n, tableFile)
		}
	}
	if err := errors.Join(lines.Err(), ctx.Err()); err != nil {
		return nil, err
	}
	m.scorer.refresh()
	return m, nil
}

func (m *Model) restoreLine(line string) bool {
	phrase, rest, ok := strings.Cut(line, "\t")
	for at := m.index.parse(phrase); ok && rest != ""; {
		var class, number string
		class, rest, _ = strings.Cut(rest, "\t")
		number, rest, _ = strings.Cut(rest, "\t")
		tag, err1 := strconv.Atoi(class)
		value, err2 := strconv.ParseFloat(number, 64)
		ok = err1 == nil && err2 == nil && tag >= 0 && tag < len(m.tags) && m.scorer.restore(at, tag, value)
	}
	return ok
}
