package tensorfile

import (
	"archive/zip"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"path"

	"github.com/nlpodyssey/gopickle/pickle"
	"github.com/nlpodyssey/gopickle/types"
)

// A PyTorch file is a pickle of views into storages, whose bytes lie elsewhere in
// the file. The pickle is read as data: the only names that it may use are those
// in findClass, and they only record what they are given.
type (
	storageKind string
	storage     struct {
		kind storageKind
		data *io.SectionReader
	}
	view struct {
		*storage
		offset         int
		shape, strides []int
	}
	callable func(args ...any) (any, error)
)

func (c callable) Call(args ...any) (any, error) { return c(args...) }

var storageKinds = map[string]storageKind{
	"DoubleStorage": "F64", "FloatStorage": "F32", "HalfStorage": "F16", "BFloat16Storage": "BF16",
	"LongStorage": "I64", "IntStorage": "I32", "CharStorage": "I8", "ByteStorage": "U8", "BoolStorage": "BOOL",
}

func (k storageKind) width() int64 {
	return int64(widths[string(k)] + map[storageKind]int{"I64": 8, "I32": 4, "I8": 1, "U8": 1, "BOOL": 1}[k])
}

func indexPyTorch(file *io.SectionReader) (entries map[string]entry, err error) {
	// The type assertions below, and some in the pickle library, panic on a pickle
	// of the wrong form.
	defer func() {
		if recover() != nil {
			err = errors.New("its pickle is not a dictionary of tensors")
		}
	}()
	var magic [2]byte
	if _, err := file.ReadAt(magic[:], 0); err != nil {
		return nil, err
	}
	read := storages.readLegacy
	if string(magic[:]) == "PK" {
		read = storages.readZip
	}
	dict, err := read(storages{}, file)
	if err != nil {
		return nil, err
	}
	entries = map[string]entry{}
	for _, item := range items(dict) {
		v := item.Value.(view)
		start := int64(v.offset) * v.kind.width()
		data, err := within(v.data, start, v.data.Size()-start)
		if err != nil {
			return nil, err
		}
		entries[item.Key.(string)] = entry{kind: string(v.kind), shape: v.shape, strides: v.strides[:len(v.shape)], data: data}
	}
	return entries, nil
}

func items(dict any) (list []types.DictEntry) {
	ordered, ok := dict.(*types.OrderedDict)
	if !ok {
		return *dict.(*types.Dict)
	}
	for key, e := range ordered.Map {
		list = append(list, types.DictEntry{Key: key, Value: e.Value})
	}
	return list
}

// storages are those that a pickle has named, by key.
type storages map[string]*storage

// readZip reads the format of PyTorch 1.6 and later.
func (s storages) readZip(file *io.SectionReader) (any, error) {
	archive, err := zip.NewReader(file, file.Size())
	if err != nil {
		return nil, err
	}
	members := map[string]*io.SectionReader{}
	for _, member := range archive.File {
		offset, err := member.DataOffset()
		if err != nil || member.Method != zip.Store {
			return nil, errors.New("its archive was not written by PyTorch")
		}
		if members[path.Base(member.Name)], err = within(file, offset, int64(member.UncompressedSize64)); err != nil {
			return nil, err
		}
	}
	dict, err := s.unpickle(members["data.pkl"])
	for key, storage := range s {
		storage.data = members[key]
	}
	return dict, err
}

// readLegacy reads the older format: five pickles, then each storage after its
// number of elements.
func (s storages) readLegacy(file *io.SectionReader) (any, error) {
	var pickles [5]any // a magic number, a version, the machine, the tensors, the storages' keys
	for i := range pickles {
		var err error
		if pickles[i], err = s.unpickle(file); err != nil {
			return nil, err
		}
	}
	for _, key := range *pickles[4].(*types.List) {
		var count int64
		if err := binary.Read(file, binary.LittleEndian, &count); err != nil {
			return nil, err
		}
		storage := s[key.(string)]
		size := count * storage.kind.width()
		end, err := file.Seek(size, io.SeekCurrent)
		if err != nil {
			return nil, err
		}
		if storage.data, err = within(file, end-size, size); err != nil {
			return nil, err
		}
	}
	return pickles[3], nil
}

func (s storages) unpickle(file *io.SectionReader) (any, error) {
	u := pickle.NewUnpickler(&pickleGuard{file: file})
	u.FindClass = findClass
	u.PersistentLoad = func(id any) (any, error) {
		fields := *id.(*types.Tuple) // "storage", kind, key, device, size
		key := fields[2].(string)
		if s[key] == nil {
			s[key] = &storage{kind: fields[1].(storageKind)}
		}
		return s[key], nil
	}
	return u.Load()
}

func findClass(module, name string) (any, error) {
	if kind, ok := storageKinds[name]; ok && module == "torch" {
		return kind, nil
	}
	switch module + "." + name {
	case "torch._utils._rebuild_tensor_v2":
		return callable(func(args ...any) (any, error) {
			return view{args[0].(*storage), args[1].(int), ints(args[2]), ints(args[3])}, nil
		}), nil
	case "torch._utils._rebuild_parameter":
		return callable(func(args ...any) (any, error) { return args[0], nil }), nil
	}
	return nil, fmt.Errorf("its pickle asks for %q, and erc runs no code from a file", module+"."+name)
}

func ints(tuple any) []int {
	list := []int{}
	for _, v := range *tuple.(*types.Tuple) {
		list = append(list, v.(int))
	}
	return list
}
