package workspace

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/erc/erc"
	"github.com/erc/erc/cmd/erc/internal/project"
	"github.com/erc/erc/dataset"
	"github.com/erc/erc/internal/fixture"
	"github.com/erc/erc/internal/fixture/browser"
)

// A user has the page open on a server that can be restarted.
type user struct {
	*browser.Tab
	url     string
	serving *atomic.Value
}

func visit(t *testing.T, w *Workspace) user {
	u := user{serving: new(atomic.Value)}
	u.serving.Store(w.Handler())
	server := httptest.NewServer(http.HandlerFunc(func(out http.ResponseWriter, r *http.Request) { u.serving.Load().(http.Handler).ServeHTTP(out, r) }))
	t.Cleanup(server.Close)
	u.url = server.URL + "/#" + w.Secret()
	u.Tab = browser.Open(t, u.url)
	u.do(chromedp.EmulateViewport(1200, 720))
	return u
}

// do waits for the page after each step.
func (u user) do(steps ...chromedp.Action[chromedp.Void]) {
	for _, step := range steps {
		u.Do(step)
		u.Await("document.body.ariaBusy === 'false'")
	}
}

func (u user) click(selectors ...string) {
	for _, selector := range selectors {
		u.do(chromedp.Click(chromedp.CSS(selector)))
	}
}

func (u user) press(keys string) { u.do(chromedp.KeyEvent(keys)) }

func (u user) enter(selector, value string) {
	u.Eval(fmt.Sprintf(`(e => { e.value = %q; for (const kind of ["input", "change"]) e.dispatchEvent(new Event(kind, {bubbles: true})) })(document.querySelector(%q))`, value, selector))
	u.Await("document.body.ariaBusy === 'false'")
}

func (u user) awaitText(selector, part string) {
	u.Await(fmt.Sprintf("document.querySelector(%q)?.textContent.includes(%q)", selector, part))
}

var undo = chromedp.KeyEvent("z", chromedp.KeyModifiers(chromedp.ModifierCtrl))

func TestANewUsersJourney(t *testing.T) {
	path := filepath.Join(t.TempDir(), "support.erc")
	u := visit(t, open(t, path))
	downloads := u.Downloads()
	u.Look("tag-empty")
	u.click("#sample", "#paste .main")
	assert.Equal(t, "Added 9 utterances in 1 conversation.", u.Texts("#notice"))
	u.Look("tag-no-tags")
	u.click("[data-start]", "#new-tag")
	u.press("apology\r")
	u.enter(".tag:last-child [name=key]", "j")
	assert.Equal(t, `"joy" and "apology" cannot both have the key j.`, u.Texts("#notice"))
	u.enter(".tag:last-child [name=key]", "y")
	u.Look("tag-tags")

	u.click("#begin")
	u.awaitText("#turns li:last-child .suggested", "joy?")
	u.press("nnnua" + "j" + kb.ArrowUp + "y" + kb.Enter)
	assert.Equal(t, "neutral✓|neutral✓|neutral✓|surprise✓|anger✓|apology✓|fear✓", u.Texts("#turns .given"))
	u.do(undo, undo)
	assert.Equal(t, "joy✓", u.Texts("#turns [aria-current] .chip"))
	u.click("#redo")
	assert.Equal(t, "apology✓|All saved", u.Texts("#turns [aria-current] .chip")+"|"+u.Texts("#saved"))

	u.click("nav [data-pane=text]")
	for _, want := range []string{"Added 93 utterances", "Added 0 utterances"} {
		u.do(chromedp.SetUploadFiles(chromedp.CSS("#files"), []string{fixture.Path("..", "examples", "labelled-chats.jsonl")}))
		u.awaitText("#notice", want)
	}
	u.click("#train")
	u.Await("document.querySelector('#turns mark') !== null && !document.querySelector('#model').textContent.includes('…')")
	u.enter("#order", "queue")
	u.Look("tag-work")
	doubted := u.Texts("#turns [aria-current] > small")
	u.press("n")
	assert.NotEqual(t, doubted, u.Texts("#turns [aria-current] > small"))

	u.click("#review")
	u.Eval("threshold.min = 0")
	u.enter("#threshold", "0")
	u.awaitText("#offer", "2 suggestions, of which about")
	u.Look("tag-accept")
	u.click("#accept")
	assert.Equal(t, 2, strings.Count(u.Texts("#turns .accepted"), "accepted"))
	u.do(undo)
	assert.Empty(t, u.Texts("#turns .accepted"))
	u.click("#redo", "nav [data-pane=progress]")
	u.awaitText("#curve", "right on 100 of your tags")
	u.Look("tag-progress")

	u.click("nav [data-pane=export]", "#csv", "#save-model .main")
	u.Look("tag-export")
	assert.FileExists(t, filepath.Join(filepath.Dir(path), "support-model", "erc.json"))
	require.EventuallyWithT(t, func(t *assert.CollectT) {
		corpus, err := dataset.Read(filepath.Join(downloads, "support-tagged.csv"), dataset.Options{})
		require.NoError(t, err)
		assert.Equal(t, 100, countLabelled(corpus...))
	}, 10*time.Second, 20*time.Millisecond)

	u.click("nav [data-pane=work]")
	before := u.Texts("#turns .given, #turns .accepted, #palette kbd, #turns [aria-current] > small")
	u.serving.Store(open(t, path).Handler())
	u.do(chromedp.Reload())
	assert.Equal(t, before, u.Texts("#turns .given, #turns .accepted, #palette kbd, #turns [aria-current] > small"))
	assert.Contains(t, u.Texts("#model"), "From linear")
	u.do(undo)
	assert.Empty(t, u.Texts("#turns .accepted"))

	u.click("[data-delete]", "#yes")
	u.awaitText("#turns", "The queue is empty")
	u.click("nav [data-pane=text]")
	assert.Equal(t, "labelled-chats.jsonl", u.Texts("#sources .said"))
	u.Look("tag-text")
	for url := range strings.SplitSeq(u.Fetched(), ",") {
		assert.True(t, strings.HasPrefix(url, strings.Split(u.url, "#")[0]), url)
	}
}

func TestWorkIsKeptWhileSavingFails(t *testing.T) {
	w := shop(t, "naive")
	u := visit(t, w)
	require.NoError(t, os.Rename(w.path, w.path+".away"))
	u.press("at")
	assert.Equal(t, "Not saved", u.Texts("#saved"))
	assert.Contains(t, u.Texts("#unsaved"), "2 tags not saved. The project file could not be read or written: it has been moved")
	u.press(kb.ArrowUp)
	assert.Equal(t, "thanksnot saved", u.Texts("#turns .chip"))
	u.Look("tag-unsaved")

	require.NoError(t, os.Rename(w.path+".away", w.path))
	u.awaitText("#saved", "All saved")
	corpus, err := project.Read(w.path)
	require.NoError(t, err)
	assert.Equal(t, map[string]int{"ask": 1, "thanks": 1}, erc.CountLabels(corpus[:3]))
}

func TestTwoTabs(t *testing.T) {
	first := visit(t, shop(t, "naive"))
	second := user{Tab: first.Another(first.url)}
	second.Await("document.body.ariaBusy === 'false'")
	second.Eval("addEventListener('focus', e => e.stopImmediatePropagation(), true)")
	first.press("t")
	second.press("a")
	assert.Contains(t, second.Texts("#notice"), "Your tag was not saved, since it was changed in another tab")
	assert.Equal(t, "thanks✓", second.Texts("#turns .chip"))
	second.Do(undo)
	second.awaitText("dialog[open]", "“tag as thanks”, was made in another tab")
}

func TestTextStaysTextAndABadFileSaysWhy(t *testing.T) {
	const hostile = `<img src=x onerror=document.title='run'>`
	u := visit(t, open(t, filepath.Join(t.TempDir(), "p")))
	path := filepath.Join(t.TempDir(), "<b>.csv")
	row := strings.Repeat(hostile+",", 3) + hostile + strings.Repeat("w", 300) + "\n"
	require.NoError(t, os.WriteFile(path, []byte("conversation,speaker,label,words\n"+row+row), 0o600))
	u.do(chromedp.SetUploadFiles(chromedp.CSS("#files"), []string{path}))
	u.awaitText("#notice", "Nothing was imported. <b>.csv: its format is not recognised")
	u.Look("tag-refused")
	u.enter("#reading [name=text]", "words")
	u.click("#again")
	assert.Contains(t, u.Texts("#turns .said"), hostile+"|"+hostile+"www")
	for _, pane := range []string{"text", "tags", "progress", "work"} {
		u.click("nav [data-pane=" + pane + "]")
		u.Look("tag-hostile-" + pane)
	}
	assert.Equal(t, "0", u.Eval("document.images.length"))
}

func TestAnotherSiteCanNeitherReadNorChange(t *testing.T) {
	w := shop(t, "naive")
	u := visit(t, w)
	site := httptest.NewServer(http.HandlerFunc(func(out http.ResponseWriter, _ *http.Request) { fmt.Fprint(out, "<p>Another site") }))
	defer site.Close()
	other, origin := u.Another(site.URL), strings.Split(u.url, "#")[0]
	other.Eval(fmt.Sprintf(`Promise.allSettled([
		fetch(%[1]q + "api/delete", {method: "POST", mode: "no-cors", body: '{"source": "shop.csv"}'}),
		fetch(%[1]q + "api/view", {method: "POST", body: "{}", headers: {Authorization: "Bearer %[2]s"}}),
	]).then(all => document.title = all[1].status)`, origin, w.Secret()))
	other.Await("document.title === 'rejected'")
	assert.Equal(t, 243, see(t, w, viewRequest{}).Size)
}

func TestSingleTextsFiltersAndChangingTags(t *testing.T) {
	u := visit(t, open(t, filepath.Join(t.TempDir(), "p")))
	u.enter("#pasted", "Note: too slow\n\nGreat service\nToo dear")
	u.click("#singles", "#paste .main", "#new-tag")
	u.press("speed\rpraise\rcost\r")
	u.click("#begin")
	u.press("s" + kb.ArrowRight + "c")
	assert.Equal(t, "That was the last one.", u.Texts("#notice"))
	u.click("#search")
	u.press("TOO\r")
	assert.Equal(t, "2 matching · up next|Note: too slow|speed✓", u.Texts("#matches")+u.Texts("#turns .said, #turns .chip"))

	u.click("nav [data-pane=tags]")
	u.enter("[data-id='1'] [name=name]", "complaint")
	u.enter("[data-id='3'] [name=mergeInto]", "1")
	u.click("[data-remove='2']")
	assert.Equal(t, "2 uses", u.Texts(".tag small"))
	u.click("#undo", "#begin")
	assert.Equal(t, "complaint|praise", u.Texts("#palette .label"))
	u.press(kb.Backspace)
	u.enter("#state", "given")
	assert.Equal(t, "|Too dear|complaint✓", u.Texts("#turns .said, #turns .chip"))
}
