package tensorfile

import (
	"encoding/binary"
	"encoding/json"
	"fmt"
	"io"

	"github.com/erc/erc/backend/graph"
)

// The scales of a matrix's rows are a tensor of their own, named after the matrix.
const (
	scaleSuffix = "#scale"
	scaleDType  = "F32"
)

// Write saves the listed tensors of from as float32 safetensors.
func Write(w io.Writer, params []graph.Param, from graph.Weights) error {
	return PlanFile(params, nil).Write(w, from)
}

// A Plan is the layout of a safetensors file that is yet to be written.
type Plan struct {
	Places map[string]Place
	params []graph.Param
	header []byte // with its length before it
}

// A Place is where the bytes of a tensor start in its file.
type Place struct {
	Offset   int64
	Encoding graph.Encoding // if it has scales, they come before the values
}

// PlanFile works out the header of a safetensors file of params, and the place of each tensor in
// it. A tensor that encodings does not name is in float32.
func PlanFile(params []graph.Param, encodings map[string]graph.Encoding) Plan {
	placements := map[string]placement{}
	var end int64 // of the data so far
	add := func(name, dtype string, shape []int) {
		start := end
		end += int64(valueBytes[dtype]) * int64(graph.Size(shape))
		placements[name] = placement{DType: dtype, Shape: shape, Offsets: [2]int64{start, end}}
	}
	places := map[string]Place{}
	for _, p := range params {
		place := Place{Offset: end, Encoding: encodings[p.Name]}
		places[p.Name] = place
		traits := place.Encoding.Traits()
		if traits.RowScales {
			add(p.Name+scaleSuffix, scaleDType, p.Shape[:1])
		}
		add(p.Name, traits.DType, p.Shape)
	}

	// Only now is it known where the data starts.
	header := encodeHeader(placements)
	for name, place := range places {
		place.Offset += int64(len(header))
		places[name] = place
	}
	return Plan{Places: places, params: params, header: header}
}

// encodeHeader returns the start of a safetensors file: the header's length, and then its padded
// JSON.
func encodeHeader(placements map[string]placement) []byte {
	text, _ := json.Marshal(placements) // strings and integers cannot fail
	const alignment = 8                 // of the data that follows
	for len(text)%alignment != 0 {
		text = append(text, ' ')
	}
	length := binary.LittleEndian.AppendUint64(nil, uint64(len(text)))
	return append(length, text...)
}

// Write writes the planned file to w, reading and encoding one tensor at a time. It fails with
// [graph.ErrNotFinite] for a value that is not finite, which could not be read back.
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
		encoded := t.As(plan.Places[p.Name].Encoding)
		if _, err := WriteRaw(w, encoded); err != nil {
			return err
		}
	}
	return nil
}

// WriteRaw writes a tensor's bytes alone, as a [Place] describes them, and returns their number.
func WriteRaw(w io.Writer, t graph.Tensor) (int64, error) {
	var written int64
	for _, part := range [][]byte{Bytes(t.Data), Bytes(t.Scales), Bytes(t.Int8)} {
		n, err := w.Write(part)
		written += int64(n)
		if err != nil {
			return written, err
		}
	}
	return written, nil
}
