package report_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/erc/erc/internal/page"
	"github.com/erc/erc/report"
)

// releasedHead is how the first release starts a report. Never update it.
const releasedHead = `<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'; img-src data:; ">
<link rel="icon" href="data:,">
`

func TestOnlyAReportIsRecognised(t *testing.T) {
	var fresh strings.Builder
	require.NoError(t, report.Conversations(&fresh, nil))
	for text, want := range map[string]bool{
		fresh.String(): true,
		releasedHead + "<title>How the speakers feel</title>\n<style>": true,
		releasedHead + "<title>Evaluation</title>\n<style>":            true,

		"<!doctype html>\n<title>Evaluation</title>\n<p>My own notes": false,
		page.Head("Training", ""):                                     false,
		"":                                                            false,
	} {
		got, err := report.Recognise(strings.NewReader(text))
		require.NoError(t, err)
		assert.Equal(t, want, got, text)
	}
}
