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

// A storage is a flat array of values. Tied tensors share one.
type storage struct {
	dtype storageType
	data  *io.SectionReader
}

// A view is a tensor within a storage. Its offset and strides count values.
type view struct {
	storage *storage
	offset  int
	shape   []int
	strides []int
}

// A storageType stands for a class such as torch.FloatStorage. Its value is the dtype.
type storageType string

var storageTypes = map[string]storageType{
	"DoubleStorage": "F64", "FloatStorage": "F32", "HalfStorage": "F16", "BFloat16Storage": "BF16",
	"LongStorage": "I64", "IntStorage": "I32", "CharStorage": "I8", "ByteStorage": "U8", "BoolStorage": "BOOL",
}

// bytes returns the size of so many values.
func (t storageType) bytes(values int64) int64 { return values * int64(valueBytes[string(t)]) }

// indexPyTorch reads the state dict of a PyTorch file, and returns where each tensor lies, by name.
func indexPyTorch(file *io.SectionReader) (entries map[string]entry, err error) {
	// The type assertions in this file, and some in the pickle library, panic on a pickle
	// of the wrong form.
	defer func() {
		if recover() != nil {
			err = errors.New("its pickle is not a dictionary of tensors")
		}
	}()
	dict, err := readStateDict(file)
	if err != nil {
		return nil, err
	}
	entries = map[string]entry{}
	for _, item := range items(dict) {
		e, err := item.Value.(view).entry()
		if err != nil {
			return nil, err
		}
		entries[item.Key.(string)] = e
	}
	return entries, nil
}

// entry converts the view to an entry, whose data runs from the view's offset to the end of its
// storage.
func (v view) entry() (entry, error) {
	if len(v.strides) != len(v.shape) {
		return entry{}, errors.New("a tensor's strides do not match its shape")
	}
	start := v.storage.dtype.bytes(int64(v.offset))
	data, err := within(v.storage.data, start, v.storage.data.Size()-start)
	if err != nil {
		return entry{}, err
	}
	return entry{dtype: string(v.storage.dtype), shape: v.shape, strides: v.strides, data: data}, nil
}

// items lists the contents of a dict or an OrderedDict.
func items(dict any) []types.DictEntry {
	ordered, ok := dict.(*types.OrderedDict)
	if !ok {
		return *dict.(*types.Dict)
	}
	var list []types.DictEntry
	for key, e := range ordered.Map {
		list = append(list, types.DictEntry{Key: key, Value: e.Value})
	}
	return list
}

// readStateDict returns the dictionary of views, from a file in either of PyTorch's layouts.
func readStateDict(file *io.SectionReader) (any, error) {
	var magic [2]byte
	if _, err := file.ReadAt(magic[:], 0); err != nil {
		return nil, err
	}
	if string(magic[:]) == "PK" {
		return readZip(file)
	}
	return readLegacy(file)
}

// readZip reads the layout of PyTorch 1.6 and later: an archive with the pickle, and a
// member for each storage.
func readZip(file *io.SectionReader) (any, error) {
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
		data, err := within(file, offset, int64(member.UncompressedSize64))
		if err != nil {
			return nil, err
		}
		members[path.Base(member.Name)] = data
	}
	named := storages{}
	dict, err := named.unpickle(members["data.pkl"])
	if err != nil {
		return nil, err
	}
	for key, s := range named {
		s.data = members[key]
	}
	return dict, nil
}

// readLegacy reads the older layout: five pickles, and then the storages.
func readLegacy(file *io.SectionReader) (any, error) {
	named := storages{}
	for range 3 { // a magic number, a version and a description of the machine
		if _, err := named.unpickle(file); err != nil {
			return nil, err
		}
	}
	dict, err := named.unpickle(file)
	if err != nil {
		return nil, err
	}
	keys, err := named.unpickle(file) // of the storages, in the order in which they follow
	if err != nil {
		return nil, err
	}
	for _, key := range *keys.(*types.List) {
		if err := named[key.(string)].locate(file); err != nil {
			return nil, err
		}
	}
	return dict, nil
}

// locate sets s.data to the storage at the file's current position, and seeks past it. There a
// storage is a count followed by that many values.
func (s *storage) locate(file *io.SectionReader) error {
	var count int64
	if err := binary.Read(file, binary.LittleEndian, &count); err != nil {
		return err
	}
	size := s.dtype.bytes(count)
	end, err := file.Seek(size, io.SeekCurrent)
	if err != nil {
		return err
	}
	s.data, err = within(file, end-size, size)
	return err
}

// storages are those that a pickle has named, by key.
type storages map[string]*storage

// unpickle reads one pickle, and adds the storages that it names.
func (named storages) unpickle(file *io.SectionReader) (any, error) {
	u := pickle.NewUnpickler(&pickleGuard{file: file})
	u.FindClass = findClass
	u.PersistentLoad = func(id any) (any, error) {
		fields := *id.(*types.Tuple) // "storage", type, key, device, size
		key := fields[2].(string)
		if named[key] == nil {
			named[key] = &storage{dtype: fields[1].(storageType)}
		}
		return named[key], nil
	}
	return u.Load()
}

// findClass returns the stand-in for a Python class or function that a pickle names. It refuses all
// but the storage types and the two functions that rebuild tensors.
func findClass(module, name string) (any, error) {
	if dtype, ok := storageTypes[name]; ok && module == "torch" {
		return dtype, nil
	}
	fullName := module + "." + name
	switch fullName {
	case "torch._utils._rebuild_tensor_v2":
		return callable(rebuildTensor), nil
	case "torch._utils._rebuild_parameter":
		return callable(rebuildParameter), nil
	default:
		return nil, fmt.Errorf("its pickle asks for %q, and erc runs no code from a file", fullName)
	}
}

// A callable stands in for a Python function.
type callable func(args []any) any

func (c callable) Call(args ...any) (any, error) { return c(args), nil }

// rebuildTensor stands in for torch's _rebuild_tensor_v2, and records its arguments as a view.
func rebuildTensor(args []any) any {
	return view{storage: args[0].(*storage), offset: args[1].(int), shape: ints(args[2]), strides: ints(args[3])}
}

// rebuildParameter returns the tensor that a torch.nn.Parameter wraps.
func rebuildParameter(args []any) any { return args[0] }

func ints(tuple any) []int {
	list := []int{}
	for _, v := range *tuple.(*types.Tuple) {
		list = append(list, v.(int))
	}
	return list
}
