package hub

import (
	"cmp"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// Config says where models come from and where they go.
type Config struct {
	Endpoint string
	Cache    string
	Token    string
	Offline  bool // use the cache alone
}

// FromEnvironment returns the configuration that Hugging Face's tools would use.
func FromEnvironment() Config {
	userCache := pathVariable("XDG_CACHE_HOME", "~/.cache")
	home := pathVariable("HF_HOME", filepath.Join(userCache, "huggingface"))
	return Config{
		Endpoint: cmp.Or(os.Getenv("HF_ENDPOINT"), "https://huggingface.co"),
		Cache:    pathVariable("HF_HUB_CACHE", filepath.Join(home, "hub")),
		Token:    implicitToken(home),
		Offline:  isSet("HF_HUB_OFFLINE"),
	}
}

// implicitToken returns HF_TOKEN, or else the saved login's token. It returns "" if there is
// neither, or if HF_HUB_DISABLE_IMPLICIT_TOKEN is set.
func implicitToken(home string) string {
	if isSet("HF_HUB_DISABLE_IMPLICIT_TOKEN") {
		return ""
	}
	if token := strings.TrimSpace(os.Getenv("HF_TOKEN")); token != "" {
		return token
	}
	login, err := os.ReadFile(pathVariable("HF_TOKEN_PATH", filepath.Join(home, "token")))
	if err != nil {
		return "" // nobody has logged in
	}
	return strings.TrimSpace(string(login))
}

// pathVariable returns the path in a variable, or else the fallback, with "~/" expanded.
func pathVariable(name, fallback string) string {
	path := cmp.Or(os.Getenv(name), fallback)
	rest, ok := strings.CutPrefix(path, "~/")
	if !ok {
		return path
	}
	user, _ := os.UserHomeDir() // without one, the path starts in the working folder
	return filepath.Join(user, rest)
}

// isSet reports whether a variable has a value that Hugging Face's tools take for true.
func isSet(name string) bool {
	return slices.Contains([]string{"1", "on", "yes", "true"}, strings.ToLower(os.Getenv(name)))
}
