package main

import (
	"encoding/csv"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/chromedp/chromedp"
	"github.com/stretchr/testify/require"

	"github.com/erc/erc/dataset"
	"github.com/erc/erc/internal/fixture"
	"github.com/erc/erc/internal/fixture/browser"
)

// switchboard writes all of it as a table in which only the first utterances keep their tags.
func switchboard(b *testing.B, tagged int) (path string) {
	corpus, err := dataset.Read(fixture.Corpus(b, "swda"), dataset.Options{Split: dataset.All})
	require.NoError(b, err)
	rows := [][]string{{"conversation", "speaker", "text", "label"}}
	for _, c := range corpus {
		for _, u := range c.Utterances {
			if len(rows) > tagged {
				u.Label = ""
			}
			rows = append(rows, []string{c.ID, u.Speaker, u.Text, u.Label})
		}
	}
	var table strings.Builder
	require.NoError(b, csv.NewWriter(&table).WriteAll(rows))
	return filepath.Join(fixture.Write(b, map[string]string{"swda.csv": table.String()}), "swda.csv")
}

// stopwatch notes the time from each key press to the frame that has the next turn and its suggestion.
const stopwatch = `(() => {
	window.took = [];
	let pressed, from;
	const at = () => document.querySelector("#turns [aria-current]");
	addEventListener("keydown", (e) => { pressed = e.timeStamp; from = at().dataset.turn }, true);
	new MutationObserver(() => {
		if (!pressed || at().dataset.turn === from || !at().querySelector(".suggested")) return;
		const since = pressed;
		pressed = 0;
		requestAnimationFrame(() => took.push(performance.now() - since));
	}).observe(document.querySelector("#turns"), {childList: true, subtree: true});
})()`

// BenchmarkTagging uses erc tag in Chromium, on all of Switchboard: it imports, trains, presses
// a key four times a second in the queue, and asks for the progress.
func BenchmarkTagging(b *testing.B) {
	for _, tagged := range []int{5_000, 190_000} {
		for _, method := range []string{"", "linear", "weighted-lengths"} {
			b.Run(fmt.Sprintf("%d/%s", tagged, method), func(b *testing.B) { timeTagging(b, switchboard(b, tagged), method) })
		}
	}
}

func timeTagging(b *testing.B, table, method string) {
	run, link := startTagging(b, filepath.Join(b.TempDir(), "p.erc"))
	b.Cleanup(func() { _ = run.Wait() }) // the context has killed it
	tab := browser.Open(b, link)
	timed := func(unit string, step func(), selector, text string) {
		tab.Await("document.body.ariaBusy === 'false'")
		start := time.Now()
		step()
		tab.Await(fmt.Sprintf("/%s/.test(document.querySelector(%q).textContent)", text, selector))
		b.ReportMetric(time.Since(start).Seconds(), unit)
	}
	tab.Do(chromedp.EmulateViewport(1200, 720))
	timed("import-s", func() { tab.Do(chromedp.SetUploadFiles(chromedp.CSS("#files"), []string{table})) }, "#notice", "^Added")
	tab.Unwatch()
	if tab.Eval(fmt.Sprintf("method.value = %q", method)); method != "" {
		timed("train-and-rank-s", func() { tab.Eval("train.click()") }, "#model", `tags\.$`)
	}
	tab.Eval(`(order.value = "queue", order.dispatchEvent(new Event("input", {bubbles: true})))`)
	tab.Await("document.body.ariaBusy === 'false' && !!document.querySelector('#turns [aria-current] .suggested')")
	time.Sleep(2 * time.Second) // to read it

	const presses = 200
	keys := strings.Split(tab.Texts("#palette kbd"), "|")
	tab.Eval(stopwatch)
	for i := range presses {
		tab.Do(chromedp.KeyEvent(keys[i%5]))
		time.Sleep(250 * time.Millisecond)
		tab.Await(fmt.Sprint("took.length > ", i))
	}
	var took []float64
	require.NoError(b, json.Unmarshal([]byte(tab.Eval("JSON.stringify(took)")), &took))
	slices.Sort(took)
	for unit, at := range map[string]int{"median-ms": presses / 2, "p95-ms": presses * 95 / 100, "worst-ms": presses - 1} {
		b.ReportMetric(took[at], unit)
	}
	timed("progress-s", func() { tab.Eval("document.querySelector('[data-pane=progress]').click()") }, "#curve", "curve|validation")

	status, _ := os.ReadFile(fmt.Sprintf("/proc/%d/status", run.Process.Pid))
	var peak float64
	if _, err := fmt.Sscan(string(regexp.MustCompile(`(?s).*VmHWM:`).ReplaceAll(status, nil)), &peak); err == nil {
		b.ReportMetric(peak*1024/1e6, "peak-MB")
	}
	b.ReportMetric(0, "ns/op")
}
