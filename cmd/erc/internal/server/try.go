package server

import (
	"crypto/sha256"
	_ "embed"
	"encoding/base64"
	"encoding/json"
	"fmt"

	"github.com/erc/erc/internal/page"
)

var (
	//go:embed try.html
	tryHTML string
	//go:embed try.js
	tryScript string
)

// tryPage returns the page on which a person can try a conversation.
func tryPage(labels []string, needsToken bool) string {
	hues := map[string]string{}
	for _, label := range labels {
		hues[label] = page.Hue(label, labels)
	}
	// Marshal cannot fail on these types. It escapes "<", so no label can end the script.
	settings, _ := json.Marshal(map[string]any{"hues": hues, "needsToken": needsToken})
	script := fmt.Sprintf("const settings = %s;\n%s", settings, tryScript)

	// The policy lets this script run, by its digest, and no other.
	digest := sha256.Sum256([]byte(script))
	policy := fmt.Sprintf("connect-src 'self'; script-src 'sha256-%s'", base64.StdEncoding.EncodeToString(digest[:]))
	return page.Head("Try erc", policy) + tryHTML + "<script>" + script + "</script>\n"
}
