package hub

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net/http"
	"net/url"
	"regexp"
	"strconv"
	"strings"
	"time"
)

const (
	maxSilence   = 2 * time.Minute // before a request is given up
	maxAttempts  = 5               // while the hub is busy
	firstPause   = time.Second     // between attempts, if the hub asks for none; it doubles
	longestPause = 5 * time.Minute // the period of the hub's rate limits
	maxRedirects = 10
)

// A remoteFile is what the hub says of a file.
type remoteFile struct {
	name   string
	commit string
	hash   string // SHA-256 of a large file, or Git's SHA-1 of a small one
	size   int64
}

var fileHash = regexp.MustCompile(`^([0-9a-f]{40}|[0-9a-f]{64})$`)

// describe asks the hub for a file's commit, checksum and size, without downloading it.
func (r *repository) describe(ctx context.Context, name string) (remoteFile, error) {
	response, err := r.request(ctx, http.MethodHead, name, 0)
	if err != nil {
		return remoteFile{}, err
	}
	defer response.Body.Close()

	// The X-Linked headers describe a large file, which is on another host.
	header := response.Header
	etag := cmp.Or(header.Get("X-Linked-Etag"), header.Get("Etag"))
	length := cmp.Or(header.Get("X-Linked-Size"), header.Get("Content-Length"))
	hash := strings.Trim(strings.TrimPrefix(etag, "W/"), `"`)
	size, err := strconv.ParseInt(length, 10, 64)
	if err != nil || !fileHash.MatchString(hash) {
		return remoteFile{}, fmt.Errorf("%s gives no size or checksum to verify %s with: check HF_ENDPOINT", r.Endpoint, name)
	}
	return remoteFile{name: name, commit: header.Get("X-Repo-Commit"), hash: hash, size: size}, nil
}

// request asks the hub for a file, starting at a byte offset. If the hub refuses the token, it
// tries again without one. The error for a missing file wraps fs.ErrNotExist.
func (r *repository) request(ctx context.Context, method, file string, offset int64) (*http.Response, error) {
	request, err := r.newRequest(ctx, method, file, offset)
	if err != nil {
		return nil, err
	}
	response, err := r.sendUntilAnswered(request, r.Token)
	if errors.Is(err, errUnauthorised) && r.Token != "" {
		// The hub refuses a stale token even for a public model.
		response, err = r.sendUntilAnswered(request, "")
		if errors.Is(err, errUnauthorised) {
			return nil, fmt.Errorf("%w (the token in HF_TOKEN or the saved login did not help)", err)
		}
		r.Token = ""
	}
	return response, err
}

func (r *repository) newRequest(ctx context.Context, method, file string, offset int64) (*http.Request, error) {
	address, err := url.JoinPath(r.Endpoint, r.name, "resolve", r.revision, file)
	if err != nil {
		return nil, fmt.Errorf("HF_ENDPOINT is not a URL: %w", err)
	}
	request, err := http.NewRequestWithContext(ctx, method, address, nil)
	if err != nil {
		return nil, err
	}
	request.Header.Set("User-Agent", "erc")
	request.Header.Set("Accept-Encoding", "identity")
	if offset > 0 {
		request.Header.Set("Range", fmt.Sprintf("bytes=%d-", offset))
	}
	return request, nil
}

// sendUntilAnswered sends a request, and turns a failing status into an error. If r.retries is set,
// it waits and tries again while the hub is busy, for up to maxAttempts in all.
func (r *repository) sendUntilAnswered(request *http.Request, token string) (*http.Response, error) {
	backoff := firstPause
	for attempt := 1; ; attempt++ {
		response, err := send(request, token)
		if err != nil {
			return nil, err
		}
		if response.StatusCode < http.StatusBadRequest {
			return response, nil
		}
		response.Body.Close()

		pause := retryAfter(response.Header, backoff)
		if !r.retries || !isBusy(response.StatusCode) || attempt == maxAttempts || pause > longestPause {
			return nil, statusError(response)
		}
		select {
		case <-time.After(pause):
			backoff *= 2
		case <-request.Context().Done():
			return nil, request.Context().Err()
		}
	}
}

func isBusy(status int) bool {
	return status == http.StatusTooManyRequests || status >= http.StatusInternalServerError
}

// retryAfter returns the pause that a Retry-After header asks for, or fallback if there is no valid
// one. The header gives either seconds or a date.
func retryAfter(header http.Header, fallback time.Duration) time.Duration {
	value := header.Get("Retry-After")
	if seconds, err := strconv.ParseUint(value, 10, 32); err == nil {
		return time.Duration(seconds) * time.Second
	}
	if date, err := http.ParseTime(value); err == nil {
		return time.Until(date)
	}
	return fallback
}

var (
	errDenied       = errors.New("check the name, set HF_TOKEN if the model is private or gated, or choose another model")
	errUnauthorised = fmt.Errorf("the hub answered 401: %w", errDenied)
)

func statusError(response *http.Response) error {
	switch response.StatusCode {
	case http.StatusNotFound:
		return fs.ErrNotExist
	case http.StatusUnauthorized:
		return errUnauthorised
	case http.StatusForbidden:
		return fmt.Errorf("the hub answered %s: %w", response.Status, errDenied)
	default:
		return fmt.Errorf("the hub answered %s: try again later", response.Status)
	}
}

// send makes one HTTP request, with the token if there is one. The request is cancelled if the hub
// stays silent for maxSilence, either before it answers or while the body is read.
func send(request *http.Request, token string) (*http.Response, error) {
	ctx, cancel := context.WithCancelCause(request.Context())
	body := &watchedBody{
		cancel:   cancel,
		watchdog: time.AfterFunc(maxSilence, func() { cancel(errors.New("the hub has stopped answering")) }),
	}
	request = request.Clone(ctx)
	if token != "" {
		request.Header.Set("Authorization", "Bearer "+token)
	}
	client := http.Client{CheckRedirect: redirect}
	response, err := client.Do(request)
	if err != nil {
		body.stopWatching()
		if failed, ok := errors.AsType[*url.Error](err); ok {
			err = failed.Err // leaves out the URL, which may be a signed one
		}
		return nil, fmt.Errorf("%w: check the network and HF_ENDPOINT, or give a folder with the model", err)
	}
	body.ReadCloser = response.Body
	response.Body = body
	return response, nil
}

// A watchedBody restarts its request's watchdog at each read.
type watchedBody struct {
	io.ReadCloser
	watchdog *time.Timer
	cancel   context.CancelCauseFunc
}

func (b *watchedBody) Read(p []byte) (int, error) {
	b.watchdog.Reset(maxSilence)
	return b.ReadCloser.Read(p)
}

func (b *watchedBody) Close() error {
	defer b.stopWatching()
	return b.ReadCloser.Close()
}

func (b *watchedBody) stopWatching() {
	b.watchdog.Stop()
	b.cancel(nil)
}

// redirect is the HTTP client's redirect policy. It drops the token when the host or scheme
// changes, and gives up at maxRedirects. It stops a HEAD request for a large file at the hub's own
// answer, since that has the checksum.
func redirect(next *http.Request, via []*http.Request) error {
	first := via[0].URL
	if next.URL.Scheme != first.Scheme || next.URL.Host != first.Host {
		next.Header.Del("Authorization")
	}
	if next.Method == http.MethodHead && next.Response.Header.Get("X-Linked-Size") != "" {
		return http.ErrUseLastResponse
	}
	if len(via) == maxRedirects {
		return errors.New("too many redirects")
	}
	return nil
}
