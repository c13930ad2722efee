package measure

import (
	"fmt"
	"io"
	"net/http"
	"strings"
	"testing"

	"github.com/flotilla-dev/flotilla/internal/testbed/bounded"
)

func TestAnEndlessAnswerIsRefusedWithinBounds(t *testing.T) {
	url := serve(t, func(w http.ResponseWriter, _ *http.Request) { _, _ = io.Copy(w, bounded.Endless("[0,")) })
	secrets := vault{
		"fleet/datadog":  {"address": url, "api-key": "KEY", "app-key": "KEY"},
		"fleet/newrelic": {"base-url-nerdgraph": url, "personal-api-key": "KEY", "account-id": "1"},
	}
	for _, provider := range []string{`web: {url: "URL"}`, `prometheus: {address: "URL", query: q}`, `datadog: {query: q}`, `newRelic: {query: q}`} {
		bounded.Run(t, func() {
			check(t, secrets, "provider: {"+strings.Replace(provider, "URL", url, 1)+"}", "Error  the answer is longer than")
		})
	}
}

func TestAPathThatMultipliesIsRefusedWithinBounds(t *testing.T) {
	url := serve(t, func(w http.ResponseWriter, _ *http.Request) {
		fmt.Fprint(w, strings.Repeat("[", 1000), 7, strings.Repeat("]", 1000))
	})
	const refused = "Error  jsonPath: it may descend"
	for path, want := range map[string]string{
		"{$..[*]}":                               "Successful",
		"{$[0,0,0]}":                             "Successful",
		"{$" + strings.Repeat("[0,0]", 40) + "}": refused,
		"{$" + strings.Repeat("..[*]", 5) + "}":  refused,
		"{$[?(@..[*]..[*]..[*]..[*])]}":          refused,
		strings.Repeat("{$[*]}", 4):              refused,
	} {
		bounded.Run(t, func() { check(t, nil, fmt.Sprintf(`provider: {web: {url: %q, jsonPath: %q}}`, url, path), want) })
	}
}

func TestACostlyConditionIsStoppedWithinBounds(t *testing.T) {
	t.Parallel()
	for condition, want := range map[string]string{
		`all(result, all(result, all(result, # == 0)))`:                "more than 5s",
		`len(reduce(1..64, #acc + #acc, "x")) > 0`:                     "memory budget",
		`let s = repeat("x", 100000); len(replace(s, "x", s)) > 0`:     "memory budget",
		`let s = repeat("x", 100000); len(join(map(1..99999, s))) > 0`: "memory budget",
		`len(toJSON(reduce(1..64, [#acc, #acc], 0))) > 0`:              "memory budget",
	} {
		bounded.Run(t, func() {
			if _, err := holds(t.Context(), condition, make([]float64, 100_000)); err == nil || !strings.Contains(err.Error(), want) {
				t.Errorf("%s: got %v, want %q", condition, err, want)
			}
		})
	}
}
