package onnxfile

import (
	"fmt"
	"math"

	"google.golang.org/protobuf/encoding/protowire"

	"github.com/erc/erc/internal/tensorfile"
)

// A message is an encoded protocol buffer. The field numbers are those of onnx.proto.
type message []byte

func (m message) integer(field protowire.Number, v int64) message {
	return protowire.AppendVarint(protowire.AppendTag(m, field, protowire.VarintType), uint64(v))
}

func (m message) bytes(field protowire.Number, v []byte) message {
	return protowire.AppendBytes(protowire.AppendTag(m, field, protowire.BytesType), v)
}

func (m message) texts(field protowire.Number, list ...string) message {
	for _, s := range list {
		m = m.bytes(field, []byte(s))
	}
	return m
}

func (m message) integers(field protowire.Number, list []int) message {
	for _, v := range list {
		m = m.integer(field, int64(v))
	}
	return m
}

// ONNX's element types.
const (
	float32Type = 1
	uint8Type   = 2
	int8Type    = 3
	int32Type   = 6
	int64Type   = 7
)

const (
	irVersion = 9
	opset     = 20
	microsoft = "com.microsoft"
)

func modelProto(name string, graph message, domains map[string]bool) message {
	m := message{}.integer(1, irVersion).texts(2, "erc").bytes(7, graph.texts(2, name)).bytes(8, message{}.integer(2, opset))
	if domains[microsoft] {
		m = m.bytes(8, message{}.texts(1, microsoft).integer(2, 1))
	}
	return m
}

// The fields of a graph.
const (
	nodeField        = 1
	initialiserField = 5
	inputField       = 11
	outputField      = 12
)

func nodeProto(domain, op, output string, inputs []string, attributes []attribute) message {
	m := message{}.texts(1, inputs...).texts(2, output).texts(4, op).texts(7, domain)
	for _, a := range attributes {
		m = m.bytes(5, a)
	}
	return m
}

type attribute []byte

func attr(name string, value any) attribute {
	const kind = 20
	m := message{}.texts(1, name)
	switch v := value.(type) {
	case float64:
		m = protowire.AppendFixed32(protowire.AppendTag(m.integer(kind, 1), 2, protowire.Fixed32Type), math.Float32bits(float32(v)))
	case int:
		m = m.integer(kind, 2).integer(3, int64(v))
	case string:
		m = m.integer(kind, 3).texts(4, v)
	case []int:
		m = m.integer(kind, 7).integers(8, v)
	}
	return attribute(m)
}

func tensorProto(name string, kind int64, shape []int) message {
	return message{}.integers(1, shape).integer(2, kind).texts(8, name)
}

func inline[T float32 | int8 | int64](tensor message, values ...T) message {
	return tensor.bytes(9, tensorfile.Bytes(values))
}

func external(tensor message, file string, offset, length int64) message {
	entry := func(key string, value any) message { return message{}.texts(1, key).texts(2, fmt.Sprint(value)) }
	return tensor.bytes(13, entry("location", file)).bytes(13, entry("offset", offset)).bytes(13, entry("length", length)).integer(14, 1)
}

// portProto leaves the rows open.
func portProto(p Port) message {
	kind, shape := int64(int32Type), message{}.bytes(1, message{}.texts(2, p.Name+".rows"))
	if p.Cols > 0 {
		kind, shape = float32Type, shape.bytes(1, message{}.integer(1, int64(p.Cols)))
	}
	return message{}.texts(1, p.Name).bytes(2, message{}.bytes(1, message{}.integer(1, kind).bytes(2, shape)))
}
