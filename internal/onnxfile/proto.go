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
	m = protowire.AppendTag(m, field, protowire.VarintType)
	return protowire.AppendVarint(m, uint64(v))
}

func (m message) float(field protowire.Number, v float32) message {
	m = protowire.AppendTag(m, field, protowire.Fixed32Type)
	return protowire.AppendFixed32(m, math.Float32bits(v))
}

func (m message) bytes(field protowire.Number, v []byte) message {
	m = protowire.AppendTag(m, field, protowire.BytesType)
	return protowire.AppendBytes(m, v)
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

// modelProto encodes a model around graph, importing the standard operator set, and Microsoft's if
// domains has it.
func modelProto(name string, graph message, domains map[string]bool) message {
	const irVersionField, producerField, graphField, opsetField = 1, 2, 7, 8
	m := message{}.integer(irVersionField, irVersion)
	m = m.texts(producerField, "erc")
	m = m.bytes(graphField, graph.texts(graphNameField, name))

	const domainField, versionField = 1, 2 // of an opset
	m = m.bytes(opsetField, message{}.integer(versionField, opset))
	if domains[microsoft] {
		m = m.bytes(opsetField, message{}.texts(domainField, microsoft).integer(versionField, 1))
	}
	return m
}

// The fields of a graph.
const (
	nodeField        = 1
	graphNameField   = 2
	initialiserField = 5
	inputField       = 11
	outputField      = 12
)

func nodeProto(domain, op, output string, inputs []string, attributes []attribute) message {
	const inputsField, outputsField, opField, attributeField, domainField = 1, 2, 4, 5, 7
	m := message{}.texts(inputsField, inputs...)
	m = m.texts(outputsField, output)
	m = m.texts(opField, op)
	m = m.texts(domainField, domain)
	for _, a := range attributes {
		m = m.bytes(attributeField, a)
	}
	return m
}

// An attribute is an encoded setting of a node.
type attribute []byte

// attr encodes an attribute whose value is a float64, an int, a string or an []int.
func attr(name string, value any) attribute {
	const nameField, floatField, intField, stringField, intsField, typeField = 1, 2, 3, 4, 8, 20
	const floatType, intType, stringType, intsType = 1, 2, 3, 7
	m := message{}.texts(nameField, name)
	switch v := value.(type) {
	case float64:
		m = m.integer(typeField, floatType).float(floatField, float32(v))
	case int:
		m = m.integer(typeField, intType).integer(intField, int64(v))
	case string:
		m = m.integer(typeField, stringType).texts(stringField, v)
	case []int:
		m = m.integer(typeField, intsType).integers(intsField, v)
	}
	return attribute(m)
}

// The fields of a tensor.
const (
	dimsField         = 1
	dataTypeField     = 2
	tensorNameField   = 8
	rawDataField      = 9
	externalDataField = 13
	dataLocationField = 14
)

// tensorProto starts a tensor, which inline or external then gives its values.
func tensorProto(name string, kind int64, shape []int) message {
	return message{}.integers(dimsField, shape).integer(dataTypeField, kind).texts(tensorNameField, name)
}

func inline[T float32 | int8 | int64](tensor message, values ...T) message {
	return tensor.bytes(rawDataField, tensorfile.Bytes(values))
}

// external completes a tensor with a reference to its values: length bytes at offset in file.
func external(tensor message, file string, offset, length int64) message {
	const keyField, valueField = 1, 2
	entry := func(key string, value any) message {
		return message{}.texts(keyField, key).texts(valueField, fmt.Sprint(value))
	}
	tensor = tensor.bytes(externalDataField, entry("location", file))
	tensor = tensor.bytes(externalDataField, entry("offset", offset))
	tensor = tensor.bytes(externalDataField, entry("length", length))
	const inAnotherFile = 1
	return tensor.integer(dataLocationField, inAnotherFile)
}

// portProto encodes the name, type and shape of an input or an output, with a variable number of
// rows.
func portProto(p Port) message {
	const dimField, dimValueField, dimNameField = 1, 1, 2
	kind := int64(int32Type)
	shape := message{}.bytes(dimField, message{}.texts(dimNameField, p.Name+".rows"))
	if p.Cols > 0 {
		kind = float32Type
		shape = shape.bytes(dimField, message{}.integer(dimValueField, int64(p.Cols)))
	}
	const elementTypeField, shapeField = 1, 2
	tensorType := message{}.integer(elementTypeField, kind).bytes(shapeField, shape)
	const nameField, typeField, tensorTypeField = 1, 2, 1
	return message{}.texts(nameField, p.Name).bytes(typeField, message{}.bytes(tensorTypeField, tensorType))
}
