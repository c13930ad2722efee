package measure

import (
	"bytes"
	"context"
	"crypto/tls"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/url"

	"golang.org/x/oauth2"
	"golang.org/x/oauth2/clientcredentials"

	"github.com/flotilla-dev/flotilla/api/rollouts/v1alpha1"
	"github.com/flotilla-dev/flotilla/internal/limit/egress"
)

func newTransport(insecure bool) http.RoundTripper {
	return egress.NewTransport(egress.Options{TLS: &tls.Config{InsecureSkipVerify: insecure}, IdlePerHost: perHost})
}

// A site sends its headers to its own address alone, wherever a redirect leads.
type site struct {
	transport http.RoundTripper
	exchange  *exchange
	url       *url.URL
	header    http.Header
}

func (m *Measurer) site(req *Request, address string, insecure bool) (*site, error) {
	parsed, err := url.Parse(address)
	if err != nil || parsed.Host == "" || parsed.Scheme != "http" && parsed.Scheme != "https" {
		return nil, errors.New("the provider's address is not an http or https URL")
	}
	s := &site{transport: m.secure, exchange: &req.exchange, url: parsed, header: http.Header{"User-Agent": {"flotilla"}}}
	if insecure {
		s.transport = m.insecure
	}
	return s, nil
}

func (s *site) RoundTrip(request *http.Request) (*http.Response, error) {
	request = request.Clone(request.Context())
	request.Header.Del("Referer") // it would repeat a Secret in the first URL
	if request.URL.Host == s.url.Host && (request.URL.Scheme == s.url.Scheme || request.URL.Scheme == "https") {
		maps.Copy(request.Header, s.header)
		if host := s.header.Get("Host"); host != "" {
			request.Host = host
		}
	}
	return s.exchange.roundTrip(s.transport, request)
}

func (s *site) client() *http.Client { return &http.Client{Transport: s} }

// signIn adds a metric's own headers and its authentication.
func (s *site) signIn(ctx context.Context, req *Request, headers []v1alpha1.WebMetricHeader, auth v1alpha1.Authentication) error {
	for _, header := range headers {
		s.header.Set(header.Key, header.Value)
	}
	scheme, credential := "", ""
	switch basic, oauth := auth.BasicAuth, auth.OAuth2; {
	case oauth.TokenURL != "" || oauth.ClientID != "" || oauth.ClientSecret != "":
		if oauth.TokenURL == "" || oauth.ClientID == "" || oauth.ClientSecret == "" {
			return errors.New("authentication.oauth2 needs tokenUrl, clientId and clientSecret")
		}
		req.secrets.Add(base64.StdEncoding.EncodeToString([]byte(url.QueryEscape(oauth.ClientID) + ":" + url.QueryEscape(oauth.ClientSecret))))
		config := clientcredentials.Config{ClientID: oauth.ClientID, ClientSecret: oauth.ClientSecret, TokenURL: oauth.TokenURL, Scopes: oauth.Scopes}
		issuer := &site{transport: s.transport, exchange: s.exchange, url: &url.URL{}}
		token, err := config.Token(context.WithValue(ctx, oauth2.HTTPClient, issuer.client()))
		if err != nil {
			return err
		}
		scheme, credential = token.Type(), token.AccessToken
	case basic != v1alpha1.BasicAuthConfig{}:
		if basic.Username == "" || basic.Password == "" {
			return errors.New("authentication.basicAuth needs username and password")
		}
		scheme, credential = "Basic", base64.StdEncoding.EncodeToString([]byte(basic.Username+":"+basic.Password))
	default:
		return nil
	}
	req.secrets.Add(credential)
	s.header.Set("Authorization", scheme+" "+credential)
	return nil
}

// send returns the answer's body, even with the error for a status other than success.
func (s *site) send(ctx context.Context, method string, target *url.URL, body []byte) ([]byte, error) {
	request, err := http.NewRequestWithContext(ctx, method, target.String(), bytes.NewReader(body))
	if err != nil {
		return nil, err
	}
	response, err := s.client().Do(request)
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	answer, err := io.ReadAll(response.Body)
	if response.StatusCode < 200 || response.StatusCode > 299 {
		return answer, fmt.Errorf("received non 2xx response code: %d", response.StatusCode)
	}
	return answer, err
}

// call exchanges JSON with an API that explains its refusals in their bodies. With no question it is a GET.
func (s *site) call(ctx context.Context, target *url.URL, question, answer any) (err error) {
	method, body := http.MethodGet, []byte(nil)
	if question != nil {
		if body, err = json.Marshal(question); err != nil {
			return err
		}
		method = http.MethodPost
		s.header.Set("Content-Type", "application/json")
	}
	data, err := s.send(ctx, method, target, body)
	if err != nil {
		return fmt.Errorf("%w %s", err, data)
	}
	if err := json.Unmarshal(data, answer); err != nil {
		return fmt.Errorf("cannot read the answer: %w", err)
	}
	return nil
}
