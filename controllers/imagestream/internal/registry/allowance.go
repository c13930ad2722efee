package registry

import (
	"fmt"
	"io"
	"net/http"
	"sync/atomic"
)

// maxReplies is what one import reads, over all its pages and logins. The library would read a list of tags without end.
const maxReplies = 16 << 20

var errTooLarge = fmt.Errorf("the registry's replies are larger than %d MiB", maxReplies>>20)

// An allowance is the transport of one import.
type allowance struct {
	next  http.RoundTripper
	spent atomic.Int64
}

func (a *allowance) RoundTrip(request *http.Request) (*http.Response, error) {
	response, err := a.next.RoundTrip(request)
	if err == nil {
		response.Body = countedBody{response.Body, a}
	}
	return response, err
}

type countedBody struct {
	io.ReadCloser
	allowance *allowance
}

func (b countedBody) Read(into []byte) (int, error) {
	n, err := b.ReadCloser.Read(into)
	if b.allowance.spent.Add(int64(n)) > maxReplies {
		return 0, errTooLarge
	}
	return n, err
}
