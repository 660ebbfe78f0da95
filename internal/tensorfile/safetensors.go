package tensorfile

import (
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"io"

	"github.com/erc/erc/backend/graph"
)

// A safetensors file is the length of a JSON header, the header, and the data. The
// header maps each name to a placement.
type placement struct {
	Kind    string   `json:"dtype"`
	Shape   []int    `json:"shape"`
	Offsets [2]int64 `json:"data_offsets"`
}

const maxHeader = 100 << 20 // the format's own limit

func indexSafetensors(file *io.SectionReader) (map[string]entry, error) {
	var length int64
	if err := binary.Read(file, binary.LittleEndian, &length); err != nil {
		return nil, err
	}
	text, err := within(file, 8, length)
	if err != nil || length > maxHeader {
		return nil, errors.New("it has no safetensors header")
	}
	var header map[string]json.RawMessage
	if err := json.NewDecoder(text).Decode(&header); err != nil {
		return nil, err
	}
	delete(header, "__metadata__")
	entries := map[string]entry{}
	for name, raw := range header {
		var p placement
		if err := json.Unmarshal(raw, &p); err != nil {
			return nil, err
		}
		data, err := within(file, 8+length+p.Offsets[0], p.Offsets[1]-p.Offsets[0])
		if err != nil {
			return nil, err
		}
		if width := widths[p.Kind]; width > 0 && int64(width*graph.Size(p.Shape)) != data.Size() {
			return nil, fmt.Errorf("the bytes of %s do not match its shape", name)
		}
		entries[name] = entry{kind: p.Kind, shape: p.Shape, data: data}
	}
	return entries, nil
}

// Write saves the listed tensors of from as safetensors, holding one at a time. It
// fails with [graph.ErrNotFinite] sooner than write a tensor that cannot be read back.
func Write(w io.Writer, params []graph.Param, from graph.Weights) error {
	header, end := map[string]placement{}, int64(0)
	for _, p := range params {
		start := end
		end += 4 * int64(graph.Size(p.Shape))
		header[p.Name] = placement{"F32", p.Shape, [2]int64{start, end}}
	}
	text, err := json.Marshal(header)
	if err != nil {
		return err
	}
	for len(text)%8 != 0 { // aligns the data
		text = append(text, ' ')
	}
	if _, err := w.Write(append(binary.LittleEndian.AppendUint64(nil, uint64(len(text))), text...)); err != nil {
		return err
	}
	for _, p := range params {
		t, err := p.Read(from)
		if err != nil {
			return err
		}
		if !finite(t.Data) {
			return fmt.Errorf("%s: %w", p.Name, graph.ErrNotFinite)
		}
		if _, err := w.Write(bytesOf(t.Data)); err != nil {
			return err
		}
	}
	return nil
}
