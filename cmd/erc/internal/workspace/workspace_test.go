package workspace

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"mime/multipart"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/erc/erc"
	"github.com/erc/erc/cmd/erc/internal/project"
	"github.com/erc/erc/dataset"
	"github.com/erc/erc/internal/fixture"
	"github.com/erc/erc/ngram"
	"github.com/erc/erc/pretrained"
)

type change = project.Change[project.Mark]

func open(t testing.TB, path string) *Workspace {
	t.Helper()
	starter, err := pretrained.Open(t.Context())
	require.NoError(t, err)
	w, err := Open(path, starter)
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, errors.Join(w.Close(), starter.Close())) })
	return w
}

// Of the texts that shop has, these are the first three. The tags ask and thanks have the ids 1 and 2.
const plain, unclear, unknown = 1, 2, 3

// shop is trained on 240 tagged texts, of which the last has the wrong tag.
func shop(t *testing.T, method string) *Workspace {
	texts := []string{"Where is my hat?|", "hello there|", "zorp blick|"}
	for i := range 120 {
		thing := strings.Fields("parcel order refund shoe")[i%4]
		texts = append(texts, "where is my "+thing+"?|ask", "many thanks for the "+thing+"|thanks")
	}
	texts[len(texts)-1] = "many thanks for the shoe|ask"
	f := project.File{Name: "shop.csv"}
	for i, row := range texts {
		text, label, _ := strings.Cut(row, "|")
		f.Conversations = append(f.Conversations, erc.Conversation{ID: fmt.Sprint(i), Utterances: []erc.Utterance{{Speaker: []string{"Ana", "Ben"}[i%2], Text: text, Label: label}}})
	}
	w := open(t, filepath.Join(t.TempDir(), "shop.erc"))
	_, err := w.Import(f)
	require.NoError(t, errors.Join(err, w.Use(method)))
	settle(t, w)
	return w
}

func settle(t testing.TB, w *Workspace) {
	require.NoError(t, w.withProject(func() error { return w.waitForScores(t.Context()) }))
}

func see(t *testing.T, w *Workspace, l viewRequest) view {
	v, err := w.view(t.Context(), l)
	require.NoError(t, err)
	return v
}

func give(t *testing.T, w *Workspace, c change) {
	require.NoError(t, w.withProject(func() error { return w.mark(c) }))
}

func TestEveryMethodSuggestsAndSaysWhy(t *testing.T) {
	for _, method := range append(ngram.Methods(), cats) {
		turn := see(t, shop(t, string(method)), viewRequest{At: plain}).Turns[0]
		assert.Equal(t, "ask", turn.Suggestion.Label, method)
		assert.Equal(t, "Where is my hat?", strings.Join(turn.Pieces, ""), method)
		require.Greater(t, len(turn.Pieces), 1, method)
		assert.NotContains(t, turn.Pieces[1], "hat", method)
	}
}

func TestCountingModelsFollowACorrectionAtOnce(t *testing.T) {
	w := shop(t, "naive")
	_, err := w.Import(project.File{Name: "more", Conversations: []erc.Conversation{{Utterances: slices.Repeat([]erc.Utterance{{Text: "zorp blick"}}, 3)}}})
	require.NoError(t, err)
	settle(t, w)
	w.trainingMu.Lock() // so that no training can be the cause
	defer w.trainingMu.Unlock()
	suggested := func() string { return see(t, w, viewRequest{At: unknown}).Turns[0].Suggestion.Label }
	require.Equal(t, "ask", suggested())
	for id := range int64(3) {
		give(t, w, change{ID: 244 + id, To: project.Mark{Tag: 2}})
	}
	assert.Equal(t, "thanks", suggested())
	for id := range int64(3) {
		give(t, w, change{ID: 244 + id, From: project.Mark{Tag: 2}})
	}
	assert.Equal(t, "ask", suggested())
}

func TestSuggestionsFollowTheTags(t *testing.T) {
	w := shop(t, "linear")
	require.NoError(t, w.withProject(func() error { return w.project.EditTag(w.state.Tag(1), project.Tag{Name: "query", Colour: "#000000"}) }))
	settle(t, w)
	assert.Equal(t, "query", see(t, w, viewRequest{At: plain}).Turns[0].Suggestion.Label)

	require.NoError(t, w.withProject(func() error { return w.project.RemoveTag(2, 1) }))
	settle(t, w)
	v := see(t, w, viewRequest{At: plain})
	assert.Nil(t, v.Turns[0].Suggestion)
	assert.Equal(t, errTooFew.Error(), v.Problem)
	require.ErrorIs(t, w.Use("naive"), errTooFew)

	require.NoError(t, w.withProject(func() error { _, err := w.project.Undo(v.Undo.ID); return err }))
	settle(t, w)
	assert.Equal(t, "query", see(t, w, viewRequest{At: plain}).Turns[0].Suggestion.Label)
}

func TestTheQueueAndTheFilters(t *testing.T) {
	w := shop(t, "linear")
	v := see(t, w, viewRequest{Queue: true})
	assert.ElementsMatch(t, []int64{unclear, unknown}, []int64{v.At, v.Coming[0].ID})
	assert.Len(t, v.Coming, 2, "it leaves out what a person has tagged")
	assert.EqualValues(t, plain, see(t, w, viewRequest{Queue: true, Skip: []int64{unknown, unclear}}).At)

	for f, want := range map[filter]int{
		{}: 243, {Search: " WHERE is"}: 121, {Search: "%"}: 0, {Speaker: "ana"}: 122, {State: untagged}: 3, {State: accepted}: 0,
		{Tag: 2, State: given}: 119, {Tag: 1, Search: "hat"}: 1, {Tag: 2, Search: "hat"}: 0,
	} {
		assert.Equal(t, want, see(t, w, viewRequest{filter: f}).Matches, "%+v", f)
	}
	shoes := filter{Search: "shoe"}
	assert.EqualValues(t, 10, see(t, w, viewRequest{filter: shoes, At: 2, Move: "next"}).At)
	assert.EqualValues(t, 11, see(t, w, viewRequest{filter: shoes, At: 18, Move: "back"}).At)
	assert.True(t, see(t, w, viewRequest{filter: shoes, At: 243, Move: "next"}).Ended)
}

func exported(t require.TestingT, w *Workspace, e corpusExport) *bytes.Buffer {
	s, err := w.snapshot(context.Background())
	require.NoError(t, err)
	var out bytes.Buffer
	require.NoError(t, e.write(&out, s))
	return &out
}

func TestAcceptedSuggestionsStayApart(t *testing.T) {
	w := shop(t, "linear")
	o, err := w.makeOffer(t.Context(), threshold{0})
	require.NoError(t, err)
	assert.Equal(t, []int{3, 240, 1}, []int{o.Count, o.Tested, o.Wrong})
	assert.GreaterOrEqual(t, o.Error, 2.0/242)
	give(t, w, change{ID: unclear, To: project.Mark{Tag: 2, Accepted: true}})
	require.NoError(t, w.withProject(func() error { return w.accept(*o) }))
	require.ErrorContains(t, w.withProject(func() error { return w.accept(*o) }), "out of date")
	give(t, w, change{ID: unknown, From: see(t, w, viewRequest{At: unknown}).Turns[0].Mark})

	assert.Equal(t, counts{Given: 241, Accepted: 1}, see(t, w, viewRequest{}).counts)
	rows := strings.SplitN(exported(t, w, corpusExport{CSV: true}).String(), "\n", 5)
	assert.Equal(t, []string{"0,1,,,Ana,Where is my hat?,,ask,,", "1,1,,,Ben,hello there,thanks,,,"}, rows[1:3])
	assert.Regexp(t, `^2,1,,,Ana,zorp blick,,,(ask|thanks),0\.\d{4}$`, rows[3])
	assert.Contains(t, exported(t, w, corpusExport{Accepted: true}).String(), `"text":"Where is my hat?","label":"ask","accepted":"ask"`)

	p, err := w.progress(t.Context(), struct{}{})
	require.NoError(t, err)
	assert.Equal(t, 241, p.Tested)
	assert.EqualValues(t, 243, p.Disputes[0].ID)
	assert.Equal(t, "thanks", p.Disputes[0].Suggestion.Label)
}

func TestCrossValidationHoldsTagsOut(t *testing.T) {
	c, random := erc.Conversation{}, rand.New(rand.NewPCG(1, 1))
	for i := range 400 { // nothing but memory could tell these
		c.Utterances = append(c.Utterances, erc.Utterance{Text: strings.Repeat(fmt.Sprint("w", i, " "), 5), Label: fmt.Sprint(random.IntN(2))})
	}
	w := open(t, filepath.Join(t.TempDir(), "p"))
	_, err := w.Import(project.File{Name: "noise", Conversations: []erc.Conversation{c}})
	require.NoError(t, errors.Join(err, w.Use("naive")))
	p, err := w.progress(t.Context(), struct{}{})
	require.NoError(t, err)
	assert.Equal(t, 400, p.Tested)
	assert.InDelta(t, 200, p.Right, 40)
	assert.Equal(t, 5, strings.Count(p.Curve, "<circle"))
}

func TestExportsReadBackAsTheyWere(t *testing.T) {
	awkward := rapid.Map(rapid.StringOfN(rapid.RuneFrom([]rune("a1 ,;|\t\n\"'=+-@é😀<")), 0, 8, -1), strings.TrimSpace)
	fixture.Property(t, func(t *rapid.T) {
		s := &project.State{Text: &project.Text{}, Tags: []project.Tag{{ID: 1, Name: "+1"}, {ID: 2, Name: `a "b", c`}}}
		for i := range rapid.IntRange(1, 3).Draw(t, "conversations") {
			c := project.Conversation{Name: fmt.Sprint("=c", i), Start: len(s.Turns)}
			for range rapid.IntRange(1, 4).Draw(t, "turns") {
				s.Turns = append(s.Turns, erc.Utterance{
					Speaker: awkward.Draw(t, "speaker"), Text: awkward.Draw(t, "text"), ID: fmt.Sprint(99 - len(s.Turns)), Time: time.Unix(int64(1e9-len(s.Turns)), 0),
				})
				s.Marks = append(s.Marks, project.Mark{Tag: rapid.Int64Range(0, 2).Draw(t, "tag")})
			}
			c.End = len(s.Turns)
			s.Conversations = append(s.Conversations, c)
		}
		var out bytes.Buffer
		require.NoError(t, corpusExport{CSV: rapid.Bool().Draw(t, "csv")}.write(&out, snapshot{state: s, scores: make([]score, len(s.Turns))}))
		got, err := dataset.Decode(&out, "export", dataset.Options{})
		require.NoError(t, err)
		for i := range s.Turns {
			s.Turns[i].Time = time.Time{}
		}
		assert.Equal(t, s.Corpus(), got)
	})
}

func TestTheModelIsExportedAsAFolder(t *testing.T) {
	w := shop(t, cats)
	dir, err := w.exportModel(t.Context(), modelExport{Folder: "model"})
	require.NoError(t, err)
	assert.Equal(t, filepath.Join(filepath.Dir(w.path), "model"), dir)
	m, err := ngram.Open(t.Context(), dir)
	require.NoError(t, err)
	assert.Equal(t, []any{ngram.Naive, 2, []string{"ask", "thanks"}}, []any{m.Settings().Method, m.Settings().Order, m.Labels()})

	_, err = w.exportModel(t.Context(), modelExport{Folder: "model"})
	require.ErrorIs(t, err, erc.ErrModelExists)
	assert.Contains(t, describeError(err), "tick the box to replace it, or choose another folder")
	_, err = w.exportModel(t.Context(), modelExport{Folder: ".", Replace: true})
	require.ErrorIs(t, err, erc.ErrDestination)
	assert.Regexp(t, "never replaced.*: choose another folder$", describeError(err))
}

func TestAFailedImportNamesThePagesOwnFields(t *testing.T) {
	w := shop(t, "naive")
	for text, want := range map[string]string{
		"who,said\nAna,Hi":                          "fill in “Text column”, or set “Format” to transcript",
		"ticket,text\n1,a\n1,b\n2,c":                "set “Conversation column” to ticket, or set “Conversation column” to none",
		"text,label\na," + strings.Repeat("x", 101): "fill in “Label column”, or set “Label column” to none",
	} {
		var body bytes.Buffer
		form := multipart.NewWriter(&body)
		file, err := form.CreateFormFile("file", "a.csv")
		require.NoError(t, err)
		fmt.Fprint(file, text)
		require.NoError(t, form.Close())
		r := httptest.NewRequest("POST", "/api/import", &body)
		r.Header.Set("Content-Type", form.FormDataContentType())
		answer := httptest.NewRecorder()
		w.serveImport(answer, r)
		assert.Equal(t, http.StatusUnprocessableEntity, answer.Code)
		assert.Contains(t, answer.Body.String(), "under Reading options, "+want)
	}
	for _, field := range optionFields {
		assert.Contains(t, pageBody, "<label>"+field+"<")
	}
}

func TestOnlyItsOwnPageMayCall(t *testing.T) {
	w := shop(t, "naive")
	ask := func(header, value string) *http.Response {
		r := httptest.NewRequest("POST", "http://127.0.0.1:8090/api/view", strings.NewReader("{}"))
		r.Header.Set("Authorization", "Bearer "+w.Secret())
		if r.Header.Set(header, value); header == "Host" {
			r.Host = value
		}
		recorder := httptest.NewRecorder()
		w.Handler().ServeHTTP(recorder, r)
		return recorder.Result()
	}
	for _, c := range []struct {
		header, value string
		status        int
	}{
		{"Host", "localhost:9000", 200}, {"Host", "[::1]:8090", 200}, {"Sec-Fetch-Site", "same-origin", 200},
		{"Host", "example.com:8090", 403}, {"Origin", "http://127.0.0.1:3000", 403}, {"Sec-Fetch-Site", "same-site", 403},
		{"Authorization", "Bearer ", 401},
	} {
		response := ask(c.header, c.value)
		body, _ := io.ReadAll(response.Body)
		response.Body.Close()
		assert.Equal(t, c.status, response.StatusCode, c)
		assert.Equal(t, c.status == 200, strings.Contains(string(body), "shop"), c)
		assert.Equal(t, "frame-ancestors 'none'", response.Header.Get("Content-Security-Policy"))
	}
}
