package measure

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"

	"golang.org/x/text/encoding/unicode"

	"github.com/flotilla-dev/flotilla/api/rollouts/v1alpha1"
)

func (m *Measurer) web(ctx context.Context, req *Request) (reading, error) {
	web := req.Metric.Provider.Web
	method, body := cmp.Or(web.Method, v1alpha1.WebMetricMethodGet), []byte(web.Body)
	switch {
	case web.Body != "" && web.JSONBody != nil:
		return reading{}, errors.New("use either body or jsonBody")
	case method == v1alpha1.WebMetricMethodGet && (web.Body != "" || web.JSONBody != nil):
		return reading{}, errors.New("body and jsonBody need the method POST or PUT")
	}
	paths, err := parsePaths(cmp.Or(web.JSONPath, "{$}"))
	if err != nil {
		return reading{}, fmt.Errorf("jsonPath: %w", err)
	}
	s, err := m.site(req, web.URL, web.Insecure)
	if err != nil {
		return reading{}, err
	}
	if web.JSONBody != nil {
		body = web.JSONBody
		s.header.Set("Content-Type", "application/json")
	}
	if err := s.signIn(ctx, req, web.Headers, web.Authentication); err != nil {
		return reading{}, err
	}
	answer, err := s.send(ctx, string(method), s.url, body)
	if err != nil {
		return reading{}, err
	}

	// Not manifest.Decode: the memory that decodedSize has reserved holds only for UTF-8.
	if answer, err = unicode.UTF8BOM.NewDecoder().Bytes(answer); err != nil {
		return reading{}, err
	}
	var document any
	if err := json.Unmarshal(answer, &document); err != nil {
		if web.JSONPath != "" && web.JSONPath != "{$}" {
			return reading{}, fmt.Errorf("jsonPath needs an answer in JSON: %w", err)
		}
		text := string(answer)
		return reading{results: []any{text}, value: text}, nil
	}
	matches, err := findAll(ctx, paths, document)
	if err != nil {
		return reading{}, fmt.Errorf("jsonPath: %w", err)
	}
	return inJSON(matches...), nil
}
