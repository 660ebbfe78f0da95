package hub

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"net/http"
	"net/url"
	"regexp"
	"strconv"
	"strings"
	"time"
)

// patience is how long the hub may stay silent.
const patience = 2 * time.Minute

// A remote is what the hub says of a file.
type remote struct {
	commit string
	hash   string // SHA-256 of a large file, or Git's SHA-1 of a small one
	size   int64
}

var fileHash = regexp.MustCompile(`^([0-9a-f]{40}|[0-9a-f]{64})$`)

func (r *repository) describe(ctx context.Context, file string) (remote, error) {
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	response, err := r.request(ctx, http.MethodHead, file, 0)
	if err != nil {
		return remote{}, err
	}
	defer response.Body.Close()
	h := response.Header
	f := remote{commit: h.Get("X-Repo-Commit")}
	f.hash = strings.Trim(strings.TrimPrefix(cmp.Or(h.Get("X-Linked-Etag"), h.Get("Etag")), "W/"), `"`)
	f.size, err = strconv.ParseInt(cmp.Or(h.Get("X-Linked-Size"), h.Get("Content-Length")), 10, 64)
	if err != nil || !fileHash.MatchString(f.hash) {
		return f, fmt.Errorf("%s gives no size or checksum to verify %s with: check HF_ENDPOINT", r.Endpoint, file)
	}
	return f, nil
}

// request asks for a file from an offset. The error for a missing one wraps fs.ErrNotExist.
func (r *repository) request(ctx context.Context, method, file string, offset int64) (*http.Response, error) {
	address, err := url.JoinPath(r.Endpoint, r.name, "resolve", r.commit, file)
	if err != nil {
		return nil, fmt.Errorf("HF_ENDPOINT is not a URL: %w", err)
	}
	request, err := http.NewRequestWithContext(ctx, method, address, nil)
	if err != nil {
		return nil, err
	}
	request.Header.Set("User-Agent", "erc")
	request.Header.Set("Accept-Encoding", "identity")
	if r.Token != "" {
		request.Header.Set("Authorization", "Bearer "+r.Token)
	}
	if offset > 0 {
		request.Header.Set("Range", fmt.Sprintf("bytes=%d-", offset))
	}
	response, err := (&http.Client{CheckRedirect: redirect}).Do(request)
	if err != nil {
		if failed, ok := errors.AsType[*url.Error](err); ok {
			err = failed.Err // the URL may be a signed one
		}
		return nil, fmt.Errorf("%w: check the network and HF_ENDPOINT, or give a folder with the model", err)
	}
	if response.StatusCode < http.StatusBadRequest {
		return response, nil
	}
	response.Body.Close()
	switch response.StatusCode {
	case http.StatusNotFound:
		return nil, fs.ErrNotExist
	case http.StatusUnauthorized, http.StatusForbidden:
		return nil, fmt.Errorf("the hub answered %s: check the name, set HF_TOKEN if the model is private or gated, or choose another model", response.Status)
	default:
		return nil, fmt.Errorf("the hub answered %s: try again later", response.Status)
	}
}

// redirect keeps the token from other hosts, and stops a HEAD at the hub's own
// answer, which has the checksum.
func redirect(next *http.Request, via []*http.Request) error {
	first := via[0].URL
	if next.URL.Scheme != first.Scheme || next.URL.Host != first.Host {
		next.Header.Del("Authorization")
	}
	if next.Method == http.MethodHead && next.Response.Header.Get("X-Linked-Size") != "" {
		return http.ErrUseLastResponse
	}
	if len(via) == 10 {
		return errors.New("too many redirects")
	}
	return nil
}
