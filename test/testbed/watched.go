package testbed

import (
	"io"
	"net/http"
	"sync/atomic"

	"k8s.io/client-go/rest"
)

// Watched returns the bytes that the watches of Client and of the stand-in have received. The API server counts
// watch bytes for all its clients together, so what is left of that count belongs to the program under test.
func (c *Cluster) Watched() int64 { return c.watched.Load() }

func (c *Cluster) countingWatches(config *rest.Config) *rest.Config {
	config = rest.CopyConfig(config)
	config.Wrap(func(next http.RoundTripper) http.RoundTripper { return watchCounter{next, &c.watched} })
	return config
}

type watchCounter struct {
	next  http.RoundTripper
	bytes *atomic.Int64
}

func (w watchCounter) RoundTrip(request *http.Request) (*http.Response, error) {
	response, err := w.next.RoundTrip(request)
	if err == nil && request.URL.Query().Has("watch") {
		response.Body = countedBody{response.Body, w.bytes}
	}
	return response, err
}

type countedBody struct {
	io.ReadCloser
	bytes *atomic.Int64
}

func (b countedBody) Read(buffer []byte) (int, error) {
	n, err := b.ReadCloser.Read(buffer)
	b.bytes.Add(int64(n))
	return n, err
}
