package repository

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"encoding/base64"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"time"

	"golang.org/x/net/http/httpproxy"

	"github.com/flotilla-dev/flotilla/internal/limit/egress"
)

const maxRedirects = 10

// statusError is an HTTP status other than success. The body is left out: it is the server's text, not ours.
type statusError int

func (s statusError) Error() string {
	message := fmt.Sprintf("the server answered %d %s", int(s), http.StatusText(int(s)))
	if s == http.StatusUnauthorized || s == http.StatusForbidden {
		message += ": check the repository's credentials"
	}
	return message
}

func newHTTPClient(e endpoint, store *Store) (*http.Client, error) {
	config := &tls.Config{InsecureSkipVerify: e.insecure} //nolint:gosec // only where the repository's Secret asks for it
	if e.authorities != "" {
		if config.RootCAs = x509.NewCertPool(); !config.RootCAs.AppendCertsFromPEM([]byte(e.authorities)) {
			return nil, errors.New("its entry in argocd-tls-certs-cm holds no PEM certificate")
		}
	}
	if e.clientCert != "" {
		pair, err := tls.X509KeyPair([]byte(e.clientCert), []byte(e.clientKey))
		if err != nil {
			return nil, fmt.Errorf("tlsClientCertData and tlsClientCertKey: %w", err)
		}
		config.Certificates = []tls.Certificate{pair}
	}
	options := egress.Options{
		TLS: config, HTTP2: true, MaxPerHost: connectionsPerRepository, IdlePerHost: connectionsPerRepository, IdleTimeout: 30 * time.Second,
	}
	if e.proxy != "" {
		choose := (&httpproxy.Config{HTTPProxy: e.proxy, HTTPSProxy: e.proxy, NoProxy: e.noProxy}).ProxyFunc()
		options.Proxy = func(request *http.Request) (*url.URL, error) { return choose(request.URL) }
	}
	return &http.Client{
		Transport: hostLimitedTransport{store, egress.NewTransport(options)},
		CheckRedirect: func(request *http.Request, via []*http.Request) error {
			if len(via) > maxRedirects {
				return fmt.Errorf("more than %d redirects", maxRedirects)
			}
			if !sameServer(via[0].URL, request.URL) {
				request.Header.Del("Authorization")
			}
			return nil
		},
	}, nil
}

// sameServer tells whether credentials meant for one URL may go to another.
func sameServer(meant, other *url.URL) bool {
	return meant.Host == other.Host && (meant.Scheme == other.Scheme || other.Scheme == "https")
}

// authorization is the header for the stored or the URL's own credentials, or "".
func (r *remote) authorization() string {
	switch password, _ := r.address.User.Password(); {
	case r.bearerToken != "":
		return "Bearer " + r.bearerToken
	case r.password != "" && r.username == "":
		return basic("x-access-token", r.password)
	case r.username != "":
		return basic(r.username, r.password)
	case r.address.User != nil:
		return basic(r.address.User.Username(), password)
	}
	return ""
}

func basic(username, password string) string {
	return "Basic " + base64.StdEncoding.EncodeToString([]byte(username+":"+password))
}

// send returns a successful response, whose body the caller closes.
func send(client *http.Client, request *http.Request, authorization string) (*http.Response, error) {
	if authorization != "" {
		request.Header.Set("Authorization", authorization)
	}
	response, err := client.Do(request)
	if failure, ok := errors.AsType[*url.Error](err); ok {
		return nil, failure.Err // without the URL, which explain adds
	}
	if err == nil && response.StatusCode/100 != 2 {
		_ = response.Body.Close()
		return nil, statusError(response.StatusCode)
	}
	return response, err
}

// savedFile is a download on disk, with the server's tag for that content.
type savedFile struct {
	Blob
	etag string
}

// save downloads a file, unless it is still the known one, which may be nil. Unless the address is trusted, it sends
// credentials only to the remote's own server.
func (r *remote) save(ctx context.Context, address string, limit int64, trusted bool, known *savedFile) (*savedFile, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, address, nil)
	if err != nil {
		return nil, err
	}
	authorization := ""
	if trusted || sameServer(r.address, request.URL) {
		authorization = r.authorization()
	}
	if known != nil && known.etag != "" {
		request.Header.Set("If-None-Match", known.etag)
	}
	response, err := send(r.http, request, authorization)
	if known != nil && errors.Is(err, statusError(http.StatusNotModified)) {
		return known, nil
	} else if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	saved := &savedFile{etag: response.Header.Get("ETag")}
	if saved.Blob, err = saveBlob(response.Body, limit); err == nil && known != nil && known.Digest == saved.Digest {
		saved.Discard()
		saved.Blob = known.Blob
	}
	return saved, err
}

// saveAgain is save for the one file that a remote polls. It returns the same Blob while the content is the same.
func (r *remote) saveAgain(ctx context.Context, address string, limit int64) (Blob, error) {
	saved, err := r.save(ctx, address, limit, false, r.polled.Load())
	if err != nil {
		return Blob{}, err
	}
	r.polled.Store(saved)
	return saved.Blob, nil
}
