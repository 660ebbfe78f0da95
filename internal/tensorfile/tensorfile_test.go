package tensorfile_test

import (
	"bytes"
	"io"
	"math"
	"os"
	"testing"
	"testing/fstest"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/erc/erc/backend/graph"
	"github.com/erc/erc/internal/fixture"
	"github.com/erc/erc/internal/tensorfile"
)

// PyTorch wrote these, in oracle/tiny.py.
var samples = []string{"zip.bin", "legacy.bin", "same.safetensors"}

var quarters = graph.Matrix([]float32{0, 0.25, 0.5, 0.75, 1, 1.25, 1.5, 1.75, 2, 2.25, 2.5, 2.75}, 4)

func open(name string, data []byte) (*tensorfile.Set, error) {
	return tensorfile.Open(fstest.MapFS{name: {Data: data}}, name)
}

func sample(t require.TestingT, name string) []byte {
	data, err := os.ReadFile(fixture.Path("weights", name))
	require.NoError(t, err)
	return data
}

func TestEveryFormatAndTypeReadsAlike(t *testing.T) {
	want := graph.WeightMap{
		"whole": quarters, "half": quarters, "brain": quarters, "double": quarters,
		"rows":       graph.Matrix(quarters.Data[4:], 4),
		"transposed": graph.Matrix([]float32{0, 1, 2, 0.25, 1.25, 2.25, 0.5, 1.5, 2.5, 0.75, 1.75, 2.75}, 3),
	}
	for _, file := range samples {
		set, err := open(file, sample(t, file))
		require.NoError(t, err, file)
		for name, tensor := range want {
			got, err := set.Tensor(name)
			require.NoError(t, err)
			assert.Equal(t, tensor, got, "%s of %s", name, file)
		}
		_, err = set.Tensor("ids")
		require.ErrorContains(t, err, "has type I64")
		_, err = set.Tensor("absent")
		require.ErrorIs(t, err, graph.ErrNoWeight)
	}

	set, err := open("p.bin", sample(t, "parameters.bin"))
	require.NoError(t, err)
	got, err := set.Tensor("whole")
	require.NoError(t, err)
	assert.Equal(t, quarters, got)
}

func TestATruncatedFileIsAnError(t *testing.T) {
	for _, file := range samples {
		data := sample(t, file)
		for size := 0; size < len(data); size += 7 {
			_, err := open(file, data[:size])
			require.ErrorContains(t, err, "get it again", "%d bytes of %s", size, file)
		}
	}
}

func TestADamagedFileGivesAnErrorOrAWholeTensor(t *testing.T) {
	fixture.Property(t, func(t *rapid.T) {
		file := rapid.SampledFrom(samples).Draw(t, "file")
		whole := sample(t, file)
		for _, at := range rapid.SliceOfN(rapid.IntRange(0, len(whole)-1), 20, 20).Draw(t, "places") {
			data := bytes.Clone(whole)
			data[at] = rapid.Byte().Draw(t, "byte")
			set, err := open(file, data)
			if err != nil {
				continue
			}
			for _, name := range set.Names() {
				if tensor, err := set.Tensor(name); err == nil {
					require.Len(t, tensor.Data, graph.Size(tensor.Shape))
				}
			}
		}
	})
}

func TestForeignFiles(t *testing.T) {
	for content, want := range map[string]string{
		"\x80\x02cbuiltins\nprint\n)R.":                `asks for "builtins.print"`,
		"\x80\x02\x8d\x00\x00\x00\x00\x00\x01\x00\x00": "opcode 0x8d",
		"\x80\x02X\xff\xff\xff\xff":                    "impossible length",
		"version https://git-lfs.github.com/spec/v1\n": "git lfs pull",
	} {
		_, err := open("pytorch_model.bin", []byte(content))
		assert.ErrorContains(t, err, want)
	}
}

func TestWrite(t *testing.T) {
	var file bytes.Buffer
	params := []graph.Param{{Name: "w", Shape: []int{1, 1}}}
	require.NoError(t, tensorfile.Write(&file, params, graph.WeightMap{"w": graph.Matrix([]float32{1}, 1)}))
	const header = `{"w":{"dtype":"F32","shape":[1,1],"data_offsets":[0,4]}}`
	assert.Equal(t, "\x38\x00\x00\x00\x00\x00\x00\x00"+header+"\x00\x00\x80\x3f", file.String())

	nan := graph.WeightMap{"w": graph.Matrix([]float32{float32(math.NaN())}, 1)}
	require.ErrorIs(t, tensorfile.Write(io.Discard, params, nan), graph.ErrNotFinite)

	set, err := open("w.safetensors", append(file.Bytes()[:file.Len()-1], 0x7f))
	require.NoError(t, err)
	_, err = set.Tensor("w")
	assert.ErrorIs(t, err, graph.ErrNotFinite)
}

func TestCheckpointFindsShards(t *testing.T) {
	index := &fstest.MapFile{Data: []byte(`{"weight_map": {"a": "2.bin", "b": "1.bin", "c": "2.bin"}}`)}
	files := fstest.MapFS{"pytorch_model.bin.index.json": index}
	names, err := tensorfile.Checkpoint(files)
	require.NoError(t, err)
	assert.Equal(t, []string{"1.bin", "2.bin"}, names)

	files["model.safetensors"] = &fstest.MapFile{}
	names, err = tensorfile.Checkpoint(files)
	require.NoError(t, err)
	assert.Equal(t, []string{"model.safetensors"}, names)

	_, err = tensorfile.Checkpoint(fstest.MapFS{})
	assert.ErrorContains(t, err, "no weights")
}
