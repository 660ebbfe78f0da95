package tensorfile

import (
	"bytes"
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

// scaleSuffix extends the name of an int8 matrix to that of its rows' scales.
const scaleSuffix = "#scale"

// Write saves the listed tensors of from as float32 safetensors.
func Write(w io.Writer, params []graph.Param, from graph.Weights) error {
	return NewPlan(params, nil).Write(w, from)
}

// A Plan is the layout of a safetensors file that is yet to be written.
type Plan struct {
	Places map[string]Place
	params []graph.Param
	header []byte
}

// A Place is where the bytes of a tensor start in its file.
type Place struct {
	Offset int64
	Int8   bool // it has a float32 scale for each row, and then its values
}

// NewPlan lays out the listed tensors, in int8 for those matrices that narrow names.
func NewPlan(params []graph.Param, narrow map[string]bool) Plan {
	plan, header, end := Plan{Places: map[string]Place{}, params: params}, map[string]placement{}, int64(0)
	place := func(name, kind string, width int64, shape []int) {
		start := end
		end += width * int64(graph.Size(shape))
		header[name] = placement{kind, shape, [2]int64{start, end}}
	}
	for _, p := range params {
		if plan.Places[p.Name] = (Place{end, narrow[p.Name]}); narrow[p.Name] {
			place(p.Name+scaleSuffix, "F32", 4, p.Shape[:1])
			place(p.Name, "I8", 1, p.Shape)
		} else {
			place(p.Name, "F32", 4, p.Shape)
		}
	}
	text, _ := json.Marshal(header) // strings and integers cannot fail
	for len(text)%8 != 0 {          // aligns the data
		text = append(text, ' ')
	}
	plan.header = append(binary.LittleEndian.AppendUint64(nil, uint64(len(text))), text...)
	for name, p := range plan.Places {
		plan.Places[name] = Place{p.Offset + int64(len(plan.header)), p.Int8}
	}
	return plan
}

// Write holds one tensor at a time. It fails with [graph.ErrNotFinite] sooner than write
// one that cannot be read back.
func (plan Plan) Write(w io.Writer, from graph.Weights) error {
	if _, err := w.Write(plan.header); err != nil {
		return err
	}
	for _, p := range plan.params {
		t, err := p.ReadStored(from)
		if err != nil {
			return err
		}
		if !finite(t.Data) {
			return fmt.Errorf("%s: %w", p.Name, graph.ErrNotFinite)
		}
		if plan.Places[p.Name].Int8 {
			t = graph.Quantise(t)
		} else {
			t = t.Widen()
		}
		if _, err := WriteRaw(w, t); err != nil {
			return err
		}
	}
	return nil
}

// WriteRaw writes a tensor's bytes alone, as a [Place] describes them.
func WriteRaw(w io.Writer, t graph.Tensor) (int64, error) {
	return io.Copy(w, io.MultiReader(bytes.NewReader(Bytes(t.Data)), bytes.NewReader(Bytes(t.Scales)), bytes.NewReader(Bytes(t.Int8))))
}
