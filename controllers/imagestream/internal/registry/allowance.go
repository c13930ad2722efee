package registry

import (
	"errors"
	"fmt"
	"io"
	"net/http"
	"sync"
)

const (
	// maxReplies is what one import reads, over all its pages and logins. The library would read a list of tags without end.
	maxReplies = 16 << 20
	// Replies are paid for a portion at a time, but for the first, with as much memory as they may take once decoded.
	portion   = 128 << 10
	expansion = 24
)

var (
	errTooLarge = fmt.Errorf("the registry's replies are larger than %d MiB", maxReplies>>20)
	errNoMemory = errors.New("the replica's memory budget has no room for the registry's replies")
)

// An allowance is the transport of one import. It never waits for memory, as it may hold some: the import is tried again.
type allowance struct {
	next    http.RoundTripper
	reserve func(bytes int64) (release func(), ok bool)

	mu       sync.Mutex // the library may try two schemes at once
	spent    int
	releases []func()
	ended    bool
}

func (a *allowance) RoundTrip(request *http.Request) (*http.Response, error) {
	response, err := a.next.RoundTrip(request)
	if err == nil {
		response.Body = countedBody{response.Body, a}
	}
	return response, err
}

func (a *allowance) spend(bytes int) error {
	a.mu.Lock()
	defer a.mu.Unlock()
	if a.spent += bytes; a.spent > maxReplies {
		return errTooLarge
	}
	for !a.ended && len(a.releases) < a.spent/portion {
		release, ok := a.reserve(portion * expansion)
		if !ok {
			return errNoMemory
		}
		a.releases = append(a.releases, release)
	}
	return nil
}

func (a *allowance) end() {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.ended = true
	for _, release := range a.releases {
		release()
	}
}

type countedBody struct {
	io.ReadCloser
	allowance *allowance
}

func (b countedBody) Read(into []byte) (int, error) {
	n, err := b.ReadCloser.Read(into)
	if refusal := b.allowance.spend(n); refusal != nil {
		return 0, refusal
	}
	return n, err
}
