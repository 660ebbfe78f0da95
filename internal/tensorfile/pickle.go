package tensorfile

import (
	"encoding/binary"
	"errors"
	"fmt"
	"io"
)

// An argument is what follows an opcode in a pickle, as far as the guard must know it.
type argument int

const (
	unchecked  argument = iota // nothing, or a fixed number of bytes that come through Read
	oneByte                    // a small number, or the length of a short string
	twoLines                   // a module and a name
	longString                 // four bytes of length, and then that many
)

// opcodes are those that torch.save writes, in pickle protocol 2.
var opcodes = map[byte]argument{
	0x80: oneByte,    // PROTO
	'.':  unchecked,  // STOP
	'(':  unchecked,  // MARK
	'N':  unchecked,  // NONE
	0x88: unchecked,  // NEWTRUE
	0x89: unchecked,  // NEWFALSE
	'K':  oneByte,    // BININT1
	'M':  unchecked,  // BININT2
	'J':  unchecked,  // BININT
	0x8a: oneByte,    // LONG1
	'G':  unchecked,  // BINFLOAT
	'U':  oneByte,    // SHORT_BINSTRING, from Python 2
	'T':  longString, // BINSTRING, from Python 2
	'X':  longString, // BINUNICODE
	')':  unchecked,  // EMPTY_TUPLE
	0x85: unchecked,  // TUPLE1
	0x86: unchecked,  // TUPLE2
	0x87: unchecked,  // TUPLE3
	't':  unchecked,  // TUPLE
	']':  unchecked,  // EMPTY_LIST
	'a':  unchecked,  // APPEND
	'e':  unchecked,  // APPENDS
	'}':  unchecked,  // EMPTY_DICT
	's':  unchecked,  // SETITEM
	'u':  unchecked,  // SETITEMS
	'q':  oneByte,    // BINPUT
	'r':  unchecked,  // LONG_BINPUT
	'h':  oneByte,    // BINGET
	'j':  unchecked,  // LONG_BINGET
	'c':  twoLines,   // GLOBAL
	'R':  unchecked,  // REDUCE
	0x81: unchecked,  // NEWOBJ
	'b':  unchecked,  // BUILD
	'Q':  unchecked,  // BINPERSID
}

const maxPickleString = 1 << 20

// A pickleGuard passes a pickle on to the library, and stops at any other opcode. The
// library allocates whatever length an opcode states. One damaged byte could therefore ask
// for more than the machine has, which no recover can catch.
//
// The library takes opcodes, one-byte arguments and lines through ReadByte, and all
// else through Read.
type pickleGuard struct {
	file         *io.SectionReader
	argumentNext bool // the next byte is the last opcode's argument
	linesToCome  int
	err          error // once set, it ends every read
}

func (g *pickleGuard) Read(p []byte) (int, error) {
	if g.err != nil {
		return 0, g.err
	}
	return g.file.Read(p)
}

// ReadByte returns the next byte, and checks it as an opcode unless it is part of the last opcode's
// argument.
func (g *pickleGuard) ReadByte() (byte, error) {
	var buffer [1]byte
	if _, err := io.ReadFull(g, buffer[:]); err != nil {
		return 0, err
	}
	b := buffer[0]
	switch {
	case g.argumentNext:
		g.argumentNext = false
	case g.linesToCome > 0:
		if b == '\n' {
			g.linesToCome--
		}
	default:
		g.err = g.checkOpcode(b)
	}
	return b, g.err
}

// checkOpcode refuses an unknown opcode or an overlong string, and notes what argument follows so
// that ReadByte does not take it for an opcode.
func (g *pickleGuard) checkOpcode(opcode byte) error {
	next, known := opcodes[opcode]
	if !known {
		return fmt.Errorf("its pickle has opcode %#x, which torch.save does not write by default", opcode)
	}
	switch next {
	case oneByte:
		g.argumentNext = true
	case twoLines:
		g.linesToCome = 2
	case longString:
		return g.checkStringLength()
	case unchecked:
	}
	return nil
}

// checkStringLength returns an error if the next four bytes give a length above maxPickleString. It
// leaves them to be read.
func (g *pickleGuard) checkStringLength() error {
	position, err := g.file.Seek(0, io.SeekCurrent)
	if err != nil {
		return err
	}
	var length [4]byte
	if _, err := g.file.ReadAt(length[:], position); err != nil {
		return err
	}
	if binary.LittleEndian.Uint32(length[:]) > maxPickleString {
		return errors.New("its pickle has a string of impossible length")
	}
	return nil
}
