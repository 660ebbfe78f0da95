package tensorfile_test

import (
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/x448/float16"

	"github.com/erc/erc/internal/fixture"
	"github.com/erc/erc/internal/tensorfile"
)

// A whole model's pickle has every value of a byte as an argument, and a memo of more
// than 256 entries. oracle/tiny.py saved these from the tiny models, in float16.
func TestWholeModelsFromTorchSave(t *testing.T) {
	for _, file := range []string{"bart-zip.bin", "bart-legacy.bin", "bert-zip.bin", "bert-legacy.bin"} {
		t.Run(file, func(t *testing.T) {
			model, _, _ := strings.Cut(file, "-")
			original, err := tensorfile.Open(os.DirFS(fixture.Path("tiny-"+model)), "model.safetensors")
			require.NoError(t, err)
			defer original.Close()
			saved, err := open(file, sample(t, file))
			require.NoError(t, err)

			originalNames := map[string]string{} // by the name in the pickle
			for _, name := range original.Names() {
				if !strings.HasPrefix(name, "classifier.") {
					originalNames[strings.TrimPrefix(name, "bert.")] = name
				}
			}
			if model == "bart" { // tied
				originalNames["encoder.embed_tokens.weight"] = "shared.weight"
				originalNames["decoder.embed_tokens.weight"] = "shared.weight"
			}
			require.Greater(t, len(originalNames), 30)
			for name, originalName := range originalNames {
				want, err := original.Tensor(originalName)
				require.NoError(t, err)
				for i, v := range want.Data {
					want.Data[i] = float16.Fromfloat32(v).Float32()
				}
				got, err := saved.Tensor(name)
				require.NoError(t, err)
				assert.Equal(t, want, got, name)
			}
		})
	}
}

func TestAnArgumentIsNeverTakenForAnOpcode(t *testing.T) {
	for b := range 256 {
		argument := string([]byte{byte(b)})
		filler := strings.Repeat("B", b)
		// BININT1, BINPUT, BINGET and SHORT_BINSTRING, and then a real opcode that is refused.
		pickle := "\x80\x02K" + argument + "q" + argument + "h" + argument + "U" + argument + filler + "\x8e"
		_, err := open("pytorch_model.bin", []byte(pickle+"\x8d"))
		require.ErrorContains(t, err, "opcode 0x8e", "argument %#x", b)
	}
}
