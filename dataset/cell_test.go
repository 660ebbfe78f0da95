package dataset

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"pgregory.net/rapid"

	"github.com/erc/erc/internal/fixture"
)

func TestGuard(t *testing.T) {
	for text, want := range map[string]string{
		"=1+1": "'=1+1", " @Ana": "' @Ana", "+1": "'+1", "- yes": "'- yes", "'=1": "''=1",
		"-1.5": "-1.5", "-": "-", "'tis": "'tis", "a=b": "a=b", "": "",
	} {
		assert.Equal(t, want, GuardCell(text))
	}
}

func TestUnguardUndoesGuard(t *testing.T) {
	fixture.Property(t, func(t *rapid.T) {
		text := rapid.StringOf(rapid.RuneFrom([]rune("'=+-@ \t1a"))).Draw(t, "text")
		assert.Equal(t, text, unguardCell(GuardCell(text)))
	})
}
