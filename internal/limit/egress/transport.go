package egress

import (
	"cmp"
	"crypto/tls"
	"net/http"
	"net/url"
	"time"
)

// Options are what differs between the users of [NewTransport].
type Options struct {
	TLS *tls.Config
	// Proxy is nil for the environment's.
	Proxy func(*http.Request) (*url.URL, error)
	HTTP2 bool
	// MaxPerHost bounds the connections to one host, unless it is zero. IdlePerHost of them are kept, for IdleTimeout or 90 s.
	MaxPerHost, IdlePerHost int
	IdleTimeout             time.Duration
}

// NewTransport returns a transport that reaches neither a link-local address nor a server behind [Guard].
func NewTransport(o Options) http.RoundTripper {
	if o.Proxy == nil {
		o.Proxy = http.ProxyFromEnvironment
	}
	return marking{&http.Transport{
		Proxy: o.Proxy, DialContext: Dial, TLSClientConfig: o.TLS, ForceAttemptHTTP2: o.HTTP2,
		MaxConnsPerHost: o.MaxPerHost, MaxIdleConnsPerHost: o.IdlePerHost, MaxIdleConns: 16 * o.IdlePerHost,
		IdleConnTimeout: cmp.Or(o.IdleTimeout, 90*time.Second), TLSHandshakeTimeout: 30 * time.Second, MaxResponseHeaderBytes: 64 << 10,
	}}
}
