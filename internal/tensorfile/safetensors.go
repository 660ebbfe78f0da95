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
	DType   string   `json:"dtype"`
	Shape   []int    `json:"shape"`
	Offsets [2]int64 `json:"data_offsets"` // of its start and end, within the data
}

const (
	lengthBytes = 8
	maxHeader   = 100 << 20 // the format's own limit
)

// indexSafetensors reads the header of a safetensors file, and returns where each tensor lies, by
// name.
func indexSafetensors(file *io.SectionReader) (map[string]entry, error) {
	var length int64
	if err := binary.Read(file, binary.LittleEndian, &length); err != nil {
		return nil, err
	}
	text, err := within(file, lengthBytes, length)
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
		start, end := p.Offsets[0], p.Offsets[1]
		data, err := within(file, lengthBytes+length+start, end-start)
		if err != nil {
			return nil, err
		}
		size, known := valueBytes[p.DType]
		if known && int64(size*graph.Size(p.Shape)) != data.Size() {
			return nil, fmt.Errorf("the bytes of %s do not match its shape", name)
		}
		entries[name] = entry{dtype: p.DType, shape: p.Shape, data: data}
	}
	return entries, nil
}
